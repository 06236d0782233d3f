//! What may be quoted of a file, given what the owners that read it make of it.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::BTreeSet;

use foldhash::HashSet;

use super::charts::{ChartSecrets, Made};
use super::lines::{lines_of_twin, masked_unparsed, parsed};
use super::setting::Setting;
use super::sought::without;
use super::structure::masked_document;
use super::values::{Holds, VARIABLES, masked_text, masked_values, settings};
use crate::kustomize::FILE_NAMES;
use crate::manifest::{Span, decode, parse};
use crate::meter::{self, cost};
use crate::render::{Fleet, Owner};
use crate::snapshot::path;

pub struct Source<'a> {
    pub file: &'a str,
    pub text: &'a str,
    /// The revision that it is quoted from.
    pub fleet: &'a Fleet,
    /// The other side of the change, whose charts may put the same lines into a Secret.
    pub other: Option<&'a Fleet>,
    pub charts: &'a ChartSecrets,
}

impl Source<'_> {
    /// The lines of one of its documents. A line with any secret on it keeps only its key.
    pub fn masked_lines(&self, document: &[&str]) -> Vec<String> {
        let readers = LazyCell::new(|| self.readers(self.fleet));
        // Any value may be on its way into a Secret, and a snippet loses little by leaving it out.
        let is_unseen = LazyCell::new(|| {
            readers.iter().any(|it| !it.rendering.is_rendered() || !it.rendering.unseen_values.is_empty())
        });
        let hides = |setting: &Setting| {
            self.charts.hides(setting) || (!setting.looks_public() && setting.section != VARIABLES && *is_unseen)
        };
        let is_values = self.is_values(document);
        let lines = match parsed(document) {
            Some(node) => {
                let holds = if is_values && node.is_map() { Holds::Values } else { self.charts.holds(&node) };
                let given = settings(&node, holds);
                let both = || readers.iter().copied().chain(self.other.into_iter().flat_map(|it| self.readers(it)));
                let made = if given.is_empty() { None } else { Made::by(&Vec::from_iter(both())) };
                let secret: HashSet<_> = made.into_iter().flat_map(|made| made.among(given.clone())).collect();
                let without_data = masked_document(&node);
                let twin = without_data.as_ref().unwrap_or(&node);
                let without_values = masked_values(twin, holds, &|it| secret.contains(it) || hides(it));
                lines_of_twin(document, &node, without_values.as_ref().unwrap_or(twin), without_data.is_some())
            }
            None => masked_unparsed(document, self.text).unwrap_or_else(|| {
                let judge = |setting: &Setting| self.charts.hides(setting) || !setting.looks_public();
                masked_text(document, if is_values { Holds::Values } else { Holds::Fields }, &judge)
            }),
        };
        lines.iter().map(|line| without(&[&self.charts.distinctive], line)).map(Cow::into_owned).collect()
    }

    /// It is neither a manifest nor a kustomization.
    fn is_values(&self, document: &[&str]) -> bool {
        let has = |key: &str| document.iter().any(|line| line.trim_start_matches(['{', '"']).starts_with(key));
        let is_named_so = path::file_name(self.file).contains("values");
        let is_manifest = if is_named_so { has("apiVersion") && has("kind") } else { has("apiVersion") || has("kind") };
        !is_kustomization(self.file) && !is_manifest
    }

    /// The owners that read the file, or have some of it in their spec or their values.
    fn readers<'f>(&self, fleet: &'f Fleet) -> Vec<&'f Owner> {
        let file = Span::start_of(self.file).file;
        let is_reader = |owner: &&Owner| {
            let mut is_written_there = false;
            for node in owner.render_inputs.iter().flat_map(|it| &it.node).chain([&owner.manifest.node]) {
                node.visit(&mut |node| is_written_there |= node.span.file == file);
            }
            is_written_there || reads(owner, self.file)
        };
        fleet.owners().iter().map(|owner| &**owner).filter(is_reader).collect()
    }
}

pub fn reads(owner: &Owner, file: &str) -> bool {
    owner.input_paths().inspect(|_| meter::add(cost::LOOK)).any(|input| input == file)
}

fn is_kustomization(file: &str) -> bool {
    FILE_NAMES.contains(&path::file_name(file))
}

/// Whether the whole file may be the value of a Secret: an env file, a key, or an input of a `secretGenerator`.
pub fn is_secret_source(fleet: &Fleet, file: &str, text: &str) -> bool {
    if is_kustomization(file) {
        return false;
    }
    if !path::is_yaml(file) && !file.ends_with(".json") {
        return true;
    }
    if text.contains("apiVersion") && text.contains("metadata") {
        return false;
    }
    let readers = fleet.owners().iter().filter(|owner| reads(owner, file));
    let inputs: BTreeSet<_> = readers.flat_map(|owner| owner.input_paths()).filter(|it| is_kustomization(it)).collect();
    inputs.iter().any(|kustomization| generates_secret_from(fleet, kustomization, file) == Some(true))
}

fn generates_secret_from(fleet: &Fleet, kustomization: &str, file: &str) -> Option<bool> {
    let start = Span::start_of(kustomization);
    let bytes = fleet.revision.files.read(kustomization).ok()?;
    let documents = parse(&decode(&bytes, start.file).ok()?, start).ok()?;
    let generators = documents.first()?.fields().iter().find(|it| it.key.eq_ignore_ascii_case("secretGenerator"))?;
    let mut is_named = false;
    generators.node.visit(&mut |node| {
        let source = node.text().rsplit('=').next().unwrap_or_default();
        is_named |= path::join(path::parent(kustomization), source).is_some_and(|source| source == file);
    });
    Some(is_named)
}
