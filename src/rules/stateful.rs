//! The kinds that hold data or identity, from `rules/stateful.txt`.

use std::sync::LazyLock;

use foldhash::HashMap;

use crate::manifest::{Node, Object};
use crate::render::Owner;

const TABLE: &str = include_str!("../../rules/stateful.txt");

#[derive(Clone, Copy)]
pub struct Row {
    /// Empty for the core group. One that starts with `*` is an ending.
    pub group: &'static str,
    pub kinds: &'static str,
    pub holds: &'static str,
    condition: &'static str,
}

impl Row {
    /// Which of its objects count, for people, if not all do.
    pub fn proviso(&self) -> Option<&'static str> {
        Some(self.condition()?.proviso)
    }

    fn condition(&self) -> Option<&'static Condition> {
        CONDITIONS.iter().find(|condition| condition.name == self.condition)
    }
}

struct Condition {
    name: &'static str,
    proviso: &'static str,
    is_met: fn(&Object) -> bool,
}

static CONDITIONS: [Condition; 6] = [
    Condition {
        name: "load-balancer",
        proviso: "of type `LoadBalancer`",
        is_met: |it| it.node.text_at("spec.type") == "LoadBalancer",
    },
    Condition {
        name: "crossplane",
        proviso: "with Crossplane's `spec.forProvider`, unless its deletion or management policies orphan the resource",
        is_met: |it| it.node.at("spec.forProvider").is_some() && crossplane_deletes(&it.node),
    },
    Condition {
        name: "composite",
        proviso: "that is a Crossplane composite or claim, going by its fields",
        is_met: |it| {
            let mut fields = it.node.fields_at("spec").iter().map(|field| field.key.as_str());
            let is_own =
                |key| matches!(key, "crossplane" | "compositionRef" | "compositionSelector" | "compositeDeletePolicy");
            fields.any(is_own) && crossplane_deletes(&it.node)
        },
    },
    Condition {
        name: "ack",
        proviso: "unless its `deletion-policy` annotation is `retain`",
        is_met: |it| annotation(it, "services.k8s.aws/deletion-policy") != "retain",
    },
    Condition {
        name: "config-connector",
        proviso: "unless its `deletion-policy` annotation is `abandon`",
        is_met: |it| annotation(it, "cnrm.cloud.google.com/deletion-policy") != "abandon",
    },
    Condition {
        name: "azure",
        proviso: "unless its `reconcile-policy` annotation is `skip` or `detach-on-delete`",
        is_met: |it| {
            !matches!(annotation(it, "serviceoperator.azure.com/reconcile-policy"), "skip" | "detach-on-delete")
        },
    },
];

/// The built-in stateful kinds.
pub fn rows() -> impl Iterator<Item = Row> {
    TABLE.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| {
        let mut columns = line.split('|').map(str::trim);
        let [group, kinds, holds, condition] = std::array::from_fn(|_| columns.next().unwrap_or_default());
        Row { group: if group == "core" { "" } else { group }, kinds, holds, condition }
    })
}

#[derive(Default)]
struct Index {
    by_kind: HashMap<&'static str, Vec<Row>>,
    of_any_kind: Vec<Row>,
}

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let mut index = Index::default();
    for row in rows() {
        for kind in row.kinds.split(' ') {
            if kind == "*" { index.of_any_kind.push(row) } else { index.by_kind.entry(kind).or_default().push(row) }
        }
    }
    index
});

/// What is lost with the object, if it is stateful.
pub fn holds(object: &Object) -> Option<&'static str> {
    let group = object.group();
    let mut rows = INDEX.by_kind.get(object.kind()).into_iter().flatten().chain(&INDEX.of_any_kind);
    let is_of_group = |row: &Row| row.group.strip_prefix('*').map_or(row.group == group, |end| group.ends_with(end));
    rows.find(|row| is_of_group(row) && row.condition().is_none_or(|it| (it.is_met)(object))).map(|row| row.holds)
}

/// Whether the owner counts as holding data itself, because what it applies cannot be read.
pub fn hides_state(owner: &Owner) -> bool {
    owner.sync_policy.is_stateful_when_unseen && owner.inventory.unseen_contents().next().is_some()
}

fn annotation<'a>(object: &'a Object, key: &str) -> &'a str {
    object.annotation(key).map_or("", Node::text)
}

/// Management policies that list the actions outrank `deletionPolicy`.
fn crossplane_deletes(resource: &Node) -> bool {
    match resource.at("spec.managementPolicies").map(Node::items) {
        Some(actions) if !actions.iter().any(|it| it.text() == "*") => actions.iter().any(|it| it.text() == "Delete"),
        _ => resource.text_at("spec.deletionPolicy") != "Orphan",
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::manifest::{Span, parse};

    fn object(api_version: &str, kind: &str, rest: &str) -> Object {
        let text = format!("{{apiVersion: {api_version}, kind: {kind}, {rest}}}");
        Object::new(parse(&text, Span::start_of("f")).unwrap()[0].clone())
    }

    #[test]
    fn every_row_is_whole() {
        for row in rows() {
            assert!(!row.holds.is_empty() && row.condition.is_empty() == row.condition().is_none(), "{}", row.kinds);
        }
    }

    #[test]
    fn group_kind_and_the_objects_own_policy_decide() {
        let bucket = "s3.aws.upbound.io/v1";
        for (api_version, kind, rest, expected) in [
            ("v1", "Service", "spec: {type: LoadBalancer}", true),
            ("v1", "Service", "spec: {type: NodePort}", false),
            ("postgresql.cnpg.io/v1", "Cluster", "", true),
            ("example.com/v1", "Cluster", "", false),
            (bucket, "Bucket", "spec: {forProvider: {}}", true),
            (bucket, "Bucket", "spec: {forProvider: {}, deletionPolicy: Orphan}", false),
            (bucket, "Bucket", "spec: {forProvider: {}, managementPolicies: [Observe]}", false),
            (bucket, "Bucket", "spec: {forProvider: {}, managementPolicies: [Delete], deletionPolicy: Orphan}", true),
            ("aws.upbound.io/v1", "ProviderConfig", "spec: {}", false),
            ("rds.services.k8s.aws/v1", "DBInstance", "", true),
            (
                "rds.services.k8s.aws/v1",
                "DBInstance",
                "metadata: {annotations: {services.k8s.aws/deletion-policy: retain}}",
                false,
            ),
            ("source.toolkit.fluxcd.io/v1", "Bucket", "", false),
        ] {
            assert_eq!(holds(&object(api_version, kind, rest)).is_some(), expected, "{kind} {rest}");
        }
    }
}
