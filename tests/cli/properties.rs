//! What must hold for any fleet and any change.

use std::collections::BTreeSet;

use fastrand::Rng;
use prunelint::discovery::Discovery;
use prunelint::manifest::{ObjectId, to_yaml};
use prunelint::render::{Fleet, Layout};
use prunelint::snapshot::Repository;

use crate::generated::{APPS, damage, fleet, listing, owner_file};
use crate::support::{Repo, Run};

const SEEDS: std::ops::Range<u64> = 0..12;

fn damaged(seed: u64) -> Repo {
    let mut random = Rng::with_seed(seed);
    let repo = fleet(&mut random);
    repo.branch();
    (0..APPS).skip(random.usize(..APPS)).for_each(|app| damage(&repo, &mut random, app));
    repo.commit("Change");
    repo
}

fn discovery(repo: &Repo) -> Discovery {
    Discovery::new(Repository::discover(repo.path()).unwrap())
}

fn render(discovery: &Discovery, revision: &str) -> Fleet {
    discovery.fleet(&discovery.renderer.repository.revision(Some(revision)).unwrap(), &Layout::default())
}

#[test]
fn a_revision_against_itself_has_no_change_and_no_finding() {
    for seed in SEEDS {
        let report = damaged(seed).run(&["check", "change..change", "--format", "json"]).json();
        assert_eq!(
            (report["changes"].to_string(), report["findings"].to_string()),
            ("[]".into(), "[]".into()),
            "seed {seed}"
        );
    }
}

#[test]
fn moving_reordering_and_reformatting_change_nothing() {
    for seed in SEEDS {
        let mut random = Rng::with_seed(seed);
        let repo = fleet(&mut random);
        repo.branch();
        for app in 0..APPS {
            let (listing, manifest) = (listing(app), format!("apps/app{app}/m0.yaml"));
            match random.usize(..5) {
                0 => repo.rename(&manifest, &format!("apps/app{app}/sub/first.yml")).edit(
                    &listing,
                    "m0.yaml",
                    "./sub/first.yml",
                ),
                1 => repo.edit(&listing, "  - m0.yaml\n", "").edit(
                    &listing,
                    "  - m2.yaml\n",
                    "  - m2.yaml\n  - m0.yaml\n",
                ),
                2 => repo.write(
                    &manifest,
                    format!(
                        "\u{feff}# a note\r\n---\r\n{}",
                        repo.read(&manifest).replace("  ", "    ").replace('\n', "\r\n")
                    ),
                ),
                3 => repo.rename(&format!("apps/app{app}"), &format!("teams/app{app}")).edit(
                    &owner_file(app),
                    "./apps",
                    "./teams",
                ),
                _ => repo.rename(&owner_file(app), &format!("clusters/prod/more/{app}.yml")),
            };
        }
        let run = repo.check();
        assert_eq!((run.status, run.fates(), run.rules()), (0, vec![], vec![]), "seed {seed}: {}", run.stdout);
    }
}

#[test]
fn every_object_that_leaves_the_render_has_a_fate() {
    for seed in SEEDS {
        let repo = damaged(seed);
        let discovery = discovery(&repo);
        let ids = |revision| -> BTreeSet<ObjectId> {
            render(&discovery, revision).objects().map(|(_, it)| it.id.clone()).collect()
        };
        let fates = repo.run(&["check", "main..change", "--format", "json"]).fates();
        let left: Vec<_> = ids("main").difference(&ids("change")).map(|id| format!(" {id}")).collect();
        assert!(!left.is_empty(), "seed {seed} damages nothing");
        for id in left {
            assert!(fates.iter().any(|fate| fate.ends_with(&id)), "seed {seed}:{id} has no fate in {fates:?}");
        }
    }
}

#[test]
fn the_number_of_threads_never_changes_a_byte() {
    for seed in SEEDS {
        let repo = damaged(seed);
        for arguments in [&["check", "main..change", "--format", "json"][..], &["check", "main..change"], &["render"]] {
            let with = |threads| Run::of(repo.command(arguments).env("RAYON_NUM_THREADS", threads)).stdout;
            assert_eq!(with("1"), with("7"), "seed {seed}");
        }
    }
}

#[test]
fn a_warm_cache_never_changes_a_byte() {
    let describe = |fleet: Fleet| {
        let mut text = String::new();
        for (owner, applied) in fleet.objects() {
            text += &format!("{} {:?}\n", owner.key.id, applied.object.provenance);
            to_yaml(&applied.object.node, &mut text);
        }
        text
    };
    for seed in SEEDS {
        let repo = damaged(seed);
        let warm = discovery(&repo);
        for revision in ["main", "change", "main"] {
            assert_eq!(describe(render(&warm, revision)), describe(render(&discovery(&repo), revision)), "seed {seed}");
        }
    }
}
