//! The one place that calls serde_yaml: for typed files, and for YAML that yaml-rust2 refuses.

use std::fmt;

use serde::Deserialize;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, VariantAccess, Visitor};

use super::builder::{Builder, NO_ANCHOR, alias_limit};
use super::{Fault, Node, Scalar, Span};
use crate::limits;

/// Reads the one document that is not empty into `T`. The first line of `text` is `start`.
pub fn deserialize<T: DeserializeOwned>(text: &str, start: Span) -> Result<T, Fault> {
    let mut documents = serde_yaml::Deserializer::from_str(text).filter_map(|it| Option::deserialize(it).transpose());
    let first =
        documents.next().ok_or_else(|| Fault::new(start, "this is empty"))?.map_err(|error| fault(&error, start))?;
    documents.next().map_or(Ok(first), |_| Err(Fault::new(start, "this must be a single YAML document")))
}

/// The first document of `text`.
pub(super) fn parse(text: &str, start: Span, builder: &mut Builder) -> Result<Option<Node>, Fault> {
    let Some(document) = serde_yaml::Deserializer::from_str(text).next() else { return Ok(None) };
    builder.start_document();
    // Aliases arrive expanded, and no text has more nodes of its own than bytes.
    let own_nodes = builder.nodes + text.len();
    let node_limit = own_nodes + limits::ALIAS_NODES.saturating_sub(builder.aliased_nodes);
    let line_ends = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
    let mut reader = NodeVisitor { text, line_ends, start, span: start, builder, node_limit, fault: None };
    if let Err(error) = (&mut reader).deserialize(document) {
        return Err(reader.fault.unwrap_or_else(|| fault(&error, start)));
    }
    builder.aliased_nodes += builder.nodes.saturating_sub(own_nodes);
    let at_first_key = |node: Node| Node { span: node.fields().first().map_or(node.span, |it| it.node.span), ..node };
    Ok(builder.take_document().map(at_first_key))
}

fn fault(error: &serde_yaml::Error, start: Span) -> Fault {
    let span = start.at_line(start.line + error.location().map_or(0, |at| at.line() as u32 - 1));
    let message = error.to_string();
    // The position is in the span; the one in the text would be wrong for embedded YAML.
    let cause = message.split(" at line ").next().unwrap_or_default();
    if cause == "repetition limit exceeded" { alias_limit(span) } else { Fault::new(span, cause) }
}

/// serde_yaml tells no positions, but lends out the input for text that stands there verbatim,
/// as keys nearly always do. Everything else takes the line of the last such text.
struct NodeVisitor<'a> {
    text: &'a str,
    line_ends: Vec<usize>,
    start: Span,
    span: Span,
    builder: &'a mut Builder,
    node_limit: usize,
    fault: Option<Fault>,
}

impl NodeVisitor<'_> {
    /// Runs a step of the builder. Its fault is kept aside, since serde's errors hold only text.
    fn build<E: de::Error>(&mut self, step: impl FnOnce(&mut Builder, Span) -> Result<(), Fault>) -> Result<(), E> {
        step(self.builder, self.span).map_err(|fault| E::custom(&self.fault.insert(fault).message))
    }

    fn push<E: de::Error>(&mut self, scalar: Scalar) -> Result<(), E> {
        self.builder.scalar(Node::scalar(scalar, self.span), NO_ANCHOR);
        let is_bomb = self.builder.nodes > self.node_limit;
        self.build(|_, span| if is_bomb { Err(alias_limit(span)) } else { Ok(()) })
    }
}

impl<'de> DeserializeSeed<'de> for &mut NodeVisitor<'de> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! visit_typed {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E: de::Error>(self, value: $type) -> Result<(), E> {
            self.push(Scalar::plain(format!("{value:?}")))
        }
    )*};
}

impl<'de> Visitor<'de> for &mut NodeVisitor<'de> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("YAML")
    }

    visit_typed!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_i128: i128, visit_u128: u128, visit_f64: f64);

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.push(Scalar::plain(""))
    }

    fn visit_none<E: de::Error>(self) -> Result<(), E> {
        self.visit_unit()
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.push(Scalar::string(text))
    }

    fn visit_borrowed_str<E: de::Error>(self, text: &'de str) -> Result<(), E> {
        let offset = text.as_ptr().addr().wrapping_sub(self.text.as_ptr().addr());
        let Some(before) = self.text.get(..offset) else { return self.visit_str(text) };
        let line = self.line_ends.partition_point(|end| *end < offset);
        self.span = self.start.at_line(self.start.line + line as u32);
        let is_plain = !text.is_empty() && !before.ends_with(['"', '\'']);
        self.push(if is_plain { Scalar::plain(text) } else { Scalar::string(text) })
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        self.build(|builder, span| builder.begin(false, span, NO_ANCHOR))?;
        while items.next_element_seed(&mut *self)?.is_some() {}
        self.build(|builder, _| builder.end())
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        self.build(|builder, span| builder.begin(true, span, NO_ANCHOR))?;
        while fields.next_key_seed(&mut *self)?.is_some() {
            fields.next_value_seed(&mut *self)?;
        }
        self.build(|builder, _| builder.end())
    }

    /// A node with a tag of its own, which Go's parser ignores.
    fn visit_enum<A: de::EnumAccess<'de>>(self, tagged: A) -> Result<(), A::Error> {
        tagged.variant::<de::IgnoredAny>()?.1.newtype_variant_seed(self)
    }
}
