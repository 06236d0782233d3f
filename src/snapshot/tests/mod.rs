//! Tests on real repositories, made with the `git` program.

mod faults;
mod names;
mod ranges;
mod uncommitted;
mod views;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::rc::Rc;

use tempfile::TempDir;

use super::*;

/// A repository in a temporary directory, which its clones share.
struct Repo {
    scratch: Rc<TempDir>,
    root: PathBuf,
}

impl Repo {
    fn new() -> Self {
        let scratch = Rc::new(TempDir::new().unwrap());
        let repo = Self { root: scratch.path().canonicalize().unwrap().join("origin"), scratch };
        fs::create_dir(&repo.root).unwrap();
        repo.git("init -q -b main");
        repo
    }

    /// One commit on `main` with these files.
    fn with(files: &[(&str, &str)]) -> Self {
        let repo = Self::new();
        repo.commit("first", files);
        repo
    }

    fn sibling(&self, name: &str) -> Self {
        Self { scratch: self.scratch.clone(), root: self.root.with_file_name(name) }
    }

    fn clone_with(&self, options: &str) -> Self {
        self.git(&format!("clone -q {options} \"file://$PWD\" ../clone"));
        self.sibling("clone")
    }

    fn try_shell(&self, script: &str) -> Output {
        let mut command = Command::new("sh");
        command.args(["-ec", script]).current_dir(&self.root).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "Test").env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        command.output().unwrap()
    }

    fn shell(&self, script: &str) -> String {
        let output = self.try_shell(script);
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim().into()
    }

    fn git(&self, arguments: &str) -> String {
        self.shell(&format!("git {arguments}"))
    }

    /// Runs the first command that an error's remedy quotes.
    fn follow(&self, error: &Error) {
        self.shell(error.remedy.as_ref().unwrap().split('`').find(|part| part.starts_with("git ")).unwrap());
    }

    fn write(&self, files: &[(&str, &str)]) {
        for (path, text) in files {
            fs::write(self.place(path), text).unwrap();
        }
    }

    fn link(&self, path: &str, target: impl AsRef<Path>) {
        symlink(target, self.place(path)).unwrap();
    }

    fn place(&self, path: &str) -> PathBuf {
        let location = self.root.join(path);
        fs::create_dir_all(location.parent().unwrap()).unwrap();
        location
    }

    fn commit(&self, message: &str, files: &[(&str, &str)]) -> String {
        self.write(files);
        self.shell(&format!("git add -A; git commit -q --allow-empty -m '{message}'; git rev-parse HEAD"))
    }

    fn open(&self) -> Repository {
        Repository::discover(&self.root).unwrap()
    }

    fn compare(&self, range: Range) -> Comparison {
        self.open().compare(&range).unwrap()
    }

    fn refusal(&self, range: Range) -> Error {
        self.open().compare(&range).err().expect("the range should be refused")
    }

    fn changes(&self, range: Range) -> Vec<String> {
        let comparison = self.compare(range);
        changed_paths(&*comparison.base.files, &*comparison.head.files)
    }
}

fn commits(spec: &str) -> Range {
    Range::Commits { spec: spec.into(), exact: false }
}

fn exactly(spec: &str) -> Range {
    Range::Commits { spec: spec.into(), exact: true }
}

fn text(files: &Snapshot, path: &str) -> String {
    String::from_utf8(files.read(path).unwrap().to_vec()).unwrap()
}

fn tree_id(revision: &Revision) -> String {
    revision.files.entry("").unwrap().id.to_string()
}

/// All but the directories.
fn tree_files(files: &Snapshot) -> BTreeMap<String, EntryKind> {
    let mut tree_files = BTreeMap::new();
    files.walk("", &mut |path, entry| {
        if entry.kind != EntryKind::Directory {
            tree_files.insert(path.into(), entry.kind);
        }
        true
    });
    tree_files
}

#[track_caller]
fn assert_says(error: &Error, cause: &str, remedy: &str) {
    assert!(error.cause.contains(cause) && error.remedy.as_ref().unwrap().contains(remedy), "{error:?}");
}
