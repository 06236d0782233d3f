//! `audit --fix`: writes the missing protection into the manifests, and changes no other byte.

mod annotate;
mod edits;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use annotate::{Annotation, annotate};

use crate::manifest::{FilePath, ObjectId, Origin, Span};
use crate::render::{Applied, Fleet, Owner};
use crate::rules::Verdict;

const RULES: [&str; 2] = ["unprotected-pvc", "unprotected-namespace"];

/// What became of one manifest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Attempt {
    pub manifest: Span,
    /// One of the objects that the manifest renders.
    pub object: ObjectId,
    /// The annotation that it has now, or why it does not.
    pub result: Result<String, String>,
}

/// Protects what `verdict` finds unprotected in `fleet`, which is that of the work tree at `root`.
pub fn protect(root: &Path, fleet: &Fleet, verdict: &Verdict) -> Vec<Attempt> {
    let findings = verdict.findings.iter().filter(|it| !it.allowed && RULES.contains(&it.rule.as_str()));
    let subjects = findings.flat_map(|finding| &finding.subjects);
    let holdings = subjects.flat_map(|subject| fleet.holders(&subject.cluster, &subject.id));

    let mut attempts = BTreeSet::new();
    let mut by_file = BTreeMap::<FilePath, BTreeMap<Annotation, &ObjectId>>::new();
    for (owner, applied) in holdings.filter(|(owner, applied)| owner.sync_policy.can_delete(applied.policy)) {
        let manifest = applied.object.provenance.document;
        match annotation_for(owner, applied) {
            Ok(annotation) => _ = by_file.entry(manifest.file).or_default().entry(annotation).or_insert(&applied.id),
            Err(reason) => {
                _ = attempts.insert(Attempt { manifest, object: applied.id.clone(), result: Err(reason.into()) })
            }
        }
    }
    for (file, wanted) in by_file {
        let annotations: Vec<_> = wanted.keys().collect();
        let results = edit(root, file, &annotations).unwrap_or_else(|error| vec![Err(error.to_string()); wanted.len()]);
        for ((annotation, object), result) in wanted.iter().zip(results) {
            attempts.insert(Attempt { manifest: annotation.manifest, object: (*object).clone(), result });
        }
    }
    attempts.into_iter().collect()
}

fn annotation_for<'a>(owner: &Owner, applied: &'a Applied) -> Result<Annotation<'a>, &'static str> {
    let provenance = &applied.object.provenance;
    match owner.sync_policy.advice.protection {
        _ if provenance.origin != Origin::Document => Err("it comes from a template or a generator"),
        _ if owner.is_pinned => Err("its owner reads another revision than the work tree"),
        None => Err("its controller has no annotation that protects it"),
        Some((key, value)) => Ok(Annotation {
            manifest: provenance.document,
            kind: applied.object.kind(),
            name: &provenance.written_name,
            key,
            value,
        }),
    }
}

/// Gives a result for each of `annotations`, which are in the order of their lines.
fn edit(root: &Path, file: FilePath, annotations: &[&Annotation]) -> io::Result<Vec<Result<String, String>>> {
    let path = real_path(root, file)?;
    let original = fs::read_to_string(&path)?;
    let (text, results) = annotate(&original, annotations);
    if text != original {
        replace_file(&path, &text)?;
    }
    Ok(results.into_iter().map(|result| result.map_err(String::from)).collect())
}

/// Where the file's bytes are, so that a symlink to it stays one.
fn real_path(root: &Path, file: FilePath) -> io::Result<PathBuf> {
    let root = root.canonicalize()?;
    let path = root.join(file.as_str()).canonicalize().ok().filter(|path| path.starts_with(&root));
    path.ok_or_else(|| io::Error::other("its manifest is not in this work tree"))
}

fn replace_file(path: &Path, text: &str) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(text.as_bytes())?;
    file.as_file().set_permissions(fs::metadata(path)?.permissions())?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
