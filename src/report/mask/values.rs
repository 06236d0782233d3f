//! Where a chart's values stand in a document. Which of them are secret is for the caller to judge.

use std::borrow::Cow;
use std::cell::{LazyCell, RefCell};

use super::HIDDEN;
use super::lines::{hidden, lines_of_twin, split_lead, written_key};
use super::setting::Setting;
use super::structure::{EMBEDDINGS, PATCH_FIELDS, with_children};
use crate::manifest::{Node, Scalar, Span, parse};
use crate::meter::{self, cost};

const VALUES_FIELDS: [&str; 4] = ["values", "valuesObject", "valuesInline", "helm"];
/// The fields of Argo CD's `helm` that hold values.
const HELM_FIELDS: [&str; 3] = ["values", "valuesObject", "parameters"];

/// Flux's variables, which may go into values.
pub const VARIABLES: &str = "substitute";

/// Whether a setting is to be hidden.
pub type Judge<'a> = &'a dyn Fn(&Setting) -> bool;

#[derive(Clone, Copy, PartialEq)]
pub enum Holds {
    /// A manifest or a patch, which may have values in some field.
    Fields,
    /// A ConfigMap that a release takes values from.
    Entries,
    Values,
}

/// The node in the same shape, with the settings hidden that `judge` picks. `None` if it picks none.
pub fn masked_values(node: &Node, holds: Holds, judge: Judge) -> Option<Node> {
    // Its schema describes such fields, and sets none.
    if holds == Holds::Fields && node.text_at("kind") == "CustomResourceDefinition" {
        return None;
    }
    Position { holds, section: "", key: "", is_yaml: false, embeddings: 0, judge }.masked(node)
}

pub fn settings(node: &Node, holds: Holds) -> Vec<Setting> {
    let found = RefCell::new(Vec::new());
    masked_values(node, holds, &|setting| {
        found.borrow_mut().push(setting.clone());
        false
    });
    found.into_inner()
}

/// For text that is not YAML. A line without a key counts under the last one, and values last to its end.
pub fn masked_text<'a>(lines: &[&'a str], mut holds: Holds, judge: Judge) -> Vec<Cow<'a, str>> {
    let mut setting = Setting::default();
    let mask = |(index, &line): (usize, &&'a str)| {
        let (rest, key) = (split_lead(line).1, written_key(line));
        let text = key.map_or(rest, |key| &rest[key.len() + 1..]).trim();
        setting.text = text.into();
        match key {
            // The value of a parameter or a variable goes by the name above it.
            Some("name") => setting.section = text.into(),
            Some("value") => setting.key = std::mem::take(&mut setting.section),
            _ => setting.section.clear(),
        }
        if let Some(key) = key.filter(|key| *key != "value") {
            setting.key = key.into();
        }
        let next = lines.get(index + 1).map_or("", |line| line.trim_start());
        let is_list = text.starts_with('[') || (text.is_empty() && next.starts_with("- "));
        if !is_list && key.is_some_and(|key| VALUES_FIELDS.contains(&key.split('.').next().unwrap_or(key))) {
            holds = Holds::Values;
        }
        let is_value = holds != Holds::Fields && !matches!(text, "" | "true" | "false" | "|" | "|-");
        if is_value && judge(&setting) { hidden(line, key) } else { line.into() }
    };
    lines.iter().enumerate().map(mask).collect()
}

#[derive(Clone, Copy)]
struct Position<'a> {
    holds: Holds,
    section: &'a str,
    key: &'a str,
    /// A string here may be YAML.
    is_yaml: bool,
    embeddings: usize,
    judge: Judge<'a>,
}

impl<'a> Position<'a> {
    fn masked(self, node: &'a Node) -> Option<Node> {
        meter::add(cost::LOOK);
        let Some(scalar) = node.as_scalar() else {
            return with_children(node, |field, child| {
                field.map_or(self, |it| self.below(node, &it.key, child)).masked(child)
            });
        };
        let text = self.masked_scalar(node)?;
        Some(if text == HIDDEN {
            Node::string(text, node.span)
        } else {
            Node::scalar(Scalar { text: text.into(), ..scalar.clone() }, node.span)
        })
    }

    fn below(self, parent: &'a Node, key: &'a str, child: &Node) -> Self {
        let below = Self { section: self.key, key, is_yaml: key == "values", ..self };
        // A parameter, a variable and a patch's operation name their value in another field.
        let name = (key == "value").then(|| parent.get("name").or(parent.get("path"))).flatten().map(Node::text);
        let mut steps = name.unwrap_or_default().rsplit(['/', '.']);
        let named = Self { key: steps.next().unwrap_or(key), section: steps.next().unwrap_or_default(), ..below };
        let is_in_values = |path: &str| path.split('/').any(|step| VALUES_FIELDS.contains(&step));
        match self.holds {
            Holds::Entries if self.key == "data" => Self { holds: Holds::Values, is_yaml: true, ..below },
            Holds::Entries => below,
            Holds::Values => name.map_or(below, |_| named),
            Holds::Fields if name.is_some_and(is_in_values) && parent.get("op").is_some() => {
                Self { holds: Holds::Values, is_yaml: named.key == "values", ..named }
            }
            Holds::Fields => {
                // A selector has a list of `values`.
                let is_own = key != "helm" && (VALUES_FIELDS.contains(&key) || key == VARIABLES) && !child.is_seq();
                match is_own || (self.key == "helm" && HELM_FIELDS.contains(&key)) {
                    true => Self { holds: Holds::Values, ..below },
                    false => Self { is_yaml: PATCH_FIELDS.contains(&key), ..below },
                }
            }
        }
    }

    fn masked_scalar(self, node: &Node) -> Option<String> {
        let text = node.text();
        let is_value = self.holds == Holds::Values && !text.is_empty() && !node.is_null() && node.as_bool().is_none();
        // Every patch to a HelmRelease names Flux's API group, and few are worth parsing.
        let mentions = |field: &&str| text.split("helm.toolkit.").any(|part| part.contains(field));
        let is_patch = || self.is_yaml && VALUES_FIELDS.iter().any(mentions);
        if text == HIDDEN || !(is_value || is_patch()) {
            return None;
        }
        meter::add(cost::EDIT + cost::conversion(text.len()));
        let lines = LazyCell::new(|| Vec::from_iter(text.split('\n')));
        let documents = (self.is_yaml && self.embeddings < EMBEDDINGS).then(|| parse(text, Span::start_of("")).ok());
        let setting = || Setting { section: self.section.into(), key: self.key.into(), text: text.into() };
        let masked = match documents.flatten().as_deref() {
            Some([document]) if document.as_scalar().is_none() => {
                let inner = Position { section: "", key: "", is_yaml: false, embeddings: self.embeddings + 1, ..self };
                lines_of_twin(&lines, document, &inner.masked(document)?, false)
            }
            _ if is_value && (self.judge)(&setting()) => return Some(HIDDEN.into()),
            _ if !text.contains('\n') => return None,
            _ => masked_text(&lines, self.holds, self.judge),
        };
        Some(masked.join("\n")).filter(|masked| masked != text)
    }
}
