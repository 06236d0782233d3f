//! The annotations and sync options that decide how Argo CD treats an object.

use ecow::eco_format;

use super::{APPLICATION, APPLICATION_SET, GROUP};
use crate::manifest::{Fault, Node, Object, Span};
use crate::render::{Force, ForceMode, Guard, HookDeletion, ObjectPolicy, Propagation, defined_kind, has_variable};

const SYNC_OPTIONS: &str = "argocd.argoproj.io/sync-options";
const RESOURCE_POLICY: &str = "helm.sh/resource-policy";
const HOOK: &str = "argocd.argoproj.io/hook";
const HELM_HOOK: &str = "helm.sh/hook";
pub const PROTECTION: (&str, &str) = (SYNC_OPTIONS, "Prune=false,Delete=false");

/// Items such as `Prune=false`, each with its line.
#[derive(Default, Hash)]
pub struct SyncOptions<'a>(Vec<(&'a str, Span)>);

impl<'a> SyncOptions<'a> {
    pub fn of_spec(spec: Option<&'a Node>) -> Self {
        let items = spec.iter().flat_map(|spec| spec.items_at("syncPolicy.syncOptions"));
        Self(items.map(|item| (item.text(), item.span)).collect())
    }

    fn of_object(object: &'a Object) -> Self {
        let annotation = object.annotation(SYNC_OPTIONS).into_iter();
        Self(annotation.flat_map(|node| items(node).map(|item| (item, node.span))).collect())
    }

    /// The first item with the key counts.
    fn get(&self, key: &str) -> Option<(&'a str, Span)> {
        self.0.iter().find_map(|(item, span)| Some((item.strip_prefix(key)?.strip_prefix('=')?, *span)))
    }

    /// The line of exactly this item.
    pub fn has(&self, wanted: &str) -> Option<Span> {
        self.0.iter().find(|(item, _)| *item == wanted).map(|(_, span)| *span)
    }

    pub fn prune_propagation(&self) -> Propagation {
        let policies = [
            ("background", Propagation::Background),
            ("foreground", Propagation::Foreground),
            ("orphan", Propagation::Orphan),
        ];
        let has = |value| self.0.iter().any(|(item, _)| item.strip_prefix("PrunePropagationPolicy=") == Some(value));
        policies.into_iter().find(|(value, _)| has(*value)).map(|(_, policy)| policy).unwrap_or_default()
    }

    pub fn guard(&self, key: &str) -> Option<Guard> {
        self.get(key).map(|(value, _)| match value {
            "false" => Guard::Blocked,
            "confirm" => Guard::Confirm,
            _ => Guard::Open,
        })
    }

    fn typo(&self) -> Option<Fault> {
        self.0.iter().find_map(|(item, span)| {
            let key = item.split(|c: char| !c.is_ascii_alphabetic()).find(|word| !word.is_empty())?;
            if key.eq_ignore_ascii_case("preserveResourcesOnDeletion") && item.ends_with("true") {
                let message =
                    "Argo CD has no sync option `preserveResourcesOnDeletion`; it belongs in a set's `spec.syncPolicy`";
                return Some(Fault::new(*span, message));
            }
            let is_near = |meant: &&str| {
                key.len().abs_diff(meant.len()) <= 1
                    && strsim::osa_distance(&key.to_lowercase(), &meant.to_lowercase()) <= 1
            };
            let meant = ["Prune", "Delete"].into_iter().find(is_near)?;
            let is_understood = matches!(item.strip_prefix(meant), Some("=false" | "=confirm" | "=true"));
            let message = || match item.matches('=').count() {
                0 | 1 => eco_format!("Argo CD ignores the sync option `{item}`; only `{meant}=false` protects"),
                _ => eco_format!("Argo CD takes `{item}` for one option; only commas separate an annotation's options"),
            };
            (!is_understood && !has_variable(item) && !item.contains("{{")).then(|| Fault::new(*span, message()))
        })
    }
}

fn items(annotation: &Node) -> impl Iterator<Item = &str> {
    annotation.text().split(',').map(str::trim).filter(|item| !item.is_empty())
}

/// `defaults` are the Application's own options.
pub fn policy(object: &Object, defaults: &SyncOptions) -> ObjectPolicy {
    let own = SyncOptions::of_object(object);
    let guard = |key| own.guard(key).or_else(|| defaults.guard(key)).unwrap_or_default();
    // Argo CD puts no tracking annotation on a CRD, so it never deletes one.
    let is_definition = defined_kind(object).is_some();
    let is_kept = object.annotation(RESOURCE_POLICY).is_some_and(|policy| policy.text() == "keep");

    // Either may switch it on, and neither can switch it off.
    let own_replace = own.has("Replace=true");
    let replace = own_replace.or_else(|| defaults.has("Replace=true"));
    let force = match (own.has("Force=true"), replace) {
        (Some(span), None) => Some(Force { mode: ForceMode::OnConflict, span, is_own: true }),
        (Some(span), Some(_)) if !is_definition && !object.is("", "Namespace") => {
            Some(Force { mode: ForceMode::Always, span, is_own: true })
        }
        _ => replace.map(|span| Force { mode: ForceMode::InPlace, span, is_own: own_replace.is_some() }),
    };
    let is_hook = is_hook(object);
    let phases = if is_hook { phases(object) } else { Vec::new() };
    ObjectPolicy {
        prune: if is_definition { Guard::Blocked } else { guard("Prune") },
        inherits_prune: !is_definition && own.get("Prune").is_none(),
        cascade: if is_definition || is_kept { Guard::Blocked } else { guard("Delete") },
        force,
        is_hook,
        hook_deletion: hook_deletion(object, &phases),
        // A hook that no sync runs does not keep a live object of its name from being pruned.
        is_untracked: is_hook && phases.is_empty(),
        ..ObjectPolicy::default()
    }
}

