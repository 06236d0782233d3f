//! Work that a plan repeats for each owner or object counts towards the limit on a change.

use crate::support::{Repo, config_map, kustomization};

const OWNERS: &str = "clusters/prod/chain.yaml";

/// Each owner waits for the next, and applies the objects to a namespace that `shift` picks.
fn chain(length: usize, shift: usize) -> String {
    let link = |n: usize| {
        let (owner, namespace) = (kustomization(&format!("o{n}"), "./shared"), (n + shift) % length);
        let next = if n + 1 < length { format!("{{name: o{}}}", n + 1) } else { String::new() };
        format!("---\n{owner}  targetNamespace: n{namespace}\n  dependsOn: [{next}]\n")
    };
    (0..length).map(link).collect()
}

fn moved_along_a_chain(length: usize, objects: usize) -> crate::support::Run {
    let repo = Repo::flux();
    let objects: String = (0..objects).map(|n| format!("---\n{}", config_map("a", &format!("c{n}")))).collect();
    repo.write("shared/a.yaml", objects).write(OWNERS, chain(length, 0)).branch();
    repo.write(OWNERS, chain(length, length / 2)).check()
}

#[test]
fn a_very_long_chain_of_dependencies_is_refused() {
    moved_along_a_chain(20_000, 1).assert_gives_up("s of processor time");
}

#[test]
fn a_chain_is_walked_once_for_all_the_objects_of_an_owner() {
    assert_eq!(moved_along_a_chain(300, 60).fates().len(), 18_000);
}
