//! What becomes of YAML when kustomize turns it into JSON, as it does to patch, hash or print it.

use ecow::EcoString;

use super::Result;
use super::edit::{self, odd_key};
use crate::helm::template::format_float;
use crate::limits;
use crate::manifest::{self, Field, Node, Scalar, ScalarKind, Span, Style};

/// Facts about a tree, collected in one walk.
#[derive(Clone, Copy, Default)]
pub struct NodeStats {
    /// Roughly its bytes as text.
    pub size: usize,
    pub nodes: usize,
    pub depth: usize,
    /// Whether [`normalize`] would change or refuse it.
    pub needs_normalizing: bool,
    pub has_only_strings: bool,
}

impl NodeStats {
    pub fn of(node: &Node) -> Self {
        let mut stats = Self { has_only_strings: true, ..Self::default() };
        stats.add(node, 0);
        stats
    }

    fn add(&mut self, node: &Node, depth: usize) {
        self.size += 8 + edit::raw_text(node).len();
        self.nodes += 1;
        self.depth = self.depth.max(depth);
        self.has_only_strings &= node.as_scalar().is_none_or(|scalar| scalar.kind == ScalarKind::String);
        self.needs_normalizing |= match node.as_scalar() {
            Some(scalar) => flaw(scalar).is_some() || rewritten(scalar).is_some(),
            None => odd_key(node).is_some(),
        };
        node.items().iter().for_each(|item| self.add(item, depth + 1));
        for field in node.fields() {
            self.size += field.key.len();
            self.add(&field.node, depth + 1);
        }
    }

    /// Refuses to put the tree `levels` deep into an object if that passes the limit on nesting.
    pub fn check_depth(&self, levels: usize, span: Span) -> Result {
        let limit = limits::YAML_DEPTH;
        if self.depth + levels > limit {
            return Err(past_limit!(span, "this nests an object deeper than the limit of {limit} levels"));
        }
        Ok(())
    }
}

/// kustomize merges repeated `metadata.annotations` keys as it loads an object. The first value of a key wins.
pub fn join_annotations(object: &mut Node) {
    let is_annotations = |field: &Field| field.key == "annotations" && field.node.is_map();
    let all: Vec<_> = object.fields_at("metadata").iter().filter(|field| is_annotations(field)).cloned().collect();
    let [first, _, ..] = &all[..] else { return };
    let (mut joined, metadata) = (first.clone(), object.get_mut("metadata").and_then(Node::as_map_mut));
    if let Some((annotations, metadata)) = joined.node.as_map_mut().zip(metadata) {
        all[1..].iter().for_each(|later| annotations.update(later.node.fields(), |_, _| {}));
        metadata.0.retain(|field| !is_annotations(field));
        metadata.0.push(joined);
    }
}

/// Why a scalar cannot become JSON.
fn flaw(scalar: &Scalar) -> Option<&'static str> {
    match scalar.kind {
        ScalarKind::String => None,
        ScalarKind::Float if scalar.as_float().is_some_and(f64::is_finite) => None,
        kind if kind != ScalarKind::of(&scalar.text) => {
            Some("this value does not fit the type of the field that it is written to; quote that field's own value")
        }
        ScalarKind::Float => Some("JSON has no infinity and no NaN"),
        _ => None,
    }
}

/// The string that `scalar` comes back as, if the trip changes it.
fn rewritten(scalar: &Scalar) -> Option<String> {
    match (scalar.kind, scalar.style) {
        (ScalarKind::String, Style::Folded) => refolded(&scalar.text),
        (ScalarKind::String, _) => None,
        (_, Style::Plain | Style::Untyped) => scalar.as_rfc_3339(),
        // A value that was written over a quoted one, or a key with no value between braces.
        _ => Some(scalar.text.to_string()),
    }
}

/// The text of a `>` scalar after go-yaml writes and reads it, if that differs. go-yaml doubles a line break by how the
/// whole text starts, where it should look at the next line.
fn refolded(text: &str) -> Option<String> {
    let is_special = |c: char| (c.is_control() && !matches!(c, '\n' | '\t')) || c == '\u{feff}' || c > '\u{fffd}';
    let is_written_in_quotes = text.ends_with(' ') || text.contains(" \n") || text.contains(is_special);
    let is_folded = |line: &str| !line.is_empty() && !line.starts_with([' ', '\t']);
    let doubles = is_folded(text.trim_start_matches('\n'));
    let (mut result, mut rest) = (String::new(), text);
    while let Some((line, after)) = rest.split_once('\n') {
        let next = after.trim_start_matches('\n');
        let breaks = 1 + after.len() - next.len();
        let is_clipped = next.is_empty() && breaks == 1;
        let added = usize::from(is_folded(line) && doubles && !is_clipped);
        let count = breaks + added - usize::from(is_folded(line) && is_folded(next));
        result.extend([line, &if count == 0 { " ".into() } else { "\n".repeat(count) }]);
        rest = next;
    }
    Some(result + rest).filter(|result| result != text && !is_written_in_quotes)
}

/// The tree after a trip through JSON: dates are RFC 3339 strings, and `>` text is refolded.
pub fn normalize(node: &Node) -> Result<Option<Node>> {
    match (node.as_scalar(), odd_key(node)) {
        (Some(scalar), _) => match flaw(scalar) {
            Some(flaw) => Err(fault!(node.span, "{flaw}")),
            None => Ok(rewritten(scalar).map(|text| Node::string(text, node.span))),
        },
        (_, Some(field)) if field.key_kind == ScalarKind::String => {
            Err(fault!(field.node.span, "the key `{}` is there twice", field.key))
        }
        (_, Some(Field { node, .. })) => {
            bail!(node.span, "kustomize takes this key for a number, a boolean or a date, and needs a string")
        }
        _ => edit::children(node, |_, child| normalize(child)),
    }
}

/// The tree as Go would write it anew from JSON.
pub fn restyle(node: &Node) -> Result<Option<Node>> {
    let Some(scalar) = node.as_scalar() else { return edit::children(node, |_, child| restyle(child)) };
    let new = match (scalar.kind, scalar.as_float()) {
        (ScalarKind::String, _) => {
            let is_misread = ScalarKind::of(&scalar.text) != ScalarKind::String || manifest::needs_quotes(&scalar.text);
            Scalar { style: if is_misread { Style::Quoted } else { Style::Plain }, ..scalar.clone() }
        }
        (_, Some(number)) => Scalar::plain(format_float(number, None)),
        _ => Scalar::plain(scalar.canonical_text()),
    };
    Ok((new.style != scalar.style || new.text != scalar.text).then(|| Node::scalar(new, node.span)))
}

/// A key of a file that is read as YAML 1.1 and then turned into JSON.
pub fn yaml_1_1_key(field: &Field) -> EcoString {
    Scalar { text: field.key.clone(), kind: field.key_kind, style: Style::Plain }.canonical_text()
}
