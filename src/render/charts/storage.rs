//! Reads, from the values alone, that an unseen chart is about to lose a claim or its CRDs.
//!
//! Charts share a vocabulary for storage, and this goes by it: `persistence.enabled`, `existingClaim` and the like.

use ecow::{EcoString, eco_format};

use crate::manifest::Node;

/// Keys, in lower case, whose value describes a claim or lists several.
const SECTIONS: [&str; 14] = [
    "auditstorage",
    "datastorage",
    "persistentstorage",
    "persistentvolume",
    "persistentvolumeclaim",
    "persistentvolumeclaims",
    "persistentvolumes",
    "pvc",
    "pvcs",
    "storage",
    "storagespec",
    "volumeclaim",
    "volumeclaimtemplate",
    "volumeclaimtemplates",
];
/// Subcharts that claim a volume by default.
const DATABASES: [&str; 8] =
    ["elasticsearch", "mariadb", "minio", "mongodb", "mysql", "postgres", "postgresql", "rabbitmq"];
const SWITCHES: [&str; 3] = ["enabled", "enable", "create"];
const REQUESTS: [&str; 8] = [
    "size",
    "accessMode",
    "accessModes",
    "storageClass",
    "storageClassName",
    "storageSize",
    "spec.resources",
    "resources.requests.storage",
];
const EXISTING_CLAIM: [&str; 2] = ["existingClaim", "existingClaimName"];
const NAMES: [&str; 6] = ["name", "claimName", "nameOverride", "forceRename", "suffix", "metadata.name"];
const CHART_NAMES: [&str; 2] = ["fullnameOverride", "nameOverride"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StorageLoss {
    Claim,
    Definitions,
}

/// One sign of a loss.
pub struct LossSign<'a> {
    /// `None` if nothing is deleted, and the app merely goes without a claim that it had.
    pub loss: Option<StorageLoss>,
    /// In one clause, which quotes no value.
    pub how: EcoString,
    pub before: Option<&'a Node>,
    pub after: Option<&'a Node>,
}

/// A place in the values, on both sides.
struct ValuePair<'a> {
    path: EcoString,
    role: Role,
    before: Option<&'a Node>,
    after: Option<&'a Node>,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Other,
    Database,
    Section,
    /// One of the volumes that a section names.
    Entry,
}

pub fn loss<'a>(before: &'a Node, after: &'a Node) -> Option<LossSign<'a>> {
    let top = ValuePair::top(before, after);
    // A chart may have two switches, and the change may go from one to the other.
    let is_on = |node: &Node| node.as_bool().or(switch(Some(node)).map(|(_, is_on)| is_on)) == Some(true);
    let mut switches = after.fields().iter().filter(|it| is_about_crds(&it.key.to_ascii_lowercase()));
    let is_switched_on = switches.any(|it| is_on(&it.node));
    top.loss().or_else(|| top.loss_of_crds().filter(|_| !is_switched_on)).or_else(|| top.dropped_existing_claim(after))
}

pub fn asks_for_a_claim(values: &Node) -> bool {
    ValuePair::top(values, values).holds_claims()
}

/// Whether a chart's switch under this key, in lower case, decides if it renders its CRDs.
fn is_about_crds(key: &str) -> bool {
    let rest = ["install", "create", "include", "enable", "manage"].iter().find_map(|verb| key.strip_prefix(verb));
    matches!(rest.unwrap_or(key), "crd" | "crds" | "customresource" | "customresources" | "customresourcedefinitions")
}

fn mentions(values: &Node, text: &str) -> bool {
    let mut is_found = false;
    values.visit(&mut |node| is_found |= node.text() == text);
    is_found
}

fn switch(node: Option<&Node>) -> Option<(&'static str, bool)> {
    SWITCHES.iter().find_map(|key| Some((*key, node?.at(key)?.as_bool()?)))
}

fn is_off(node: Option<&Node>) -> bool {
    switch(node).is_some_and(|(_, is_on)| !is_on) || node.and_then(Node::as_bool) == Some(false)
}

