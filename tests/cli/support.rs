//! A temporary repository to edit, and the result of running prunelint in it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const ORIGIN: &str = "https://git.example.com/example/fleet.git";

pub struct Repo(TempDir);

pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

/// A command that sees nothing of the Git, CI or terminal settings around the tests.
pub fn isolated(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    let foreign = ["GIT_", "GITHUB_", "GITLAB_", "CI", "PRE_COMMIT", "PRUNELINT_", "NO_COLOR", "CLICOLOR", "COLUMNS"];
    for (name, _) in
        std::env::vars_os().filter(|(name, _)| foreign.iter().any(|it| name.to_string_lossy().starts_with(it)))
    {
        command.env_remove(name);
    }
    command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
    for who in ["AUTHOR", "COMMITTER"] {
        for (what, value) in [("NAME", "test"), ("EMAIL", "test@example.com"), ("DATE", "2026-01-01T00:00:00Z")] {
            command.env(format!("GIT_{who}_{what}"), value);
        }
    }
    command
}

/// A Flux Kustomization that prunes `path`. Lines indented by two spaces can be appended to its spec.
pub fn kustomization(name: &str, path: &str) -> String {
    include_str!("../../examples/fleet/clusters/prod/docs.yaml")
        .replace("./apps/docs", path)
        .replace("name: docs", &format!("name: {name}"))
}

/// An Argo CD Application that prunes and cascades, as a document to append. `source` is the rest of its source's fields.
pub fn application(name: &str, source: &str) -> String {
    format!(
        "---\napiVersion: argoproj.io/v1alpha1\nkind: Application\n\
         metadata: {{name: {name}, namespace: argocd, finalizers: [resources-finalizer.argocd.argoproj.io]}}\nspec:\n  \
         project: default\n  destination: {{name: in-cluster}}\n  syncPolicy: {{automated: {{prune: true}}}}\n  \
         source: {{repoURL: '{ORIGIN}', {source}}}\n"
    )
}

pub fn config_map(namespace: &str, name: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n  namespace: {namespace}\n")
}

impl Repo {
    /// On the branch `main`, with no commit yet.
    pub fn empty() -> Self {
        let repo = Self(TempDir::new().unwrap());
        repo.git(&["init", "-q", "-b", "main"]);
        repo.git(&["remote", "add", "origin", ORIGIN]);
        repo
    }

    /// With the files of `examples/fleet`, not yet committed.
    pub fn flux() -> Self {
        let repo = Self::empty();
        repo.copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/fleet"));
        repo
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn copy(&self, directory: &Path) -> &Self {
        let entries = walkdir::WalkDir::new(directory).into_iter().filter_entry(|it| it.file_name() != ".git");
        for entry in entries.map(Result::unwrap).filter(|it| it.file_type().is_file()) {
            self.write(
                entry.path().strip_prefix(directory).unwrap().to_str().unwrap(),
                fs::read(entry.path()).unwrap(),
            );
        }
        self
    }

    fn place(&self, file: &str) -> PathBuf {
        let path = self.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path().join(file)).unwrap()
    }

    pub fn write(&self, file: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::write(self.place(file), content).unwrap();
        self
    }

    /// Replaces the first `old`, which must be there.
    #[track_caller]
    pub fn edit(&self, file: &str, old: &str, new: &str) -> &Self {
        let text = self.read(file);
        assert!(text.contains(old), "{file} lacks {old:?}");
        self.write(file, text.replacen(old, new, 1))
    }

    pub fn append(&self, file: &str, text: &str) -> &Self {
        self.write(file, self.read(file) + text)
    }

    pub fn remove(&self, path: &str) -> &Self {
        let path = self.path().join(path);
        if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }.unwrap();
        self
    }

    pub fn rename(&self, from: &str, to: &str) -> &Self {
        fs::rename(self.path().join(from), self.place(to)).unwrap();
        self
    }

    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        let run = Run::of(isolated("git").current_dir(self.path()).args(arguments));
        assert_eq!(run.status, 0, "git {arguments:?}: {}", run.stderr);
        run.stdout.trim().to_owned()
    }

    pub fn commit(&self, message: &str) -> &Self {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", message]);
        self
    }

    /// Commits what there is as the base, and goes on to the branch `change`.
    pub fn branch(&self) -> &Self {
        self.commit("Base").git(&["checkout", "-q", "-b", "change"]);
        self
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = isolated(env!("CARGO_BIN_EXE_prunelint"));
        command.current_dir(self.path()).args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        Run::of(&mut self.command(arguments))
    }

    /// Commits the change, and checks it against `main` in JSON.
    pub fn check(&self) -> Run {
        self.commit("Change").run(&["check", "main..change", "--format", "json"])
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self { status: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// It could not check, and says why in words that include `cause`.
    #[track_caller]
    pub fn assert_gives_up(&self, cause: &str) {
        assert!(self.status == 2 && self.stderr.contains(cause), "{}: {}{}", self.status, self.stdout, self.stderr);
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {}{}", self.stdout, self.stderr))
    }

    /// `fate Kind/namespace/name`, with `?` after a fate that is a race, for all that is more than added or changed.
    #[track_caller]
    pub fn fates(&self) -> Vec<String> {
        let json = self.json();
        let changes =
            json["changes"].as_array().unwrap().iter().filter(|it| it["fate"] != "added" && it["fate"] != "changed");
        changes
            .map(|it| {
                format!("{}{} {}", text(&it["fate"]), if it["race"] == true { "?" } else { "" }, text(&it["object"]))
            })
            .collect()
    }

    /// `rule file:line` for each finding that is not acknowledged, sorted.
    #[track_caller]
    pub fn findings(&self) -> Vec<String> {
        self.open_findings(|it| format!("{} {}:{}", text(&it["rule"]), text(&it["file"]), it["line"]))
    }

    /// The rules with a finding that is not acknowledged, sorted.
    #[track_caller]
    pub fn rules(&self) -> Vec<String> {
        self.open_findings(|it| text(&it["rule"]).to_owned())
    }

    #[track_caller]
    fn open_findings(&self, describe: impl Fn(&Value) -> String) -> Vec<String> {
        let json = self.json();
        let open = json["findings"].as_array().unwrap().iter().filter(|it| it["allowed"] == false);
        open.map(describe).collect::<BTreeSet<_>>().into_iter().collect()
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
