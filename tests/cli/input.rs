//! Files as editors save them, and paths that lead where they should not.

use crate::support::{Repo, Run, config_map, kustomization};

const LISTING: &str = "apps/store/kustomization.yaml";
const FILES: [&str; 5] = [
    LISTING,
    "apps/store/database.yaml",
    "clusters/prod/store.yaml",
    "clusters/prod/flux-system/gotk-sync.yaml",
    ".prunelint.yaml",
];

fn utf_16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn any_way_of_saving_gives_the_verdict_of_the_clean_file() {
    let ways: [fn(&str) -> String; 5] = [
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
        |text| text.trim_end().into(),
        |text| text.replace('\n', "  \n\n"),
        |text| format!("# é\n---\n{text}---\n"),
        |text| format!("---\n{text}...\n"),
    ];
    for (number, save) in ways.iter().enumerate() {
        let repo = Repo::flux();
        repo.write(".prunelint.yaml", "rules:\n  unexpected-deletion: {severity: \"off\"}\n");
        FILES.iter().for_each(|file| _ = repo.write(file, save(&repo.read(file))));
        let run = repo.branch().edit(LISTING, "- database.yaml", "").check();
        assert_eq!(run.fates(), ["deleted Cluster/store/orders"], "way {number}");
        assert_eq!(run.rules(), ["stateful-deletion"], "way {number}");
    }
}

#[test]
fn utf_16_hides_no_root() {
    let repo = Repo::empty();
    repo.write("cluster/apps.yaml", utf_16(&kustomization("apps", "./apps")));
    repo.write("apps/a.yaml", utf_16(&config_map("a", "a"))).write("apps/b.yaml", config_map("a", "b")).branch();
    let run = repo.remove("apps/a.yaml").check();
    assert_eq!((run.fates(), run.rules()), (vec!["deleted ConfigMap/a/a".into()], vec!["deletion".into()]));
}

#[test]
fn another_encoding_is_refused_at_its_line() {
    let repo = Repo::flux();
    repo.branch().write("apps/docs/a.yaml", [config_map("docs", "a").as_bytes(), b"# caf\xe9\n"].concat());
    assert_eq!(repo.check().findings(), ["render-failure apps/docs/a.yaml:6"]);
}

#[cfg(unix)]
mod outside {
    use std::fs;
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;
    use crate::support::application;

    const CLAIM: &str = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata:\n  name: stolen\n";

    /// Every command on the work tree, then on the index, then on commits.
    fn everything(repo: &Repo) -> Vec<Run> {
        let run =
            |lines: &[&str]| lines.iter().map(|it| repo.run(&it.split(' ').collect::<Vec<_>>())).collect::<Vec<_>>();
        let mut runs = run(&["check", "diff", "render --show-secrets", "audit --fix", "build apps/store"]);
        repo.git(&["add", "-A"]);
        runs.extend(run(&["check --staged"]));
        repo.commit("Change");
        runs.extend(run(&["check main", "render HEAD --show-secrets", "history"]));
        runs
    }

    #[test]
    fn nothing_outside_is_read_or_written() {
        let outside = tempfile::tempdir().unwrap();
        fs::write(outside.path().join("claim.yaml"), CLAIM).unwrap();
        fs::write(outside.path().join("kustomization.yaml"), "resources: [claim.yaml]").unwrap();
        let (absolute, name) = (outside.path().display(), outside.path().file_name().unwrap().display());
        // Each way as a kustomization spells it, and as an owner does.
        let ways = [
            [absolute.to_string(), absolute.to_string()],
            [format!("../../../{name}"), format!("../{name}")],
            ["link".into(), "apps/store/link".into()],
        ];
        for [directory, path] in ways {
            let file = format!("{directory}/claim.yaml");
            let repo = Repo::flux();
            repo.branch();
            let uses = [
                format!("resources: [{directory}]"),
                format!("resources: [{file}]"),
                format!("configMapGenerator: [{{name: a, files: [{file}]}}]"),
                format!("helmGlobals: {{chartHome: {directory}}}\nhelmCharts: [{{name: ., valuesFile: {file}}}]"),
            ];
            for (number, text) in uses.iter().enumerate() {
                let path = if number == 0 { "apps/store".into() } else { format!("apps/a{number}") };
                let owners = kustomization(&format!("a{number}"), &path)
                    + &application(&format!("a{number}"), &format!("path: {path}"));
                repo.write(&format!("{path}/kustomization.yaml"), text)
                    .write(&format!("clusters/prod/a{number}.yaml"), owners);
                symlink(outside.path(), repo.path().join(path).join("link")).unwrap();
            }
            let owners = kustomization("b", &path) + &application("b", &format!("path: {path}"));
            repo.write(
                "clusters/prod/b.yaml",
                owners + &application("c", "path: apps/docs, directory: {recurse: true}"),
            );
            repo.write(".prunelint.yaml", format!("roots: [clusters/prod, {path}]"));
            symlink(outside.path().join("claim.yaml"), repo.path().join("apps/docs/claim.yaml")).unwrap();
            let runs = everything(&repo);
            assert_eq!(runs[0].status, 1, "{directory}: {}", runs[0].stderr);
            for Run { stdout, stderr, .. } in runs {
                assert!(!stdout.contains("stolen") && !stderr.contains("stolen"), "{directory}: {stdout}{stderr}");
            }
        }
        assert_eq!(fs::read_to_string(outside.path().join("claim.yaml")).unwrap(), CLAIM);
    }

    #[test]
    fn a_config_that_is_a_link_is_refused() {
        let repo = Repo::flux();
        symlink("apps/docs/site.yaml", repo.branch().path().join(".prunelint.yaml")).unwrap();
        repo.run(&["check"]).assert_gives_up("regular file");
    }

    #[test]
    fn neither_attributes_nor_config_nor_plugins_run_a_program() {
        let repo = Repo::flux();
        let (program, trace) = (repo.path().join("program"), repo.path().join(".git/trace"));
        repo.write("program", format!("#!/bin/sh\ntouch '{}'\n", trace.display()));
        fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
        repo.write(".gitattributes", "* filter=a diff=a merge=a text\n").branch();
        let plugin = "apiVersion: a/v1\nkind: A\nmetadata:\n  name: a\n  annotations:\n    \
                      config.kubernetes.io/function: 'exec: {path: ../../program}'\n";
        repo.write("apps/store/plugin.yaml", plugin).append(LISTING, "generators: [plugin.yaml]\n").commit("Change");
        repo.git(&["checkout", "-q", "main"]);
        repo.edit(LISTING, "apiVersion", "# a\napiVersion").commit("Meanwhile").git(&["checkout", "-q", "change"]);
        repo.write("apps/docs/a.yaml", config_map("docs", "a").replace('\n', "\r\n"));
        let keys = "filter.a.clean filter.a.smudge filter.a.process diff.a.textconv diff.a.command merge.a.driver \
                    core.fsmonitor core.pager core.sshCommand core.alternateRefsCommand";
        keys.split(' ').for_each(|key| _ = repo.git(&["config", key, program.to_str().unwrap()]));
        for command in
            ["check", "check --staged", "check main", "diff main", "audit --fix", "history", "build apps/store"]
        {
            let run = repo.run(&command.split(' ').collect::<Vec<_>>());
            assert!(run.status < 2 && !trace.exists(), "{command}: {}", run.stderr);
        }
    }
}
