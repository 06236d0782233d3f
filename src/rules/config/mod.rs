//! The config file: where it is, and which side of a change has the say.

mod file;
mod policy;

pub use policy::Policy;

use crate::manifest::{self, Fault, Span};
use crate::render::Layout;
use crate::snapshot::Files;

/// Flux fails on a stray YAML file in a directory that it lists, and that may be the root: hence the second.
const FILE_NAMES: [&str; 2] = [".prunelint.yaml", ".github/prunelint.yaml"];

#[derive(Clone, Default)]
pub struct Config {
    pub layout: Layout,
    pub policy: Policy,
}

impl Config {
    /// The config of one revision, or the defaults if it has none.
    pub fn load(files: &dyn Files) -> Result<Self, Fault> {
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
        Ok(Self { layout: file.layout(), policy: Policy::new(file, tree)? })
    }

    /// The JSON Schema of the file.
    pub fn schema() -> serde_json::Value {
        schemars::generate::SchemaSettings::draft07().into_generator().into_root_schema_for::<file::File>().to_value()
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
    /// The policy is the base's, so that a change cannot switch off its own gate.
    pub fn for_change(base: &dyn Files, head: &dyn Files) -> Result<Self, Fault> {
        let after = Config::load(head)?;
        if FILE_NAMES.iter().all(|name| base.entry(name) == head.entry(name)) {
            return Ok(after.into());
        }
        let (before, note) = match Config::load(base) {
            Ok(before) if before.policy.is_written_like(&after.policy) => (before, None),
            Ok(before) => (before, Some("This change edits the policy, and is judged by the policy before it".into())),
            Err(fault) => {
                let note = format!("The config before this change is invalid, so the default policy applies ({fault})");
                (Config::default(), Some(note))
            }
        };
        Ok(Self {
            base_layout: before.layout.completed_by(&after.layout),
            head_layout: after.layout.completed_by(&before.layout),
            own_base_layout: before.layout,
            policy: before.policy,
            notes: note.into_iter().collect(),
        })
    }
}

impl From<Config> for Settings {
    fn from(Config { layout, policy }: Config) -> Self {
        Self {
            base_layout: layout.clone(),
            own_base_layout: layout.clone(),
            head_layout: layout,
            policy,
            notes: Vec::new(),
        }
    }
}
