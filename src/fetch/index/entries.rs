//! One chart's entries, read from an index as a stream. Nothing of the other charts is kept.

use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::marker::PhantomData;
use std::{fmt, iter};

use serde::de::{DeserializeSeed, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::TScalarStyle;

const BUFFER_BYTES: usize = 1 << 16;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ChartVersion {
    pub version: String,
    /// The first of its `urls`.
    pub link: String,
}

/// `None` if what follows `start` is no index. Entries that lead nowhere are left out.
pub fn read(file: &mut (impl Read + Seek), start: u64, chart: &str) -> Option<Vec<ChartVersion>> {
    let mut entries = from_json(rewound(file, start)?, chart);
    if entries.is_none() {
        entries = from_yaml(lines(rewound(file, start)?, Some(chart)), chart).filter(|entries| !entries.is_empty());
    }
    // An alias may lead into another chart, and a layout may defeat the skipping of lines.
    if entries.is_none() {
        entries = from_yaml(lines(rewound(file, start)?, None), chart);
    }
    Some(entries?.into_iter().filter(|entry| !entry.link.is_empty()).collect())
}

fn rewound<R: Read + Seek>(file: &mut R, start: u64) -> Option<BufReader<&mut R>> {
    file.seek(SeekFrom::Start(start)).ok()?;
    let mut reader = BufReader::with_capacity(BUFFER_BYTES, file);
    if reader.fill_buf().ok()?.starts_with(BYTE_ORDER_MARK) {
        reader.consume(BYTE_ORDER_MARK.len());
    }
    Some(reader)
}

/// The text, without the blocks under `entries:` that are not `only` this chart's. Skipping a line costs far less
/// than parsing it.
fn lines(mut reader: impl BufRead, only: Option<&str>) -> impl Iterator<Item = String> {
    let (mut line, mut is_in_entries, mut name_indent, mut keeps) = (Vec::new(), false, None, true);
    iter::from_fn(move || {
        loop {
            let is_a_start = line.last().is_none_or(|last| *last == b'\n');
            line.clear();
            (&mut reader).take(BUFFER_BYTES as u64).read_until(b'\n', &mut line).ok().filter(|count| *count > 0)?;
            let text = line.trim_ascii_start();
            let indent = line.len() - text.len();
            if let Some(chart) = only.filter(|_| is_a_start && !matches!(text, [] | [b'#' | b'-', ..])) {
                if indent == 0 {
                    (is_in_entries, keeps) = (text.trim_ascii_end() == b"entries:", true);
                } else if is_in_entries && indent <= *name_indent.get_or_insert(indent) {
                    let key = text.split(|byte| *byte == b':').next().unwrap_or_default();
                    keeps = String::from_utf8_lossy(key).trim_matches(['"', '\'', ' ']) == chart;
                }
            }
            if keeps {
                return Some(String::from_utf8_lossy(&line).into_owned());
            }
        }
    })
}

/// A collection that the parser is in.
enum Open {
    Sequence,
    /// With the key whose value comes next.
    Mapping(Option<String>),
}

fn from_yaml(lines: impl Iterator<Item = String>, chart: &str) -> Option<Vec<ChartVersion>> {
    let mut parser = Parser::new(lines.flat_map(|line| Vec::from_iter(line.chars())));
    let (mut open, mut entries, mut is_an_index) = (Vec::new(), Vec::<ChartVersion>::new(), false);
    loop {
        let event = parser.next_token().ok()?.0;
        let in_chart = match &open[..] {
            [Open::Mapping(Some(top)), Open::Mapping(Some(name)), Open::Sequence, rest @ ..] => {
                (top == "entries" && name == chart).then_some(rest)
            }
            _ => None,
        };
        let mut text = String::new();
        match event {
            Event::DocumentEnd | Event::StreamEnd => return is_an_index.then_some(entries),
            Event::Nothing | Event::StreamStart | Event::DocumentStart => continue,
            Event::MappingStart(..) => {
                entries.extend(matches!(in_chart, Some([])).then(ChartVersion::default));
                open.push(Open::Mapping(None));
                continue;
            }
            Event::SequenceStart(..) => {
                open.push(Open::Sequence);
                continue;
            }
            Event::MappingEnd | Event::SequenceEnd => _ = open.pop(),
            Event::Alias(_) => {}
            Event::Scalar(null, TScalarStyle::Plain, ..) if matches!(&*null, "null" | "~") => {}
            Event::Scalar(value, ..) => match (in_chart, entries.last_mut()) {
                (Some([Open::Mapping(Some(key))]), Some(entry)) if key == "version" => entry.version = value,
                (Some([Open::Mapping(Some(key)), Open::Sequence]), Some(entry))
                    if key == "urls" && entry.link.is_empty() =>
                {
                    entry.link = value;
                }
                _ => text = value,
            },
        }
        // A node has ended: a key, or the value of one.
        is_an_index |= matches!(&open[..], [Open::Mapping(None)]) && text == "entries";
        if let Some(Open::Mapping(key)) = open.last_mut() {
            *key = key.is_none().then_some(text);
        }
    }
}

fn from_json(reader: impl BufRead, chart: &str) -> Option<Vec<ChartVersion>> {
    #[derive(Deserialize)]
    struct Written {
        version: Option<String>,
        urls: Option<Vec<Option<String>>>,
    }
    let seed = Field("entries", Field(chart, PhantomData::<Option<Vec<Option<Written>>>>));
    let written = seed.deserialize(&mut serde_json::Deserializer::from_reader(reader)).ok()??;
    let entry = |it: Written| Some(ChartVersion { version: it.version?, link: it.urls?.into_iter().flatten().next()? });
    Some(written.flatten().into_iter().flatten().flatten().filter_map(entry).collect())
}

/// Reads one field of an object, and passes over the rest.
#[derive(Clone, Copy)]
struct Field<'a, S>(&'a str, S);

