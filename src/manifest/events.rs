//! One document from yaml-rust2's events, corrected where Go's parser reads the text otherwise.

use std::cell::OnceCell;

use base64::prelude::{BASE64_STANDARD, Engine};
use yaml_rust2::parser::{Event, Parser, Tag};
use yaml_rust2::scanner::{Marker, TScalarStyle};

use super::builder::{Builder, NO_ANCHOR, depth_limit};
use super::{Fault, Node, Scalar, ScalarKind, Span, Style};

#[derive(Default)]
pub(super) struct Read {
    pub document: Option<Node>,
    /// Tabs inside single quotes and block scalars.
    pub harmless_tabs: usize,
    pub has_anchors: bool,
}

/// `None` for a syntax error.
pub(super) fn parse(text: &str, start: Span, builder: &mut Builder) -> Result<Option<Read>, Fault> {
    let place = |line: usize| start.at_line(start.line + line.saturating_sub(1) as u32);
    let mut parser = Parser::new_from_str(text);
    let mut source = Source { text, lines: OnceCell::new(), open: Vec::new() };
    let mut read = Read::default();
    builder.start_document();
    loop {
        let (event, marker) = match parser.next_token() {
            Ok(next) => next,
            Err(e) if e.info() == "recursion limit exceeded" => return Err(depth_limit(place(e.marker().line()))),
            Err(_) => return Ok(None),
        };
        let span = place(marker.line());
        match event {
            Event::Scalar(mut value, style @ (TScalarStyle::Literal | TScalarStyle::Folded), anchor, tag) => {
                // yaml-rust2 supplies a line break that the end of the text lacks.
                let next = parser.peek().ok().filter(|_| value.ends_with('\n'));
                if next.is_some_and(|next| source.ends_in_block(&value, marker, next)) {
                    value.pop();
                }
                read.harmless_tabs += tabs(value.strip_prefix('\t').unwrap_or(&value));
                read.has_anchors |= anchor != NO_ANCHOR;
                // The marker is on the first line of text.
                let span = place(marker.line() - 1);
                builder.scalar(Node::scalar(scalar(&value, style, tag, span)?, span), anchor);
            }
            Event::Scalar(value, style, anchor, tag) => {
                let mut scalar = scalar(&value, style, tag, span)?;
                match style {
                    TScalarStyle::Plain => source.adapt_to_flow(&mut scalar, span)?,
                    // Between double quotes a tab may be an escape, which the text has no tab for.
                    TScalarStyle::DoubleQuoted => {}
                    _ => read.harmless_tabs += tabs(&value),
                }
                read.has_anchors |= anchor != NO_ANCHOR;
                builder.scalar(Node::scalar(scalar, span), anchor);
            }
            Event::MappingStart(anchor, _) | Event::SequenceStart(anchor, _) => {
                read.has_anchors |= anchor != NO_ANCHOR;
                source.enter(marker);
                builder.begin(matches!(event, Event::MappingStart(..)), span, anchor)?;
            }
            Event::MappingEnd | Event::SequenceEnd => {
                source.open.pop();
                builder.end()?;
            }
            Event::Alias(anchor) => builder.alias(anchor, span)?,
            Event::DocumentEnd | Event::StreamEnd => {
                return Ok(Some(Read { document: builder.take_document(), ..read }));
            }
            Event::Nothing | Event::StreamStart | Event::DocumentStart => {}
        }
    }
}

fn tabs(text: &str) -> usize {
    memchr::memchr_iter(b'\t', text.as_bytes()).count()
}

/// Answers the rare questions that events leave open by looking at the text.
struct Source<'a> {
    text: &'a str,
    lines: OnceCell<Vec<&'a str>>,
    open: Vec<Opening>,
}

struct Opening {
    marker: Marker,
    is_flow: OnceCell<bool>,
}

