//! `patches`, `patchesStrategicMerge` and `patchesJson6902`: reading patches and finding their targets.

use serde::de::IgnoredAny;

use super::json_patch::JsonPatch;
use super::merge_patch;
use crate::kustomize::gathered::Gathered;
use crate::kustomize::json_form::Survey;
use crate::kustomize::resource::Resource;
use crate::kustomize::selector::Selector;
use crate::kustomize::site::Site;
use crate::kustomize::{Result, edit, gather, plugins, shape};
use crate::manifest::{self, Documents, Node, Span, Style, Value};

/// One entry of `patches`. Its content decides what sort of patch it is.
pub fn apply(site: &Site, entry: &Node, gathered: &mut Gathered) -> Result {
    let Some(documents) = read(site, entry, entry.at("patch").map(trimmed).as_ref(), gathered)? else { return Ok(()) };
    let target = entry.at("target");
    if let Some(operations) = documents.first().filter(|first| !first.items().is_empty()) {
        let target = target.ok_or_else(|| fault!(entry.span, "a JSON patch needs a `target`"))?;
        return JsonPatch::new(operations).apply(&Selector::new(target)?.select(gathered)?, true, entry.span, gathered);
    }
    let patches = gather::read(&documents)?;
    let allows = |option| entry.at("options").is_some_and(|options| options.flag_at(option));
    for patch in &patches {
        let merge = Merge {
            patch,
            entry: entry.span,
            may_rename: allows("allowNameChange"),
            may_change_kind: allows("allowKindChange"),
        };
        match target {
            Some(_) if patches.len() > 1 => {
                return Err(fault!(entry.span, "a patch with a `target` must be a single document"));
            }
            Some(target) => merge.to_selected(&Selector::new(target)?.select(gathered)?, gathered)?,
            None => merge
                .find_target(gathered)?
                .map_or(Ok(()), |position| merge.to(position, patch.node().clone(), gathered))?,
        }
    }
    Ok(())
}

/// One entry of `patchesJson6902`, whose inline patch is under the key `inline`.
pub fn apply_json(site: &Site, entry: &Node, inline: &str, gathered: &mut Gathered) -> Result {
    let target = entry.at("target").filter(|target| !target.text_at("name").is_empty());
    let target = target.ok_or_else(|| fault!(entry.span, "this patch needs a `target` with a `name`"))?;
    let Some(documents) = read(site, entry, entry.at(inline), gathered)? else { return Ok(()) };
    let operations = documents.first().filter(|first| !first.items().is_empty());
    let operations = operations.ok_or_else(|| fault!(entry.span, "a JSON patch must be a list of operations"))?;
    JsonPatch::new(operations).apply(&Selector::new(target)?.select(gathered)?, false, entry.span, gathered)
}

/// All of `patchesStrategicMerge`. Each entry is a path or a patch, and `more` is always a patch.
pub fn apply_merges(site: &Site, entries: &[Node], more: Option<&Node>, span: Span, gathered: &mut Gathered) -> Result {
    let mut is_empty = true;
    let sources = entries.iter().map(|entry| (entry, plugins::inline(entry)));
    for (entry, inline) in sources.chain(more.map(|more| (more, Some(manifest::parse_embedded(more))))) {
        let documents = match inline {
            Some(documents) => documents?,
            None => {
                site.file(entry.text(), entry.span, gathered)?.map_or(Ok(Documents::new()), |file| file.documents())?
            }
        };
        for patch in &gather::read(&documents)? {
            is_empty = false;
            let merge = Merge { patch, entry: entry.span, may_rename: false, may_change_kind: false };
            merge.to_selected(merge.find_target(gathered)?.as_slice(), gathered)?;
        }
    }
    if is_empty && !gathered.is_partial() { Err(fault!(span, "these patches are all empty")) } else { Ok(()) }
}

/// The documents of the `inline` patch, or of the entry's `path`.
fn read(site: &Site, entry: &Node, inline: Option<&Node>, gathered: &mut Gathered) -> Result<Option<Documents>> {
    let check_json = |text: &[u8]| match text.starts_with(b"[") && serde_json::from_slice::<IgnoredAny>(text).is_err() {
        true => Err(fault!(entry.span, "a patch that starts with `[` must be strict JSON")),
        false => Ok(()),
    };
    match (inline.filter(|patch| !patch.text().is_empty()), shape::text_node(entry, "path")) {
        (Some(patch), None) => {
            check_json(patch.text().as_bytes()).and_then(|()| site.kustomize.parser.embedded(patch)).map(Some)
        }
        (None, Some(path)) => {
            let Some(file) = site.file(path.text(), path.span, gathered)? else { return Ok(None) };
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
    fn find_target(&self, gathered: &mut Gathered) -> Result<Option<usize>> {
        let (id, span) = (&self.patch.id, self.patch.node().span);
        match gathered.find_by_id(id)[..] {
            [position] => Ok(Some(position)),
            [] if gathered.is_partial() => Ok(None),
            [] => {
                let near = gathered
                    .iter()
                    .map(|(_, other)| &other.id)
                    .find(|other| (&other.kind, &other.name) == (&id.kind, &id.name));
                let hint = near.map(|near| format!("; there is {near} ({})", near.api_version)).unwrap_or_default();
                Err(fault!(span, "this patch is for {id} ({}), which is not in the build{hint}", id.api_version))
            }
            _ => Err(fault!(span, "this patch is for {id}, and several objects have or had that name")),
        }
    }

    /// On this route kustomize first makes strings of the patch's labels and annotations, nulls too.
    fn to_selected(&self, positions: &[usize], gathered: &mut Gathered) -> Result {
        let mut patch = self.patch.node().clone();
        for field in ["labels", "annotations"] {
            edit::flatten_metadata(&mut patch, field, |_| true);
        }
        for position in positions {
            let mut patch = patch.clone();
            match gathered.get(*position).and_then(|target| target.node().get("apiVersion")) {
                Some(api_version) => patch.set(&["apiVersion"], api_version.clone()),
                None => _ = patch.remove("apiVersion"),
            }
            self.to(*position, patch, gathered)?;
        }
        gathered.check_unique(Some(self.entry))
    }

    fn to(&self, position: usize, mut patch: Node, gathered: &mut Gathered) -> Result {
        if let Some(directive) = patch.get("$patch").filter(|directive| directive.text() == "delete") {
            if let Some(Resource { mut object, .. }) = gathered.take(position) {
                object.provenance.included_by.push(self.entry);
                gathered.deleted.push((object, directive.span));
            }
            return Ok(());
        }
        if self.may_rename || self.may_change_kind {
            // kustomize notes these options in the patch's annotations.
            edit::flatten_metadata(&mut patch, "annotations", |_| true);
        }
        let survey = Survey::of(&patch);
        gathered.usage.add_bytes(survey.size, self.entry)?;
        let schema = gathered.schema.clone();
        gathered.edit(position, &[self.entry], |resource| {
            resource.refresh_styles()?;
            resource.is_unsettled |= survey.is_unsettled || !survey.has_only_strings;
            if self.may_rename || self.may_change_kind {
                resource.remember_id();
            }
            resource.with_past_annotated(|node| {
                let merged = merge_patch::merge(node, &patch, &schema)?;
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
        match shape::text_node(before, "metadata.namespace") {
            Some(namespace) => node.set(&["metadata", "namespace"], namespace.clone()),
            None => _ = node.get_mut("metadata").map(|metadata| metadata.remove("namespace")),
        }
    }
}
