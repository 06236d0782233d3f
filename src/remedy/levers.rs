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

/// The same, on the owner itself.
pub fn let_go(owner: &Owner) -> Vec<Edit> {
    let node = &owner.manifest.node;
    let set = |path: &[&str], value: Value| set(Purpose::Orphan, owner, path, value);
    let without_finalizers = |path: &[&str]| -> Vec<Edit> {
        let finalizers = node.items_at(&path.join(".")).iter().map(Node::text).filter(|it| it.starts_with(FINALIZER));
        finalizers.map(|it| Edit::of_owner(Purpose::Orphan, owner, path, Operation::Remove(it.into()))).collect()
    };
    let mut edits = match kind(owner) {
        // The API server drops `deletionPolicy` from the beta versions.
        Kind::Kustomization if owner.manifest.version().starts_with("v1beta") => {
            vec![set(&["spec", "prune"], false.into())]
        }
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
    let (Some(before), Some(after)) = (Installation::of(old), Installation::of(new)) else { return None };
    let path = ["spec", "upgrade", "chartNameChangeStrategy"];
    let is_renamed = before.chart.zip(after.chart).is_some_and(|(old, new)| old != new);
    (is_renamed && is_same_release(old, new)).then(|| set(Purpose::UpgradeInPlace, new, &path, "InPlaceUpdate"))
}

/// Makes Helm keep every CRD of a release, whatever their names.
pub fn keep_definitions(owner: &Owner) -> Option<Edit> {
    let patch = format!(
        "apiVersion: apiextensions.k8s.io/v1\nkind: {DEFINITION}\nmetadata:\n  name: any\n  annotations:\n    {KEEP}\n"
    );
    let patch = json!({"target": {"kind": DEFINITION}, "patch": patch});
    add_patch(Purpose::KeepDefinitions, owner, &patch).filter(|_| kind(owner) == Kind::HelmRelease)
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

/// What helm-controller knows a release by.
struct Installation<'a> {
    name: &'a str,
    namespace: &'a str,
    storage_namespace: &'a str,
    chart: Option<&'a str>,
}

impl<'a> Installation<'a> {
    fn of(owner: &'a Owner) -> Option<Self> {
        let mut values = owner.prune_policy.installation.iter().map(|setting| setting.value.as_str());
        Some(Self {
            name: values.next()?,
            namespace: values.next()?,
            storage_namespace: values.next()?,
            chart: values.next(),
        })
    }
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
        sources.extend(node.at("spec.source").map(|source| (vec!["source".to_owned()], source)));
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

/// Whether `new` takes over the Helm release of `old`.
fn is_same_release(old: &Owner, new: &Owner) -> bool {
    fn identity(owner: &Owner) -> Option<[&str; 3]> {
        Installation::of(owner).map(|it| [it.name, it.namespace, it.storage_namespace])
    }
    old.cluster == new.cluster && identity(old).is_some() && identity(old) == identity(new)
}

/// Whether a chart's objects get other names or another namespace under `new` than under `old`.
pub fn renames_release(old: &Owner, new: &Owner, [base, head]: [&Fleet; 2]) -> bool {
    let [before, after] = [(old, base), (new, head)].map(|(owner, fleet)| match Installation::of(owner) {
        Some(release) => vec![(release.name, release.namespace)],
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
    if let (Some(before), Some(after)) = (Installation::of(old), Installation::of(new)) {
        let is_asked_for = |field| old.key == new.key && old.manifest.node.at(field) != new.manifest.node.at(field);
        if before.namespace != after.namespace
            || ["spec.releaseName", "spec.storageNamespace"].into_iter().any(is_asked_for)
        {
            return Vec::new();
        }
        let settings = [
            ("releaseName", before.name, after.name),
            ("storageNamespace", before.storage_namespace, after.storage_namespace),
        ];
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
        // A template speaks for all that it generates, so only the old template of the name will do.
        let name = old_name.filter(|_| old_name != new_name && before.node.at("helm.releaseName").is_none())?;
        Some(pin(generator, &[&["spec", "template"], &path[..]].concat(), name))
    });
    pins.collect()
}

/// The edit to `holder` that makes it apply one more kustomize patch, if it can.
pub fn add_patch(purpose: Purpose, holder: &Owner, patch: &Value) -> Option<Edit> {
    let append = |path: &[&str], item| Some(Edit::of_owner(purpose, holder, path, Operation::Append(item)));
    match kind(holder) {
        Kind::Kustomization => append(&["spec", "patches"], patch.clone()),
        Kind::HelmRelease => append(&["spec", "postRenderers"], json!({"kustomize": {"patches": [patch]}})),
        // A `kustomize` block would turn any other source into a kustomization.
        Kind::Application if holder.rendering.objects.iter().any(|it| !it.object.provenance.included_by.is_empty()) => {
            holder.manifest.node.at("spec.source").filter(|it| it.at("helm").or(it.at("directory")).is_none())?;
            append(&["spec", "source", "kustomize", "patches"], patch.clone())
        }
        _ => None,
    }
}

/// Whether the edit's object comes from a template that no patch reaches, so that only a trial shows if it can be made.
pub fn depends_on_a_template(edit: &Edit, fleet: &Fleet) -> bool {
    let holder = edit.holder.as_ref().and_then(|key| fleet.owner(key));
    let takes_it = |it: &Owner| add_patch(edit.purpose, it, &Value::Null).or_else(|| in_template(edit, it)).is_some();
    edit.target(fleet).is_some_and(|it| it.provenance.origin.is_templated()) && !holder.is_some_and(|it| takes_it(it))
}

/// The edits to an Application, one for each of its charts, that give the chart this value.
pub fn set_value(purpose: Purpose, holder: &Owner, fleet: &Fleet, keys: &[&str], value: &str) -> Vec<Edit> {
    let edit = |source: &ChartSource| {
        // `valuesObject` would make Argo CD ignore `values`.
        if source.node.at("helm.values").is_some() && source.node.at("helm.valuesObject").is_none() {
            let name = Vec::from_iter(keys.iter().map(|key| key.replace('.', "\\."))).join(".");
            let parameter = Operation::Append(json!({"name": name, "value": value}));
            return Edit::of_owner(purpose, holder, &source.keys(&["helm", "parameters"]), parameter);
        }
        set(purpose, holder, &source.keys(&[&["helm", "valuesObject"], keys].concat()), value)
    };
    chart_sources(holder, fleet).iter().map(edit).collect()
}

/// The same edit to the template of `holder`, if that generates the edit's object.
pub fn in_template(edit: &Edit, holder: &Owner) -> Option<Edit> {
    let path: Vec<_> = ["spec", "template"].into_iter().chain(edit.path.iter().map(|key| key.as_str())).collect();
    (kind(holder) == Kind::ApplicationSet).then(|| Edit::of_owner(edit.purpose, holder, &path, edit.operation.clone()))
}
