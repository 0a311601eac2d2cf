//! Things that work as in Argo CD, and probably not as the author meant.

use std::collections::BTreeSet;

use appset_template::{Finding, Rendered};

/// A trap in each of 10,000 files is told by the first few.
const MAX_WARNINGS: usize = 100;

/// The first distinct warnings, sorted.
#[derive(Debug, Clone, Default)]
pub struct Warnings(BTreeSet<String>);

impl Extend<String> for Warnings {
    fn extend<I: IntoIterator<Item = String>>(&mut self, warnings: I) {
        self.0.extend(warnings.into_iter().take(MAX_WARNINGS.saturating_sub(self.0.len())));
    }
}

impl IntoIterator for Warnings {
    type Item = String;
    type IntoIter = std::collections::btree_set::IntoIter<String>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

/// What a render printed that deserves a warning.
pub fn findings<T>(rendered: &Rendered<T>) -> impl Iterator<Item = String> {
    let place =
        |finding: &Finding| if finding.field.is_empty() { String::new() } else { format!("{}: ", finding.field) };
    let unresolved =
        rendered.unresolved.iter().map(move |key| format!("{}{{{{{}}}}} has no value", place(key), key.text));
    let exponent = move |number: &Finding| {
        format!("{}a number is printed with an exponent, as {}; quote it in the data", place(number), number.text)
    };
    unresolved.chain(rendered.exponents.iter().map(exponent))
}
