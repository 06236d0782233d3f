//! A small Git history, and the command to run on it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde::Deserialize;

use crate::expect::Expect;
use crate::support::{Repo, Run};

const DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/scenarios");
const ORIGIN: &str = "https://git.example.com/acme/fleet.git";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    /// With its file's stem in front.
    pub name: String,
    pub about: String,
    from: String,
    #[serde(default)]
    base: Vec<Step>,
    meanwhile: Option<Vec<Step>>,
    #[serde(default)]
    head: Vec<Step>,
    message: Option<String>,
    #[serde(default)]
    uncommitted: bool,
    #[serde(default, rename = "verified")]
    _verified: serde::de::IgnoredAny,
    run: Option<Vec<String>>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    pub expect: Expect,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Step {
    Write(BTreeMap<String, String>),
    Edit(String, String, String),
    Append(String, String),
    Repeat(String, usize, String),
    Move(String, String),
    Remove(String),
    Link(String, String),
    Commit(String),
    Idle(usize),
    Git(Vec<String>),
}

pub fn all() -> Vec<Scenario> {
    let files = glob::glob(&format!("{}/*.yaml", glob::Pattern::escape(DIRECTORY))).unwrap();
    files.flat_map(|file| read(&file.unwrap())).collect()
}

fn read(file: &Path) -> Vec<Scenario> {
    let mut yaml: serde_yaml::Value = serde_yaml::from_str(&fs::read_to_string(file).unwrap()).unwrap();
    yaml.apply_merge().unwrap();
    // By way of JSON, since serde_yaml wants a `!tag` for each step.
    let json = serde_json::to_value(yaml).unwrap();
    let scenarios: Vec<Scenario> = serde_json::from_value(json).unwrap_or_else(|error| panic!("{file:?}: {error}"));
    let stem = file.file_stem().unwrap().display();
    scenarios.into_iter().map(|it| Scenario { name: format!("{stem}/{}", it.name), ..it }).collect()
}

impl Scenario {
    /// Leaves `main` at the base, and `change`, checked out, at the head.
    pub fn build(&self) -> Repo {
        let repo = Repo::empty();
        repo.git(&["remote", "set-url", "origin", ORIGIN]);
        if self.from != "nothing" {
            repo.copy(&Path::new(DIRECTORY).join("fixtures").join(&self.from));
        }
        let apply = |steps: &[Step]| steps.iter().for_each(|step| step.apply(&repo));
        apply(&self.base);
        repo.branch();
        if let Some(steps) = &self.meanwhile {
            repo.git(&["checkout", "-q", "main"]);
            apply(steps);
            repo.commit("Meanwhile").git(&["checkout", "-q", "change"]);
        }
        apply(&self.head);
        if !self.uncommitted {
            repo.commit(self.message.as_deref().unwrap_or("Change"));
        }
        repo
    }

    fn arguments(&self) -> Vec<&str> {
        let given = self.run.as_ref().map(|run| run.iter().map(String::as_str).collect());
        let mut arguments = given.unwrap_or_else(|| vec!["check", "main..change"]);
        if !arguments.contains(&"--format") {
            arguments.extend(["--format", "json"]);
        }
        arguments
    }

    /// Its change is committed, and is not known to pass.
    pub fn may_lose_data(&self) -> bool {
        !self.uncommitted && (self.expect.exit == 1 || self.arguments()[0] == "migrate")
    }

    pub fn prints_json(&self) -> bool {
        self.arguments().windows(2).any(|pair| pair == ["--format", "json"])
    }

    pub fn run(&self, repo: &Repo) -> Run {
        Run::of(repo.command(&self.arguments()).envs(&self.env))
    }
}

impl Step {
    fn apply(&self, repo: &Repo) {
        match self {
            Self::Write(files) => files.iter().for_each(|(file, text)| _ = repo.write(file, text)),
            Self::Edit(file, old, new) => _ = repo.edit(file, old, new),
            Self::Append(file, text) => _ = repo.append(file, text),
            Self::Repeat(file, count, text) => {
                repo.write(file, (1..=*count).map(|n| text.replace("%N", &n.to_string())).collect::<String>());
            }
            Self::Move(from, to) => _ = repo.rename(from, to),
            Self::Remove(path) => {
                repo.git(&["add", "-A"]);
                repo.git(&["rm", "-rqf", path]);
            }
            Self::Link(path, target) => {
                repo.write(path, "").remove(path);
                std::os::unix::fs::symlink(target, repo.path().join(path)).unwrap();
            }
            Self::Commit(message) => _ = repo.commit(message),
            Self::Idle(count) => {
                (0..*count).for_each(|n| _ = repo.write("notes.txt", n.to_string()).commit("Unrelated"))
            }
            Self::Git(arguments) => _ = repo.git(&Vec::from_iter(arguments.iter().map(String::as_str))),
        }
    }
}