impl<'de, S: DeserializeSeed<'de> + Copy> DeserializeSeed<'de> for Field<'_, S> {
    type Value = Option<S::Value>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de, S: DeserializeSeed<'de> + Copy> Visitor<'de> for Field<'_, S> {
    type Value = Option<S::Value>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut found = None;
        while let Some(key) = map.next_key::<String>()? {
            match key == self.0 {
                true => found = Some(map.next_value_seed(self.1)?),
                false => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        Ok(found)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_wiki(text: &str) -> Option<Vec<ChartVersion>> {
        read(&mut std::io::Cursor::new(text), 0, "wiki")
    }

    #[test]
    fn every_form_of_an_index_gives_the_same_entry() {
        let block = "apiVersion: v1\nentries:\n  other:\n  - version: 9.0.0\n    urls:\n    - b\n  wiki:\n  \
            - dependencies:\n    - version: 5.0.0\n    description: |\n      version: 7\n\n    urls:\n    - a\n    - c\n    \
            version: 1.10\n  wiki-two:\n  - {version: 3.0.0, urls: [d]}\ngenerated: now\n";
        for text in [
            block,
            &format!("\u{feff}---\n{}", block.replace('\n', "\r\n")),
            &block.replace("  - version: 9.0.0", "  - version: \"unclosed"),
            &block
                .replace("- version: 9.0.0", "- home: &id x")
                .replace("    version: 1.10", "    version: 1.10\n    home: *id"),
            "entries:\n  none:\n  'wiki':\n  - null\n  -\n  - {version: 2, urls: null}\n  - {version: 1.10, urls: [~, a]}\n",
            "{entries: {other: [{version: 2, urls: [b]}], wiki: [{urls: [a], version: '1.10'}]}}",
            r#"{"entries": {"x": null, "wiki": [null, {"version": "2", "urls": null},
                {"description": "\ud83d\ude00", "version": "1.10", "urls": ["a"]}]}}"#,
        ] {
            assert_eq!(of_wiki(text), Some(vec![ChartVersion { version: "1.10".into(), link: "a".into() }]), "{text}");
        }
    }

    #[test]
    fn an_absent_chart_is_told_from_what_is_no_index() {
        for text in ["entries: {}", "entries:\n  other: []\n", r#"{"entries": {}}"#, r#"{"entries": null}"#] {
            assert_eq!(of_wiki(text), Some(vec![]), "{text}");
        }
        for text in ["", "<html>Sign in</html>", r#"{"error": "no"}"#, r#"{"entries": {"wiki": ["#] {
            assert_eq!(of_wiki(text), None, "{text}");
        }
    }
}