impl Source<'_> {
    fn lines(&self) -> &[&str] {
        self.lines.get_or_init(|| self.text.split('\n').collect())
    }

    fn enter(&mut self, marker: Marker) {
        // A block list's marker may be on its first item, and so on that item's bracket.
        if let Some(parent) = self.open.last().filter(|parent| parent.marker == marker) {
            parent.is_flow.get_or_init(|| false);
        }
        self.open.push(Opening { marker, is_flow: OnceCell::new() });
    }

    fn is_in_flow(&self) -> bool {
        let is_bracket = |marker: Marker| {
            let line = self.lines().get(marker.line() - 1).copied().unwrap_or_default();
            // The walk to a column is bounded, for a document that is all on one line.
            marker.col() > 1000 || matches!(line.chars().nth(marker.col()), Some('[' | '{'))
        };
        self.open.iter().any(|open| *open.is_flow.get_or_init(|| is_bracket(open.marker)))
    }

    /// Between brackets Go refuses some plain scalars, and writes others back in quotes.
    fn adapt_to_flow(&self, scalar: &mut Scalar, span: Span) -> Result<(), Fault> {
        let text = scalar.text.as_str();
        if (text.contains('?') || text.starts_with(':')) && self.is_in_flow() {
            return Err(Fault::new(span, "between brackets, a value with `?` or a leading `:` must be in quotes"));
        } else if scalar.kind == ScalarKind::Timestamp && text.contains(':') && self.is_in_flow() {
            *scalar = Scalar::string(text);
        } else if text.is_empty() && scalar.kind == ScalarKind::Null && self.is_in_flow() {
            scalar.style = Style::Quoted;
        }
        Ok(())
    }

    /// Whether the block scalar at `marker`, which `next` follows, runs to the end of the text.
    fn ends_in_block(&self, value: &str, marker: Marker, (next, at): &(Event, Marker)) -> bool {
        let is_end = matches!(next, Event::MappingEnd | Event::SequenceEnd | Event::DocumentEnd);
        let is_last = || is_end && at.line() >= self.lines().len();
        let last_indent = || self.lines().last().map_or(0, |line| line.len() - line.trim_start_matches(' ').len());
        match value {
            "\n" => is_last(),
            _ => !self.text.ends_with('\n') && is_last() && last_indent() >= marker.col().max(1),
        }
    }
}

fn scalar(text: &str, style: TScalarStyle, tag: Option<Tag>, span: Span) -> Result<Scalar, Fault> {
    let style = match style {
        TScalarStyle::Plain => Style::Plain,
        TScalarStyle::SingleQuoted | TScalarStyle::DoubleQuoted => Style::Quoted,
        TScalarStyle::Literal => Style::Block,
        TScalarStyle::Folded => Style::Folded,
    };
    let standard = tag.as_ref().filter(|tag| tag.handle == "tag:yaml.org,2002:").map(|tag| tag.suffix.as_str());
    let misfit = || Fault::new(span, "this value does not fit its tag");
    let typed =
        |kinds: &[ScalarKind]| Some(Scalar::plain(text)).filter(|plain| kinds.contains(&plain.kind)).ok_or_else(misfit);
    match standard {
        None if style == Style::Plain && tag.as_ref().is_none_or(|tag| tag.suffix == "!") => Ok(Scalar::plain(text)),
        Some("null") => typed(&[ScalarKind::Null]),
        Some("bool") => typed(&[ScalarKind::Bool]),
        Some("int") => typed(&[ScalarKind::Int]),
        Some("float") => typed(&[ScalarKind::Float, ScalarKind::Int]),
        Some("timestamp") => typed(&[ScalarKind::Timestamp]),
        Some("binary") => {
            let bytes = BASE64_STANDARD.decode(text.replace('\n', "")).map_err(|_| misfit())?;
            Ok(Scalar::string(String::from_utf8_lossy(&bytes)))
        }
        _ if style == Style::Plain => Ok(Scalar::string(text)),
        _ => Ok(Scalar { text: text.into(), kind: ScalarKind::String, style }),
    }
}
