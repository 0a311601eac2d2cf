//! Truth values in annotations, as Go's `strconv.ParseBool` reads them.

/// Whether the text is one of the spellings of true. Argo CD takes anything else for false.
pub fn is_true(text: &str) -> bool {
    matches!(text, "1" | "t" | "T" | "true" | "True" | "TRUE")
}
