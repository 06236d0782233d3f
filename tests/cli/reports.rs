//! The verdict in each format.

use insta::assert_snapshot;

use crate::support::{Repo, Run, config_map, kustomization};

fn dropped_line() -> Repo {
    let repo = Repo::flux();
    repo.branch().edit("apps/store/kustomization.yaml", "  - database.yaml\n", "").commit("Tidy up");
    repo
}

fn report(repo: &Repo, format: &str) -> String {
    let run = repo.run(&["check", "main", "--format", format]);
    assert_eq!((run.status, run.stderr.as_str()), (1, ""), "{format}");
    let ids = ["main", "HEAD"].map(|name| (repo.git(&["rev-parse", name]), format!("[{name}]")));
    ids.iter()
        .fold(run.stdout.replace(env!("CARGO_PKG_VERSION"), "[version]"), |text, (id, name)| text.replace(id, name))
}

#[test]
fn every_format_tells_of_a_dropped_line() {
    let repo = dropped_line();
    for format in ["human", "json", "markdown", "github", "gitlab", "junit", "mermaid"] {
        assert_snapshot!(format, report(&repo, format));
    }
}

#[test]
fn sarif_has_what_code_scanning_requires() {
    let log: serde_json::Value = serde_json::from_str(&report(&dropped_line(), "sarif")).unwrap();
    let run = &log["runs"][0];
    assert_eq!(log["version"], "2.1.0");
    for result in run["results"].as_array().unwrap() {
        let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
        assert_eq!(rule["id"], result["ruleId"]);
        for (field, limit) in [("shortDescription", 1024), ("fullDescription", 1024), ("help", usize::MAX)] {
            assert!((1..=limit).contains(&rule[field]["text"].as_str().unwrap().chars().count()), "{rule}");
        }
    }
    assert_snapshot!("sarif", serde_json::to_string_pretty(&run["results"]).unwrap());
}

#[test]
fn fingerprints_outlive_an_edit_above_the_line() {
    let fingerprints = |padding: &str| {
        let repo = Repo::flux();
        repo.edit("apps/store/kustomization.yaml", "resources:", &format!("{padding}resources:")).branch();
        repo.edit("apps/store/kustomization.yaml", "  - database.yaml\n", "").commit("Tidy up");
        let entries = repo.run(&["check", "main", "--format", "gitlab"]).json();
        [0, 1].map(|index| entries[index]["fingerprint"].as_str().unwrap().to_owned())
    };
    let plain = fingerprints("");
    assert_ne!(plain[0], plain[1]);
    assert_eq!(plain, fingerprints("# a comment\n"));
}

#[test]
fn a_harmless_change_is_one_line_that_admits_its_gaps() {
    let repo = Repo::flux();
    repo.branch().edit("apps/store/api.yaml", "1.0.0", "1.0.1");
    assert_snapshot!(repo.run(&["check"]).stdout);

    let repo = Repo::flux();
    repo.append("apps/store/kustomization.yaml", "  - https://git.example.com/other/base.git//app?ref=v1\n");
    repo.write("clusters/prod/wiki.yaml", kustomization("wiki", "./apps/wiki"));
    repo.edit("clusters/prod/docs.yaml", "interval: 10m", "interval: 10s").branch();
    assert_snapshot!(repo.edit("apps/store/kustomization.yaml", "ref=v1", "ref=v2").run(&["check"]).stdout);
}

#[test]
fn a_warning_is_brief() {
    let repo = Repo::flux();
    repo.write("apps/docs/theme.yaml", config_map("docs", "theme")).branch().remove("apps/docs/theme.yaml");
    assert_snapshot!(repo.run(&["check"]).stdout);
}

#[test]
fn a_warning_that_fails_the_gate_gets_its_line_too() {
    let repo = Repo::flux();
    repo.write("apps/docs/theme.yaml", config_map("docs", "theme")).branch().remove("apps/docs/theme.yaml");
    repo.edit("apps/store/kustomization.yaml", "  - database.yaml\n", "");
    let offers =
        |level| repo.run(&["check", "--fail-on", level]).stdout.contains("Prune-Allow: ConfigMap/docs/theme\n");
    assert_eq!(["error", "warning"].map(offers), [false, true]);
}

#[test]
fn the_offered_lines_acknowledge_the_loss() {
    let repo = dropped_line();
    let report = report(&repo, "human");
    let lines: Vec<_> = report.lines().filter(|line| line.starts_with("Prune-Allow: ")).collect();
    let run = repo.commit(&format!("Intended\n\n{}", lines.join("\n"))).run(&["check", "main"]);
    assert_eq!(run.status, 0);
    assert_snapshot!(run.stdout);
}

#[test]
fn a_cascade_is_one_story_within_80_columns() {
    let repo = Repo::flux();
    (1..=30).for_each(|page| {
        _ = repo.write(&format!("apps/docs/{page}.yaml"), config_map("docs", &format!("page-{page}")))
    });
    repo.branch().remove("clusters/prod/docs.yaml").commit("Drop the docs");
    let text = report(&repo, "human");
    assert!(text.lines().all(|line| line.chars().count() <= 80), "{text}");
    assert_snapshot!("cascade", text);
    let comment = report(&repo, "markdown");
    assert_snapshot!("cascade_table", comment.split("<details>").next().unwrap());
}

