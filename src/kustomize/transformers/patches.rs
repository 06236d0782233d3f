//! `patches`, `patchesStrategicMerge` and `patchesJson6902`: reading patches and finding their targets.

use serde::de::IgnoredAny;

use super::json_patch::JsonPatch;
use super::strategic_merge;
use crate::kustomize::accumulator::ResAccumulator;
use crate::kustomize::loader::Loader;
use crate::kustomize::resource::Resource;
use crate::kustomize::round_trip::NodeStats;
use crate::kustomize::selector::Selector;
use crate::kustomize::{Result, edit};
use crate::manifest::{Documents, Node, Span, Style, Value};

/// One entry of `patches`. Its content decides what sort of patch it is.
pub fn apply(loader: &Loader, entry: &Node, acc: &mut ResAccumulator) -> Result {
    let Some(documents) = read(loader, entry, entry.at("patch").map(trimmed).as_ref(), acc)? else { return Ok(()) };
    let target = entry.at("target");
    if let Some(operations) = documents.first().filter(|first| !first.items().is_empty()) {
        let target = target.ok_or_else(|| fault!(entry.span, "a JSON patch needs a `target`"))?;
        return JsonPatch::new(operations).apply(&Selector::new(target)?.select(acc)?, true, entry.span, acc);
    }
    let patches = Resource::all_in(&documents)?;
    let may_rename = entry.flag_at("options.allowNameChange");
    let may_change_kind = entry.flag_at("options.allowKindChange");
    for patch in &patches {
        acc.usage.spend(patch.nodes, entry.span)?;
        let merge = Merge { patch, entry: entry.span, may_rename, may_change_kind };
        match target {
            Some(_) if patches.len() > 1 => bail!(entry.span, "a patch with a `target` must be a single document"),
            Some(target) => merge.to_selected(&Selector::new(target)?.select(acc)?, acc)?,
            None if let Some(position) = merge.find_target(acc)? => merge.to(position, patch.node().clone(), acc)?,
            None => {}
        }
    }
    Ok(())
}

/// One entry of `patchesJson6902`, whose inline patch is under the key `inline`.
pub fn apply_json(loader: &Loader, entry: &Node, inline: &str, acc: &mut ResAccumulator) -> Result {
    let target = entry.at("target").filter(|target| !target.text_at("name").is_empty());
    let target = target.ok_or_else(|| fault!(entry.span, "this patch needs a `target` with a `name`"))?;
    let Some(documents) = read(loader, entry, entry.at(inline), acc)? else { return Ok(()) };
    let operations = documents.first().filter(|first| !first.items().is_empty());
    let operations = operations.ok_or_else(|| fault!(entry.span, "a JSON patch must be a list of operations"))?;
    JsonPatch::new(operations).apply(&Selector::new(target)?.select(acc)?, false, entry.span, acc)
}

/// All of `patchesStrategicMerge`. Each entry is a path or a patch, and `more` is always a patch.
pub fn apply_merges(loader: &Loader, list: &Node, more: Option<&Node>, acc: &mut ResAccumulator) -> Result {
    let (entries, span, mut is_empty) = (list.items(), list.span, true);
    for (entry, is_inline) in entries.iter().map(|entry| (entry, is_inline(entry))).chain(more.map(|it| (it, true))) {
        let documents = match is_inline {
            true => loader.parser.embedded(entry)?,
            false => loader.file(entry.text(), entry.span, acc)?.map_or(Ok(Documents::new()), |it| it.documents())?,
        };
        for patch in &Resource::all_in(&documents)? {
            acc.usage.spend(patch.nodes, entry.span)?;
            is_empty = false;
            let merge = Merge { patch, entry: entry.span, may_rename: false, may_change_kind: false };
            merge.to_selected(merge.find_target(acc)?.as_slice(), acc)?;
        }
    }
    if is_empty && !acc.is_partial() { Err(fault!(span, "these patches are all empty")) } else { Ok(()) }
}

/// Whether an entry is YAML itself, and not a path.
pub fn is_inline(entry: &Node) -> bool {
    let text = entry.text();
    text.contains('\n') || text.contains(": ") || text.starts_with('{') || text.is_empty()
}