fn text<'a>(node: Option<&'a Node>, key: &str) -> &'a str {
    node.map_or("", |node| node.text_at(key))
}

fn has(node: Option<&Node>, key: &str) -> bool {
    !text(node, key).is_empty()
}

/// Whether a volume's description says that it is something else than a claim of the chart's own.
fn is_no_claim(node: Option<&Node>) -> bool {
    let kind = text(node, "type").to_ascii_lowercase();
    !matches!(kind.as_str(), "" | "pvc" | "persistentvolumeclaim" | "sts" | "statefulset" | "dynamic")
        || EXISTING_CLAIM.iter().any(|key| has(node, key))
}

impl<'a> ValuePair<'a> {
    fn top(before: &'a Node, after: &'a Node) -> Self {
        Self { path: EcoString::new(), role: Role::Other, before: Some(before), after: Some(after) }
    }

    fn loss_of_crds(&self) -> Option<LossSign<'a>> {
        if self.before == self.after {
            return None;
        }
        if !is_about_crds(&self.path.rsplit('.').next().unwrap_or_default().to_ascii_lowercase()) {
            return self.children().iter().find_map(Self::loss_of_crds);
        }
        let state = |node: Option<&Node>| {
            let keyed = |key: &&'static str| Some((*key, node?.at(key)?.as_bool()?));
            node?.as_bool().map(|is_on| ("", is_on)).or_else(|| SWITCHES.iter().chain(&["install"]).find_map(keyed))
        };
        let is_kept = self.before.is_some_and(|it| it.flag_at("keep") || mentions(it, "keep"));
        // A switch that is dropped falls back on a default that is as often on as off, and is mostly just renamed.
        let (key, _) = state(self.after).filter(|(_, is_on)| !is_on && !is_kept)?;
        state(self.before)
            .is_none_or(|(_, was_on)| was_on)
            .then(|| LossSign { loss: Some(StorageLoss::Definitions), ..self.sign(key, "is switched off") })
    }

    /// A claim that the chart was given, and that `values` no longer name.
    fn dropped_existing_claim(&self, values: &Node) -> Option<LossSign<'a>> {
        if self.before == self.after || is_off(self.before) {
            return None;
        }
        let is_dropped = |key: &&&str| has(self.before, key) && !mentions(values, text(self.before, key));
        let own =
            EXISTING_CLAIM.iter().find(is_dropped).map(|key| LossSign { loss: None, ..self.sign(key, "is dropped") });
        own.or_else(|| self.children().iter().find_map(|child| child.dropped_existing_claim(values)))
    }

    fn children(&self) -> Vec<Self> {
        let sides = || self.before.into_iter().chain(self.after);
        let [fields, added] = [self.before, self.after].map(|side| side.map_or(&[][..], Node::fields).iter());
        let indexes = [self.before, self.after].map(|side| side.map(Node::index).unwrap_or_default());
        let added =
            added.filter(|it| (it.node.is_map() || is_off(Some(&it.node))) && !indexes[0].contains_key(&*it.key));
        let child = |key: &str| self.field(key, indexes.each_ref().map(|index| index.get(key).copied()));
        let mut children: Vec<_> = fields.chain(added).map(|field| child(&field.key)).collect();
        if self.role == Role::Section && sides().all(Node::is_seq) {
            let name = |item: &'a Node| item.at("name").or(item.at("metadata.name")).map(Node::text);
            let [old, new] = [self.before, self.after].map(|side| side.map_or(&[][..], Node::items));
            let by_name: foldhash::HashMap<_, _> = new.iter().rev().map(|item| (name(item), item)).collect();
            children.extend(old.iter().enumerate().map(|(index, item)| Self {
                path: eco_format!("{}[{index}]", self.path),
                role: Role::Entry,
                before: Some(item),
                after: by_name.get(&name(item)).copied(),
            }));
        }
        children
    }

    fn field(&self, key: &str, sides: [Option<&'a Node>; 2]) -> Self {
        let lower = key.to_ascii_lowercase();
        let role = match self.role {
            _ if lower.ends_with("persistence") || SECTIONS.contains(&lower.as_str()) => Role::Section,
            Role::Section => Role::Entry,
            Role::Other if DATABASES.contains(&lower.as_str()) => Role::Database,
            _ => Role::Other,
        };
        let path = if self.path.is_empty() { key.into() } else { eco_format!("{}.{key}", self.path) };
        let [before, after] = sides.map(|side| side.filter(|node| !node.is_null()));
        Self { path, role, before, after }
    }

    /// Whether base's values make a claim right here.
    fn is_claim(&self) -> bool {
        let Some(before) = self.before.filter(|it| !is_no_claim(Some(it)) && !is_off(Some(it))) else { return false };
        let is_requested = REQUESTS.iter().any(|key| before.at(key).is_some());
        match self.role {
            Role::Section => is_requested || switch(self.before).is_some() || before.as_bool() == Some(true),
            Role::Entry => is_requested,
            Role::Database | Role::Other => false,
        }
    }

    fn holds_claims(&self) -> bool {
        let is_used =
            self.before.is_some() && !is_off(self.before) && !(self.role != Role::Other && is_no_claim(self.before));
        self.is_claim() || (is_used && self.children().iter().any(Self::holds_claims))
    }

    fn sign(&self, key: &str, verb: &str) -> LossSign<'a> {
        let [before, after] = [self.before, self.after].map(|side| if key.is_empty() { side } else { side?.at(key) });
        let separator = if key.is_empty() || self.path.is_empty() { "" } else { "." };
        let how = eco_format!("`{}{separator}{key}` {verb}", self.path);
        LossSign { loss: Some(StorageLoss::Claim), how, before, after }
    }

    fn changed(&self, keys: &[&'static str]) -> Option<&'static str> {
        keys.iter().copied().find(|key| text(self.before, key) != text(self.after, key))
    }

    fn loss(&self) -> Option<LossSign<'a>> {
        if self.before == self.after || is_off(self.before) {
            return None;
        }
        let is_storage = matches!(self.role, Role::Section | Role::Entry);
        if is_off(self.after) {
            // A section that says nothing has the chart's default, which is mostly on.
            let may_be_on = match self.role {
                Role::Section => !is_no_claim(self.before),
                Role::Database => switch(self.before).is_some(),
                Role::Entry | Role::Other => false,
            };
            let mounts_a_claim = is_storage && EXISTING_CLAIM.iter().any(|key| has(self.before, key));
            let key = switch(self.after).map_or("", |(key, _)| key);
            return (may_be_on || mounts_a_claim || self.holds_claims()).then(|| self.sign(key, "is switched off"));
        }
        if is_storage && is_no_claim(self.before) {
            let key = self.changed(&EXISTING_CLAIM).filter(|key| has(self.before, key) && self.after.is_some())?;
            let is_given = EXISTING_CLAIM.iter().any(|key| has(self.after, key));
            return Some(self.sign(key, if is_given { "names another claim" } else { "gives way to another volume" }));
        }
        let own = if self.is_claim() { self.loss_of_claim() } else { None };
        let renamed = || self.changed(&CHART_NAMES).filter(|_| self.after.is_some() && self.holds_claims());
        (own.or_else(|| self.children().iter().find_map(Self::loss)))
            .or_else(|| renamed().map(|key| self.sign(key, "renames its claims")))
    }

    fn loss_of_claim(&self) -> Option<LossSign<'a>> {
        let section_switch = switch(self.before).filter(|_| self.role == Role::Section);
        if self.after.is_none() {
            // Without a switch, a section may only have tuned a claim that the chart makes anyway.
            let is_tuning = self.role == Role::Section && section_switch.is_none() && has(self.before, "size");
            (!is_tuning).then(|| self.sign("", "is dropped"))
        } else if is_no_claim(self.after) {
            Some(self.sign(self.changed(&EXISTING_CLAIM).unwrap_or("type"), "replaces the chart's own claim"))
        } else if let Some((key, _)) = section_switch.filter(|_| switch(self.after).is_none()) {
            Some(self.sign(key, "is dropped"))
        } else {
            self.changed(&NAMES).map(|key| self.sign(key, "renames a claim"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::manifest::{Span, parse};

    fn how(before: &str, after: &str) -> Option<String> {
        let [before, after] = [before, after].map(|text| parse(text, Span::start_of("values")).unwrap()[0].clone());
        loss(&before, &after).filter(|sign| sign.loss.is_some()).map(|sign| sign.how.into())
    }

    #[test]
    fn a_claim_that_goes_is_noticed() {
        let sized = "persistence: {data: {size: 1Gi}}";
        for (before, after, expected) in [
            ("persistence: {enabled: true}", "persistence: {enabled: false}", "`persistence.enabled` is switched off"),
            ("{}", "primary: {persistence: {enabled: false}}", "`primary.persistence.enabled` is switched off"),
            ("a: {persistentVolume: {enabled: true}}", "{}", "`a.persistentVolume` is dropped"),
            ("pvc: {enabled: true, size: 1}", "pvc: {size: 1}", "`pvc.enabled` is dropped"),
            ("postgresql: {enabled: true}", "postgresql: {enabled: false}", "`postgresql.enabled` is switched off"),
            ("a: {pvc: {size: 1}}", "a: {enabled: false, pvc: {size: 1}}", "`a.enabled` is switched off"),
            (sized, "persistence: {files: {size: 1Gi}}", "`persistence.data` is dropped"),
            (sized, "persistence: {data: {type: emptyDir}}", "`persistence.data.type` replaces the chart's own claim"),
            ("pvc: {size: 1}", "pvc: {existingClaim: a}", "`pvc.existingClaim` replaces the chart's own claim"),
            ("pvc: {existingClaim: a}", "pvc: {existingClaim: b}", "`pvc.existingClaim` names another claim"),
            ("pvc: {existingClaim: a}", "pvc: {type: emptyDir}", "`pvc.existingClaim` gives way to another volume"),
            ("pvc: {existingClaim: a}", "pvc: {existingClaim: a, enabled: false}", "`pvc.enabled` is switched off"),
            ("installCRDs: true", "installCRDs: false", "`installCRDs` is switched off"),
            ("{}", "a: {crds: {install: false}}", "`a.crds.install` is switched off"),
            ("pvc: {size: 1, name: a}", "pvc: {size: 1, name: b}", "`pvc.name` renames a claim"),
            (sized, &format!("{sized}\nfullnameOverride: a"), "`fullnameOverride` renames its claims"),
            (
                "volumeClaimTemplates: [{name: a, size: 1}]",
                "volumeClaimTemplates: []",
                "`volumeClaimTemplates[0]` is dropped",
            ),
        ] {
            assert_eq!(how(before, after).as_deref(), Some(expected), "{before} to {after}");
        }
    }

    #[test]
    fn ordinary_edits_are_not() {
        for (before, after) in [
            ("persistence: {enabled: true, size: 1Gi}", "persistence: {enabled: true, size: 2Gi}"),
            ("persistence: {enabled: false}", "persistence: {enabled: true}"),
            ("persistence: {enabled: false}", "{}"),
            ("persistence: {size: 1Gi}", "{}"),
            ("persistence: {tmp: {type: emptyDir}, data: {existingClaim: a}}", "{}"),
            ("persistence: {data: {enabled: true, size: 1}}", "persistence: {data: {size: 1}}"),
            ("metrics: {enabled: true}", "metrics: {enabled: false}"),
            ("storageClass: {create: true}", "storageClass: {create: false}"),
            ("a: {enabled: false, pvc: {enabled: true}}", "{}"),
            ("installCRDs: true", "{installCRDs: false, crds: {enabled: true}}"),
            ("crds: {enabled: true, keep: true}", "crds: {enabled: false}"),
            ("fullnameOverride: a", "fullnameOverride: b"),
        ] {
            assert_eq!(how(before, after), None, "{before} to {after}");
        }
    }
}
