//! The fields in which an owner is told to leave live objects as they are.

use ecow::EcoString;

use crate::manifest::{Node, Span};

/// The keys and indexes that lead to a field.
pub type FieldPath = Vec<EcoString>;

#[derive(Clone)]
pub struct IgnoredField {
    pub path: FieldPath,
    pub span: Span,
}

impl IgnoredField {
    pub fn of_pointer(pointer: &Node) -> Option<Self> {
        let keys = pointer.text().strip_prefix('/')?.split('/');
        Some(Self {
            path: keys.map(|key| key.replace("~1", "/").replace("~0", "~").into()).collect(),
            span: pointer.span,
        })
    }

    /// `None` for a jq expression that does more than name one field.
    pub fn of_jq(expression: &Node) -> Option<Self> {
        let (mut path, mut rest) = (FieldPath::new(), expression.text().trim());
        while !rest.is_empty() {
            let step = rest.strip_prefix('.').or(rest.starts_with('[').then_some(rest))?;
            let (key, after) = match step.strip_prefix("[\"").or(step.strip_prefix('"')) {
                Some(quoted) => quoted.split_once('"')?,
                None => {
                    let bare = step.strip_prefix('[').unwrap_or(step);
                    bare.split_at(bare.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(bare.len()))
                }
            };
            if key.is_empty() {
                return None;
            }
            path.push(key.into());
            rest = after.trim_start_matches([']', '?']);
        }
        (!path.is_empty()).then_some(Self { path, span: expression.span })
    }

    pub fn is_metadata(&self) -> bool {
        self.path.first().is_some_and(|key| key == "metadata")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pointer_and_a_plain_jq_path_name_the_same_field() {
        let node = |text: &str| Node::string(text, Span::start_of("f"));
        let jq = |text| IgnoredField::of_jq(&node(text)).map(|field| field.path);
        let pointer = IgnoredField::of_pointer(&node("/a/0/b.io~1c")).map(|field| field.path);
        assert_eq!(pointer, Some(["a", "0", "b.io/c"].map(Into::into).into()));
        for text in [r#".a[0]["b.io/c"]"#, r#".a[0]."b.io/c""#, r#".a?[0].["b.io/c"]"#] {
            assert_eq!(jq(text), pointer, "{text}");
        }
        assert_eq!([".a[].b", ".a | select(.b)", "a", "."].map(jq), [None, None, None, None]);
    }
}
