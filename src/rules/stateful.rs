//! The kinds that hold data or identity, from `rules/stateful.txt`.

use std::sync::LazyLock;

use super::prelude::*;
use crate::render::parse_duration;

const TABLE: &str = include_str!("../../rules/stateful.txt");

#[derive(Clone, Copy)]
pub struct Row {
    /// Empty for the core group. One that starts with `*` is an ending.
    pub group: &'static str,
    pub kinds: &'static str,
    role: Role,
    pub holds: &'static str,
    condition: &'static str,
    /// The entry of `CONDITIONS` that `condition` names, unless that compares a field.
    named: Option<&'static Condition>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// It holds data itself.
    Data,
    /// It has an address that it will not get again.
    Address,
    Other,
}

impl Row {
    /// Which of its objects count, for people, if not all do.
    pub fn condition_text(&self) -> Option<String> {
        match self.comparison() {
            Some((field, value, true)) => Some(format!("with `{field}: {value}`")),
            Some((field, value, false)) => Some(format!("unless it has `{field}: {value}`")),
            None => self.named.map(|(_, words, _)| (*words).into()),
        }
    }

    /// A field, a value, and whether they have to be equal.
    fn comparison(&self) -> Option<(&'static str, &'static str, bool)> {
        let (field, value) = self.condition.split_once('=')?;
        Some((field.trim_end_matches('!'), value, !field.ends_with('!')))
    }

    fn is_met_by(&self, object: &Object) -> bool {
        let compares = |(field, value, is_equal)| (object.node.text_at(field) == value) == is_equal;
        self.named.map_or_else(|| self.comparison().is_none_or(compares), |(.., is_met)| is_met(object))
    }
}

/// Its name in the table, its words for people, and its test.
type Condition = (&'static str, &'static str, fn(&Object) -> bool);

static CONDITIONS: [Condition; 7] = [
    ("claim-template", "with `spec.storage.volumeClaimTemplate`", |it| {
        it.node.at("spec.storage.volumeClaimTemplate").is_some()
    }),
    ("generated-once", "that owns a Secret which a generator fills once", |it| is_generated_once(&it.node)),
    (
        "crossplane",
        "with Crossplane's `spec.forProvider`, unless its deletion or management policies orphan the resource",
        |it| it.node.at("spec.forProvider").is_some() && crossplane_deletes(&it.node),
    ),
    ("composite", "that is a Crossplane composite or claim, going by its fields", |it| {
        let is_own =
            |key| matches!(key, "crossplane" | "compositionRef" | "compositionSelector" | "compositeDeletePolicy");
        it.node.fields_at("spec").iter().any(|field| is_own(field.key.as_str())) && crossplane_deletes(&it.node)
    }),
    ("ack", "unless its `deletion-policy` annotation is `retain`", |it| {
        annotation(it, "services.k8s.aws/deletion-policy") != "retain"
    }),
    ("config-connector", "unless its `deletion-policy` annotation is `abandon`", |it| {
        annotation(it, "cnrm.cloud.google.com/deletion-policy") != "abandon"
    }),
    ("azure", "unless its `reconcile-policy` annotation is `skip` or `detach-on-delete`", |it| {
        !matches!(annotation(it, "serviceoperator.azure.com/reconcile-policy"), "skip" | "detach-on-delete")
    }),
];

/// The built-in stateful kinds.
pub fn rows() -> impl Iterator<Item = Row> {
    TABLE.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| {
        let mut columns = line.split('|').map(str::trim);
        let [group, kinds, role, holds, condition] = std::array::from_fn(|_| columns.next().unwrap_or_default());
        let role = match role {
            "data" => Role::Data,
            "address" => Role::Address,
            _ => Role::Other,
        };
        let named = CONDITIONS.iter().find(|(name, ..)| *name == condition);
        Row { group: if group == "core" { "" } else { group }, kinds, role, holds, condition, named }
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
    row(object).map(|row| row.holds)
}

pub fn role(object: &Object) -> Option<Role> {
    row(object).map(|row| row.role)
}

/// Whether objects of the kind are stateful whatever their fields, in some group.
pub fn is_stateful_kind(kind: &str) -> bool {
    INDEX.by_kind.get(kind).is_some_and(|rows| rows.iter().any(|row| row.condition.is_empty()))
}

fn row(object: &Object) -> Option<&'static Row> {
    let group = object.group();
    let mut rows = INDEX.by_kind.get(object.kind()).into_iter().flatten().chain(&INDEX.of_any_kind);
    let is_of_group = |row: &Row| {
        row.group == "*" || row.group.strip_prefix('*').map_or(row.group == group, |end| group.ends_with(end))
    };
    rows.find(|row| is_of_group(row) && row.is_met_by(object))
}

/// Whether the owner counts as holding data itself, because what it applies cannot be read.
pub fn holds_unseen_data(owner: &Owner) -> bool {
    owner.prune_policy.is_stateful_when_unseen && owner.inventory.unseen_contents().next().is_some()
}

fn annotation<'a>(object: &'a Object, key: &str) -> &'a str {
    object.annotation(key).map_or("", Node::text)
}

/// A generator gives a new value on every call, so one that is refreshed has none to lose.
fn is_generated_once(secret: &Node) -> bool {
    let mut sources = secret.items_at("spec.dataFrom").iter().map(|it| it.text_at("sourceRef.generatorRef.kind"));
    let is_zero = |interval: &str| interval == "0" || parse_duration(interval).is_some_and(|it| it.is_zero());
    let is_once = matches!(secret.text_at("spec.refreshPolicy"), "CreatedOnce" | "OnChange")
        || is_zero(secret.text_at("spec.refreshInterval"))
        || secret.flag_at("spec.target.immutable");
    is_once
        && matches!(secret.text_at("spec.target.creationPolicy"), "" | "Owner")
        && sources.any(|kind| matches!(kind, "Password" | "SSHKey" | "UUID" | "ClusterGenerator"))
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
            assert!(
                !row.holds.is_empty() && row.condition.is_empty() == row.condition_text().is_none(),
                "{}",
                row.kinds
            );
        }
    }

    #[test]
    fn group_kind_and_the_objects_own_policy_decide() {
        let bucket = "s3.aws.upbound.io/v1";
        let secret = "external-secrets.io/v1";
        let generated =
            |more| format!("spec: {{dataFrom: [{{sourceRef: {{generatorRef: {{kind: Password}}}}}}], {more}}}");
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
            ("postgresql.cnpg.io/v1", "Database", "spec: {databaseReclaimPolicy: delete}", true),
            ("postgresql.cnpg.io/v1", "Database", "spec: {}", false),
            ("k8s.mariadb.com/v1alpha1", "Database", "spec: {}", true),
            ("k8s.mariadb.com/v1alpha1", "Database", "spec: {cleanupPolicy: Skip}", false),
            ("infra.contrib.fluxcd.io/v1alpha2", "Terraform", "spec: {destroyResourcesOnDeletion: false}", false),
            (secret, "ExternalSecret", &generated("refreshPolicy: CreatedOnce"), true),
            (secret, "ExternalSecret", &generated("refreshInterval: 1h"), false),
            (secret, "ExternalSecret", &generated("refreshInterval: 0s, target: {creationPolicy: Orphan}"), false),
            ("source.toolkit.fluxcd.io/v1", "Bucket", "", false),
        ] {
            assert_eq!(holds(&object(api_version, kind, rest)).is_some(), expected, "{kind} {rest}");
        }
    }
}
