//! Bytes to documents, through yaml-rust2's events.

use std::borrow::Cow;

use ecow::EcoVec;
use yaml_rust2::parser::{Event, Parser, Tag};
use yaml_rust2::scanner::{ScanError, TScalarStyle};

use super::builder::{Builder, depth_limit};
use super::{Fault, FilePath, Node, Scalar, ScalarKind, Span, Style, libyaml};

/// The documents of a file, without the empty ones.
pub type Documents = EcoVec<Node>;

/// The text of a file. Like Go's parser, this goes by the byte order mark and otherwise wants UTF-8.
pub fn decode(bytes: &[u8], file: FilePath) -> Result<Cow<'_, str>, Fault> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        let line = text.lines().position(|line| line.contains(char::REPLACEMENT_CHARACTER)).unwrap_or(0);
        return Err(Fault::new(Span { file, line: line as u32 + 1 }, "this line is not UTF-8; save the file as UTF-8"));
    }
    Ok(text)
}

/// Parses `text`, whose first line is `start`.
pub fn parse(text: &str, start: Span) -> Result<Documents, Fault> {
    match parse_strictly(text, start) {
        Ok(documents) => Ok(documents),
        Err(Refusal::Final(fault)) => Err(fault),
        // The controllers' parser descends from libyaml and accepts more than yaml-rust2.
        Err(Refusal::Syntax) => libyaml::parse(text, start),
    }
}

/// Parses the YAML held in a string, such as an inline patch, with positions in the outer file.
pub fn parse_embedded(holder: &Node) -> Result<Documents, Fault> {
    let span = holder.span;
    if holder.as_scalar().is_some_and(|scalar| scalar.style == Style::Block) {
        return parse(holder.text(), span.at_line(span.line + 1));
    }
    let documents = parse(holder.text(), span).map_err(|fault| Fault { span, ..fault })?;
    Ok(documents.into_iter().map(|document| document.placed_at(span)).collect())
}

/// Whether a line begins a document, as it does whatever came before it.
pub fn is_document_start(line: &str) -> bool {
    line.strip_prefix("---").is_some_and(|rest| rest.chars().next().is_none_or(char::is_whitespace))
}

enum Refusal {
    Syntax,
    Final(Fault),
}

impl From<Fault> for Refusal {
    fn from(fault: Fault) -> Self {
        Self::Final(fault)
    }
}

fn parse_strictly(text: &str, start: Span) -> Result<Documents, Refusal> {
    let place = |line: usize| start.at_line(start.line + line as u32 - 1);
    let refuse = |error: ScanError| match error.info() {
        "recursion limit exceeded" => Refusal::Final(depth_limit(place(error.marker().line()))),
        _ => Refusal::Syntax,
    };
    let mut parser = Parser::new_from_str(text);
    let mut builder = Builder::default();
    let mut documents = Documents::new();
    loop {
        let (event, marker) = parser.next_token().map_err(refuse)?;
        let span = place(marker.line());
        match event {
            Event::Scalar(text, style, anchor, tag) => {
                // The marker of a block scalar is on its first line of text.
                let is_block = matches!(style, TScalarStyle::Literal | TScalarStyle::Folded);
                let span = if is_block { span.at_line(span.line.saturating_sub(1).max(1)) } else { span };
                builder.scalar(Node::scalar(scalar(&text, style, tag), span), anchor);
            }
            Event::MappingStart(anchor, _) => builder.begin(true, span, anchor)?,
            Event::SequenceStart(anchor, _) => builder.begin(false, span, anchor)?,
            Event::MappingEnd | Event::SequenceEnd => builder.end()?,
            Event::Alias(anchor) => builder.alias(anchor, span)?,
            Event::DocumentEnd => documents.extend(builder.take_document().filter(|node| !node.is_null())),
            Event::StreamEnd => return Ok(documents),
            Event::Nothing | Event::StreamStart | Event::DocumentStart => {}
        }
    }
}

fn scalar(text: &str, style: TScalarStyle, tag: Option<Tag>) -> Scalar {
    let style = match style {
        TScalarStyle::Plain => Style::Plain,
        TScalarStyle::SingleQuoted | TScalarStyle::DoubleQuoted => Style::Quoted,
        TScalarStyle::Literal | TScalarStyle::Folded => Style::Block,
    };
    match (tag.as_ref().map(|tag| tag.suffix.as_str()), style) {
        (None, Style::Plain) | (Some("int" | "float" | "bool" | "null"), _) => Scalar::plain(text),
        (_, Style::Block) => Scalar { text: text.into(), kind: ScalarKind::String, style },
        _ => Scalar::string(text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Documents, Fault> {
        parse(text, Span::start_of("f.yaml"))
    }

    #[test]
    fn nodes_know_their_lines() {
        let documents =
            read("# c\n---\na:\n  b: 1\nl:\n- x\n- k: v\n  j: w\n- |\n  p: 1\n  q: 2\n---\n---\nz: 1\n").unwrap();
        let first = &documents[0];
        assert_eq!((first.span.line, first.span_at("a").line, first.span_at("a.b").line), (3, 3, 4));
        assert_eq!(first.items_at("l").iter().map(|item| item.span.line).collect::<Vec<_>>(), [6, 7, 9]);
        assert_eq!(parse_embedded(&first.items_at("l")[2]).unwrap()[0].span_at("q").line, 11);
        assert_eq!((documents.len(), documents[1].span.line), (2, 14));
    }

    #[test]
    fn anchors_merge_and_may_be_redefined() {
        let text = "a: &x {k: 1, j: 1}\nb: {k: 2, <<: [*x, {j: 3, i: 3}]}\nc: &x two\nd: *x\n";
        let document = &read(text).unwrap()[0];
        assert_eq!(document.at("b"), Some(&read("{i: 3, j: 1, k: 2}").unwrap()[0]));
        assert_eq!((document.text_at("d"), document.span_at("d").line), ("two", 3));
        assert!(read("a: &x 1\n---\nb: *x\n").is_err());
    }

    #[test]
    fn forms_that_only_libyaml_reads_keep_types_and_lines() {
        let documents = read("a:\tone\nb: [\n\"2\", 0644\n]\n---\nc: \"yes\"# here\nd: yes\n").unwrap();
        assert_eq!(documents, read("{a: one, b: ['2', 420]}\n---\n{c: 'yes', d: 'yes'}").unwrap());
        assert_eq!((documents[0].span_at("b").line, documents[1].span.line), (2, 6));
        let second = documents[1].clone().into_yaml_1_1();
        assert_eq!((second.flag_at("c"), second.flag_at("d")), (false, true));
    }

    #[test]
    fn errors_point_at_the_line() {
        assert_eq!(read("a:\n  b: 1\n\tc: 2\n").unwrap_err().span.line, 3);
        assert_eq!(decode(b"a: 1\nb: \xe9\n", FilePath::new("f")).unwrap_err().span.line, 2);
    }

    #[test]
    fn bombs_are_refused() {
        let mut bomb = String::from("a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n");
        for level in 1..12 {
            bomb += &format!("a{level}: &a{level} [{}]\n", format!("*a{},", level - 1).repeat(10));
        }
        for text in [bomb.clone(), format!("t:\tab\n{bomb}"), "- ".repeat(100_000), "[".repeat(100_000)] {
            assert!(read(&text).unwrap_err().message.contains("limit"));
        }
    }
}
