//! Secrets that are known by where they stand, however they are written, and what is no secret.

use crate::support::{Repo, application, config_map};

const FILE: &str = "apps/docs/a.yaml";

/// The comment and the diff for a new file. If it does not build, the comment quotes its first lines.
fn quoted(file: &str, text: &str) -> String {
    let repo = Repo::flux();
    repo.branch().write(file, text).commit("Change");
    let commands = [["check", "main", "--format", "markdown"], ["diff", "main", "--format", "json"]];
    commands.map(|arguments| repo.run(&arguments).stdout).concat()
}

#[track_caller]
fn assert_hidden(file: &str, text: &str) {
    let output = quoted(file, text);
    assert!(output.contains("***") && !output.contains("hunter"), "{text}\n{output}");
}

#[test]
fn no_way_of_writing_a_secret_shows_it() {
    for text in [
        "kind: Secret\nstringData:\n  name: hunter2",
        "{kind: Secret, data: {a: hunter2}, metadata: {}}",
        "{\"kind\": \"Secret\", \"data\": {\"a\":\n\"hunter2\"}, \"metadata\": {}}",
        "stringData:\n  key: |\n    hunter2: x\n    # hunter2\nkind: Secret",
        "a: &p hunter2\nstringData:\n  a: *p",
        "kind: Secret\nstringData:\nword: hunter2",
        "Kind: secret\nword: hunter2",
        "kind: Secret\nmetadata:\n  word: hunter2",
        "data:\n  # hunter2\n  a: aGk= # hunter2",
        "stringData:\n\ta: hunter2\n<<<<<<< HEAD\nb: [hunter2",
        "kind: Service\n# stringData:\n#   a: hunter2",
        "kind: Service\na: b # password: hunter2",
        "items:\n- kind: Secret\n  data: {a: hunter2}",
        "- op: add\n  value: hunter2\n  path: /data/a",
        "a: {password: hunter2,\n b: ]]\n",
        "password: |\n  hunter2\n\tb: [",
        "kind: Secret\napiVersion: v1\nmetadata: {name: a, namespace: docs}\nword: hunter2\na=hunter2: x",
    ] {
        assert_hidden(FILE, text);
    }
}

#[test]
fn nothing_in_a_secret_generator_is_shown() {
    for text in [
        "secretGenerator:\n- literal:\n  - a=hunter2",
        "secretGenerator:\n- files: [a=hunter2]\n  name: x",
        "secretGenerator:\n- a=hunter2",
        "secretGenerator:\n- literals:\n  - a: hunter2\n  name: x",
        "secretGenerators: [{name: x, Literals: [a=hunter2]}]",
        "secretGenrator:\n- envs: [a=hunter2]",
        "secretGenerator:\n- envs: [a=hunter2]\n  name: x",
        "literals:\n- a=hunter2",
        "secretGenerator:\n- literals: [hunter2]\n  name: x",
        "configMapGenerator:\n- literal:\n  - DB_PASSWORD=a hunter2",
        "resources:\n- https://hunter2@git.example.com/a//b?ref=v1\n- absent.yaml",
        "patches:\n- patch: |\n    - {op: add, path: /stringData, value: {a: hunter2}}",
        "patches:\n- patch: \"kind: x\\ndata:\\n  a: hunter2\"",
    ] {
        assert_hidden("apps/docs/kustomization.yaml", text);
    }
}

fn workload(spec: &str) -> String {
    format!("{}spec: {spec}\n", config_map("docs", "a").replace("ConfigMap", "Widget"))
}

#[test]
fn a_credential_is_hidden_in_any_object() {
    for spec in [
        "{adminPassword: hunter2}",
        "{clientSecret: hunter-two}",
        "{secrets: {db: hunter2}}",
        "{headers: {Authorization: Bearer hunter2}}",
        "{env: [{name: API_KEY, value: hunter2}]}",
        "{args: [--db-password=hunter2]}",
        "{args: [--token, hunter2]}",
        "{url: 'postgres://u:hunter2@db/a'}",
        "{url: 'postgres://hunter:p@ss@db/a'}",
        "{url: 'amqp://u:a/hunter2@mq'}",
        "{url: 'u:hunter2@tcp(db:3306)/a'}",
        "{url: 'https://example.com/a?b=c&access_token=hunter2'}",
        "{a: 'Server=db;Password=hunter2;'}",
        r#"{a: "[db]\npassword = hunter2\n"}"#,
        r#"{a: "db:\n  password: hunter2\n"}"#,
        r#"{a: '{"db": {"password": "hunter2"}}'}"#,
        r#"{a: "-----BEGIN PRIVATE KEY-----\nhunter2\n"}"#,
        r#"{values: {extra: "kind: Secret\ndata:\n  a: hunter2"}}"#,
        "{a/last-applied-configuration: hunter2}",
    ] {
        assert_hidden(FILE, &workload(spec));
    }
}

