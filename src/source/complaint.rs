//! From a program's standard error to a message that a status, an event and the log may hold.

use std::sync::LazyLock;

use regex::Regex;

use super::scratch;

const MAX_MESSAGE: usize = 2000;

/// Where kustomize quotes its input, which may be a Secret's values, and what to say instead.
const QUOTATIONS: [(&str, &str); 8] = [
    (r"(?s)literal sources \[.*, expected key=value", "one of the literals is not key=value"),
    (r"(?s) with config: `[^`]*(?:patch:|literals:|valuesInline:|jsonOp:|[|{]).*\n`", ""),
    (r#"\[patch: "(?:[^"\\]|\\.)*"\]"#, "[an inline patch]"),
    (r"evalsymlink failure on '[^\n]*(?:\{|\n[^\n]*:)(?s:.*)", "an inline patch is not a valid resource"),
    (r"decoding .*: json: ", "a patch is malformed: json: "),
    (r"(?s)line \[[\d ]+\] has invalid utf8 bytes.*", "a line is not UTF-8"),
    (r"(?s): node contents:.*", ""),
    (r"(?s)out of bounds for value .*", "out of bounds"),
];

/// One line that is the same on every attempt, or the status that holds it would be written each time.
pub(super) fn tidy(complaints: &str) -> String {
    static REPLACEMENTS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        let folder = format!(r#"(?:/[^\s'"/]+)*/{}\w+/\w+/?"#, scratch::PREFIX);
        let time = r" after \d+ m?s|\d{4}/\d\d/\d\d \d\d:\d\d:\d\d ";
        let varying = format!(r"{folder}|kustomize-(?:helm-)?\d+/?|{time}| &\{{0x[0-9a-f]+ <nil>\}}");
        let all = QUOTATIONS.into_iter().chain([(varying.as_str(), "")]);
        all.filter_map(|(pattern, instead)| Some((Regex::new(pattern).ok()?, instead))).collect()
    });
    // helm and kustomize put warnings before the error, and helm puts advice on its own flags after it.
    let from_error = complaints.find("\nError: ").and_then(|at| complaints.get(at + 1..)).unwrap_or(complaints);
    let text = from_error.strip_prefix("Error: ").unwrap_or(from_error);
    let mut text = text.split("Use --debug flag").next().unwrap_or(text).to_owned();
    for (pattern, instead) in REPLACEMENTS.iter() {
        text = pattern.replace_all(&text, *instead).into_owned();
    }
    text.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(MAX_MESSAGE).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_complaint_loses_what_differs_between_attempts() {
        let said = "# Warning: old\nError: open /tmp/appset-cache-a1/dB2/app/x.yaml:\n  refused after 3 ms\n";
        assert_eq!(tidy(said), "open app/x.yaml: refused");
    }
}
