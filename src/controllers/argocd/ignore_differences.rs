//! The fields that an Application or a set does not bring back in line with Git.

use super::marks::{PROTECTION, SyncOptions};
use crate::controllers::pattern::Pattern;
use crate::manifest::Node;
use crate::render::{IgnoredField, Rendering};

fn fields(rule: &Node) -> Vec<IgnoredField> {
    let pointers = rule.items_at("jsonPointers").iter().filter_map(IgnoredField::of_pointer);
    pointers.chain(rule.items_at("jqPathExpressions").iter().filter_map(IgnoredField::of_jq)).collect()
}

fn allows(rule: &Node, key: &str, value: &str) -> bool {
    ["", value].contains(&rule.text_at(key))
}

/// Without `RespectIgnoreDifferences` any sync applies the fields, but an edit to them alone starts none. So a new
/// protecting annotation may never reach the live object.
pub fn of_application(application: &Node, options: &SyncOptions, rendering: &mut Rendering) {
    for rule in application.items_at("spec.ignoreDifferences") {
        let mut fields = fields(rule);
        fields.retain(|field| field.is_metadata() || options.has("RespectIgnoreDifferences=true").is_some());
        let [group, kind] = ["group", "kind"].map(|key| Pattern::choice(rule.text_at(key)));
        rendering.ignore_fields(PROTECTION.0, |applied| {
            let id = &applied.id;
            let is_named = allows(rule, "name", &id.name) && allows(rule, "namespace", &id.namespace);
            if is_named && kind.matches(&id.kind) && group.matches(&id.group) { fields.clone() } else { Vec::new() }
        });
    }
}

pub fn of_set(set: &Node, rendering: &mut Rendering) {
    for rule in set.items_at("spec.ignoreApplicationDifferences") {
        let fields = fields(rule);
        rendering.ignore_fields(PROTECTION.0, |applied| match allows(rule, "name", &applied.id.name) {
            true => fields.clone(),
            false => Vec::new(),
        });
    }
}