/// The documents of the `inline` patch, or of the entry's `path`.
fn read(loader: &Loader, entry: &Node, inline: Option<&Node>, acc: &mut ResAccumulator) -> Result<Option<Documents>> {
    let check_json = |text: &[u8]| match text.starts_with(b"[") && serde_json::from_slice::<IgnoredAny>(text).is_err() {
        true => Err(fault!(entry.span, "a patch that starts with `[` must be strict JSON")),
        false => Ok(()),
    };
    match (inline.filter(|patch| !patch.text().is_empty()), entry.filled_at("path")) {
        (Some(patch), None) => {
            check_json(patch.text().as_bytes()).and_then(|()| loader.parser.embedded(patch)).map(Some)
        }
        (None, Some(path)) => {
            let Some(file) = loader.file(path.text(), path.span, acc)? else { return Ok(None) };
            let documents = file.documents()?;
            if documents.first().is_some_and(Node::is_seq) {
                check_json(&file.bytes()?)?;
            }
            Ok(Some(documents))
        }
        _ => Err(fault!(entry.span, "a patch must be either in place or at a `path`, and not both")),
    }
}

/// kustomize trims an inline patch, so a block of text at its end loses its last line break.
fn trimmed(patch: &Node) -> Node {
    let mut patch = patch.clone();
    if let Value::Scalar(scalar) = &mut patch.value {
        let leading = &scalar.text[..scalar.text.len() - scalar.text.trim_start().len()];
        if scalar.style != Style::Quoted {
            patch.span.line += leading.matches('\n').count() as u32;
        }
        scalar.text = scalar.text.trim().into();
    }
    patch
}

struct Merge<'a> {
    patch: &'a Resource,
    entry: Span,
    may_rename: bool,
    may_change_kind: bool,
}

impl Merge<'_> {
    /// The one object that has or had the patch's own id.
    fn find_target(&self, acc: &mut ResAccumulator) -> Result<Option<usize>> {
        let (id, span) = (&self.patch.id, self.patch.node().span);
        match acc.find_by_id(id, span)?[..] {
            [position] => Ok(Some(position)),
            [] if acc.is_partial() => Ok(None),
            [] => {
                let near = acc.iter().map(|(_, it)| &it.id).find(|it| (&it.kind, &it.name) == (&id.kind, &id.name));
                let hint = near.map(|near| format!("; there is {near} ({})", near.api_version)).unwrap_or_default();
                Err(fault!(span, "this patch is for {id} ({}), which is not in the build{hint}", id.api_version))
            }
            _ => Err(fault!(span, "this patch is for {id}, and several objects have or had that name")),
        }
    }

    /// `ResMap.ApplySmPatch`, which first makes strings of the patch's labels and annotations, nulls too.
    fn to_selected(&self, positions: &[usize], acc: &mut ResAccumulator) -> Result {
        let mut patch = self.patch.node().clone();
        for field in ["labels", "annotations"] {
            edit::flatten_metadata(&mut patch, field, |_| true);
        }
        for position in positions {
            let mut patch = patch.clone();
            match acc.get(*position).and_then(|target| target.node().get("apiVersion")) {
                Some(api_version) => patch.set(&["apiVersion"], api_version.clone()),
                None => _ = patch.remove("apiVersion"),
            }
            self.to(*position, patch, acc)?;
        }
        acc.check_unique(Some(self.entry))
    }

    fn to(&self, position: usize, mut patch: Node, acc: &mut ResAccumulator) -> Result {
        if let Some(directive) = patch.get("$patch").filter(|directive| directive.text() == "delete") {
            if let Some(Resource { mut object, .. }) = acc.take(position) {
                object.provenance.included_by.push(self.entry);
                acc.output.deleted.push((object, directive.span));
            }
            return Ok(());
        }
        if self.may_rename || self.may_change_kind {
            // kustomize notes these options in the patch's annotations.
            edit::flatten_metadata(&mut patch, "annotations", |_| true);
        }
        let stats = NodeStats::of(&patch);
        acc.usage.add_bytes(stats.size, self.entry)?;
        let schema = acc.schema.clone();
        acc.edit(position, &[self.entry], &mut |resource, usage| {
            // The merge visits and rebuilds every node of the object.
            usage.spend(2 * resource.nodes, self.entry)?;
            resource.refresh_styles()?;
            resource.needs_normalizing |= stats.needs_normalizing || !stats.has_only_strings;
            if self.may_rename || self.may_change_kind {
                resource.store_previous_id();
            }
            resource.with_build_annotations(|node| {
                let merged = strategic_merge::merge(node, &patch, &schema)?;
                let before = std::mem::replace(node, merged);
                self.restore_identity(&before, node);
                Ok(())
            })
        })
    }

    fn restore_identity(&self, before: &Node, node: &mut Node) {
        if let Some(kind) = before.get("kind").filter(|_| !self.may_change_kind) {
            node.set(&["kind"], kind.clone());
        }
        if let Some(name) = before.at("metadata.name").filter(|_| !self.may_rename) {
            node.set(&["metadata", "name"], name.clone());
        }
        edit::set_metadata(node, "namespace", before.filled_at("metadata.namespace"));
    }
}
