//! Charts that are not read.

use super::fixture::*;

const URL: &str = "https://charts.example.com";
const SOURCE: &str = "apps/wiki/source.yaml";

#[test]
fn an_update_is_unverified_at_the_line_of_its_version() {
    let run = remote(URL).branch().edit(RELEASE, "1.0.0", "2.0.0").check();
    assert_eq!((run.findings(), run.status), (vec![format!("unverified {RELEASE}:11")], 0));
    assert!(run.stdout.contains("--fetch"));
    let run = referenced("oci://registry.example.com/wiki").branch().edit(SOURCE, "1.0.0", "2.0.0").check();
    assert_eq!(run.findings(), [format!("unverified {SOURCE}:7")]);
}

#[test]
fn an_edit_that_cannot_change_the_objects_is_nothing() {
    let repo = remote(URL);
    repo.append(RELEASE, "  values: {a: 1, b: x}\n").branch();
    let run = repo.edit(RELEASE, "10m", "20m\n").edit(RELEASE, "{a: 1, b: x}", "{b: 'x', a: 1}").check();
    assert!(run.rules().is_empty());
}

#[test]
fn a_mirror_is_an_update_and_another_chart_is_a_reinstall() {
    let repo = remote(URL);
    let mirrored = referenced("oci://mirror.example.com/charts/wiki");
    repo.branch().write(SOURCE, mirrored.read(SOURCE)).write(RELEASE, mirrored.read(RELEASE));
    assert_eq!(repo.check().status, 0);
    assert!(
        remote(URL)
            .branch()
            .edit(RELEASE, "chart: wiki", "chart: notes")
            .check()
            .rules()
            .contains(&"unverified-deletion".into())
    );
}

#[test]
fn values_that_switch_storage_off_are_a_risk() {
    let repo = remote(URL);
    repo.append(RELEASE, "  values:\n    tag: a\n    persistence:\n      enabled: true\n").branch();
    let run = repo.edit(RELEASE, "tag: a", "tag: b").edit(RELEASE, "true", "false").check();
    assert_eq!((run.findings(), run.status), (vec![format!("storage-risk {RELEASE}:16")], 1));
    assert!(repo.run(&["check", "main..change"]).stdout.contains("`persistence.enabled` is switched off"));
}

#[test]
fn so_are_those_of_a_chart_that_needs_an_unread_dependency() {
    let repo = local();
    repo.write("charts/wiki/templates/all.yaml", "{{ include \"db.all\" . }}");
    repo.append(
        "charts/wiki/Chart.yaml",
        &format!("dependencies: [{{name: db, version: 1.0.0, repository: '{URL}'}}]\n"),
    );
    let run = repo.branch().edit("charts/wiki/values.yaml", "enabled: true", "enabled: false").check();
    assert_eq!(run.findings(), ["storage-risk charts/wiki/values.yaml:2"]);
    assert!(run.stdout.contains("dependency `db`") && run.stdout.contains("may lose a volume"));
}

#[test]
fn so_are_those_of_a_kustomizations_chart() {
    let repo = crate::support::Repo::empty();
    let entry = format!("{{name: wiki, repo: '{URL}', version: 1.0.0, valuesFile: values.yaml}}");
    repo.write("app/kustomization.yaml", format!("helmCharts: [{entry}]\n"));
    repo.write("app/values.yaml", "tag: a\npersistence: {enabled: true}\n").branch();
    let run = repo.edit("app/values.yaml", "true", "false").check();
    assert_eq!(run.findings(), ["storage-risk app/values.yaml:2"]);
    assert!(run.stdout.contains("may lose a volume"));
}

#[test]
fn a_chart_that_is_brought_into_the_repository_is_an_update() {
    let repo = remote(URL);
    CHART.iter().for_each(|(name, text)| _ = repo.write(&format!("charts/wiki/{name}"), text));
    let run = repo.remove("charts/wiki/templates/claim.yaml").branch().write(RELEASE, MANIFEST).check();
    assert_eq!(run.rules(), ["unverified"]);
}
