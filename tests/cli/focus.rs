//! `--cluster` leaves out the work of other clusters, and nothing that bears on its own.

use crate::support::{Repo, Run, application, config_map, kustomization};

const CLAIM: &str = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data, namespace: a}\n";

/// The sample fleet, and a second bootstrap that applies `apps/docs` and `apps/edge`.
fn two_bootstraps() -> Repo {
    let repo = Repo::flux();
    let sync = repo.read("clusters/prod/flux-system/gotk-sync.yaml").replace("clusters/prod", "clusters/edge");
    repo.write("clusters/edge/flux-system/gotk-sync.yaml", sync);
    repo.write("clusters/edge/docs.yaml", kustomization("docs", "./apps/docs"));
    repo.write("clusters/edge/edge.yaml", kustomization("edge", "./apps/edge"));
    repo.write("apps/edge/b.yaml", config_map("a", "stays"));
    repo.write("apps/edge/a.yaml", config_map("a", "edge")).write("apps/docs/a.yaml", config_map("a", "shared"));
    repo
}

/// A root app, with an Application of each name that applies the directory of that name to the cluster given.
fn hub(applications: &[(&str, &str)]) -> Repo {
    let repo = Repo::empty();
    repo.write("argo/root.yaml", application("root", "path: argo"));
    for (name, cluster) in applications {
        repo.write(&format!("argo/{name}.yaml"), aimed_at(name, cluster));
        repo.write(&format!("{name}/a.yaml"), config_map("a", name));
    }
    repo
}

fn aimed_at(name: &str, cluster: &str) -> String {
    application(name, &format!("path: {name}")).replace("in-cluster", cluster)
}

fn check(repo: &Repo, cluster: &str) -> Run {
    repo.run(&["check", "main..change", "--format", "json", "--cluster", cluster])
}

/// The files of the owners that `-v` shows to have objects.
fn rendered(repo: &Repo, cluster: &str) -> String {
    let log = repo.run(&["tree", "-v", "--cluster", cluster]).stderr;
    log.lines().filter(|line| line.contains(" owner at=") && !line.contains("objects=0")).collect()
}

#[test]
fn another_bootstrap_is_not_rendered() {
    let repo = two_bootstraps();
    for pattern in ["clusters/prod", "clusters/p*"] {
        let owners = rendered(&repo, pattern);
        assert!(owners.contains("clusters/prod/store.yaml") && !owners.contains("clusters/edge"), "{owners}");
    }
    repo.branch().remove("apps/docs/a.yaml").remove("apps/edge/a.yaml").commit("Change");
    assert_eq!(check(&repo, "clusters/prod").fates(), ["deleted ConfigMap/a/shared"]);
    assert_eq!(check(&repo, "clusters/prod").rules(), ["deletion"]);
    assert_eq!(check(&repo, "clusters/edge").fates(), ["deleted ConfigMap/a/edge", "deleted ConfigMap/a/shared"]);
}

#[test]
fn a_pass_names_only_the_clusters_that_were_judged() {
    let repo = hub(&[("a", "east"), ("b", "west")]);
    repo.branch().write("b/b.yaml", config_map("a", "new")).commit("Change");
    let run = repo.run(&["check", "main..change", "--cluster", "east"]);
    assert!(run.stdout.starts_with("Passed: nothing changes among 1 object in east"), "{}", run.stdout);
}

#[test]
fn a_file_that_no_cluster_reads_is_still_judged() {
    let repo = two_bootstraps();
    repo.write("by-hand/claim.yaml", CLAIM).branch().remove("by-hand/claim.yaml").commit("Change");
    assert_eq!(check(&repo, "clusters/prod").rules(), ["unowned-deletion"]);
}

#[test]
fn a_cluster_that_another_bootstrap_applies_to_is_seen() {
    let repo = two_bootstraps();
    repo.append("clusters/edge/edge.yaml", "  kubeConfig: {secretRef: {name: prod}}\n");
    repo.branch().edit("apps/edge/a.yaml", "name: edge", "name: other").commit("Change");
    assert_eq!(check(&repo, "*prod").fates(), ["deleted ConfigMap/a/edge"]);
}

#[test]
fn an_application_for_another_cluster_is_not_built_unless_it_gives_owners() {
    let repo = hub(&[("shop", "east"), ("blog", "west"), ("region", "west")]);
    repo.write("region/wiki.yaml", aimed_at("wiki", "east")).write("wiki/a.yaml", config_map("a", "wiki"));
    let owners = rendered(&repo, "east");
    assert!(owners.contains("shop.yaml") && owners.contains("wiki.yaml") && !owners.contains("blog.yaml"), "{owners}");
    repo.branch().edit("wiki/a.yaml", "name: wiki", "name: new").edit("blog/a.yaml", "name: blog", "name: new");
    let run = check(repo.commit("Change"), "east");
    assert_eq!(
        (run.fates(), run.rules()),
        (vec!["deleted ConfigMap/a/wiki".into()], vec!["unexpected-deletion".into()])
    );
}
