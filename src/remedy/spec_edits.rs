//! The fields through which each kind of owner is told to keep, let go of or patch its objects.

use serde_json::{Value, json};

use super::{Edit, Operation, Purpose};
use crate::manifest::{Node, ObjectId};
use crate::render::{Fleet, Owner};
use crate::snapshot::path;

const FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";
const DEFINITION: &str = "CustomResourceDefinition";
const KEEP: &str = "helm.sh/resource-policy: keep";

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Kustomization,
    HelmRelease,
    ResourceSet,
    Application,
    ApplicationSet,
    Other,
}

fn kind(owner: &Owner) -> Kind {
    match (owner.key.id.group.as_str(), owner.key.id.kind.as_str()) {
        ("kustomize.toolkit.fluxcd.io", "Kustomization") => Kind::Kustomization,
        ("helm.toolkit.fluxcd.io", "HelmRelease") => Kind::HelmRelease,
        ("fluxcd.controlplane.io", "ResourceSet") => Kind::ResourceSet,
        ("argoproj.io", "Application") => Kind::Application,
        ("argoproj.io", "ApplicationSet") => Kind::ApplicationSet,
        _ => Kind::Other,
    }
}

fn set(purpose: Purpose, owner: &Owner, path: &[&str], value: impl Into<Value>) -> Edit {
    Edit::of_owner(purpose, owner, path, Operation::Set(value.into()))
}

/// Keeps `owner` from deleting the object. Empty if it honours no annotation.
pub fn protect(owner: &Owner, id: &ObjectId) -> Vec<Edit> {
    let annotate = |(key, value): (&str, &str)| {
        Edit::of_object(Purpose::Protect, owner, id, &["metadata", "annotations", key], Operation::Set(value.into()))
    };
    owner.lint.advice.protection.iter().copied().map(annotate).collect()
}

/// Makes the deletion of `owner` leave its objects. What a generator makes is told so through the generator.
pub fn orphan(owner: &Owner, fleet: &Fleet) -> Vec<Edit> {
    let parent = owner.parent.as_ref().and_then(|key| fleet.owner(key));
    let_go(parent.filter(|parent| kind(parent) == Kind::ApplicationSet).map_or(owner, |parent| parent))
}

/// Like [`orphan`], but always on the owner itself.
pub fn let_go(owner: &Owner) -> Vec<Edit> {
    let node = &owner.manifest.node;
    let set = |path: &[&str], value: Value| set(Purpose::Orphan, owner, path, value);
    let without_finalizers = |path: &[&str]| -> Vec<Edit> {
        let finalizers = node.items_at(&path.join(".")).iter().map(Node::text).filter(|it| it.starts_with(FINALIZER));
        finalizers.map(|it| Edit::of_owner(Purpose::Orphan, owner, path, Operation::Remove(it.into()))).collect()
    };
    // The API server drops `deletionPolicy` from the beta versions.
    let is_beta = owner.manifest.version().starts_with("v1beta");
    let mut edits = match kind(owner) {
        Kind::Kustomization if is_beta => vec![set(&["spec", "prune"], false.into())],
        Kind::Kustomization => vec![set(&["spec", "deletionPolicy"], "Orphan".into())],
        Kind::HelmRelease => vec![set(&["spec", "suspend"], true.into())],
        Kind::ResourceSet => {
            vec![set(&["metadata", "annotations", "fluxcd.controlplane.io/reconcile"], "disabled".into())]
        }
        Kind::Application => without_finalizers(&["metadata", "finalizers"]),
        // The setting only stops the controller from adding the finalizer itself.
        Kind::ApplicationSet => {
            let preserve = set(&["spec", "syncPolicy", "preserveResourcesOnDeletion"], true.into());
            [without_finalizers(&["spec", "template", "metadata", "finalizers"]), vec![preserve]].concat()
        }
        Kind::Other => Vec::new(),
    };
    edits.retain(|edit| !edit.is_made_in(node));
    edits
}

/// Makes an owner that stays forget what it stops rendering. Argo CD would prune that later, having no inventory.
pub fn stop_pruning(owner: &Owner) -> Option<Edit> {
    (kind(owner) == Kind::Kustomization).then(|| set(Purpose::StopPruning, owner, &["spec", "prune"], false))
}

pub fn retain_claims(owner: &Owner, stateful_set: &ObjectId) -> Edit {
    let path = ["spec", "persistentVolumeClaimRetentionPolicy", "whenScaled"];
    Edit::of_object(Purpose::RetainClaims, owner, stateful_set, &path, Operation::Set("Retain".into()))
}

