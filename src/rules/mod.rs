//! Judges a plan, or one fleet, under the repository's policy.

mod finding;

pub use finding::{Finding, Severity, Subject, Verdict};
// The policy's interface; the catalogue replaces it.
use crate::{manifest::*, plan::Plan, render::*, snapshot::Files};
#[derive(Default)]
pub struct Policy;
impl Policy {
    pub fn is_stateful(&self, o: &Object) -> bool {
        o.kind() == "PersistentVolumeClaim"
    }
}
#[derive(Default)]
pub struct Config {
    pub layout: Layout,
    pub policy: Policy,
}
impl Config {
    pub fn load(_: &dyn Files) -> Result<Self, Fault> {
        Ok(Self::default())
    }
    pub fn parse(_: &[u8], _: &str) -> Result<Self, Fault> {
        Ok(Self::default())
    }
}
#[derive(Default)]
pub struct Settings {
    pub base_layout: Layout,
    pub head_layout: Layout,
    pub policy: Policy,
    pub notes: Vec<String>,
}
impl Settings {
    pub fn for_change(_: &dyn Files, _: &dyn Files) -> Result<Self, Fault> {
        Ok(Self::default())
    }
}
impl From<Config> for Settings {
    fn from(_: Config) -> Self {
        Self::default()
    }
}
pub struct Gate<'a> {
    pub policy: &'a Policy,
    pub patterns: &'a [String],
    pub fail_on: Severity,
    pub includes_cluster: &'a (dyn Fn(&str) -> bool + Sync),
}
impl Gate<'_> {
    pub fn check(&self, _: &Plan) -> Verdict {
        Verdict::default()
    }
    pub fn audit(&self, _: &Fleet) -> Verdict {
        Verdict::default()
    }
}
pub fn acknowledgements(_: &str) -> Vec<String> {
    vec![]
}
