//! What may be quoted of a file, given the owners that read it.

use super::lines;
use super::matcher::without;
use super::position::{Position, Role};
use crate::kustomize::FILE_NAMES;
use crate::manifest::{FilePath, Span, decode, is_document_start, parse};
use crate::report::prelude::*;

/// One `document` of a file's `text`, masked. `None` if nothing of the file may be shown.
pub fn shown_lines(
    mask: &Mask,
    fleet: &Fleet,
    readers: &[&Owner],
    file: FilePath,
    text: &str,
    document: &[&str],
) -> Option<Vec<String>> {
    (!is_secret_source(fleet, readers, file.as_str(), text))
        .then(|| masked_document(mask, file, text, document, feeds_what_is_not_rendered(fleet, readers, file)))
}

/// For each line of a file that is quoted exactly or not at all, as in a patch: whether it has a secret.
pub fn secret_lines<'a>(
    mask: &Mask,
    mut readers: impl Iterator<Item = (&'a Fleet, &'a [&'a Owner])>,
    file: &str,
    text: &str,
) -> Vec<bool> {
    // A manifest under another extension is masked line by line, like any other.
    let is_manifest = file.ends_with(".tpl") || text.lines().any(|line| line.starts_with("apiVersion:"));
    let is_source = !is_manifest && readers.any(|(fleet, readers)| is_secret_source(fleet, readers, file, text));
    let of_document = |document: &[&str]| {
        let is_encrypted = document.contains(&"sops:");
        let masked = masked_document(mask, FilePath::new(file), text, document, false);
        Vec::from_iter(masked.iter().zip(document).map(|(shown, line)| is_source || (shown != line && !is_encrypted)))
    };
    Vec::from_iter(text.lines()).chunk_by(|_, next| !is_document_start(next)).flat_map(of_document).collect()
}

fn masked_document(mask: &Mask, file: FilePath, text: &str, lines: &[&str], distrusts_values: bool) -> Vec<String> {
    let is_template = text.contains("{{") && file.as_str().split('/').any(|name| name == "templates");
    let role = if !is_template && is_values(file.as_str(), lines) { Role::Value } else { Role::Field };
    let top = Position::top(role, mask.inputs(), file, distrusts_values && !is_template);
    let by_position = if is_template { lines::masked_by_line } else { lines::masked };
    let marked = [&mask.from_secrets, &mask.inputs().distinctive];
    by_position(lines, text, top).iter().map(|line| without(&marked, line).into()).collect()
}

/// It is neither a manifest, a patch nor a kustomization.
fn is_values(file: &str, document: &[&str]) -> bool {
    let has = |key: &str| document.iter().any(|line| line.trim_start_matches(['{', '"']).starts_with(key));
    let is_named_so = path::file_name(file).contains("values");
    let is_manifest = if is_named_so { has("apiVersion") && has("kind") } else { has("apiVersion") || has("kind") };
    !is_kustomization(file) && !is_manifest && !has("- ")
}

/// Whether some owner that has the file is not rendered in full, or none has it.
fn feeds_what_is_not_rendered(fleet: &Fleet, readers: &[&Owner], file: FilePath) -> bool {
    let is_written_there = |owner: &&Owner| {
        let mut found = false;
        let settings = owner.render_inputs.iter().flat_map(|it| &it.node).chain([&owner.manifest.node]);
        settings.for_each(|node| node.visit(&mut |node| found |= node.span.file == file));
        found
    };
    let is_seen = |owner: &&Owner| owner.rendering.is_rendered() && owner.rendering.unseen_values.is_empty();
    let (seen, unseen): (Vec<_>, Vec<_>) = fleet.owners().iter().map(|it| &**it).partition(is_seen);
    !readers.iter().all(is_seen)
        || unseen.iter().any(is_written_there)
        || (readers.is_empty() && !seen.iter().any(is_written_there))
}

fn is_kustomization(file: &str) -> bool {
    FILE_NAMES.contains(&path::file_name(file))
}

/// Whether the whole file may be the value of a Secret: an env file, a key, or an input of a `secretGenerator`.
fn is_secret_source(fleet: &Fleet, readers: &[&Owner], file: &str, text: &str) -> bool {
    let is_structured = path::is_yaml(file) || file.ends_with(".json");
    if is_kustomization(file) || (is_structured && text.contains("apiVersion") && text.contains("metadata")) {
        return false;
    }
    let kustomizations = readers.iter().flat_map(|owner| owner.input_paths()).filter(|it| is_kustomization(it));
    !is_structured || distinct(kustomizations).iter().any(|it| generates_secret_from(fleet, it, file) == Some(true))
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
