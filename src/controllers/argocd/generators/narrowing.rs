//! Whether an edit to a selector can drop a cluster, whatever labels the clusters have.

use crate::controllers::argocd::clusters::SECRET_TYPE;
use crate::manifest::Node;

struct Test<'a> {
    key: &'a str,
    operator: &'a str,
    values: Vec<&'a str>,
}

pub fn may_pick_fewer(old: Option<&Node>, new: Option<&Node>) -> bool {
    let old = tests(old);
    !tests(new).iter().all(|new| old.iter().any(|old| old.implies(new)))
}

fn tests(selector: Option<&Node>) -> Vec<Test<'_>> {
    let Some(selector) = selector else { return Vec::new() };
    let labels = selector.fields_at("matchLabels").iter();
    let labels = labels.map(|it| Test { key: &it.key, operator: "In", values: vec![it.node.text()] });
    let expressions = selector.items_at("matchExpressions").iter().map(|it| Test {
        key: it.text_at("key"),
        operator: it.text_at("operator"),
        values: it.items_at("values").iter().map(Node::text).collect(),
    });
    // Every cluster's Secret has that label.
    labels.chain(expressions).filter(|test| test.key != SECRET_TYPE).collect()
}

impl Test<'_> {
    fn implies(&self, other: &Self) -> bool {
        self.key == other.key
            && match (self.operator, other.operator) {
                ("In", "In") => self.values.iter().all(|value| other.values.contains(value)),
                ("In", "NotIn") => !self.values.iter().any(|value| other.values.contains(value)),
                ("NotIn", "NotIn") => other.values.iter().all(|value| self.values.contains(value)),
                ("In", "Exists") | ("DoesNotExist", "NotIn") => true,
                (own, others) => own == others,
            }
    }
}
