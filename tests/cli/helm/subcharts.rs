//! The dependencies of a local chart that is unseen as a whole.

use super::fixture::*;
use crate::support::{Repo, application};

const METADATA: &str = "charts/wiki/Chart.yaml";
const VALUES: &str = "charts/wiki/values.yaml";
const DATABASE: &str =
    "- {name: db, version: 1.0.0, repository: 'https://charts.example.com', condition: db.enabled, tags: [data]}\n";

fn umbrella() -> Repo {
    let repo = local();
    repo.append(METADATA, &format!("dependencies:\n{DATABASE}"));
    repo
}

fn vendor<'a>(repo: &'a Repo, more: &str) -> &'a Repo {
    repo.write("charts/wiki/charts/db/Chart.yaml", format!("apiVersion: v2\nname: db\nversion: 1.0.0\n{more}"))
}

/// With a template that fails for want of a cluster, so that the chart is unseen as a whole.
fn hiding(repo: Repo) -> Repo {
    repo.write("charts/wiki/templates/ask.yaml", r#"{{ (lookup "v1" "Secret" "wiki" "key").data.word }}"#);
    repo
}

fn hidden_umbrella() -> Repo {
    hiding(umbrella())
}

#[test]
fn dropping_one_prunes_unknown_objects_whoever_installs_the_chart() {
    let (by_argo, by_kustomize) = (hidden_umbrella(), hidden_umbrella());
    by_argo.write(RELEASE, application("wiki", "path: charts/wiki"));
    by_kustomize.write(RELEASE, application("wiki", "path: site"));
    by_kustomize.write("site/kustomization.yaml", "helmGlobals: {chartHome: ../charts}\nhelmCharts: [name: wiki]\n");
    for repo in [hidden_umbrella(), by_argo, by_kustomize] {
        let run = Repo::check(repo.branch().edit(METADATA, DATABASE, ""));
        assert_eq!(run.findings(), [format!("unverified-deletion {METADATA}:5")]);
        assert!(run.stdout.contains("dependency `db`"), "{}", run.stdout);
    }
}

#[test]
fn so_does_renaming_it_or_switching_it_off() {
    let run = Repo::check(hidden_umbrella().branch().edit(METADATA, "name: db", "name: db, alias: store"));
    assert_eq!(run.findings(), [format!("unverified-deletion {METADATA}:5")]);
    for values in ["db: {enabled: false}\n", "tags: {data: false}\n"] {
        let run = Repo::check(hidden_umbrella().branch().append(VALUES, values));
        assert_eq!(run.findings(), [format!("unverified-deletion {VALUES}:5")]);
    }
}

#[test]
fn one_that_is_vendored_counts_whether_or_not_it_is_declared() {
    assert_eq!(
        Repo::check(vendor(&hidden_umbrella(), "").branch().edit(METADATA, DATABASE, "")).rules(),
        ["unverified"]
    );
    let repo = hidden_umbrella();
    repo.write("charts/wiki/charts/db-1.0.0-rc.1.tgz", packaged(&[("Chart.yaml", "name: db\nversion: 1.0.0\n")]));
    assert_eq!(Repo::check(repo.branch().edit(METADATA, DATABASE, "")).rules(), ["unverified"]);
    assert_eq!(Repo::check(vendor(&hiding(local()), "").branch().remove("charts/wiki/charts")).status, 1);

    let (repo, nested) = (hidden_umbrella(), "dependencies: [{name: disk, version: 1.0.0}]\n");
    vendor(&repo, nested).branch();
    assert_eq!(Repo::check(vendor(&repo, "")).findings(), ["unverified-deletion charts/wiki/charts/db/Chart.yaml:4"]);
}

#[test]
fn its_own_dependencies_go_with_it_in_one_finding() {
    let repo = hidden_umbrella();
    vendor(&repo, "dependencies: [{name: disk, version: 1.0.0}]\n").branch().append(VALUES, "db: {enabled: false}\n");
    assert_eq!(repo.check().json()["findings"].as_array().unwrap().len(), 1);
}

#[test]
fn one_that_is_updated_or_gave_no_objects_is_no_loss() {
    let is_quiet = |repo: &Repo| assert_eq!(Repo::check(repo).rules(), ["unverified"]);
    is_quiet(hidden_umbrella().branch().edit(METADATA, "1.0.0, repository: 'https", "2.0.0, repository: 'oci"));
    is_quiet(hidden_umbrella().branch().append(VALUES, "tags: {data: false}\ndb: {enabled: true}\n"));
    is_quiet(hidden_umbrella().append(VALUES, "db: {enabled: false}\n").branch().edit(METADATA, DATABASE, ""));
    is_quiet(
        hidden_umbrella()
            .branch()
            .rename("charts/wiki", "wiki")
            .edit(RELEASE, "charts/", "")
            .append("wiki/values.yaml", "a: b"),
    );
    for (more, defaults) in [("type: library\n", ""), ("", "enabled: false\n")] {
        let repo = hidden_umbrella();
        vendor(&repo, more).write("charts/wiki/charts/db/values.yaml", defaults).branch();
        is_quiet(repo.edit(METADATA, DATABASE, "").remove("charts/wiki/charts"));
    }
}

#[test]
fn the_loss_is_told_before_the_chart_gets_a_new_version() {
    let repo = hidden_umbrella();
    repo.edit(RELEASE, "Revision", "ChartVersion").branch().edit(METADATA, DATABASE, "");
    assert_eq!(repo.check().findings(), [format!("unverified-deletion {METADATA}:5")]);
}

#[test]
fn so_it_is_when_the_dependency_was_what_hid_the_chart() {
    let hidden = || {
        let repo = umbrella();
        repo.edit(METADATA, "tags: [data]", "import-values: [data]")
            .remove("charts/wiki/templates/claim.yaml")
            .branch();
        repo
    };
    let run = hidden().write(METADATA, CHART[0].1).check();
    assert_eq!(run.findings(), [format!("unverified-deletion {METADATA}:5")]);
    assert_eq!(vendor(&hidden(), "").check().rules(), ["unverified"]);
}

#[test]
fn a_dependency_named_like_its_chart_is_not_taken_for_the_whole() {
    let repo = umbrella();
    repo.append(METADATA, "- {name: wiki, version: 3.0.0, repository: 'https://charts.example.com'}\n");
    repo.append(VALUES, "db: {enabled: false}\n").branch();
    assert_eq!(repo.edit(METADATA, DATABASE, "").edit(METADATA, "3.0.0", "4.0.0").check().rules(), ["unverified"]);
}

const HELPERS: &str = "{{ define \"db.name\" }}db{{ end }}";

/// Each way to install the chart, on a branch. The dependency's helpers are needed in half of them.
fn installations() -> impl Iterator<Item = Repo> {
    let ways = [None, Some("path: charts/wiki"), Some("path: site")];
    ways.into_iter().flat_map(|way| [(way, false), (way, true)]).map(|(source, hides_the_chart)| {
        let repo = umbrella();
        source.inspect(|source| _ = repo.write(RELEASE, application("wiki", source)));
        let site = "helmGlobals: {chartHome: ../charts}\nhelmCharts: [{name: wiki, releaseName: a}]\nnamePrefix: b-\n";
        repo.write("site/kustomization.yaml", site).remove("charts/wiki/templates/claim.yaml");
        if hides_the_chart {
            repo.write("charts/wiki/templates/a.yaml", "# {{ include \"db.name\" . }}\n");
        }
        repo.branch();
        repo
    })
}

fn vendor_archive(repo: &Repo) -> &Repo {
    let files = [
        ("Chart.yaml", "apiVersion: v2\nname: db\nversion: 1.0.0\n"),
        ("templates/_a.tpl", HELPERS),
        ("templates/claim.yaml", ""),
        ("templates/service.yaml", ""),
    ];
    repo.write("charts/wiki/charts/db-1.0.0.tgz", packaged(&files))
}

#[test]
fn vendoring_one_loses_nothing() {
    for repo in installations() {
        assert_eq!(vendor_archive(&repo).check().rules(), ["unverified"]);
        vendor(repo.remove("charts/wiki/charts"), "").write("charts/wiki/charts/db/templates/_a.tpl", HELPERS);
        assert_eq!(repo.write(METADATA, CHART[0].1).check().rules(), ["unverified"]);
        assert_eq!(vendor(&repo, "type: library\n").check().rules(), ["unverified"]);
    }
}

#[test]
fn vendoring_does_not_excuse_another_alias_or_a_switch() {
    for repo in installations() {
        vendor_archive(&repo).edit(METADATA, "name: db", "name: db, alias: store");
        assert_eq!(repo.check().rules(), ["unverified-deletion"]);
        // The helpers go with the dependency.
        repo.edit(METADATA, ", alias: store", "").write("charts/wiki/templates/a.yaml", "");
        assert_eq!(repo.append(VALUES, "db: {enabled: false}\n").check().rules(), ["unverified-deletion"]);
    }
}

#[test]
fn nor_another_release_name() {
    let repo = installations().last().unwrap();
    for (old, new) in [("releaseName: a", "releaseName: z"), ("z}]\nnamePrefix: b", "a}]\nnamePrefix: z")] {
        assert_eq!(
            vendor_archive(&repo).edit("site/kustomization.yaml", old, new).check().rules(),
            ["unverified-deletion"]
        );
    }
}

#[test]
fn a_wrapper_does_not_pass_for_the_namesake_that_it_drops() {
    let repo = umbrella();
    repo.edit(METADATA, "name: db", "name: wiki").branch();
    assert_eq!(repo.write(METADATA, CHART[0].1).check().rules(), ["unverified-deletion"]);
}
