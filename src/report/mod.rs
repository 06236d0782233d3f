//! All that people and tools read: one file per output format, over one masked digest of the verdict.

mod causes;
mod coverage;
mod diff;
mod digest;
mod excerpt;
mod flowchart;
mod gaps;
mod github;
mod gitlab;
mod history;
mod human;
mod json;
mod junit;
mod markdown;
mod mask;
mod mermaid;
mod migration;
mod objects;
mod patch;
pub mod reference;
mod sarif;
mod story;
mod summary;
mod terminal;
mod text;
mod tree;

pub use coverage::Setup;
pub use diff::Diff;
pub use github::plain_annotation;
pub use history::{History, Judged};
pub use markdown::Markdown;
pub use mask::Mask;
pub use migration::Migration;
pub use objects::Objects;
pub use terminal::Terminal;
pub use text::printable;
pub use tree::Forest;

use crate::plan::{Plan, Side};
use crate::render::Fleet;
use crate::rules::Verdict;
use digest::Digest;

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

/// What is special about a run, and changes what its report advises.
pub enum Occasion {
    Ordinary,
    /// A range was given, and it holds no commits.
    EmptyRange,
    /// A commit has no message yet, so only the environment can add to these patterns.
    BeforeMessage(Vec<String>),
}

impl Occasion {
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
    pub occasion: &'a Occasion,
}

impl<'a> Report<'a> {
    /// The whole text, with its final newline.
    pub fn write(&self, format: Format, terminal: Terminal) -> String {
        let digest = Digest::new(*self);
        match format {
            Format::Human => human::write(&digest, terminal),
            Format::Json => json::write(&digest),
            Format::Markdown => markdown::write(&digest, Markdown::Comment),
            Format::Github => github::write(&digest),
            Format::Sarif => sarif::write(&digest),
            Format::Gitlab => gitlab::write(&digest),
            Format::Junit => junit::write(&digest),
            Format::Mermaid => mermaid::write(&digest),
        }
    }

    pub fn markdown(&self, purpose: Markdown) -> String {
        markdown::write(&Digest::new(*self), purpose)
    }

    /// The verdict with no secret in it, for keeping after the fleets are gone.
    pub fn masked_verdict(&self) -> Verdict {
        let Digest { findings, notes, .. } = Digest::new(*self);
        Verdict { findings, notes, ..*self.verdict }
    }

    /// There is nothing to say but the one-line pass.
    pub fn is_routine(&self) -> bool {
        let verdict = self.verdict;
        !verdict.fails && verdict.notes.is_empty() && verdict.findings.iter().all(|finding| finding.is_quiet)
    }

    fn fleets(&self) -> impl Iterator<Item = &'a Fleet> {
        self.plan.map(|plan| &plan.base).into_iter().chain([self.head])
    }

    fn fleet(&self, side: Side) -> &'a Fleet {
        self.plan.filter(|_| side == Side::Base).map_or(self.head, |plan| &plan.base)
    }
}
