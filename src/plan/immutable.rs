//! Updates that the API server refuses, by itself or through a well-known webhook.

use crate::manifest::{Node, Object, ObjectId};
use crate::render::{Applied, Force, has_variable};

/// When a difference in a field is refused.
#[derive(Clone, Copy)]
enum Fixed {
    Always,
    /// Leaving it out is the same as this value.
    Default(&'static str),
    /// The cluster fills it in, so only two written values can be seen to differ.
    IfWritten,
    /// A quantity that may only grow.
    NoSmaller,
    /// It may be added, but not taken away.
    Kept,
    /// While the object says `immutable: true`.
    IfImmutable,
    /// A list of claims, none of which may change or grow.
    Claims,
}

use Fixed::{Always, Claims, Default, IfImmutable, IfWritten, Kept, NoSmaller};

fn fixed_fields(group: &str, kind: &str) -> &'static [(&'static str, Fixed)] {
    match (group, kind) {
        ("", "PersistentVolumeClaim") => &[
            ("spec.storageClassName", Always),
            ("spec.accessModes", Always),
            ("spec.volumeMode", Default("Filesystem")),
            ("spec.volumeName", IfWritten),
            ("spec.selector", Always),
            ("spec.dataSource", Always),
            ("spec.dataSourceRef", Always),
            ("spec.resources.requests.storage", NoSmaller),
        ],
        ("", "PersistentVolume") => &[
            ("spec.csi", Always),
            ("spec.nfs", Always),
            ("spec.hostPath", Always),
            ("spec.local", Always),
            ("spec.iscsi", Always),
            ("spec.volumeMode", Default("Filesystem")),
            ("spec.nodeAffinity", IfWritten),
        ],
        ("", "Service") => &[("spec.clusterIP", IfWritten), ("spec.loadBalancerClass", IfWritten)],
        ("", "ConfigMap") => &[("data", IfImmutable), ("binaryData", IfImmutable), ("immutable", IfImmutable)],
        ("", "Secret") => &[
            ("type", Default("Opaque")),
            ("data", IfImmutable),
            ("stringData", IfImmutable),
            ("immutable", IfImmutable),
        ],
        ("apps", "Deployment" | "DaemonSet" | "ReplicaSet") => &[("spec.selector", Always)],
        ("apps", "StatefulSet") => &[
            ("spec.selector", Always),
            ("spec.volumeClaimTemplates", Claims),
            ("spec.serviceName", Always),
            ("spec.podManagementPolicy", Default("OrderedReady")),
        ],
        ("batch", "Job") => {
            &[("spec.template", Always), ("spec.selector", IfWritten), ("spec.completions", Default("1"))]
        }
        ("rbac.authorization.k8s.io", "RoleBinding" | "ClusterRoleBinding") => {
            &[("roleRef.kind", Always), ("roleRef.name", Always)]
        }
        ("storage.k8s.io", "StorageClass") => &[
            ("provisioner", Always),
            ("parameters", Always),
            ("reclaimPolicy", Default("Delete")),
            ("volumeBindingMode", Default("Immediate")),
        ],
        ("scheduling.k8s.io", "PriorityClass") => &[("value", Always)],
        ("networking.k8s.io", "IngressClass") => &[("spec.controller", Always)],
        ("apiextensions.k8s.io", "CustomResourceDefinition") => &[("spec.scope", Always)],
        ("postgresql.cnpg.io", "Cluster") => &[
            ("spec.storage.size", NoSmaller),
            ("spec.storage.pvcTemplate.resources.requests.storage", NoSmaller),
            ("spec.walStorage", Kept),
            ("spec.walStorage.size", NoSmaller),
            ("spec.postgresUID", Default("26")),
            ("spec.postgresGID", Default("26")),
        ],
        ("k8s.mariadb.com", "MariaDB") => {
            &[("spec.storage.size", NoSmaller), ("spec.storage.storageClassName", Always)]
        }
        _ => &[],
    }
}

pub fn has_fixed_fields(id: &ObjectId) -> bool {
    !fixed_fields(&id.group, &id.kind).is_empty()
}