#[test]
fn references_and_placeholders_are_shown() {
    for spec in [
        "{existingSecret: a, secretName: a, envSecret: shop-k8s, imagePullSecrets: [{name: a}]}",
        "{secret: {name: a, key: a, defaultMode: 420}, secretKeyRef: {password: a}, token: {audience: a}}",
        "{password: '${PASSWORD}', automountServiceAccountToken: false, args: [--token, --verbose, --use-token=true]}",
        "{a: 'ssh://git@host:22/a', b: 'pg://u:${PASSWORD}@host', c: 'git@example.com:a/b.git', d: 'me@example.com'}",
        "{a: 'oci://host:5000/a@sha256:ab', image: 'a/b:1.2@sha256:ab', b: 'https://example.com/@me'}",
    ] {
        let output = quoted(FILE, &workload(spec));
        assert!(output.contains("Widget/docs/a") && !output.contains("***"), "{output}");
    }
}

#[test]
fn a_variable_that_fills_a_secret_is_hidden_whatever_its_name() {
    for (variables, filling) in [("WORD: hunter", "x${WORD}"), ("WORD: Hunter", "${WORD,,}"), ("WORD: h7r", "${WORD}")]
    {
        let repo = Repo::flux();
        let source = format!("{}data:\n  {variables}\n  STAGE: blue\n", config_map("flux-system", "given"));
        let secret = config_map("docs", "a-${STAGE}").replace("ConfigMap", "Secret");
        repo.write("clusters/prod/given.yaml", source).write(FILE, format!("{secret}stringData:\n  a: {filling}\n"));
        repo.append("clusters/prod/docs.yaml", "  postBuild:\n    substituteFrom: [{kind: ConfigMap, name: given}]\n");
        repo.branch().edit("clusters/prod/given.yaml", "blue", "green").commit("Change");
        let output = [&["check", "main"][..], &["render"]].map(|command| repo.run(command).stdout).concat();
        assert!(
            output.contains("WORD: ***") && output.contains("STAGE: green") && !output.contains(variables),
            "{output}"
        );
    }
}

#[test]
fn what_a_replacement_copies_into_or_out_of_a_secret_is_hidden_under_argo_cd() {
    for (from, to) in [("ConfigMap", "Secret"), ("Secret", "ConfigMap")] {
        let object =
            |kind, word| config_map("docs", "a").replace("ConfigMap", kind) + &format!("spec: {{a: {word}}}\n---\n");
        let field = |kind| if kind == "Secret" { "stringData" } else { "data" };
        let objects =
            [(from, "hunter"), (to, "other")].map(|(kind, word)| object(kind, word).replace("spec", field(kind)));
        let replacement = format!(
            "source: {{kind: {from}, fieldPath: {}.a}}, targets: [{{select: {{kind: {to}}}, fieldPaths: [{}.a]}}]",
            field(from),
            field(to)
        );
        let repo = Repo::empty();
        repo.write("argo/a.yaml", application("a", "path: a")).write("a/a.yaml", objects.concat());
        repo.write("a/kustomization.yaml", format!("resources: [a.yaml]\nreplacements: [{{{replacement}}}]\n"));
        assert_eq!(repo.run(&["render", "--show-secrets"]).stdout.matches("hunter").count(), 2);
        assert!(!repo.run(&["render"]).stdout.contains("hunter"), "{from}");
    }
}

#[test]
fn a_template_that_fails_is_quoted_without_its_literals() {
    for (template, shown) in [
        ("a: {{ .Values.absent.deep }}\n", "a: {{ .Values.absent.deep }}"),
        (
            "kind: Secret\nstringData:\n  a: hunter\n  b: {{ .Values.absent.deep | default \"hunter\" }}\n",
            "b: {{ .Values.absent.deep | default *** }}",
        ),
    ] {
        let repo = Repo::flux();
        repo.write("chart/Chart.yaml", "apiVersion: v2\nname: a\nversion: 1.0.0\n");
        repo.write("clusters/prod/a.yaml", application("a", "path: chart")).branch();
        let report = repo.write("chart/templates/a.yaml", template).commit("Change").run(&["check", "main"]).stdout;
        assert!(report.contains(shown) && !report.contains("hunter"), "{report}");
    }
}

#[test]
fn the_values_of_a_chart_that_no_owner_reads_are_quoted_with_care() {
    let claim = config_map("docs", "data").replace("ConfigMap", "PersistentVolumeClaim");
    let repo = Repo::flux();
    repo.write("chart/Chart.yaml", "apiVersion: v2\nname: a\nversion: 1.0.0\n");
    repo.write("chart/templates/a.yaml", format!("{{{{ if .Values.durable }}}}\n{claim}{{{{ end }}}}\n"));
    repo.write("chart/values.yaml", "word: hunter\ndurable: true\n").branch();
    let report = repo.edit("chart/values.yaml", "true", "false").commit("Change").run(&["check", "main"]).stdout;
    assert!(report.contains("unowned-deletion") && report.contains("word: ***"), "{report}");
}
