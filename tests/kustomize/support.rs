//! Runs both builds on the same files.

use std::process::Command;

use prunelint::kustomize::{Build, Kustomize, Options};
use prunelint::manifest::{self, Fault, Node, Span};
use prunelint::snapshot::MemoryFiles;

pub use crate::tree::{Tree, write};

const REFERENCE_VERSION: &str = "5.8.1";

/// Files written one after another, each below a line `>>> PATH`.
pub fn tree(text: &str) -> Tree {
    let file = |part: &str| part.split_once('\n').map(|(path, content)| (path.to_owned(), content.to_owned()));
    text.split(">>> ").skip(1).filter_map(file).collect()
}

pub fn engine() -> Kustomize {
    Kustomize::new(Default::default(), None)
}

pub fn build(tree: &Tree, directory: &str) -> Result<Build, Fault> {
    engine().build_directory(&MemoryFiles::new(tree), directory, Options::default())
}

pub fn nodes(build: Build) -> Vec<Node> {
    build.objects.into_iter().map(|object| object.node).collect()
}

pub fn parse(text: &str) -> Vec<Node> {
    manifest::parse(text, Span::start_of("expected")).unwrap().to_vec()
}

pub fn print(nodes: &[Node]) -> String {
    let mut text = String::new();
    for node in nodes {
        text.push_str("---\n");
        manifest::to_yaml(node, &mut text);
    }
    text
}

/// Says so if the reference version is not on the `PATH`.
pub fn has_kustomize() -> bool {
    let output = Command::new("kustomize").arg("version").output();
    let is_there = output.is_ok_and(|output| String::from_utf8_lossy(&output.stdout).contains(REFERENCE_VERSION));
    if !is_there {
        eprintln!("skipped: kustomize {REFERENCE_VERSION} is not installed");
    }
    is_there
}

/// What kustomize prints, or its error.
pub fn real_build(tree: &Tree, directory: &str) -> Result<Vec<Node>, String> {
    let root = write(tree);
    let arguments = ["build", "--load-restrictor", "LoadRestrictionsNone"];
    let output = Command::new("kustomize").args(arguments).arg(root.path().join(directory)).output().unwrap();
    if output.status.success() {
        Ok(parse(&String::from_utf8_lossy(&output.stdout)))
    } else {
        Err(String::from_utf8_lossy(&output.stderr).into())
    }
}
