//! `--source` and `--fleet`: owners in one repository, and manifests or charts in another.

use tempfile::TempDir;

use crate::helm::fixture::*;
use crate::support::{ORIGIN, Repo, Run, application, config_map, kustomization};

const SHOP: &str = "https://git.example.com/example/shop.git";
const OWNER: &str = "clusters/prod/shop.yaml";
const ORDERS: &str = "PersistentVolumeClaim/shop/orders";
const CLAIM_FILE: &str = "deploy/claim.yaml";

/// The team's repository, tagged `v1`. Its objects get their namespace from the owner.
fn team() -> Repo {
    let repo = Repo::empty();
    repo.git(&["remote", "set-url", "origin", "git@git.example.com:example/shop"]);
    repo.write(CLAIM_FILE, "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: orders}\n");
    repo.write("deploy/settings.yaml", config_map("", "settings-${STAGE}")).commit("One").git(&["tag", "v1"]);
    repo
}

/// The repository of owners, committed.
fn owners(reference: &str) -> Repo {
    let repo = Repo::flux();
    let source =
        "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {name: shop, namespace: flux-system}";
    let owner = kustomization("shop", "./deploy").replace("    name: flux-system", "    name: shop");
    let settings = "  targetNamespace: shop\n  postBuild: {substitute: {STAGE: prod}}\n";
    repo.write(OWNER, format!("{source}\nspec:\n  url: {SHOP}\n  ref: {{{reference}}}\n---\n{owner}{settings}"));
    repo.commit("Owners");
    repo
}

fn check(repo: &Repo, flag: &str, value: &str) -> Run {
    repo.commit("Change").run(&["check", "main..change", "--format", "json", flag, value])
}

fn with_source(repo: &Repo, url: &str, directory: &std::path::Path) -> Run {
    check(repo, "--source", &format!("{url}={}", directory.display()))
}

fn with_fleet(repo: &Repo, fleet: &Repo) -> Run {
    check(repo, "--fleet", fleet.path().to_str().unwrap())
}

/// The same files, without Git.
fn plain(repo: Repo) -> Repo {
    repo.remove(".git");
    repo
}

#[track_caller]
fn assert_deletes(run: &Run, object: &str) {
    assert!(run.status == 1 && run.fates().contains(&format!("deleted {object}")), "{}", run.stdout);
}

#[test]
fn removing_an_owner_names_what_it_holds_in_another_repository() {
    for (team, reference) in [(team(), "branch: main"), (team(), "tag: v1"), (plain(team()), "tag: v1")] {
        let fleet = owners(reference);
        let run = with_source(fleet.branch().remove(OWNER), SHOP, team.path());
        assert_deletes(&run, ORDERS);
        assert_deletes(&run, "ConfigMap/shop/settings-prod");
        assert!(run.findings().iter().all(|it| it.contains(OWNER)), "{:?}", run.findings());
    }
}

#[test]
fn so_does_deleting_a_namespace_that_an_unchanged_owner_fills() {
    let (team, fleet, file) = (team(), owners("branch: main"), "clusters/prod/namespace.yaml");
    team.edit(CLAIM_FILE, "orders", "orders, namespace: stock").remove("deploy/settings.yaml").commit("Two");
    fleet.edit(OWNER, "  targetNamespace: shop\n", "");
    fleet.write(file, "apiVersion: v1\nkind: Namespace\nmetadata: {name: stock}\n").branch();
    assert_deletes(&with_source(fleet.remove(file), SHOP, team.path()), "PersistentVolumeClaim/stock/orders");
}

#[test]
fn a_moved_pin_is_judged_by_the_clones_tags_and_is_never_silent_without_them() {
    let (team, fleet) = (team(), owners("tag: v1"));
    team.remove(CLAIM_FILE).commit("Two").git(&["tag", "v2"]);
    let run = with_source(fleet.branch().edit(OWNER, "tag: v1", "tag: v2"), SHOP, team.path());
    assert_eq!((run.fates(), run.status), (deleted(ORDERS), 1));
    assert!(run.findings().contains(&format!("stateful-deletion {OWNER}:6")), "{:?}", run.findings());

    team.git(&["tag", "-d", "v2"]);
    let run = with_source(&fleet, SHOP, team.path());
    assert!(run.rules() == ["unverified"] && run.stdout.contains("`v2` is not in the clone"), "{}", run.stdout);
    assert_eq!(with_source(&fleet, SHOP, plain(team).path()).rules(), ["unverified"]);
}

