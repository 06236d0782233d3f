//! Small builds, each with what kustomize makes of it.
//!
//! A case is a line `=== NAME`, its files, and then either `<<< objects` with the objects in order or
//! `<<< FILE:LINE: WORDS` with our error. The directory of its first file is the one that is built.

use prunelint::snapshot::path;

use crate::support::{self, Tree};

struct Case {
    name: String,
    tree: Tree,
    directory: String,
    expected: Result<Vec<prunelint::manifest::Node>, (String, String)>,
}

fn cases() -> Vec<Case> {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/kustomize/cases")).unwrap();
    let texts: Vec<String> = folder.map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap()).collect();
    let read = |text: &str| {
        let (name, rest) = text.split_once('\n').unwrap();
        let (files, outcome) = rest.split_once("<<< ").unwrap();
        let first_file = files.lines().next().unwrap().trim_start_matches(">>> ");
        let expected = match outcome.strip_prefix("objects\n") {
            Some(list) => Ok(support::parse(list)[0].items().to_vec()),
            None => Err(outcome.trim().split_once(": ").map(|(place, words)| (place.into(), words.into())).unwrap()),
        };
        Case { name: name.into(), tree: support::tree(files), directory: path::parent(first_file).into(), expected }
    };
    texts.iter().flat_map(|text| text.split("=== ").skip(1)).map(read).collect()
}

#[test]
fn each_case_builds_as_recorded() {
    for Case { name, tree, directory, expected } in cases() {
        match (support::build(&tree, &directory).map(support::nodes), expected) {
            (Ok(ours), Ok(expected)) => assert_eq!(support::print(&ours), support::print(&expected), "{name}"),
            (Err(fault), Err((place, words))) => {
                assert!(fault.span.to_string() == place && fault.message.contains(&words), "{name}: {fault}");
            }
            (ours, _) => panic!("{name}: {:?}", ours.map(|nodes| support::print(&nodes))),
        }
    }
}

#[test]
fn kustomize_agrees_with_each_record() {
    if !support::has_kustomize() {
        return;
    }
    for Case { name, tree, directory, expected } in cases() {
        let print = |nodes: Vec<_>| support::print(&nodes);
        assert_eq!(support::real_build(&tree, &directory).ok().map(print), expected.ok().map(print), "{name}");
    }
}
