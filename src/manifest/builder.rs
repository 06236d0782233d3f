//! Assembles nodes from a parser's events: aliases, merge keys, and the limits on both.

use ecow::{EcoVec, eco_format};
use foldhash::{HashMap, HashSet};

use super::{Fault, Field, Map, Node, Reader, ScalarKind, Span, Style, Value};
use crate::limits;

/// A collection whose end has not been seen. Its children are on `Builder::pending` from `start`.
struct Open {
    is_map: bool,
    span: Span,
    anchor: usize,
    start: usize,
    nodes_before: usize,
    depth_below: usize,
}

struct Anchored {
    node: Node,
    nodes: usize,
    depth: usize,
}

#[derive(Default)]
pub(super) struct Builder {
    open: Vec<Open>,
    pending: Vec<Node>,
    anchors: HashMap<usize, Anchored>,
    /// In all documents so far, with aliases expanded.
    pub nodes: usize,
    pub aliased_nodes: usize,
    reader: Reader,
}

/// Anchors are numbered from 1.
pub(super) const NO_ANCHOR: usize = 0;

impl Builder {
    pub fn new(reader: Reader) -> Self {
        Self { reader, ..Self::default() }
    }

    pub fn begin(&mut self, is_map: bool, span: Span, anchor: usize) -> Result<(), Fault> {
        self.check_depth(1, span)?;
        let (start, nodes_before) = (self.pending.len(), self.nodes);
        self.open.push(Open { is_map, span, anchor, start, nodes_before, depth_below: 0 });
        Ok(())
    }

    pub fn end(&mut self) -> Result<(), Fault> {
        let Some(open) = self.open.pop() else { return Ok(()) };
        let children = self.pending.drain(open.start..);
        let span = open.span;
        let value =
            if open.is_map { Value::Map(mapping(children, self.reader)?) } else { Value::Seq(children.collect()) };
        self.finish(Node { value, span }, open.anchor, self.nodes - open.nodes_before + 1, open.depth_below + 1);
        self.nodes += 1;
        Ok(())
    }

    pub fn scalar(&mut self, node: Node, anchor: usize) {
        // Long text counts as several nodes, so that aliases cannot multiply it without bound.
        let weight = 1 + node.text().len() / 64;
        self.nodes += weight;
        self.finish(node, anchor, weight, 0);
    }

    pub fn alias(&mut self, anchor: usize, span: Span) -> Result<(), Fault> {
        let Some(Anchored { node, nodes, depth }) = self.anchors.get(&anchor) else {
            return Err(Fault::new(span, "this alias has no finished anchor in its own document"));
        };
        let (mut node, nodes, depth) = (node.clone(), *nodes, *depth);
        self.check_depth(depth, span)?;
        self.nodes += nodes;
        self.aliased_nodes += nodes;
        if self.aliased_nodes > limits::ALIAS_NODES {
            return Err(alias_limit(span));
        }
        // The anchor's line is the one that decides a scalar's value, so that span stays.
        if node.as_scalar().is_none() {
            node.span = self.key_span().unwrap_or(span);
        }
        self.push(node, depth);
        Ok(())
    }

    /// Drops the last document and its anchors. The counts of nodes stay, since their limit is on a file.
    pub fn start_document(&mut self) {
        self.open.clear();
        self.pending.clear();
        self.anchors.clear();
    }

    pub fn take_document(&mut self) -> Option<Node> {
        self.pending.pop()
    }

    fn finish(&mut self, mut node: Node, anchor: usize, nodes: usize, depth: usize) {
        node.span = self.key_span().unwrap_or(node.span);
        if anchor != NO_ANCHOR {
            self.anchors.insert(anchor, Anchored { node: node.clone(), nodes, depth });
        }
        self.push(node, depth);
    }

    fn push(&mut self, node: Node, depth: usize) {
        if let Some(open) = self.open.last_mut() {
            open.depth_below = open.depth_below.max(depth);
        }
        self.pending.push(node);
    }

    /// The span of the key that waits for its value, if there is one.
    fn key_span(&self) -> Option<Span> {
        let open = self.open.last()?;
        let key = self.pending.last()?;
        (open.is_map && (self.pending.len() - open.start) % 2 == 1).then_some(key.span)
    }

    fn check_depth(&self, more: usize, span: Span) -> Result<(), Fault> {
        if self.open.len() + more > limits::YAML_DEPTH { Err(depth_limit(span)) } else { Ok(()) }
    }
}

pub(super) fn depth_limit(span: Span) -> Fault {
    Fault::past_limit(span, eco_format!("the YAML nests deeper than the limit of {} levels", limits::YAML_DEPTH))
}

pub(super) fn alias_limit(span: Span) -> Fault {
    Fault::past_limit(span, eco_format!("aliases expand past the limit of {} nodes", limits::ALIAS_NODES))
}

/// Pairs up keys and values. Within one `<<`, earlier sources beat later.
fn mapping(mut children: impl ExactSizeIterator<Item = Node>, reader: Reader) -> Result<Map, Fault> {
    let mut fields = EcoVec::with_capacity(children.len() / 2);
    // Each with the number of fields that are written before it.
    let mut sources = Vec::new();
    while let (Some(key), Some(node)) = (children.next(), children.next()) {
        let Value::Scalar(scalar) = key.value else {
            return Err(Fault::new(key.span, "a key must be a scalar; is this an unrendered template?"));
        };
        if scalar.text == "<<" && scalar.style == Style::Plain && scalar.kind == ScalarKind::String {
            sources.push((fields.len(), node));
        } else {
            let is_key_plain = scalar.style == Style::Plain;
            fields.push(Field { key: scalar.text, key_kind: scalar.kind, is_key_plain, node });
        }
    }
    if sources.is_empty() {
        return Ok(Map(fields));
    }
    // To kustomize, written keys beat merged ones. To Helm, whatever comes later wins.
    match reader {
        Reader::Kustomize => sources.iter_mut().for_each(|(position, _)| *position = 0),
        Reader::Helm => sources.reverse(),
    }
    let (mut taken, mut merged, mut end) = (HashSet::default(), Vec::new(), fields.len());
    for (position, source) in &sources {
        let later = &fields[*position..std::mem::replace(&mut end, *position)];
        taken.extend(later.iter().map(|field| field.key.clone()));
        for map in if source.is_seq() { source.items() } else { std::slice::from_ref(source) } {
            if !map.is_map() {
                return Err(Fault::new(source.span, "`<<` takes a mapping or a list of mappings"));
            }
            merged.extend(map.fields().iter().filter(|field| taken.insert(field.key.clone())));
        }
    }
    let beaten: HashSet<_> = merged.iter().map(|field| &field.key).collect();
    fields.retain(|field| !beaten.contains(&field.key));
    fields.extend(merged.into_iter().cloned());
    Ok(Map(fields))
}
