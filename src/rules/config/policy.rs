//! The part of the config that decides what fails the gate.

use std::time::Duration;

use super::file::{Custom, File, Level, RuleConfig};
use crate::render::parse_duration;
use crate::rules::custom::CustomRule;
use crate::rules::pattern::MatchTarget;
use crate::rules::prelude::*;

#[derive(Clone, Default)]
pub struct Policy {
    file: File,
    custom: Vec<CustomRule>,
}

impl Policy {
    /// `tree` is the same file, for the lines of what is wrong with it.
    pub(super) fn new(file: File, tree: &Node) -> Result<Self, Fault> {
        for (id, config) in &file.rules {
            validate_tuning(id, config, tree.get("rules").and_then(|rules| rules.get(id)).unwrap_or(tree))?;
        }
        let item = |key: &str, index: usize| tree.items_at(key).get(index).unwrap_or(tree);
        let refuse = |key, bad: Option<usize>, hint| bad.map_or(Ok(()), |at| Err(Fault::new(item(key, at).span, hint)));
        let is_kind = |text: &str| text.starts_with(char::is_alphabetic) && !text.contains(['/', '*', ' ']);
        let bad_kind = file.stateful.iter().position(|kind| !is_kind(kind));
        refuse("stateful", bad_kind, "write a kind as `Kind.group`, as in `Feed.example.com`")?;
        // Such a pattern would forbid nothing, and nobody would notice.
        let bad_pattern = file.never.iter().position(|pattern| !pattern.contains(['/', '*']));
        refuse("never", bad_pattern, "write a pattern as `Kind/namespace/name` or `Kind/*`")?;
        let bad_glob = file.unmanaged.iter().position(|glob| glob::Pattern::new(glob).is_err());
        refuse("unmanaged", bad_glob, "this is no glob; write one such as `attic/**`")?;
        if file.custom.len() > limits::CUSTOM_RULES {
            let message = format!("there are more custom rules than the limit of {}", limits::CUSTOM_RULES);
            return Err(Fault::new(tree.span_at("custom"), message));
        }
        let custom = (0..file.custom.len()).map(|at| compile(&file.custom[at], &file.custom[..at], item("custom", at)));
        Ok(Self { custom: custom.collect::<Result<_, _>>()?, file })
    }

    pub fn hosts(&self) -> &[String] {
        &self.file.hosts
    }

    /// A glob that matches a directory covers all that is in it.
    pub fn is_unmanaged(&self, file: &str) -> bool {
        self.file.unmanaged.iter().any(|glob| path::upwards(file).any(|it| path::matches(&path::clamp(glob), it)))
    }

    pub fn is_stateful(&self, object: &Object) -> bool {
        self.holds(object).is_some()
    }

    /// What is lost with the object, if it is stateful.
    pub(in crate::rules) fn holds(&self, object: &Object) -> Option<&'static str> {
        stateful::holds(object).or_else(|| self.lists_as_stateful(object).then_some("its data"))
    }

    /// Whether the object holds data itself, as a claim or a database does and a Namespace does not.
    pub(in crate::rules) fn holds_data(&self, object: &Object) -> bool {
        stateful::role(object).map_or_else(|| self.lists_as_stateful(object), |role| role == stateful::Role::Data)
    }

    fn lists_as_stateful(&self, object: &Object) -> bool {
        self.file.stateful.iter().any(|entry| match entry.split_once('.') {
            Some((kind, group)) => object.is(group, kind),
            None => object.kind() == entry,
        })
    }

    pub(super) fn is_written_like(&self, other: &Self) -> bool {
        let (a, b) = (&self.file, &other.file);
        (&a.rules, &a.stateful, &a.allow, &a.never, &a.custom) == (&b.rules, &b.stateful, &b.allow, &b.never, &b.custom)
            && (&a.hosts, &a.unmanaged) == (&b.hosts, &b.unmanaged)
    }

    pub(in crate::rules) fn is_off(&self, rule: &str) -> bool {
        self.level(rule) == Some(Level::Off)
    }

    /// The severity of all of a rule's findings, if the config sets one.
    pub(in crate::rules) fn severity(&self, rule: &str) -> Option<Severity> {
        self.level(rule).map(|level| if level == Level::Error { Severity::Error } else { Severity::Warning })
    }

    fn level(&self, rule: &str) -> Option<Level> {
        self.file.rules.get(rule)?.severity
    }

    pub(in crate::rules) fn duration(&self, rule: &str, name: &str) -> Duration {
        self.parameter(rule, name).and_then(parse_duration).unwrap_or_default()
    }

    pub(in crate::rules) fn count(&self, rule: &str, name: &str) -> usize {
        self.parameter(rule, name).and_then(|text| text.parse().ok()).unwrap_or_default()
    }

    fn parameter(&self, rule: &str, name: &str) -> Option<&str> {
        let own = self.file.rules.get(rule).and_then(|config| config.parameters().find(|(own, _)| *own == name));
        own.map(|(_, value)| value)
            .or_else(|| catalogue::find(rule)?.defaults().parameters.get(name).map(String::as_str))
    }

    pub(in crate::rules) fn allowances(&self) -> impl Iterator<Item = &str> {
        self.file.allow.iter().map(|allowance| allowance.object.as_str())
    }

    pub(in crate::rules) fn forbids(&self, cluster: &str, id: &ObjectId) -> bool {
        let target = LazyCell::new(|| MatchTarget::new(cluster, id));
        self.file.never.iter().any(|pattern| target.is_matched_by(pattern))
    }

    pub(in crate::rules) fn custom_rules(&self) -> &[CustomRule] {
        &self.custom
    }
}

fn validate_tuning(id: &str, config: &RuleConfig, node: &Node) -> Result<(), Fault> {
    let Some(rule) = catalogue::find(id) else {
        return Err(Fault::new(node.span, format!("there is no rule `{id}`; {}", catalogue::hint(id))));
    };
    config.parameters().try_for_each(|(name, value)| {
        let complaint = match rule.defaults().parameters.get(name).map(|default| (default, parse_duration(default))) {
            None => format!("`{id}` has no parameter `{name}`"),
            Some((default, Some(_))) if parse_duration(value).is_none() => {
                format!("`{name}` must be a duration in ms, s, m or h, such as `{default}`")
            }
            Some((default, None)) if value.parse::<usize>().is_err() => {
                format!("`{name}` must be a whole number, such as `{default}`")
            }
            Some(_) => return Ok(()),
        };
        Err(Fault::new(node.span_at(name), complaint))
    })
}

fn compile(rule: &Custom, earlier: &[Custom], node: &Node) -> Result<CustomRule, Fault> {
    let Custom { id, severity, message, when } = rule;
    let refuse = |key: &str, message: String| Fault::new(node.span_at(key), message);
    if id.is_empty() || !id.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-')) {
        return Err(refuse("id", "an id is made of lower-case letters, digits and hyphens".into()));
    }
    if catalogue::find(id).is_some() || earlier.iter().any(|other| other.id == *id) {
        return Err(refuse("id", format!("there already is a rule `{id}`")));
    }
    CustomRule::compile(id, severity.unwrap_or(Severity::Error), message, when)
        .map_err(|cause| refuse("when", format!("the condition of `{id}` is invalid: {cause}")))
}
