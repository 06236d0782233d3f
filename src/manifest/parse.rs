//! Bytes to documents, split up and read as kustomize does it.

use std::borrow::Cow;

use ecow::EcoVec;

use super::builder::Builder;
use super::{Fault, FilePath, Node, Span, Style, events, libyaml, precheck};
use crate::budget::{Budget, Exceeded};
use crate::limits;

/// The documents of a file, without the empty ones.
pub type Documents = EcoVec<Node>;

/// The text of a file. Like Go's parser, this goes by the byte order mark and otherwise wants UTF-8.
pub fn decode(bytes: &[u8], file: FilePath) -> Result<Cow<'_, str>, Fault> {
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        let line = text.lines().position(|line| line.contains(char::REPLACEMENT_CHARACTER)).unwrap_or(0);
        return Err(Fault::new(Span { file, line: line as u32 + 1 }, "this line is not UTF-8; save the file as UTF-8"));
    }
    // kustomize looks for separators before it decodes, so in UTF-16 it finds only the first document.
    Ok(if encoding == encoding_rs::UTF_8 { text } else { precheck::first_document(&text).to_owned().into() })
}

/// Whether a file's text holds one of `words`, which is far quicker to tell than what it parses to.
pub fn mentions<'a>(bytes: &[u8], words: impl IntoIterator<Item = &'a str>) -> bool {
    let decoded = encoding_rs::Encoding::for_bom(bytes).map(|(encoding, _)| encoding.decode(bytes).0);
    let bytes = decoded.as_deref().map_or(bytes, str::as_bytes);
    words.into_iter().any(|word| memchr::memmem::find(bytes, word.as_bytes()).is_some())
}

/// Whose reading of YAML counts: go-yaml 3's as kustomize has it, or go-yaml 2's as Helm has.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Reader {
    #[default]
    Kustomize,
    Helm,
}

/// Parses `text`, whose first line is `start`.
pub fn parse(text: &str, start: Span) -> Result<Documents, Fault> {
    Reader::Kustomize.parse(text, start)
}

pub fn parse_embedded(holder: &Node) -> Result<Documents, Fault> {
    Reader::Kustomize.parse_embedded(holder)
}

impl Reader {
    pub fn parse(self, text: &str, start: Span) -> Result<Documents, Fault> {
        // Helm ends every line of a values file, which shows in a block scalar at its end.
        let text = if self == Self::Helm && !text.ends_with('\n') { &format!("{text}\n") } else { text };
        documents(text, start, &mut Builder::new(self))
    }

    /// Parses text that a renderer made. It can make any number of texts, so their aliases share its budget.
    pub fn parse_within<E: From<Exceeded>>(
        self,
        text: &str,
        start: Span,
        budget: &Budget<E>,
    ) -> Result<Documents, Fault> {
        let mut builder = Builder::new(self);
        let parsed = documents(text, start, &mut builder);
        let exceeded = |_| Fault::past_limit(start, format!("aliases take {}", Exceeded::Steps));
        budget.steps(4 * builder.aliased_nodes).map_err(exceeded).and(parsed)
    }

    /// Parses the YAML held in a string, such as an inline patch, with positions in the outer file.
    pub fn parse_embedded(self, holder: &Node) -> Result<Documents, Fault> {
        let span = holder.span;
        if holder.as_scalar().is_some_and(|scalar| matches!(scalar.style, Style::Block | Style::Folded)) {
            return self.parse(holder.text(), span.at_line(span.line + 1));
        }
        let documents = self.parse(holder.text(), span).map_err(|fault| Fault { span, ..fault })?;
        Ok(documents.into_iter().map(|document| document.placed_at(span)).collect())
    }
}

fn documents(text: &str, mut start: Span, builder: &mut Builder) -> Result<Documents, Fault> {
    precheck::bound(text, limits::FILE_MARKS, "file", start)?;
    let mut documents = Documents::new();
    let mut rest = Some(text);
    while let Some(text) = rest {
        let part;
        (part, rest) = precheck::split(text, start)?;
        documents.extend(first_document(part, start, builder)?.filter(|node| !node.is_null()));
        start.line += 1 + memchr::memchr_iter(b'\n', part.as_bytes()).count() as u32;
    }
    Ok(documents)
}

/// Whatever follows the first document in the text between two separators is not read.
fn first_document(text: &str, start: Span, builder: &mut Builder) -> Result<Option<Node>, Fault> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    precheck::bound(text, limits::DOCUMENT_MARKS, "document", start)?;
    let findings = precheck::scan(text, start)?;
    let Some(read) = events::parse(text, start, builder)?.filter(|_| !findings.has_odd_breaks) else {
        // The controllers' parser descends from libyaml and accepts more than yaml-rust2.
        return libyaml::parse(text, start, builder);
    };
    // yaml-rust2 is laxer about tabs and about the names of anchors.
    if read.harmless_tabs != findings.tabs || (read.has_anchors && precheck::may_have_odd_anchor(text)) {
        libyaml::parse(&precheck::without_inner_comments(text), start, builder)?;
    }
    Ok(read.document)
}

/// Whether a line begins a document, as it does whatever came before it.
pub fn is_document_start(line: &str) -> bool {
    line.strip_prefix("---").is_some_and(|rest| rest.chars().next().is_none_or(char::is_whitespace))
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
    fn documents_are_split_as_kustomize_splits_them() {
        let count = |text: &str| read(text).map(|documents| documents.len()).map_err(|fault| fault.span.line);
        assert_eq!(count("a: 1\n---# c\n\u{feff}b: 1\n---\n---\nc: 1\n---"), Ok(3));
        assert_eq!(count("a: 1\n...\nb: 1\n"), Ok(1));
        assert_eq!(count("{}\n{}\n"), Ok(1));
        assert_eq!(count("a: 1\n---\nb: 1\n----\nc: 1\n"), Err(4));
        let wide: Vec<u8> = "\u{feff}a: 1\n---\nb: 1\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(decode(&wide, FilePath::new("f")).unwrap(), "a: 1\n");
    }

    #[test]
    fn forms_that_only_yaml_rust_reads_are_refused() {
        for text in
            ["b: \x1b", "b: &x.y 1", "b: [http://h/?q]", "b: |\n  \tc\n", "b: !!int x", "\t# c", "b: \"\\t\"\n\t# c"]
        {
            assert!(read(&format!("a: \"1\"\n{text}")).is_err(), "{text}");
        }
        for text in ["a:\n- [b]\n- c?d\n", "# a\n\t# b\nc: d\t# e\n", "a: &b c\nd: e &f.g\n"] {
            assert!(read(text).is_ok(), "{text}");
        }
    }

    #[test]
    fn a_block_at_the_end_gains_no_line_break() {
        for (text, value) in [("a: |\n  b", "b"), ("a: |\n  b\n  ", "b\n"), ("a: |\n  b\n# c", "b\n"), ("a: |\n", "")] {
            assert_eq!(read(text).unwrap()[0].text_at("a"), value, "{text:?}");
        }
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
