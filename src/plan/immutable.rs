//! Fields that the API server refuses to update.

use crate::manifest::{Node, Object};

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
    /// While the object says `immutable: true`.
    IfSealed,
}

use Fixed::{Always, Default, IfSealed, IfWritten, NoSmaller};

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
        ("", "ConfigMap") => &[("data", IfSealed), ("binaryData", IfSealed), ("immutable", IfSealed)],
        ("", "Secret") => {
            &[("type", Default("Opaque")), ("data", IfSealed), ("stringData", IfSealed), ("immutable", IfSealed)]
        }
        ("apps", "Deployment" | "DaemonSet" | "ReplicaSet") => &[("spec.selector", Always)],
        ("apps", "StatefulSet") => &[
            ("spec.selector", Always),
            ("spec.volumeClaimTemplates", Always),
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
        _ => &[],
    }
}

/// The path of a field whose change from `before` to `after` is refused.
pub fn refused_change(before: &Object, after: &Object) -> Option<&'static str> {
    let is_refused = |(path, fixed): &&(&str, Fixed)| {
        let (old, new) = (before.node.at(path), after.node.at(path));
        old != new
            && match fixed {
                Always => true,
                Default(value) => old.map_or(*value, Node::text) != new.map_or(*value, Node::text),
                IfWritten => old.is_some() && new.is_some(),
                NoSmaller => matches!((quantity(old), quantity(new)), (Some(old), Some(new)) if new < old),
                IfSealed => before.node.flag_at("immutable"),
            }
    };
    fixed_fields(after.group(), after.kind()).iter().find(is_refused).map(|(path, _)| *path)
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