#[test]
fn a_long_line_is_cut_and_a_missing_one_is_only_named() {
    let repo = Repo::flux();
    let line = format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a}}, data: {{a: {}}}}}", "é".repeat(5000));
    repo.write("apps/docs/a.yaml", line).branch().edit("apps/docs/a.yaml", "name: a", "name: b").commit("Rename");
    let text = report(&repo, "human");
    assert!(text.contains("…\n") && text.lines().all(|line| line.chars().count() <= 80), "{text}");

    let text = report(repo.write("apps/docs/a.yaml", "a: [".repeat(500_000)).commit("Break"), "human");
    assert!(text.contains("  at apps/docs/a.yaml:1") && text.len() < 2000, "{text}");
}

#[test]
fn colour_is_used_only_when_asked_for() {
    let repo = dropped_line();
    let has_colour = |variables: &[&str]| {
        let mut command = repo.command(&["check", "main"]);
        Run::of(command.envs(variables.iter().map(|name| (name, "1")))).stdout.contains('\u{1b}')
    };
    assert_eq!([&[][..], &["CLICOLOR_FORCE"], &["CLICOLOR_FORCE", "NO_COLOR"]].map(has_colour), [false, true, false]);
}

#[test]
fn a_comment_shrinks_to_fit_and_keeps_every_error() {
    const CAUSES: usize = 900;
    let maps = |prefix: &str| -> String {
        (0..CAUSES).map(|index| config_map("docs", &format!("{prefix}-{index}")) + "---\n").collect()
    };
    let repo = Repo::flux();
    repo.write("apps/docs/maps.yaml", maps("old")).branch().write("apps/docs/maps.yaml", maps("new")).commit("Rename");
    let comment = report(&repo, "markdown");
    assert!(comment.len() < 65_300, "{}", comment.len());
    let findings = repo.run(&["check", "main", "--format", "json"]).findings();
    assert!(findings.len() >= CAUSES);
    for (rule, place) in findings.iter().filter_map(|finding| finding.split_once(' ')) {
        assert!(comment.contains(rule) && comment.contains(&format!("`{place}`")), "{rule} {place}");
    }
}

/// The lines offered when each of these objects is renamed, and so is a finding of its own. They must work.
fn offered_for_renaming(objects: impl Iterator<Item = (&'static str, String)>) -> Vec<String> {
    let repo = Repo::flux();
    crate::rules::add_staging(&repo);
    let object = |(index, (kind, namespace)): (usize, (&str, String))| {
        config_map(&namespace, &format!("old-{index}")).replace("ConfigMap", kind)
            + "  annotations: {kustomize.toolkit.fluxcd.io/prune: enabled}\n"
    };
    let text = objects.enumerate().map(object).collect::<Vec<_>>().join("---\n");
    repo.write("apps/store/kustomization.yaml", "resources: [many.yaml]\n");
    repo.write("apps/store/many.yaml", &text).branch();
    repo.write("apps/store/many.yaml", text.replace("old-", "new-")).commit("Rename");
    let [human, markdown] = ["human", "markdown"].map(|format| {
        let report = report(&repo, format);
        Vec::from_iter(report.lines().filter(|line| line.starts_with("Prune-Allow: ")).map(String::from))
    });
    assert_eq!(human, markdown);
    assert_eq!(repo.commit(&format!("Acknowledge\n\n{}", human.join("\n"))).run(&["check", "main"]).status, 0);
    let mut patterns: Vec<_> = human.iter().map(|line| line.replace("Prune-Allow: ", "")).collect();
    patterns.sort();
    patterns
}

#[test]
fn many_lines_to_paste_are_widened_by_steps() {
    let spread = |kind, objects: usize, namespaces: usize| {
        (0..objects).map(move |index| (kind, format!("team-{}", index % namespaces)))
    };
    assert_eq!(
        offered_for_renaming(spread("ConfigMap", 60, 1)),
        ["clusters/prod:ConfigMap/team-0/*", "clusters/staging:ConfigMap/team-0/*"]
    );
    let by_namespace = offered_for_renaming(spread("ConfigMap", 60, 30));
    assert_eq!((by_namespace.len(), by_namespace[0].as_str()), (30, "ConfigMap/team-0/*"));

    let stateless = || spread("ConfigMap", 300, 300).chain(spread("Role", 300, 300));
    assert_eq!(
        offered_for_renaming(stateless().chain(spread("PersistentVolumeClaim", 1, 1))),
        [
            "*/*",
            "clusters/prod:PersistentVolumeClaim/team-0/old-600",
            "clusters/staging:PersistentVolumeClaim/team-0/old-600"
        ]
    );
    assert_eq!(
        offered_for_renaming(stateless().chain(spread("PersistentVolumeClaim", 60, 60))),
        ["*/*", "PersistentVolumeClaim/*"]
    );
}
