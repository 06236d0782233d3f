//! Seeded random fleets, and random changes to them.

use fastrand::Rng;

use crate::support::{Repo, kustomization};

pub const APPS: usize = 5;

pub fn owner_file(app: usize) -> String {
    format!("clusters/prod/app{app}.yaml")
}

pub fn listing(app: usize) -> String {
    format!("apps/app{app}/kustomization.yaml")
}

pub fn pick<'a, T: ?Sized>(random: &mut Rng, choices: &[&'a T]) -> &'a T {
    choices[random.usize(..choices.len())]
}

fn manifest(random: &mut Rng, name: &str) -> String {
    let (version, kind) = *pick(
        random,
        &[&("v1", "ConfigMap"), &("v1", "PersistentVolumeClaim"), &("apps/v1", "Deployment"), &("v1", "Service")],
    );
    let mark = pick(random, &["", "", "", "  annotations:\n    kustomize.toolkit.fluxcd.io/prune: disabled\n"]);
    format!("apiVersion: {version}\nkind: {kind}\nmetadata:\n  name: {name}\n{mark}")
}

/// The example fleet, with apps that share a base and differ in all that decides a fate.
pub fn fleet(random: &mut Rng) -> Repo {
    let repo = Repo::flux();
    repo.write("base/kustomization.yaml", "resources:\n  - shared.yaml\n")
        .write("base/shared.yaml", manifest(random, "shared-${TIER:=basic}"));
    for app in 0..APPS {
        let mut entries = String::from("  - ../../base\n");
        for index in 0..3 {
            repo.write(&format!("apps/app{app}/m{index}.yaml"), manifest(random, &format!("app{app}-{index}")));
            entries += &format!("  - m{index}.yaml\n");
        }
        let generator = pick(random, &["", "configMapGenerator:\n  - name: settings\n    literals: [a=1]\n"]);
        let namespace = pick(random, &["docs", "store"]);
        repo.write(
            &listing(app),
            format!("namespace: {namespace}\nnameSuffix: -x{app}\nresources:\n{entries}{generator}"),
        );
        let prune = pick(random, &["prune: true", "prune: true", "prune: false"]);
        let more =
            pick(random, &["", "  suspend: true\n", "  deletionPolicy: Orphan\n", "  dependsOn: [{name: store}]\n"]);
        let owner = kustomization(&format!("app{app}"), &format!("./apps/app{app}")).replace("prune: true", prune);
        repo.write(&owner_file(app), owner + more + "  postBuild:\n    substitute: {TIER: gold}\n");
    }
    repo
}

/// One edit of the sort that loses objects. Each app takes at most one.
pub fn damage(repo: &Repo, random: &mut Rng, app: usize) {
    let (owner, listing) = (owner_file(app), listing(app));
    match random.usize(..10) {
        0 => repo.edit(&listing, "  - m1.yaml\n", ""),
        1 => repo.edit(&listing, "  - ../../base\n", ""),
        2 => repo.edit(&listing, "namespace: ", "namespace: new-"),
        3 => repo.edit(&owner, "name: app", "name: renamed"),
        4 => repo.edit(&owner, "TIER: gold", "TIER: silver"),
        5 => repo.remove(&owner),
        6 => repo.edit(&format!("apps/app{app}/m0.yaml"), "name: app", "name: renamed"),
        7 => repo.write(&listing, "resources: []\n"),
        8 => repo.append(&owner, "  targetNamespace: elsewhere\n"),
        _ => repo.edit(&listing, "  - m2.yaml\n", "").remove(&format!("apps/app{app}/m2.yaml")),
    };
}
