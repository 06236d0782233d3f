//! A chart in memory, with the charts that it depends on.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock, OnceLock};

use ecow::EcoString;

use super::schema::Schema;
use super::template::functions::Library;
use super::template::{self, Dialect, MissingKey, Template};
use super::{Metadata, values};
use crate::manifest::{Documents, Fault, Node, Reader, Span, decode};
use parking_lot::Mutex;

pub(super) static DIALECT: LazyLock<Dialect> =
    LazyLock::new(|| Dialect { delimiters: ["{{", "}}"], library: Library::of_helm(), missing_key: MissingKey::Zero });

pub struct Chart {
    pub metadata: Metadata,
    pub defaults: Node,
    /// All its own files, in the order of a walk.
    pub files: Vec<File>,
    pub subcharts: Vec<Self>,
    /// Where it is in the tree that it came from, unless it was packaged.
    pub directory: Option<String>,
    /// Set if this is an empty placeholder for a dependency that cannot be read. The number is the caller's own.
    pub stand_in: Option<usize>,
    pub(super) schema: Option<Schema>,
}

pub struct File {
    /// From the chart's directory.
    pub name: EcoString,
    pub bytes: Arc<[u8]>,
    /// Its first line if it `has_lines`, else the line that brings it in.
    pub span: Span,
    pub has_lines: bool,
    /// For a file in `templates/`. Equal files share it.
    pub(super) parsed: Option<Arc<Parsed>>,
}

#[derive(Default)]
pub(super) struct Parsed {
    template: OnceLock<template::Result<Template>>,
    /// The last large document that it gave. A CRD is the same for every release.
    pub document: Mutex<Arc<LargeDocument>>,
}

#[derive(Default)]
pub(super) struct LargeDocument {
    pub text: String,
    /// Set once it has been parsed. A release with the same text waits for that.
    pub node: Mutex<Option<Option<Node>>>,
}

impl Chart {
    pub fn stand_in(name: &str, number: usize, span: Span) -> Self {
        Self {
            metadata: Metadata::named(name, span),
            defaults: Node::empty_map(span),
            files: Vec::new(),
            subcharts: Vec::new(),
            directory: None,
            stand_in: Some(number),
            schema: None,
        }
    }

    pub fn file(&self, name: &str) -> Option<&File> {
        self.files.iter().find(|file| file.name == name)
    }

    /// The chart and all below it, parents first.
    pub fn with_subcharts(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.subcharts.iter().flat_map(Self::with_subcharts)).collect()
    }
}

impl File {
    pub fn line(&self, line: u32) -> Span {
        if self.has_lines { self.span.at_line(line) } else { self.span }
    }

    pub fn documents(&self) -> Result<Documents, Fault> {
        Reader::Helm.parse(&decode(&self.bytes, self.span.file)?, self.span.at_line(1))
    }

    /// The mapping in a YAML file, as it is written.
    pub(super) fn mapping(&self) -> Result<Node, Fault> {
        let mapping = self.documents().and_then(|documents| values::merged(&documents, self.span));
        match self.has_lines {
            true => mapping,
            false => mapping.map(|it| it.placed_at(self.span)).map_err(|fault| Fault { span: self.span, ..fault }),
        }
    }

    pub fn values(&self) -> Result<Node, Fault> {
        self.mapping().map(|mapping| values::as_helm_reads(&mapping))
    }

    pub(super) fn template(&self) -> Option<&template::Result<Template>> {
        Some(self.parsed.as_ref()?.template.get_or_init(|| Template::parse(&self.text(), *DIALECT)))
    }

    pub fn text(&self) -> Cow<'_, str> {
        // `from_utf8` is several times faster on valid text.
        str::from_utf8(&self.bytes).map_or_else(|_| String::from_utf8_lossy(&self.bytes), Cow::from)
    }

    pub fn is_crd(&self) -> bool {
        let extension = self.name.strip_prefix("crds/").and_then(|name| name.rsplit_once('.')).map_or("", |it| it.1);
        ["yaml", "yml", "json"].iter().any(|known| extension.eq_ignore_ascii_case(known))
    }
}
