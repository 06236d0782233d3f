//! From a chart's objects to a release: `BuildPostRenderers`, namespaces, and the marks that Helm honours.

use ecow::eco_format;

use crate::controllers::flux::kustomization::set_common_metadata;
use crate::controllers::flux::marks;
use crate::controllers::objects;
use crate::kustomize::Build;
use crate::manifest::{Fault, Node, Object};
use crate::render::charts::ChartOutput;
use crate::render::{Context, Guard, HookDeletion, ObjectPolicy, Rendering, defined_kind};

const POLICY: &str = "helm.sh/resource-policy";
pub const PROTECTION: (&str, &str) = (POLICY, "keep");

pub fn rendering(output: ChartOutput, node: &Node, namespace: &str, context: &Context) -> Result<Rendering, Fault> {
    let ChartOutput { mut build, crds, only_on_install } = output;
    let mut hooks: Vec<_> = build.objects.extract_if(.., |object| is_hook(object)).collect();
    if node.text_at("spec.postRenderStrategy") != "nohooks" {
        build.objects.append(&mut hooks);
    }
    for renderer in node.items_at("spec.postRenderers").iter().filter_map(|renderer| renderer.at("kustomize")) {
        let keys = ["patches", "patchesStrategicMerge", "patchesJson6902", "images"].into_iter();
        let edits = Node::map(keys.filter_map(|key| Some((key, edit(key, renderer.at(key)?)))), renderer.span);
        let edited = context.options.renderer.kustomize.transform(distinct(build.objects), &edits)?;
        build.objects = edited.objects;
        build.deleted.splice(..0, edited.deleted);
    }
    build.objects.iter_mut().for_each(|object| set_common_metadata(object, node));
    // Of two objects with one id, the one that is part of the release is kept.
    build.objects.splice(..0, hooks);
    build.objects.sort_by_key(|object| !is_hook(object));
    for object in &mut build.objects {
        objects::default_namespace(object, &Node::string(namespace, object.node.span));
    }
    let runs_hooks = !node.flag_at("spec.upgrade.disableHooks");
    let mut rendering = Rendering::new(build, |object| {
        let policy = policy(object, runs_hooks);
        let is_left_out = !only_on_install.is_empty() && only_on_install.contains(&ChartOutput::name_of(object));
        ObjectPolicy { is_untracked: policy.is_untracked || is_left_out, ..policy }
    });
    rendering.typos = objects::typos(&rendering, typo);

    let skips = node.text_at("spec.install.crds") == "Skip" || node.flag_at("spec.install.skipCRDs");
    let upgrade = node.text_at("spec.upgrade.crds");
    if !skips || upgrade.starts_with("Create") {
        let policy = ObjectPolicy {
            prune: Guard::Blocked,
            cascade: Guard::Blocked,
            is_untracked: true,
            is_frozen: upgrade != "CreateReplace",
            ..ObjectPolicy::default()
        };
        let crds = Rendering::new(Build { objects: crds, ..Build::default() }, |_| policy);
        rendering.objects.splice(..0, crds.objects);
        rendering.sort();
    }
    Ok(rendering)
}

/// Older APIs write patches as data, where a kustomization has text.
fn edit(key: &str, entries: &Node) -> Node {
    let as_text = |node: &Node| Node::string(node.to_json().to_string(), node.span);
    let written = |entry: &Node| match (key, entry.at("patch")) {
        ("patchesStrategicMerge", _) => as_text(entry),
        ("patchesJson6902", Some(patch)) => {
            let mut entry = entry.clone();
            entry.set(&["patch"], as_text(patch));
            entry
        }
        _ => entry.clone(),
    };
    Node::seq(entries.items().iter().map(written), entries.span)
}

/// Kustomize refuses an object that a chart gives twice.
fn distinct(mut objects: Vec<Object>) -> Vec<Object> {
    let mut seen = foldhash::HashSet::default();
    objects.retain(|object| seen.insert(object.id()));
    objects
}

fn is_hook(object: &Object) -> bool {
    object.annotation("helm.sh/hook").is_some()
}

/// What an upgrade does to run the hook. It pays no heed to `keep`, and spares only a CRD.
fn hook_deletion(hook: &Object) -> Option<HookDeletion> {
    let has = |list: &Node, wanted| list.text().split(',').any(|item| item.trim().eq_ignore_ascii_case(wanted));
    let events = hook.annotation("helm.sh/hook")?;
    if !(has(events, "pre-upgrade") || has(events, "post-upgrade")) || defined_kind(hook).is_some() {
        return None;
    }
    match hook.annotation("helm.sh/hook-delete-policy") {
        Some(policies) if has(policies, "hook-succeeded") => Some(HookDeletion::AfterRun),
        Some(policies) if !has(policies, "before-hook-creation") => None,
        _ => Some(HookDeletion::BeforeRun),
    }
}

/// An upgrade spares only `helm.sh/resource-policy: keep`, while an uninstall spares any value of that annotation.
fn policy(object: &Object, runs_hooks: bool) -> ObjectPolicy {
    let guard = |is_kept| if is_kept { Guard::Blocked } else { Guard::Open };
    let policy = object.annotation(POLICY).map(Node::text);
    ObjectPolicy {
        prune: guard(policy == Some(PROTECTION.1)),
        cascade: guard(policy.is_some()),
        is_hook: is_hook(object),
        hook_deletion: hook_deletion(object).filter(|_| runs_hooks),
        is_untracked: is_hook(object),
        is_disposable: marks::policy(object, None).is_disposable,
        ..ObjectPolicy::default()
    }
}

/// A mark that was meant to make Helm keep the object, and does not.
fn typo(object: &Object) -> Option<Fault> {
    let is_near = |key: &str| key != POLICY && strsim::damerau_levenshtein(&key.to_ascii_lowercase(), POLICY) <= 2;
    let annotations = object.node.fields_at("metadata.annotations");
    let message = match object.annotation(POLICY).map(Node::text) {
        Some(value) if value != PROTECTION.1 && value.trim().to_ascii_lowercase().starts_with(PROTECTION.1) => {
            eco_format!("an upgrade ignores the value `{value}`; only `keep` protects")
        }
        Some(_) => return None,
        None if object.label(POLICY).is_some() => {
            eco_format!("Helm ignores `{POLICY}` as a label; make it an annotation")
        }
        None => {
            let near = annotations.iter().find(|field| is_near(&field.key))?;
            eco_format!("Helm ignores the key `{}`; only `{POLICY}` protects", near.key)
        }
    };
    Some(Fault::new(object.provenance.document, message))
}
