//! All that people and tools read: one file per output format, all made from a `MaskedReport`.

mod causes;
mod coverage;
mod diff;
mod excerpt;
mod flowchart;
mod github;
mod gitlab;
mod group;
mod history;
mod human;
mod json;
mod junit;
mod markdown;
mod mask;
mod masked_report;
mod mermaid;
mod migration;
mod objects;
mod patch;
mod prelude;
pub mod reference;
mod sarif;
mod tally;
mod terminal;
mod text;
mod tree;
mod unrendered;

pub use coverage::Setup;
pub use diff::Diff;
pub use github::plain_annotation;
pub use history::{CommitResult, History};
pub use markdown::Markdown;
pub use mask::Mask;
pub use migration::Migration;
pub use objects::Objects;
pub use terminal::Terminal;
pub use text::printable;
pub use tree::OwnerTree;

use crate::discovery::coverage::Status;
use crate::plan::{Change, Plan, Side};
use crate::render::Fleet;
use crate::rules::Verdict;
use masked_report::MaskedReport;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For a terminal or a log
    Human,
    /// Every change and finding
    Json,
    /// For a pull request's comment
    Markdown,
    /// GitHub Actions annotations
    Github,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// A GitLab code quality report
    Gitlab,
    /// JUnit XML
    Junit,
    /// A Mermaid flowchart
    Mermaid,
}

/// How the check was started, where that changes the report's advice.
pub enum RunKind {
    Ordinary,
    /// A range was given, and it holds no commits.
    EmptyRange,
    /// A commit has no message yet, so only the environment can add to these patterns.
    BeforeMessage(Vec<String>),
}

impl RunKind {
    pub fn remark(&self) -> Option<&'static str> {
        matches!(self, Self::EmptyRange)
            .then_some("the range holds no commits (`prunelint check` with no range sees uncommitted edits)")
    }
}

/// What a report is made from.
#[derive(Clone, Copy)]
pub struct Report<'a> {
    /// `None` for an audit.
    pub plan: Option<&'a Plan>,
    pub head: &'a Fleet,
    pub verdict: &'a Verdict,
    pub run_kind: &'a RunKind,
}

impl<'a> Report<'a> {
    /// The whole text, with its final newline.
    pub fn write(&self, format: Format, terminal: Terminal) -> String {
        let masked = MaskedReport::new(*self);
        match format {
            Format::Human => human::write(&masked, terminal),
            Format::Json => json::write(&masked),
            Format::Markdown => markdown::write(&masked, Markdown::Comment),
            Format::Github => github::write(&masked),
            Format::Sarif => sarif::write(&masked),
            Format::Gitlab => gitlab::write(&masked),
            Format::Junit => junit::write(&masked),
            Format::Mermaid => mermaid::write(&masked),
        }
    }

    pub fn markdown(&self, purpose: Markdown) -> String {
        markdown::write(&MaskedReport::new(*self), purpose)
    }

    /// The verdict with no secret in it, for keeping after the fleets are gone.
    pub fn masked_verdict(&self) -> Verdict {
        let MaskedReport { findings, notes, .. } = MaskedReport::new(*self);
        Verdict { findings, notes, clusters: self.verdict.clusters.clone(), ..*self.verdict }
    }

    /// There is nothing to say but the one-line pass.
    pub fn is_routine(&self) -> bool {
        let verdict = self.verdict;
        !verdict.fails && verdict.notes.is_empty() && verdict.findings.iter().all(|finding| finding.is_quiet)
    }

    fn changes(&self) -> &'a [Change] {
        self.plan.map_or(&[], |plan| &plan.changes)
    }

    /// The changed manifest files that no owner applies.
    fn unapplied_files(&self) -> &'a [(String, Status)] {
        self.plan.map_or(&[], |plan| &plan.fallback.files)
    }

    fn fleets(&self) -> impl Iterator<Item = &'a Fleet> {
        self.plan.map(|plan| &plan.base).into_iter().chain([self.head])
    }

    fn fleet(&self, side: Side) -> &'a Fleet {
        self.plan.filter(|_| side == Side::Base).map_or(self.head, |plan| &plan.base)
    }
}
