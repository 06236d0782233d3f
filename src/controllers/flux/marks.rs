//! The labels and annotations that kustomize-controller honours on the objects that it applies.

use ecow::eco_format;

use crate::manifest::{Fault, Node, Object, Span};
use crate::render::{Barrier, BarrierKind, Force, ForceMode, Guard, ObjectPolicy};

const PREFIX: &str = "kustomize.toolkit.fluxcd.io/";
const PRUNE: &str = "kustomize.toolkit.fluxcd.io/prune";
const DECRYPT: &str = "kustomize.toolkit.fluxcd.io/decrypt";
pub const PROTECTION: (&str, &str) = (PRUNE, "disabled");

/// Annotations, then labels.
fn marks(object: &Object) -> impl Iterator<Item = (&str, &Node)> {
    let fields = ["metadata.annotations", "metadata.labels"].map(|path| object.node.fields_at(path));
    fields.into_iter().flatten().map(|field| (field.key.as_str(), &field.node))
}

/// `forced_by` is the line of the owner's `force: true`.
pub fn policy(object: &Object, forced_by: Option<Span>) -> ObjectPolicy {
    let force = |span, is_own| Force { mode: ForceMode::OnConflict, span, is_own };
    let mut policy = ObjectPolicy { force: forced_by.map(|span| force(span, false)), ..ObjectPolicy::default() };
    for (key, value) in marks(object) {
        let Some(key) = key.strip_prefix(PREFIX) else { continue };
        let barrier = |kind| Some(Barrier { kind, span: value.span });
        match (key, value.text().to_ascii_lowercase().as_str()) {
            ("prune", "disabled") => policy.prune = Guard::Blocked,
            ("prune", "enabled") => policy.is_disposable = true,
            ("reconcile", "disabled") | ("ssa", "ignore") => {
                (policy.prune, policy.barrier) = (Guard::Blocked, barrier(BarrierKind::Excluded))
            }
            ("ssa", "ifnotpresent") => policy.barrier = policy.barrier.or(barrier(BarrierKind::IfNotPresent)),
            ("force", "enabled") => policy.force = Some(force(value.span, true)),
            _ => {}
        }
    }
    let is_frozen = policy.barrier.is_some();
    ObjectPolicy { cascade: policy.prune, force: policy.force.filter(|_| !is_frozen), is_frozen, ..policy }
}

pub fn is_exempt_from_substitution(object: &Object) -> bool {
    marks(object).any(|(key, value)| key.strip_prefix(PREFIX) == Some("substitute") && value.text() == "disabled")
}

pub fn is_exempt_from_decryption(object: &Object) -> bool {
    object.annotation(DECRYPT).is_some_and(|it| it.text().eq_ignore_ascii_case("disabled"))
}

/// A mark that was meant to stop a deletion and does not. `is_forced` tells whether its owner has `force: true`.
pub fn typo(object: &Object, is_forced: bool) -> Option<Fault> {
    marks(object).find_map(|(key, node)| {
        let value = node.text();
        let message = if key.strip_prefix(PREFIX) == Some("force") {
            let opts_out = is_forced && !value.eq_ignore_ascii_case("enabled") && !object.is_unknown(value);
            opts_out.then(|| eco_format!("Flux ignores `force: {value}`; no object can opt out of `spec.force`"))?
        } else if key == PRUNE {
            let is_understood =
                ["disabled", "enabled"].iter().any(|it| value.eq_ignore_ascii_case(it)) || object.is_unknown(value);
            (!is_understood).then(|| eco_format!("Flux ignores the value `{value}`; only `disabled` protects"))?
        } else {
            resembles_prune(key).then(|| eco_format!("Flux ignores the key `{key}`; only `{PRUNE}` protects"))?
        };
        Some(Fault::new(node.span, message))
    })
}

fn resembles_prune(key: &str) -> bool {
    let (domain, name) = key.rsplit_once('/').unwrap_or(("", key));
    let is_flux = |text: &str| text.as_bytes().windows(4).any(|part| part.eq_ignore_ascii_case(b"flux"));
    // Flux Operator has a key of its own, and its objects carry both.
    if !is_flux(key) || domain == super::OPERATOR_GROUP {
        return false;
    }
    let name = name.to_ascii_lowercase();
    name.contains("prun") || strsim::damerau_levenshtein(&name, "prune") <= 1
}
