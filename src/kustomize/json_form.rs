//! What becomes of YAML when kustomize turns it into JSON, as it does to patch, hash or print it.

use ecow::{EcoString, eco_format};
use foldhash::HashSet;

use super::{Result, edit};
use crate::limits;
use crate::manifest::{self, Field, Node, Scalar, ScalarKind, Span, Style};
use crate::meter::{self, cost};

/// What one walk over a tree tells.
#[derive(Clone, Copy, Default)]
pub struct Survey {
    /// Roughly its bytes as text.
    pub size: usize,
    pub depth: usize,
    /// Whether [`settle`] would change or refuse it.
    pub is_unsettled: bool,
    pub has_only_strings: bool,
}

impl Survey {
    pub fn of(node: &Node) -> Self {
        let mut survey = Self { has_only_strings: true, ..Self::default() };
        survey.add(node, 0);
        survey
    }

    fn add(&mut self, node: &Node, depth: usize) {
        meter::add(cost::LOOK);
        self.size += 8 + edit::raw_text(node).len();
        self.depth = self.depth.max(depth);
        self.has_only_strings &= node.as_scalar().is_none_or(|scalar| scalar.kind == ScalarKind::String);
        self.is_unsettled |= match node.as_scalar() {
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
        if self.depth + levels > limits::YAML_DEPTH {
            return Err(past_limit!(
                span,
                "this nests an object deeper than the limit of {} levels",
                limits::YAML_DEPTH
            ));
        }
        Ok(())
    }
}

/// kustomize rewrites the annotations as it loads an object, and so makes one mapping of several. The first wins.
pub fn join_annotations(object: &mut Node) {
    let is_annotations = |field: &Field| field.key == "annotations" && field.node.is_map();
    let all: Vec<_> = object.fields_at("metadata").iter().filter(|field| is_annotations(field)).cloned().collect();
    let [first, rest @ ..] = &all[..] else { return };
    if !rest.is_empty()
        && let Some(metadata) = object.get_mut("metadata").and_then(Node::as_map_mut)
    {
        let mut joined = first.clone();
        if let Some(annotations) = joined.node.as_map_mut() {
            rest.iter().for_each(|later| annotations.update(later.node.fields(), |_, _| {}));
        }
        metadata.0.retain(|field| !is_annotations(field));
        metadata.0.push(joined);
    }
}

/// A field whose key is no string, or is there twice.
pub fn odd_key(node: &Node) -> Option<&Field> {
    let fields = node.fields();
    let mut seen = HashSet::default();
    let mut is_repeat = |index: usize| match fields.len() {
        0..16 => fields[..index].iter().any(|earlier| earlier.key == fields[index].key),
        _ => !seen.insert(&fields[index].key),
    };
    (0..fields.len())
        .find(|index| fields[*index].key_kind != ScalarKind::String || is_repeat(*index))
        .map(|at| &fields[at])
}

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

/// The string that `scalar` turns into on the way, if it is not itself.
fn rewritten(scalar: &Scalar) -> Option<String> {
    match (scalar.kind, scalar.style) {
        (ScalarKind::String, Style::Folded) => refolded(&scalar.text),
        (ScalarKind::String, _) => None,
        (_, Style::Plain | Style::Untyped) => scalar.as_rfc_3339(),
        // A value that was written over a quoted one, or a key with no value between braces.
        _ => Some(scalar.text.to_string()),
    }
}

/// The other text that a `>` scalar has once Go has written it and read it back. Go decides whether a
/// line's end needs doubling by the start of the text, where it should go by that of the next line.
fn refolded(text: &str) -> Option<String> {
    meter::add(cost::conversion(text.len()));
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

/// Spells out dates, refolds text, and refuses what JSON cannot hold.
pub fn settle(node: &Node) -> Result<Option<Node>> {
    match (node.as_scalar(), odd_key(node)) {
        (Some(scalar), _) => match flaw(scalar) {
            Some(flaw) => Err(fault!(node.span, "{flaw}")),
            None => Ok(rewritten(scalar).map(|text| Node::string(text, node.span))),
        },
        (_, Some(field)) if field.key_kind == ScalarKind::String => {
            Err(fault!(field.node.span, "the key `{}` is there twice", field.key))
        }
        (_, Some(field)) => Err(fault!(
            field.node.span,
            "kustomize takes this key for a number, a boolean or a date, and needs a string"
        )),
        _ => edit::children(node, |_, child| settle(child)),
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
        (_, Some(number)) => Scalar::plain(go_float(number)),
        _ => Scalar::plain(canonical_text(scalar)),
    };
    Ok((new.style != scalar.style || new.text != scalar.text).then(|| Node::scalar(new, node.span)))
}

/// Go's shortest form, which has an exponent from a million on.
pub fn go_float(number: f64) -> EcoString {
    let scientific = format!("{number:e}");
    match scientific.split_once('e').and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?))) {
        Some((digits, power)) if !(-4..6).contains(&power) => eco_format!("{digits}e{power:+03}"),
        _ => eco_format!("{number}"),
    }
}

/// The value of a scalar as text: `0x10` is `16`.
pub fn canonical_text(scalar: &Scalar) -> EcoString {
    match (scalar.as_bool(), scalar.as_int(), scalar.as_float()) {
        _ if scalar.kind == ScalarKind::Null => "null".into(),
        (Some(flag), ..) => eco_format!("{flag}"),
        (_, Some(int), _) => eco_format!("{int}"),
        (.., Some(float)) => eco_format!("{float}"),
        _ => scalar.text.clone(),
    }
}

/// A key of a file that is read as YAML 1.1 and then turned into JSON.
pub fn yaml_1_1_key(field: &Field) -> EcoString {
    canonical_text(&Scalar { text: field.key.clone(), kind: field.key_kind, style: Style::Plain })
}
