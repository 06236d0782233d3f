//! New patches that delete or rename a stateful object which only an unseen input can have.

use crate::kustomize::Unseen;
use crate::rules::prelude::*;

/// One of these is in every file that has such a patch.
const KEYWORDS: [&str; 3] = ["$patch", "/metadata/name", "allowNameChange"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    Deletes,
    Renames,
}

#[derive(Clone)]
pub struct UnseenPatch<'a> {
    effect: Effect,
    pub owner: &'a Owner,
    pub input: &'a Unseen,
    /// As a phrase.
    pub target: String,
    pub span: Span,
}

/// The patches with this effect that the change adds, grouped by their line.
pub fn new_with<'a>(effect: Effect, cx: &ChangeContext<'a>) -> Vec<Vec<UnseenPatch<'a>>> {
    let all = cx.cache.unseen_patches.get_or_init(|| new(cx));
    grouped(all.iter().filter(|patch| patch.effect == effect).cloned(), |patch| patch.span)
}

fn new<'a>(cx: &ChangeContext<'a>) -> Vec<UnseenPatch<'a>> {
    let mut found = Vec::new();
    for OwnerChange { before, after, .. } in cx.owners().filter(|it| it.after.prune_policy.prunes) {
        let (Some(plan), Some(before)) = (cx.plan, before) else { continue };
        let is_unseen = |_: &&Unseen| after.rendering.unseen_contents().next().is_some();
        let Some(input) = before.inventory.unseen_contents().next().filter(is_unseen) else { continue };
        let read_before: HashSet<_> = before.input_paths().collect();
        let is_new = |path: &str| !read_before.contains(path) || plan.touches(path);
        let new = patches(after, &plan.head, is_new);
        let old = if new.is_empty() { BTreeMap::new() } else { patches(before, &plan.base, |_| true) };
        for ((effect, [kind, name]), span) in new.iter().filter(|(aim, _)| !old.contains_key(aim)) {
            let seen = before.inventory.of_kind(kind).iter().map(|it| &it.object);
            let mut seen = seen.chain(after.rendering.deleted.iter().map(|(it, _)| it).filter(|it| it.kind() == kind));
            let is_seen = seen.any(|it| it.provenance.written_name == *name || it.name() == name);
            let is_spared = kind == "CustomResourceDefinition" && spec_edits::spares_definitions(before);
            if stateful::is_stateful_kind(kind) && !is_seen && !is_spared {
                let target = if name.is_empty() { format!("each {kind}") } else { format!("the {kind} `{name}`") };
                found.push(UnseenPatch { effect: *effect, owner: after, input, target, span: *span });
            }
        }
    }
    found
}

/// The effect, the kind and the name of each patch in the owner's spec and in the files that `includes` picks.
fn patches(owner: &Owner, fleet: &Fleet, includes: impl Fn(&str) -> bool) -> BTreeMap<(Effect, [String; 2]), Span> {
    let mut documents = Vec::new();
    for path in owner.input_paths().filter(|it| includes(it)) {
        let (bytes, start) = (fleet.revision.files.read(&path).unwrap_or_default(), Span::start_of(&path));
        if manifest::mentions(&bytes, KEYWORDS) {
            let parsed = manifest::decode(&bytes, start.file).and_then(|text| manifest::parse(&text, start));
            documents.extend(parsed.unwrap_or_default());
        }
    }
    let mut found = BTreeMap::new();
    let mut note = |patch: &Node, entry: Option<&Node>, span| {
        let renames =
            patch.items().iter().any(|it| matches!(it.text_at("path"), "/metadata/name" | "/metadata/namespace"));
        let effect = match patch.get("$patch").map(Node::text) {
            Some("delete") => Effect::Deletes,
            _ if renames || entry.is_some_and(|it| it.flag_at("options.allowNameChange")) => Effect::Renames,
            _ => return,
        };
        let aim = match entry.and_then(|entry| entry.at("target")) {
            Some(target) => [target.at("kind").map_or(patch.text_at("kind"), Node::text), target.text_at("name")],
            None => [patch.text_at("kind"), patch.text_at("metadata.name")],
        };
        found.insert((effect, aim.map(String::from)), span);
    };
    documents.iter().for_each(|document| note(document, None, document.span));
    // An object that the owner applies may be an owner too, and its patches are its own affair.
    for root in documents.iter().filter(|document| document.at("spec").is_none()).chain([&owner.manifest.node]) {
        root.visit(&mut |entry| {
            for text in entry.at("patch").into_iter().chain(entry.items_at("patchesStrategicMerge")) {
                manifest::parse_embedded(text).iter().flatten().for_each(|patch| note(patch, Some(entry), text.span));
            }
        });
    }
    found
}