#[test]
fn a_remote_base_and_an_artifact_may_be_local() {
    let (team, repo, file) = (team(), fleet(), "apps/wiki/kustomization.yaml");
    team.write("deploy/kustomization.yaml", "namespace: shop\nresources: [claim.yaml]\n").commit("Two");
    repo.write(file, format!("resources:\n- anchor.yaml\n- {SHOP}//deploy?ref=main\n")).branch();
    assert_deletes(&with_source(repo.write(file, "resources:\n- anchor.yaml\n"), SHOP, team.path()), ORDERS);

    let (fleet, url) = (owners("tag: build-7"), "oci://registry.example.com/shop");
    fleet.write(OWNER, fleet.read(OWNER).replace("GitRepository", "OCIRepository").replace(SHOP, url));
    assert_deletes(&with_source(fleet.branch().remove(OWNER), url, team.path()), ORDERS);
}

fn charts() -> Repo {
    let repo = Repo::empty();
    CHART.iter().for_each(|(name, text)| _ = repo.write(&format!("charts/wiki/{name}"), text));
    repo
}

#[test]
fn a_chart_is_read_from_a_directory_while_its_version_stays() {
    let (charts, url) = (plain(charts()), "oci://registry.example.com/charts");
    for version in ["1.0.0", "0.0.0"] {
        charts.write("charts/wiki/Chart.yaml", CHART[0].1.replace("1.0.0", version));
        for (url_given, directory) in [(url.to_owned(), ""), (format!("{url}/wiki"), "charts/wiki")] {
            let (repo, directory) = (remote(url), charts.path().join(directory));
            assert_deletes(&with_source(repo.branch().append(RELEASE, NO_PERSISTENCE), &url_given, &directory), CLAIM);
        }
        let repo = remote(url);
        assert_eq!(
            with_source(repo.branch().edit(RELEASE, "1.0.0", "2.0.0"), url, charts.path()).rules(),
            ["unverified"]
        );
    }
}

#[test]
fn an_update_of_a_chart_is_judged_by_tags_or_archives() {
    let (clone, archives, url) = (charts(), TempDir::new().unwrap(), "https://charts.example.com");
    clone.commit("One").git(&["tag", "wiki-1.0.0"]);
    clone.edit("charts/wiki/Chart.yaml", "1.0.0", "2.0.0").remove("charts/wiki/templates/claim.yaml").commit("Two");
    std::fs::write(archives.path().join("wiki-1.0.0.tgz"), packaged(&[])).unwrap();
    std::fs::write(archives.path().join("wiki-2.0.0.tgz"), packaged(&[("templates/claim.yaml", "")])).unwrap();
    for directory in [clone.path(), archives.path()] {
        assert_deletes(&with_source(remote(url).branch().edit(RELEASE, "1.0.0", "2.0.0"), url, directory), CLAIM);
    }
}

#[test]
fn a_directory_of_this_repository_changes_with_it() {
    let fleet = owners("branch: main");
    fleet
        .write(&format!("shop/{CLAIM_FILE}"), team().read(CLAIM_FILE))
        .write("shop/deploy/a.yaml", config_map("", "a"));
    fleet.branch().remove(&format!("shop/{CLAIM_FILE}"));
    assert_deletes(&check(&fleet, "--source", &format!("{SHOP}=shop")), ORDERS);
}

#[cfg(unix)]
#[test]
fn no_link_leads_out_of_a_directory() {
    let (outer, fleet) = (plain(team()), owners("branch: main"));
    outer.write("inner/deploy/a.yaml", config_map("", "a"));
    std::os::unix::fs::symlink(outer.path().join(CLAIM_FILE), outer.path().join("inner/deploy/claim.yaml")).unwrap();
    let run = fleet.run(&["render", "--source", &format!("{SHOP}={}/inner", outer.path().display())]);
    assert!(run.stdout.contains("name: a\n") && !run.stdout.contains("orders\n  namespace: shop"), "{}", run.stdout);
}

#[test]
fn flags_that_lead_nowhere_are_refused() {
    let (team, fleet) = (team(), owners("branch: main"));
    check(fleet.branch(), "--source", SHOP).assert_gives_up("URL=DIR");
    check(&fleet, "--source", &format!("{SHOP}=absent")).assert_gives_up("absent");
    check(team.branch(), "--fleet", "absent").assert_gives_up("absent");
    check(&team, "--fleet", ".").assert_gives_up("this very repository");
    team.git(&["remote", "set-url", "origin", "https://git.example.com/example/other"]);
    with_fleet(&team, &fleet).assert_gives_up("--source URL=.");
    team.remove(CLAIM_FILE).commit("Change");
    let given = ["--fleet", fleet.path().to_str().unwrap(), "--source", &format!("{SHOP}=.")];
    assert_deletes(&team.run(&[&["check", "main..change", "--format", "json"], &given[..]].concat()), ORDERS);
}