/// Keeps a HelmRelease whose chart gets another name from being uninstalled.
pub fn upgrade_in_place(old: &Owner, new: &Owner) -> Option<Edit> {
    let [before, after] = [old, new].map(|owner| Some(&owner.prune_policy.installation.get(3)?.value));
    let is_same_release = old.cluster == new.cluster && release(old) == release(new);
    let path = ["spec", "upgrade", "chartNameChangeStrategy"];
    (before? != after? && is_same_release).then(|| set(Purpose::UpgradeInPlace, new, &path, "InPlaceUpdate"))
}

/// Makes Helm keep every CRD of a release, whatever their names.
pub fn keep_definitions(owner: &Owner) -> Option<Edit> {
    let patch = format!(
        "apiVersion: apiextensions.k8s.io/v1\nkind: {DEFINITION}\nmetadata:\n  name: any\n  annotations:\n    {KEEP}\n"
    );
    let patch = json!({"target": {"kind": DEFINITION}, "patch": patch});
    add_patch(Purpose::KeepDefinitions, owner, patch).filter(|_| kind(owner) == Kind::HelmRelease)
}

/// Whether the owner deletes no CRD: Argo CD never does, and Helm can be told not to.
pub fn spares_definitions(owner: &Owner) -> bool {
    let keeps_all = |entry: &Node| {
        let is_for_all =
            entry.fields_at("target").iter().all(|it| matches!(it.key.as_str(), "kind" | "group" | "version"));
        is_for_all && entry.text_at("target.kind") == DEFINITION && entry.text_at("patch").contains(KEEP)
    };
    let mut patches =
        owner.manifest.node.items_at("spec.postRenderers").iter().flat_map(|it| it.items_at("kustomize.patches"));
    kind(owner) == Kind::Application || patches.any(keeps_all)
}

/// The release's name, namespace and storage namespace, by which helm-controller finds it.
fn release(owner: &Owner) -> Option<[&str; 3]> {
    Some(owner.prune_policy.installation.first_chunk()?.each_ref().map(|setting| setting.value.as_str()))
}

/// An Application's source that is a chart.
struct ChartSource<'a> {
    /// The keys that lead to it.
    path: Vec<String>,
    node: &'a Node,
    release: &'a str,
    namespace: &'a str,
}

fn chart_sources<'a>(application: &'a Owner, fleet: &Fleet) -> Vec<ChartSource<'a>> {
    let node = &application.manifest.node;
    let listed = node.items_at("spec.sources").iter().enumerate();
    let mut sources: Vec<_> = listed.map(|(index, it)| (vec!["sources".into(), index.to_string()], it)).collect();
    if sources.is_empty() {
        let at = |path: &str| Some((path.split('.').map(String::from).collect(), node.get("spec")?.at(path)?));
        sources.extend(at("sourceHydrator.drySource").or_else(|| at("source")));
    }
    let is_chart = |source: &Node| {
        let directory = path::clamp(source.text_at("path"));
        let has = |name: &str| fleet.revision.files.is_file(&path::child(&directory, name));
        let is_detected = || has("Chart.yaml") && !crate::kustomize::FILE_NAMES.iter().any(|name| has(name));
        source.at("chart").or(source.at("helm")).is_some() || (source.at("path").is_some() && is_detected())
    };
    let described = |(path, source): (Vec<String>, &'a Node)| ChartSource {
        path: [vec!["spec".into()], path].concat(),
        node: source,
        release: source.at("helm.releaseName").map_or(application.manifest.name(), Node::text),
        namespace: node.text_at("spec.destination.namespace"),
    };
    sources.into_iter().filter(|(_, source)| is_chart(source)).map(described).collect()
}

impl ChartSource<'_> {
    fn keys<'k>(&'k self, rest: &[&'k str]) -> Vec<&'k str> {
        self.path.iter().map(String::as_str).chain(rest.iter().copied()).collect()
    }
}

/// Whether a chart's objects get other names or another namespace under `new` than under `old`.
pub fn renames_release(old: &Owner, new: &Owner, [base, head]: [&Fleet; 2]) -> bool {
    let [before, after] = [(old, base), (new, head)].map(|(owner, fleet)| match release(owner) {
        Some([name, namespace, _]) => vec![(name, namespace)],
        None => chart_sources(owner, fleet).iter().map(|it| (it.release, it.namespace)).collect(),
    });
    !after.is_empty() && before.iter().any(|release| !after.contains(release))
}

