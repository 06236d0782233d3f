//! Values that only the cluster can fill in.

use crate::manifest::Object;

/// Whether a value still holds a variable that only the cluster can fill in.
pub fn has_variable(text: &str) -> bool {
    // `$${` is an escape, and a name is needed: `${}` and `${{ x }}` belong to other tools.
    let is_reference = |at: usize| {
        let rest = text[at + 2..].trim_start_matches('#');
        !text[..at].ends_with('$')
            && rest.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
            && rest.contains('}')
    };
    text.contains('$') && text.match_indices("${").any(|(at, _)| is_reference(at))
}

impl Object {
    /// Whether `text`, which is one of its fields, holds a value that only the cluster has.
    pub fn is_unknown(&self, text: &str) -> bool {
        !self.provenance.is_literal && has_variable(text)
    }
}