/// The path of a field whose change from `before` to `after` is refused.
pub fn refused_change(before: &Object, after: &Object) -> Option<&'static str> {
    first_refused(fixed_fields(after.group(), after.kind()), &before.node, &after.node)
        .or_else(|| invalid_field(after).filter(|_| invalid_field(before).is_none()))
}

/// What may force an update from `old` to `new`. The live object's own annotation counts too.
pub fn forces(old: &Applied, new: &Applied) -> impl Iterator<Item = Force> + use<> {
    new.policy.force.into_iter().chain(old.policy.force.filter(|force| force.is_own))
}

/// A field that the API server refuses as invalid. A controller that forces takes that for an immutable field.
pub fn invalid_field(object: &Object) -> Option<&'static str> {
    let is_label_value = |text: &str| {
        let is_inner = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        text.len() <= 63 && text.chars().all(is_inner) && text.trim_matches(['-', '_', '.']) == text
    };
    let node = &object.node;
    let has_bad_label = |path: &&str| {
        node.fields_at(path).iter().any(|label| !is_label_value(label.node.text()) && !has_variable(label.node.text()))
    };
    if object.group() != "apps" {
        return Some("metadata.labels").filter(has_bad_label);
    }
    const POD_LABELS: &str = "spec.template.metadata.labels";
    let pod_label = |key: &str| node.at(POD_LABELS).and_then(|labels| labels.get(key));
    let is_selected = node.fields_at("spec.selector.matchLabels").iter().all(|it| pod_label(&it.key) == Some(&it.node));
    ["metadata.labels", POD_LABELS].into_iter().find(has_bad_label).or((!is_selected).then_some(POD_LABELS))
}

fn first_refused(fields: &[(&'static str, Fixed)], before: &Node, after: &Node) -> Option<&'static str> {
    let is_refused = |(path, fixed): &&(&str, Fixed)| {
        let (old, new) = (before.at(path), after.at(path));
        old != new
            && match fixed {
                Always => true,
                Default(value) => old.map_or(*value, Node::text) != new.map_or(*value, Node::text),
                IfWritten => old.is_some() && new.is_some(),
                NoSmaller => matches!((quantity(old), quantity(new)), (Some(old), Some(new)) if new < old),
                Kept => new.is_none(),
                IfImmutable => before.flag_at("immutable"),
                Claims => !are_same_claims(before.items_at(path), after.items_at(path)),
            }
    };
    fields.iter().find(is_refused).map(|(path, _)| *path)
}

fn are_same_claims(before: &[Node], after: &[Node]) -> bool {
    let allows = |old, new| first_refused(fixed_fields("", "PersistentVolumeClaim"), old, new).is_none();
    let is_same = |(old, new): (&Node, &Node)| old.at("metadata") == new.at("metadata");
    before.len() == after.len()
        && before.iter().zip(after).all(|pair @ (old, new)| is_same(pair) && allows(old, new) && allows(new, old))
}

fn quantity(node: Option<&Node>) -> Option<f64> {
    let text = node?.text();
    let (number, base) = text.strip_suffix('i').map_or((text, 1000f64), |rest| (rest, 1024.0));
    let power = number.chars().last().and_then(|unit| "KMGTPE".find(unit.to_ascii_uppercase()));
    let digits = if power.is_some() { &number[..number.len() - 1] } else { number };
    Some(digits.parse::<f64>().ok()? * base.powi(power.map_or(0, |power| power as i32 + 1)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::manifest::{Span, parse};

    #[test]
    fn a_claim_may_grow_and_spell_out_defaults() {
        let claim = |spec: &str| {
            let text = format!("{{apiVersion: v1, kind: PersistentVolumeClaim, spec: {{{spec}}}}}");
            Object::new(parse(&text, Span::start_of("f")).unwrap()[0].clone())
        };
        let before = claim("resources: {requests: {storage: 10Gi}}");
        for (spec, refused) in [
            ("resources: {requests: {storage: 1Ti}}, volumeMode: Filesystem", None),
            ("resources: {requests: {storage: 10240Mi}}", None),
            ("resources: {requests: {storage: 10G}}", Some("spec.resources.requests.storage")),
            ("resources: {requests: {storage: 10Gi}}, volumeMode: Block", Some("spec.volumeMode")),
        ] {
            assert_eq!(refused_change(&before, &claim(spec)), refused, "{spec}");
        }
    }
}
