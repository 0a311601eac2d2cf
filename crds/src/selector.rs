//! Kubernetes label selectors.

use std::collections::BTreeMap;

records! {
    /// Chooses objects by their labels. All of its terms must hold, so an empty one chooses everything.
    LabelSelector {
        match_labels as matchLabels: BTreeMap<String, String> = "Labels that must have exactly these values.",
        match_expressions as matchExpressions: Vec<LabelSelectorRequirement> = "Further conditions on labels.",
    }

    /// A condition on one label.
    LabelSelectorRequirement {
        #[required] key: String = "The label.",
        #[required] operator: String = "In, NotIn, Exists or DoesNotExist.",
        values: Vec<String> = "The values for In and NotIn.",
    }
}

/// A selector that Kubernetes would refuse.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("selector on {key:?}: operator {operator:?} {problem}")]
pub struct InvalidSelector {
    key: String,
    operator: String,
    problem: &'static str,
}

impl LabelSelector {
    /// Whether `labels` satisfy the selector. A malformed term is an error whatever the labels are.
    pub fn matches(&self, labels: &BTreeMap<String, String>) -> Result<bool, InvalidSelector> {
        let mut matched = self.match_labels.iter().all(|(key, value)| labels.get(key) == Some(value));
        for requirement in &self.match_expressions {
            matched &= requirement.matches(labels.get(&requirement.key))?;
        }
        Ok(matched)
    }
}

impl LabelSelectorRequirement {
    fn matches(&self, value: Option<&String>) -> Result<bool, InvalidSelector> {
        let listed = value.is_some_and(|value| self.values.contains(value));
        let problem = match (self.operator.as_str(), self.values.is_empty()) {
            ("In", false) => return Ok(listed),
            ("NotIn", false) => return Ok(!listed),
            ("Exists", true) => return Ok(value.is_some()),
            ("DoesNotExist", true) => return Ok(value.is_none()),
            ("In" | "NotIn", true) => "needs at least one value",
            ("Exists" | "DoesNotExist", false) => "takes no values",
            _ => "is not one of In, NotIn, Exists and DoesNotExist",
        };
        Err(InvalidSelector { key: self.key.clone(), operator: self.operator.clone(), problem })
    }
}
