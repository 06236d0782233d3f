//! The config file: where it is, and which side of a change each setting is read from.

mod file;
mod policy;
#[cfg(test)]
mod schema;

pub use policy::Policy;

use super::prelude::*;
use crate::render::{Layout, RootLayout};
use crate::snapshot::{Files, Snapshot, following_links};

/// Flux fails on a stray YAML file in a directory that it lists, and that may be the root: hence the second.
pub const FILE_NAMES: [&str; 2] = [".prunelint.yaml", ".github/prunelint.yaml"];
/// Likely misspellings, each with the name that is meant.
const MISNAMED: [(&str, &str); 4] = [
    (".prunelint.yml", FILE_NAMES[0]),
    (".github/prunelint.yml", FILE_NAMES[1]),
    (".github/.prunelint.yaml", FILE_NAMES[1]),
    (".github/.prunelint.yml", FILE_NAMES[1]),
];

#[derive(Clone, Default)]
pub struct Config {
    pub layout: Layout,
    pub policy: Policy,
    /// Where each of the layout's roots is written.
    root_lines: Vec<Span>,
}

impl Config {
    /// The config of one revision, or the defaults if it has none.
    pub fn load(files: &dyn Files) -> Result<Self, Fault> {
        if let Some((misnamed, name)) = MISNAMED.into_iter().find(|(misnamed, _)| files.entry(misnamed).is_some()) {
            let message = format!("a config of this name is not read; rename it to `{name}`");
            return Err(Fault::new(Span::start_of(misnamed), message));
        }
        let mut present = FILE_NAMES.into_iter().filter(|name| files.entry(name).is_some());
        let Some(name) = present.next() else { return Ok(Self::default()) };
        let refuse = |message: String| Fault::new(Span::start_of(name), message);
        if let Some(other) = present.next() {
            return Err(refuse(format!("there is a second config, `{other}`; keep one")));
        }
        if !files.is_file(name) {
            return Err(refuse("the config must be a regular file".into()));
        }
        Self::parse(&files.read(name).map_err(|error| refuse(error.to_string()))?, name)
    }

    pub fn parse(bytes: &[u8], name: &str) -> Result<Self, Fault> {
        let start = Span::start_of(name);
        let text = manifest::decode(bytes, start.file)?;
        // The tree has the limits on depth and aliases, and the lines for the checks that types cannot make.
        let documents = manifest::parse(&text, start)?;
        let Some(tree) = documents.first() else { return Ok(Self::default()) };
        let file = file::read(&text, start)?;
        let root_lines = tree.items_at("roots").iter().map(|root| root.span).collect();
        Ok(Self { layout: file.layout(tree), policy: Policy::new(file, tree)?, root_lines })
    }

    /// A complaint about each of `roots` that `files` lack.
    pub fn absent_roots(&self, files: &Snapshot) -> Vec<Fault> {
        let files = following_links(files.clone());
        let is_absent =
            |root: &RootLayout| !root.directories(&*files).iter().any(|it| it.is_empty() || files.entry(it).is_some());
        let absent = self.layout.roots.iter().zip(&self.root_lines).filter(|(root, _)| is_absent(root));
        let message = |root: &RootLayout| format!("`roots` names `{}`, which does not exist", root.path);
        absent.map(|(root, line)| Fault::new(*line, message(root))).collect()
    }

    /// Fails if it names roots and no side has any of them, which would leave nothing to check.
    pub fn require_a_root(&self, sides: &[&Snapshot]) -> Result<(), Fault> {
        let mut absent: Vec<_> = sides.iter().map(|files| self.absent_roots(files)).collect();
        absent.retain(|faults| faults.len() == self.root_lines.len());
        let is_everywhere = absent.len() == sides.len();
        absent.into_iter().flatten().next().filter(|_| is_everywhere).map_or(Ok(()), Err)
    }
}

/// What the configs of both sides of a change come to.
pub struct Settings {
    pub base_layout: Layout,
    /// Base's layout without the keys that only head has.
    pub own_base_layout: Layout,
    pub head_layout: Layout,
    pub policy: Policy,
    pub notes: Vec<String>,
}

impl Settings {
    /// The policy is the base's, so that a change cannot switch off its own gate. `after` is head's config.
    /// `tip` is the target's, if base is only where the change left it.
    pub fn for_change(base: &dyn Files, tip: Option<&dyn Files>, head: &dyn Files, after: Config) -> Self {
        let settings = Self::between(base, head, after);
        match tip.map(Config::load) {
            Some(Ok(current)) => Self { policy: current.policy, ..settings },
            _ => settings,
        }
    }

    fn between(base: &dyn Files, head: &dyn Files, after: Config) -> Self {
        if FILE_NAMES.iter().all(|name| base.entry(name) == head.entry(name)) {
            return after.into();
        }
        let (before, note) = match Config::load(base) {
            Ok(before) if before.policy.is_written_like(&after.policy) => (before, None),
            Ok(before) => (before, Some("This change edits the policy, and is judged by the policy before it".into())),
            Err(fault) => {
                let note = format!("The config before this change is invalid, so the default policy applies ({fault})");
                (Config::default(), Some(note))
            }
        };
        Self {
            base_layout: before.layout.completed_by(&after.layout),
            head_layout: after.layout.completed_by(&before.layout),
            own_base_layout: before.layout,
            policy: before.policy,
            notes: note.into_iter().collect(),
        }
    }
}

impl From<Config> for Settings {
    fn from(Config { layout, policy, .. }: Config) -> Self {
        let [base_layout, own_base_layout, head_layout] = [layout.clone(), layout.clone(), layout];
        Self { base_layout, own_base_layout, head_layout, policy, notes: Vec::new() }
    }
}
