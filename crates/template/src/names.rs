//! Turns any text into a name that Kubernetes accepts, in the two ways that Argo CD does.

const LONGEST_NAME: usize = 253;

/// Lower case, with `-` for all but letters, digits and dots, cut to 253 characters, and alphanumeric at both ends.
pub fn normalize(name: &str) -> String {
    let lower = name.chars().filter_map(|c| c.to_lowercase().next());
    let kept = lower.map(|c| if c.is_ascii_alphanumeric() || c == '.' { c } else { '-' });
    kept.take(LONGEST_NAME).collect::<String>().trim_matches(['-', '.']).into()
}

/// Lower-case ASCII words joined by `-`, cut at the end of a word to at most `max` characters. 0 is no limit.
pub fn slug(text: &str, max: usize) -> String {
    let mut ascii = String::new();
    for c in text.chars() {
        ascii.push_str(match c {
            '"' | '\'' | '’' => "",
            '&' => "and",
            '@' => "at",
            ' ' | '\t' | '\n' => " ",
            _ if u32::from(c) > 0xffff => "",
            _ => deunicode::deunicode_char(c).unwrap_or(""),
        });
    }
    ascii.make_ascii_lowercase();
    let words: Vec<_> =
        ascii.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|w| !w.is_empty()).collect();
    let joined = words.join("-");
    let slug = joined.trim_matches(['-', '_']);
    match slug.get(..max.saturating_add(1)).filter(|_| max > 0) {
        Some(head) => head[..head.rfind('-').unwrap_or(max)].into(),
        None => slug.into(),
    }
}