/// Gives `new` the release name that `old` had. Empty where the release moves, or where a new name is what the
/// change asks for.
pub fn pin_release(old: &Owner, new: &Owner, [base, head]: [&Fleet; 2]) -> Vec<Edit> {
    let pin = |owner, path: &[&str], value: &str| set(Purpose::PinRelease, owner, path, value);
    if old.cluster != new.cluster {
        return Vec::new();
    }
    if let (Some([name, namespace, storage]), Some(after)) = (release(old), release(new)) {
        let is_asked_for = |field| old.key == new.key && old.manifest.node.at(field) != new.manifest.node.at(field);
        if namespace != after[1] || ["spec.releaseName", "spec.storageNamespace"].into_iter().any(is_asked_for) {
            return Vec::new();
        }
        let settings = [("releaseName", name, after[0]), ("storageNamespace", storage, after[2])];
        let differing = settings.into_iter().filter(|(_, before, after)| before != after);
        return differing.map(|(field, value, _)| pin(new, &["spec", field], value)).collect();
    }
    if kind(old) != Kind::Application || old.key == new.key {
        return Vec::new();
    }
    let generators = [(old, base), (new, head)]
        .map(|(owner, fleet)| fleet.owner(owner.parent.as_ref()?).filter(|it| kind(it) == Kind::ApplicationSet));
    let [old_name, new_name] =
        generators.map(|set| set.map(|it| it.manifest.node.text_at("spec.template.metadata.name")));
    let pairs = chart_sources(old, base).into_iter().zip(chart_sources(new, head));
    let renamed =
        pairs.filter(|(before, after)| before.release != after.release && before.namespace == after.namespace);
    let pins = renamed.filter_map(|(before, after)| {
        let path = after.keys(&["helm", "releaseName"]);
        let Some(generator) = generators[1] else { return Some(pin(new, &path, before.release)) };
        // The template serves every Application, so the release name must be the old `metadata.name` template.
        let name = old_name.filter(|_| old_name != new_name && before.node.at("helm.releaseName").is_none())?;
        Some(pin(generator, &[&["spec", "template"], &path[..]].concat(), name))
    });
    pins.collect()
}

/// The list in the owner's spec that takes kustomize patches, if it has one.
pub fn patches_field(owner: &Owner) -> Option<&'static [&'static str]> {
    match kind(owner) {
        Kind::Kustomization => Some(&["spec", "patches"]),
        Kind::HelmRelease => Some(&["spec", "postRenderers"]),
        Kind::Application => {
            // A `kustomize` block would turn any other source into a kustomization.
            owner.manifest.node.at("spec.source").filter(|it| it.at("helm").or(it.at("directory")).is_none())?;
            let is_kustomized = owner.rendering.objects.iter().any(|it| !it.object.provenance.included_by.is_empty());
            is_kustomized.then_some(&["spec", "source", "kustomize", "patches"])
        }
        _ => None,
    }
}

/// The edit that makes the owner apply one more kustomize patch.
pub fn add_patch(purpose: Purpose, owner: &Owner, patch: Value) -> Option<Edit> {
    let item = if kind(owner) == Kind::HelmRelease { json!({"kustomize": {"patches": [patch]}}) } else { patch };
    Some(Edit::of_owner(purpose, owner, patches_field(owner)?, Operation::Append(item)))
}

/// The edits to an Application, one for each of its charts, that give the chart this value.
pub fn set_value(purpose: Purpose, owner: &Owner, fleet: &Fleet, keys: &[&str], value: &str) -> Vec<Edit> {
    let edit = |source: &ChartSource| {
        // `valuesObject` would make Argo CD ignore `values`.
        if source.node.at("helm.values").is_some() && source.node.at("helm.valuesObject").is_none() {
            let name = Vec::from_iter(keys.iter().map(|key| key.replace('.', "\\."))).join(".");
            let parameter = Operation::Append(json!({"name": name, "value": value}));
            return Edit::of_owner(purpose, owner, &source.keys(&["helm", "parameters"]), parameter);
        }
        set(purpose, owner, &source.keys(&[&["helm", "valuesObject"], keys].concat()), value)
    };
    chart_sources(owner, fleet).iter().map(edit).collect()
}

/// The same edit to the template of `owner`, if that generates the edit's object.
pub fn in_template(edit: &Edit, owner: &Owner) -> Option<Edit> {
    let path: Vec<_> = ["spec", "template"].into_iter().chain(edit.path.iter().map(|key| key.as_str())).collect();
    (kind(owner) == Kind::ApplicationSet).then(|| Edit::of_owner(edit.purpose, owner, &path, edit.operation.clone()))
}