fn is_hook(object: &Object) -> bool {
    match object.annotation(HOOK) {
        Some(hook) => !items(hook).eq(["Skip"]),
        None => object.annotation(HELM_HOOK).is_some_and(|hook| hook.text() != "crd-install"),
    }
}

/// The phases of a successful sync in which a hook runs. Helm's events count only if it names none of Argo CD's.
fn phases(hook: &Object) -> Vec<&str> {
    let listed = |key| hook.annotation(key).into_iter().flat_map(items);
    let is_phase = |item: &&str| matches!(*item, "PreSync" | "Sync" | "PostSync");
    if listed(HOOK).any(|item| is_phase(&item) || matches!(item, "SyncFail" | "Skip")) {
        return listed(HOOK).filter(is_phase).collect();
    }
    let phase = |event| match event {
        "pre-install" | "pre-upgrade" => Some("PreSync"),
        "post-install" | "post-upgrade" => Some("PostSync"),
        _ => None,
    };
    listed(HELM_HOOK).filter_map(phase).collect()
}

fn hook_deletion(hook: &Object, phases: &[&str]) -> Option<HookDeletion> {
    let lists = |key, policy| hook.annotation(key).is_some_and(|list| items(list).any(|item| item == policy));
    let has =
        |own, helms| lists("argocd.argoproj.io/hook-delete-policy", own) || lists("helm.sh/hook-delete-policy", helms);
    if phases.is_empty() {
        None
    } else if has("HookSucceeded", "hook-succeeded") {
        Some(HookDeletion::AfterRun)
    } else if has("BeforeHookCreation", "before-hook-creation") || !has("HookFailed", "hook-failed") {
        Some(HookDeletion::BeforeRun)
    } else {
        // What runs before the prune marks the live object as a hook in time.
        (!phases.contains(&"PreSync")).then_some(HookDeletion::ByPruning)
    }
}

/// A mark that was meant to stop a deletion and does not.
pub fn typo(object: &Object) -> Option<Fault> {
    let in_key = || {
        let label = object.node.fields_at("metadata.labels").iter().find(|field| field.key == SYNC_OPTIONS);
        let mut annotations = object.node.fields_at("metadata.annotations").iter();
        let field = label.or_else(|| annotations.find(|field| resembles_protection(&field.key, field.node.text())))?;
        let message =
            eco_format!("Argo CD ignores this `{}`; only the annotation `{SYNC_OPTIONS}` protects", field.key);
        Some(Fault::new(field.node.span, message))
    };
    let in_policy = || {
        let policy = object.annotation(RESOURCE_POLICY).filter(|it| it.text() != "keep")?;
        let message = || eco_format!("Argo CD ignores the value `{}`; only `keep` protects", policy.text());
        policy.text().trim().eq_ignore_ascii_case("keep").then(|| Fault::new(policy.span, message()))
    };
    SyncOptions::of_object(object).typo().or_else(in_key).or_else(in_policy).or_else(|| typo_in_owner(object))
}

fn resembles_protection(key: &str, value: &str) -> bool {
    if key == SYNC_OPTIONS || !key.contains("argo") {
        return false;
    }
    let (key, value) = (key.to_ascii_lowercase(), value.to_ascii_lowercase());
    let is_option = ["prune=false", "delete=false"].iter().any(|option| value.starts_with(option));
    is_option || ((key.ends_with("/prune") || key.ends_with("/delete")) && matches!(&*value, "false" | "disabled"))
}

fn typo_in_owner(object: &Object) -> Option<Fault> {
    let node = &object.node;
    if object.is(GROUP, APPLICATION) {
        return SyncOptions::of_spec(node.at("spec")).typo();
    }
    let misplaced = node
        .at("spec.template.spec.syncPolicy.preserveResourcesOnDeletion")
        .filter(|flag| flag.as_bool() == Some(true) && !node.flag_at("spec.syncPolicy.preserveResourcesOnDeletion"));
    let message =
        "Argo CD ignores `preserveResourcesOnDeletion` in a template; it belongs in the set's `spec.syncPolicy`";
    misplaced.filter(|_| object.is(GROUP, APPLICATION_SET)).map(|flag| Fault::new(flag.span, message))
}
