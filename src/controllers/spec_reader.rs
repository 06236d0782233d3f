//! Reads an owner's fields by type, and notes what the API server would reject.

use std::time::Duration;

use ecow::eco_format;

use crate::manifest::{Fault, Node, Object, Scalar, ScalarKind, Span};
use crate::render::{Setting, parse_duration};

pub struct SpecReader<'a> {
    manifest: &'a Object,
    /// Whether an unquoted `yes` reaches the API server as a boolean. Through kustomize it is a string.
    is_yaml_1_1: bool,
    pub invalid: Vec<Fault>,
}

impl<'a> SpecReader<'a> {
    pub fn new(manifest: &'a Object) -> Self {
        Self { manifest, is_yaml_1_1: false, invalid: Vec::new() }
    }

    /// For an owner that may be applied straight from its file.
    pub fn applied_directly(manifest: &'a Object) -> Self {
        Self { is_yaml_1_1: true, ..Self::new(manifest) }
    }

    pub fn require(&mut self, path: &str) {
        if self.manifest.node.at(path).is_none() {
            self.invalid.push(Fault::new(self.manifest.node.span_at(path), eco_format!("`{path}` is required")));
        }
    }

    /// `None` if the field is absent, invalid or known only to the cluster.
    fn typed<T>(&mut self, path: &str, expected: &str, read: impl Fn(&'a Node) -> Option<T>) -> Option<Setting<T>> {
        let node = self.manifest.node.at(path).filter(|node| !self.manifest.is_unknown(node.text()))?;
        let value = read(node);
        if value.is_none() {
            let message = match node.as_scalar() {
                Some(it) if it.kind == ScalarKind::String => {
                    eco_format!("`{path}` must be {expected}, not the string `{}`", it.text)
                }
                Some(it) => eco_format!("`{path}` must be {expected}, not `{}`", it.text),
                None => eco_format!("`{path}` must be {expected}"),
            };
            self.invalid.push(Fault::new(node.span, message));
        }
        Some(Setting { value: value?, span: node.span })
    }

    pub fn flag(&mut self, path: &str) -> Option<Setting<bool>> {
        let is_yaml_1_1 = self.is_yaml_1_1;
        self.typed(path, "`true` or `false`", |node| {
            if is_yaml_1_1 { node.as_scalar()?.as_yaml_1_1().as_bool() } else { node.as_bool() }
        })
    }

    /// The line of a flag that is `true`.
    pub fn line_if_on(&mut self, path: &str) -> Option<Span> {
        self.flag(path).filter(|flag| flag.value).map(|flag| flag.span)
    }

    pub fn is_on(&mut self, path: &str) -> bool {
        self.line_if_on(path).is_some()
    }

    pub fn duration(&mut self, path: &str) -> Option<Setting<Duration>> {
        self.typed(path, "a duration in `ms`, `s`, `m` or `h`", |node| parse_duration(node.text()))
    }

    pub fn choice(&mut self, path: &str, choices: &[&str]) -> Option<Setting<&'a str>> {
        let expected = match self.manifest.node.at(path) {
            Some(node) if !choices.contains(&node.text()) => format!("one of {}", choices.join(", ")),
            _ => String::new(),
        };
        self.typed(path, &expected, |node| choices.contains(&node.text()).then(|| node.text()))
    }

    /// Each of these values must be a string, which is easy to get wrong with a number.
    pub fn strings(&mut self, path: &str) {
        let is_text = |it: &Scalar| matches!(it.kind, ScalarKind::String | ScalarKind::Timestamp | ScalarKind::Null);
        for field in self.manifest.node.fields_at(path).iter().filter(|it| !it.node.as_scalar().is_some_and(is_text)) {
            let message = eco_format!("`{path}.{}` must be a string; put it in quotes", field.key);
            self.invalid.push(Fault::new(field.node.span, message));
        }
    }
}
