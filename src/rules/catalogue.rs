//! Every built-in rule: its code, and its file in `rules/`, which is parsed only when asked for.

use std::sync::OnceLock;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::change;
use super::prelude::*;
use super::state;

macro_rules! rules {
    // A state rule returns an `Option`, a `Vec` or an iterator, whichever reads best.
    (@State $check:path) => { |cx, owner| Vec::from_iter($check(cx, owner)) };
    (@$kind:ident $check:path) => { $check };
    ($($id:literal => $kind:ident($check:path),)*) => {
        /// In the order in which findings of equal severity are reported.
        pub static RULES: [Rule; [$($id),*].len()] = [$(Rule {
            id: $id,
            check: Check::$kind(rules!(@$kind $check)),
            source: include_str!(concat!("../../rules/", $id, ".yaml")),
            defaults: OnceLock::new(),
            page: OnceLock::new(),
        }),*];
    };
}

rules! {
    "stateful-deletion" => Change(change::stateful_deletion::check),
    "unexpected-deletion" => Change(change::unexpected_deletion::check),
    "deletion" => Change(change::deletion::check),
    "mass-deletion" => Change(change::mass_deletion::check),
    "unsafe-move" => Change(change::unsafe_move::check),
    "empty-render" => Change(change::empty_render::check),
    "missing-path" => Change(change::missing_path::check),
    "render-failure" => Change(change::render_failure::check),
    "unverified-deletion" => Change(change::unverified_deletion::check),
    "storage-risk" => Change(change::storage_risk::check),
    "unowned-deletion" => Change(change::unowned_deletion::check),
    "unverified" => Change(change::unverified::check),
    "immutable-change" => Change(change::immutable_change::check),
    "abandoned-claim" => Change(change::abandoned_claim::check),
    "broken-reference" => Change(change::broken_reference::check),
    "removed-backup" => Change(change::removed_backup::check),
    "orphan" => Change(change::orphan::check),
    "first-prune" => Change(change::first_prune::check),
    "unprotected-pvc" => State(state::unprotected_pvc::check),
    "unprotected-data" => State(state::unprotected_data::check),
    "unprotected-namespace" => State(state::unprotected_namespace::check),
    "unapplied-protection" => State(state::unapplied_protection::check),
    "protection-typo" => State(state::protection_typo::check),
    "generator-typo" => State(state::generator_typo::check),
    "invalid-spec" => State(state::invalid_spec::check),
    "no-prune" => State(state::no_prune::check),
    "deletion-policy" => State(state::deletion_policy::check),
    "force-stateful" => State(state::force_stateful::check),
    "allow-empty" => State(state::allow_empty::check),
    "shared-ownership" => State(state::shared_ownership::check),
    "broken-dependency" => State(state::broken_dependency::check),
    "unawaited-dependency" => State(state::unawaited_dependency::check),
    "unresolved-variable" => State(state::unresolved_variable::check),
    "short-interval" => State(state::short_interval::check),
    "long-interval" => State(state::long_interval::check),
    "slow-retry" => State(state::slow_retry::check),
    "long-timeout" => State(state::long_timeout::check),
    "invalid-ignore" => Text(state::invalid_ignore::check),
}

pub struct Rule {
    pub id: &'static str,
    pub(super) check: Check,
    source: &'static str,
    defaults: OnceLock<Defaults>,
    page: OnceLock<Page>,
}

pub(super) type StateCheck = for<'a> fn(&'a FleetContext<'a>, &'a Owner) -> Vec<Problem<'a>>;

#[derive(Clone, Copy)]
pub(super) enum Check {
    /// Judges a plan.
    Change(fn(&ChangeContext) -> Vec<Violation>),
    /// Judges one owner, and what it applies, at one revision.
    State(StateCheck),
    /// Judges the text of files.
    Text(fn(&ChangeContext) -> Vec<Violation>),
}

/// The keys before `summary`: all that a check needs.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Defaults {
    pub id: String,
    pub severity: Severity,
    #[serde(default)]
    pub parameters: BTreeMap<String, String>,
}

/// The keys from `summary` on: what people read.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Page {
    /// One line, without a full stop.
    pub summary: String,
    /// Markdown paragraphs.
    pub explanation: String,
    pub example: Example,
}

/// A small repository, and two changes to it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Example {
    /// The directory of `rules/examples/` that the repository starts as.
    pub from: String,
    /// What is merged before either change.
    #[serde(default)]
    pub base: Vec<ExampleEdit>,
    /// The rule fires on this.
    pub bad: ExampleChange,
    /// It does not on this, and the gate passes.
    pub good: ExampleChange,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ExampleChange {
    pub about: String,
    /// A merge of its own that comes first.
    #[serde(default)]
    pub first: Vec<ExampleEdit>,
    pub edits: Vec<ExampleEdit>,
    /// The pattern of a `Prune-Allow` line.
    pub allow: Option<String>,
}

/// Replaces the lines `old` with the lines `new`. With no `old` it appends, and with neither it removes the file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ExampleEdit {
    pub file: String,
    #[serde(default)]
    pub old: String,
    #[serde(default)]
    pub new: String,
}

impl Rule {
    pub fn defaults(&self) -> &Defaults {
        self.defaults.get_or_init(|| self.read(self.halves().0))
    }

    pub fn page(&self) -> &Page {
        self.page.get_or_init(|| self.read(self.halves().1))
    }

    /// Whether it is a change rule, whose findings take a `Prune-Allow` line and not an ignore comment.
    pub fn judges_changes(&self) -> bool {
        matches!(self.check, Check::Change(_))
    }

    fn halves(&self) -> (&str, &str) {
        self.source.split_at(self.source.find("\nsummary:").unwrap_or_default())
    }

    fn read<T: DeserializeOwned>(&self, text: &str) -> T {
        manifest::deserialize(text, Span::start_of(self.id)).expect("the tests read every embedded rule")
    }
}

pub fn find(id: &str) -> Option<&'static Rule> {
    RULES.iter().find(|rule| rule.id == id)
}

/// What to tell someone who names a rule that does not exist.
pub fn hint(id: &str) -> String {
    match nearest(id, RULES.iter().map(|rule| rule.id)) {
        Some(near) => format!("did you mean `{near}`?"),
        None => "`prunelint explain` lists the rules".into(),
    }
}
