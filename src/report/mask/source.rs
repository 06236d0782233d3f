//! What may be quoted of a file, given the owners that read it.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::matcher::without;
use super::position::{Position, Role};
use super::{Mask, lines};
use crate::kustomize::FILE_NAMES;
use crate::manifest::{FilePath, Span, decode, is_document_start, parse};
use crate::render::{Fleet, Owner};
use crate::snapshot::path;

impl Mask {
    /// The lines of one `document` of a file that has this `text` in `fleet`. `None` if none may be shown.
    pub(in crate::report) fn lines(
        &self,
        fleet: &Fleet,
        file: FilePath,
        text: &str,
        document: &[&str],
    ) -> Option<Vec<String>> {
        (!is_secret_source(fleet, file.as_str(), text))
            .then(|| self.document(file, text, document, feeds_what_is_not_rendered(fleet, file)))
    }

    fn document(&self, file: FilePath, text: &str, document: &[&str], distrusts_values: bool) -> Vec<String> {
        let is_template = text.contains("{{") && file.as_str().split('/').any(|name| name == "templates");
        let role = if !is_template && is_values(file.as_str(), document) { Role::Value } else { Role::Field };
        let top = Position::top(role, self.inputs(), file, distrusts_values && !is_template);
        let mask = if is_template { lines::masked_by_line } else { lines::masked };
        let matchers = [&self.carried.values, &self.inputs().distinctive];
        mask(document, text, top).iter().map(|line| without(&matchers, line).into()).collect()
    }
}

/// For each line of a file that is quoted exactly or not at all, as in a patch: whether it has a secret.
pub fn secret_lines(mask: &Mask, fleets: &[Fleet], file: &str, text: &str) -> Vec<bool> {
    let is_read = |fleet: &Fleet| fleet.owners().iter().any(|owner| reads(owner, file));
    // A manifest under another extension is masked line by line, like any other.
    let is_manifest = text.lines().any(|line| line.starts_with("apiVersion:"));
    let is_source = fleets
        .iter()
        .any(|it| !is_manifest && !file.ends_with(".tpl") && is_secret_source(it, file, text) && is_read(it));
    let of_document = |document: &[&str]| {
        let is_encrypted = document.contains(&"sops:");
        let masked = mask.document(FilePath::new(file), text, document, false);
        Vec::from_iter(masked.iter().zip(document).map(|(shown, line)| is_source || (shown != line && !is_encrypted)))
    };
    Vec::from_iter(text.lines()).chunk_by(|_, next| !is_document_start(next)).flat_map(of_document).collect()
}

/// It is neither a manifest, a patch nor a kustomization.
fn is_values(file: &str, document: &[&str]) -> bool {
    let has = |key: &str| document.iter().any(|line| line.trim_start_matches(['{', '"']).starts_with(key));
    let is_named_so = path::file_name(file).contains("values");
    let is_manifest = if is_named_so { has("apiVersion") && has("kind") } else { has("apiVersion") || has("kind") };
    !is_kustomization(file) && !is_manifest && !has("- ")
}

/// Whether some owner that has the file is not rendered in full, or none has it.
fn feeds_what_is_not_rendered(fleet: &Fleet, file: FilePath) -> bool {
    let has_file = |owner: &&Arc<Owner>| {
        let mut is_written_there = false;
        for node in owner.render_inputs.iter().flat_map(|it| &it.node).chain([&owner.manifest.node]) {
            node.visit(&mut |node| is_written_there |= node.span.file == file);
        }
        is_written_there || reads(owner, file.as_str())
    };
    let is_seen = |owner: &&Arc<Owner>| owner.rendering.is_rendered() && owner.rendering.unseen_values.is_empty();
    let (seen, unseen): (Vec<_>, Vec<_>) = fleet.owners().iter().partition(is_seen);
    unseen.iter().any(has_file) || !seen.iter().any(has_file)
}

pub fn reads(owner: &Owner, file: &str) -> bool {
    owner.input_paths().any(|input| input == file)
}

fn is_kustomization(file: &str) -> bool {
    FILE_NAMES.contains(&path::file_name(file))
}

/// Whether the whole file may be the value of a Secret: an env file, a key, or an input of a `secretGenerator`.
fn is_secret_source(fleet: &Fleet, file: &str, text: &str) -> bool {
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
    let generators =
        documents.first()?.fields().iter().find(|it| it.key.to_ascii_lowercase().starts_with("secretgen"))?;
    let mut is_named = false;
    generators.node.visit(&mut |node| {
        let source = node.text().rsplit('=').next().unwrap_or_default();
        is_named |= path::join(path::parent(kustomization), source).is_some_and(|source| source == file);
    });
    Some(is_named)
}