#[test]
fn a_teams_change_is_judged_with_the_real_owners_settings() {
    let (team, fleet) = (team(), owners("branch: main"));
    let run = with_fleet(team.branch().append("deploy/settings.yaml", "data: {a: b}\n"), &fleet);
    assert_eq!((run.rules(), run.status), (vec![], 0), "{}", run.stdout);

    let run = with_fleet(team.remove(CLAIM_FILE), &fleet);
    assert_eq!((run.fates(), run.findings()), (deleted(ORDERS), vec![format!("stateful-deletion {CLAIM_FILE}:1")]));
    assert_eq!(run.json()["changes"][0]["cluster"], "clusters/prod");

    fleet.edit(OWNER, "prune: true", "prune: false").commit("Keep");
    let run = with_fleet(&team, &fleet);
    assert_eq!((run.fates(), run.status), (vec![format!("orphaned {ORDERS}")], 0));
}

#[test]
fn a_source_that_is_pinned_or_follows_another_branch_defers_the_loss() {
    let team = team();
    team.git(&["branch", "stable"]);
    team.commit("Two").branch().remove(CLAIM_FILE);
    for reference in ["tag: v1", "branch: stable"] {
        assert_eq!(with_fleet(&team, &owners(reference)).fates(), [format!("deferred {ORDERS}")]);
    }
    team.git(&["branch", "-f", "stable", "main"]);
    assert_eq!(with_fleet(&team, &owners("branch: stable")).fates(), deleted(ORDERS));
}

#[test]
fn the_fleets_layout_counts() {
    let (team, fleet) = (team(), owners("branch: main"));
    fleet.edit(OWNER, "substitute: {STAGE: prod}", "substituteFrom: [{kind: Secret, name: stage}]");
    fleet.write(".prunelint.yaml", "roots: [clusters/prod]\nvariables: {STAGE: live}\n").commit("Layout");
    let run = with_fleet(team.branch().remove("deploy/settings.yaml"), &fleet);
    assert_eq!(run.fates(), deleted("ConfigMap/shop/settings-live"));
}

#[test]
fn argo_cd_owners_with_no_bootstrap_are_a_fleet_too() {
    let (team, fleet) = (team(), Repo::empty());
    let owner = application("shop", "path: deploy, targetRevision: HEAD").replace(ORIGIN, SHOP);
    fleet.write("apps/shop.yaml", owner.replace("name: in-cluster", "name: in-cluster, namespace: shop")).commit("One");
    assert_deletes(&with_fleet(team.branch().remove(CLAIM_FILE), &fleet), ORDERS);
}

#[test]
fn files_of_one_name_are_told_apart() {
    let (team, fleet) = (team(), owners("branch: main"));
    // The fleet applies the very same directory of its own, to another namespace.
    fleet
        .copy(team.path())
        .write("clusters/prod/own.yaml", kustomization("own", "./deploy") + "  targetNamespace: own\n");
    for repo in [&team, &fleet] {
        repo.write("deploy/kustomization.yaml", "resources: [claim.yaml]\n").commit("Two");
    }
    let fleet_flag = ["--fleet", fleet.path().to_str().unwrap()];
    let audit = team.run(&[&["audit", "--format", "json"], &fleet_flag[..]].concat());
    assert_eq!(audit.findings(), [format!("unprotected-pvc {CLAIM_FILE}:3")]);
    assert!(!audit.stdout.contains("own/orders"), "{}", audit.stdout);

    let source = format!("{SHOP}={}", team.path().display());
    let findings = fleet.run(&["audit", "--format", "json", "--source", &source]).findings();
    for file in [CLAIM_FILE.to_owned(), format!("git.example.com/example/shop//{CLAIM_FILE}")] {
        assert!(findings.contains(&format!("unprotected-pvc {file}:3")), "{findings:?}");
    }
    let annotations = fleet.run(&["audit", "--format", "github", "--source", &source]).stdout;
    assert!(annotations.contains("shop/orders") && !annotations.contains("file=git.example.com"), "{annotations}");
    assert_ne!(fleet.run(&["audit", "--fix", "--source", &source]).status, 2);
    assert_eq!(team.git(&["status", "--porcelain"]), "");

    let run = with_fleet(team.branch().write("deploy/kustomization.yaml", "resources: [settings.yaml]\n"), &fleet);
    assert_eq!(run.fates(), deleted(ORDERS));
}

#[test]
fn a_hooks_variables_do_not_redirect_the_other_clone() {
    let (team, fleet) = (team(), owners("branch: main"));
    team.git(&["rm", "-q", CLAIM_FILE]);
    let mut command =
        team.command(&["check", "--staged", "--format", "json", "--fleet", fleet.path().to_str().unwrap()]);
    command.env("GIT_DIR", team.path().join(".git")).env("GIT_INDEX_FILE", ".git/index");
    assert_deletes(&Run::of(&mut command), ORDERS);
}
