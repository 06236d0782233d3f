//! No output shows a Secret's value, and none lets the repository's text be more than text.

use crate::support::{ORIGIN, Repo, Run, application, config_map, kustomization};

const FORMATS: [&str; 8] = ["human", "json", "markdown", "github", "sarif", "gitlab", "junit", "mermaid"];
/// `hunter2`, and how it starts in base64.
const SECRETS: [&str; 2] = ["hunter2", "aHVudGVyM"];

/// Both streams of every command that prints anything of the repository, in every format.
fn outputs(repo: &Repo) -> Vec<(String, String)> {
    repo.commit("Change");
    let commands: [(&[&str], &[&str]); 6] = [
        (&["check", "main"], &FORMATS),
        (&["audit"], &["human", "json"]),
        (&["history"], &["human", "json"]),
        (&["diff", "main"], &["human", "json", "markdown"]),
        (&["render"], &["human", "json"]),
        (&["tree"], &["human", "json", "mermaid"]),
    ];
    let runs = commands
        .iter()
        .flat_map(|(command, formats)| formats.iter().map(|it| [command, &["--format", it][..]].concat()));
    let output = |arguments: Vec<&str>| {
        let run = repo.run(&arguments);
        assert!(matches!(run.status, 0 | 1), "{arguments:?}: {}", run.stderr);
        (arguments.join(" "), run.stdout + &run.stderr)
    };
    runs.map(output).collect()
}

#[track_caller]
fn assert_no_secret(repo: &Repo) {
    for (command, output) in outputs(repo) {
        assert!(!SECRETS.iter().any(|secret| output.contains(secret)), "{command}:\n{output}");
    }
}

fn secret(namespace: &str, values: &str) -> String {
    format!("apiVersion: v1\nkind: Secret\nstringData: {values}\nmetadata: {{name: login, namespace: {namespace}}}\n")
}

#[test]
fn a_secret_is_named_and_its_values_are_not() {
    let repo = Repo::flux();
    repo.write("apps/docs/login.yaml", secret("docs", "{password: hunter2}")).branch();
    repo.write("apps/docs/login.yaml", secret("docs", "{password: hunter2b}"));
    insta::assert_snapshot!(repo.run(&["diff"]).stdout);
    assert!(repo.run(&["render", "--show-secrets"]).stdout.contains("password: hunter2b"));
    assert_no_secret(repo.edit("apps/docs/login.yaml", "name: login", "name: signin"));
}

#[test]
fn a_credential_in_a_config_file_stays_hidden_in_any_syntax() {
    let repo = Repo::flux();
    let data = r#"{a: '<C><Port>8989</Port><ApiKey>hunter2</ApiKey></C>', b: 'Authorization: Bearer hunter2',
        c: "port 6379\nrequirepass hunter2\n", WIFI_PSK: hunter2, d: "url: http://a\nh: 'Authorization: Basic hunter2'\n"}"#;
    let manifest = format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: app, namespace: docs}}\ndata: {data}\n");
    assert_no_secret(repo.branch().write("apps/docs/app.yaml", manifest));
    let shown = repo.run(&["render"]).stdout;
    assert!(shown.contains("<Port>8989</Port>") && shown.contains("port 6379"), "{shown}");
}

#[test]
fn an_upstream_is_not_taken_for_a_password() {
    let repo = Repo::flux();
    let data = r#"{a: "proxy_pass http://shop:80;\nproxy_pass http://me:hunter2@till;\n", proxy_pass: hunter2}"#;
    let manifest = format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: app, namespace: docs}}\ndata: {data}\n");
    assert_no_secret(repo.branch().write("apps/docs/app.yaml", manifest));
    let shown = repo.run(&["render"]).stdout;
    assert!(shown.contains("proxy_pass http://shop:80;") && shown.contains("http://***@till;"), "{shown}");
}

#[test]
fn a_secret_that_does_not_parse_stays_hidden() {
    assert_no_secret(
        Repo::flux().branch().write("apps/docs/login.yaml", secret("docs", "{a: hunter2,\n\tb: [hunter2")),
    );
}

#[test]
fn a_generators_literals_and_files_stay_hidden() {
    let generator = "secretGenerator:\n  - name: login\n    literals: [a=hunter2]\n    envs: [login.env]\n";
    let repo = Repo::flux();
    repo.append("apps/store/kustomization.yaml", generator).write("apps/store/login.env", "b=hunter2\n").branch();
    assert_no_secret(repo.edit("apps/store/kustomization.yaml", "name: login", "name: signin"));
    assert_no_secret(repo.append("apps/store/login.env", "b=hunter2\n"));
    assert_no_secret(repo.write("apps/store/login.env", "b=first line\nhunter2+rest=\n"));
}

#[test]
fn a_value_copied_by_a_replacement_stays_hidden() {
    let copying = "secretGenerator:
  - name: login
    literals: [a=hunter2]
    options: {annotations: {config.kubernetes.io/local-config: 'true'}}
replacements:
  - source: {kind: Secret, fieldPath: data.a}
    targets: [{select: {kind: Cluster}, fieldPaths: [spec.password], options: {create: true}}]
";
    let repo = Repo::flux();
    repo.branch().append("apps/store/kustomization.yaml", copying);
    assert!(repo.run(&["render", "--show-secrets"]).stdout.contains("password: aHVudGVyMg=="));
    assert_no_secret(&repo);
}

#[test]
fn a_patch_to_a_secret_stays_hidden() {
    let patch = "  patches:\n    - target: {kind: Secret}\n      patch: |\n        - {op: add, path: /stringData/b, value: hunter2}\n";
    let repo = Repo::flux();
    repo.write("apps/docs/login.yaml", secret("docs", "{a: b}")).branch();
    assert_no_secret(repo.append("clusters/prod/docs.yaml", patch));
    assert_no_secret(repo.edit("clusters/prod/docs.yaml", "op: add", "op: replace"));
}

#[test]
fn a_substituted_value_stays_hidden_even_in_a_name() {
    let repo = Repo::flux();
    repo.write("clusters/prod/login.yaml", secret("flux-system", "{HOST: hunter2.example}"));
    repo.append("clusters/prod/docs.yaml", "  postBuild:\n    substituteFrom: [{kind: Secret, name: login}]\n");
    repo.write("apps/docs/a.yaml", config_map("docs", "a-${HOST}") + "data:\n  url: https://${HOST/./-}/\n");
    repo.write("apps/docs/b.yaml", config_map("docs", "b-${HOST/./-}")).branch();
    assert_no_secret(repo.edit("apps/docs/a.yaml", "a-$", "c-$").edit("apps/docs/b.yaml", "b-$", "d-$"));

    // The lines that are offered still acknowledge the objects.
    let report = repo.run(&["check", "main"]);
    assert_eq!((report.status, repo.commit(&report.stdout).run(&["check", "main"]).status), (1, 0));
}

#[test]
fn a_substituted_value_stays_hidden_in_a_cluster_s_name() {
    let repo = Repo::flux();
    repo.write("clusters/prod/login.yaml", secret("flux-system", "{HOST: hunter2, STAGE: prod}"));
    repo.append("clusters/prod/docs.yaml", "  postBuild:\n    substituteFrom: [{kind: Secret, name: login}]\n");
    let remote = |name| kustomization(name, name) + "  kubeConfig: {secretRef: {name: '${STAGE}-${HOST}'}}\n";
    repo.write("apps/docs/a.yaml", remote("edge")).write("apps/docs/b.yaml", remote("absent"));
    repo.write("edge/a.yaml", config_map("a", "a")).branch();
    assert_no_secret(repo.write("edge/a.yaml", config_map("a", "b")));
    assert!(repo.run(&["tree"]).stdout.contains("clusters/prod/flux-system/prod-***"));
}

#[test]
fn a_value_that_manifests_spell_out_does_not_garble_their_names() {
    let repo = Repo::flux();
    repo.write("clusters/prod/login.yaml", secret("flux-system", "{USER: orders}"));
    repo.append("clusters/prod/docs.yaml", "  postBuild:\n    substituteFrom: [{kind: Secret, name: login}]\n");
    repo.write("apps/docs/a.yaml", config_map("docs", "a") + "data:\n  user: ${USER}\n").branch();
    assert_eq!(
        repo.edit("apps/store/kustomization.yaml", "  - database.yaml\n", "").check().fates(),
        ["deleted Cluster/store/orders"]
    );
    assert!(repo.run(&["render"]).stdout.contains("user: \"***\""));
}

#[test]
fn names_cannot_inject_anything() {
    let hostile = r##"x\n::error::a ##[error]b \e[2J\x9b </details><img src=x> `|` @all \"]; click n0"##;
    let repo = Repo::flux();
    let claim = config_map("docs", &format!("\"{hostile}\"")).replace("ConfigMap", "PersistentVolumeClaim");
    repo.write("apps/docs/claim.yaml", &claim).branch().remove("apps/docs/claim.yaml");
    repo.write(
        "apps/docs/text.yaml",
        config_map("docs", "text") + &format!("data:\n  a: \"{hostile}\"\n  b: |\n    ::error::a\n"),
    );
    repo.write("clusters/prod/wiki.yaml", kustomization("wiki", &format!("\"./{hostile}\"")));
    for (command, output) in outputs(&repo) {
        assert!(
            !output.contains(|it: char| it.is_control() && it != '\n') && !output.contains("##["),
            "{command}:\n{output}"
        );
        assert!(!output.lines().any(|line| line.trim_start().starts_with("::error::")), "{command}:\n{output}");
        let (markup, forbidden) = match command.rsplit(' ').next().unwrap() {
            "markdown" => (format!("\n{output}").split("\n```").step_by(2).collect(), "<img"),
            "junit" => (output, "<img"),
            "mermaid" => (output, "\"]; click"),
            _ => continue,
        };
        assert!(!markup.contains(forbidden), "{command}:\n{markup}");
    }
}

#[test]
fn thousands_of_substituted_values_are_hidden_in_good_time() {
    let repo = Repo::flux();
    repo.branch();
    for owner in 0..10 {
        let values: Vec<_> = (0..900).map(|index| format!("V{index}: hunter2x{owner}x{index}")).collect();
        let source =
            secret("flux-system", &format!("{{{}}}", values.join(", "))).replace("login", &format!("s{owner}"));
        let substitution = format!("  postBuild: {{substituteFrom: [{{kind: Secret, name: s{owner}}}]}}\n");
        let user = kustomization(&format!("o{owner}"), "many") + &substitution;
        repo.write(&format!("clusters/prod/o{owner}.yaml"), format!("{source}---\n{user}"));
    }
    let objects: Vec<_> = (0..900).map(|index| config_map("docs", &format!("a-${{V{index}}}"))).collect();
    repo.write("many/a.yaml", objects.join("---\n"));
    let run = Run::of(repo.command(&["diff"]).env("PRUNELINT_MAX_SECONDS", "20"));
    assert_eq!((run.status, run.stdout.matches("+ ConfigMap/docs/a-***").count()), (0, 9000), "{}", run.stderr);
    assert!(!run.stdout.contains("hunter2"));
}

/// `docs` substitutes from a Secret with these values.
fn substituting(values: &str) -> Repo {
    let repo = Repo::flux();
    repo.write("clusters/prod/login.yaml", secret("flux-system", values));
    repo.append("clusters/prod/docs.yaml", "  postBuild:\n    substituteFrom: [{kind: Secret, name: login}]\n")
        .branch();
    repo
}

#[test]
fn no_form_of_a_substituted_value_shows_in_a_path() {
    let repo = substituting(
        r#"{A: xhunter2a, B: HUNTER2B, C: hun.ter2c, D: x.hunter2d, E: hunter2e, F: ./hunter2f/, G: '"hunter2g"'}"#,
    );
    let paths = ["x/${A:1}", "${B,,}", "${C/./}", "${NONE:=${D#*.}}", "x/${E:0:3}${E:3:3}${E:6:1}", "${F}", "${G}"];
    for (index, path) in paths.iter().enumerate() {
        repo.write(&format!("apps/docs/{index}.yaml"), kustomization(&format!("child-{index}"), path));
    }
    assert_no_secret(&repo);
    assert!(repo.run(&["check", "main"]).stdout.contains("`x/***` does not exist"));
}

#[test]
fn a_value_that_is_handed_on_stays_hidden_in_any_form() {
    let repo = substituting("{A: xxhunter2}");
    let handing_on = "  postBuild:\n    substitute:\n      B: ${A:1}\n      PUBLIC: xvisible\n";
    repo.write("apps/docs/child.yaml", kustomization("child", "child") + handing_on);
    assert_no_secret(repo.write("child/a.yaml", config_map("docs", "${B:1}-${PUBLIC:1}")));
    assert!(repo.run(&["diff", "main"]).stdout.contains("ConfigMap/docs/***-visible"));
}

#[test]
fn a_name_with_a_short_value_in_it_stays_hidden() {
    let repo = substituting("{A: er2}");
    assert_no_secret(repo.write("apps/docs/a.yaml", config_map("docs", "hunt${A}")));
}

/// A chart that puts `word` into a Secret in this way, and has a ConfigMap if `extra` is on.
fn with_chart(entry: &str) -> Repo {
    let repo = Repo::flux();
    let secret = format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: s, namespace: docs}}\n{entry}\n");
    repo.write("chart/Chart.yaml", "apiVersion: v2\nname: a\nversion: 1.0.0\n").write("chart/templates/s.yaml", secret);
    let extra = format!("{{{{ if .Values.extra }}}}\n{}{{{{ end }}}}\n", config_map("docs", "extra"));
    repo.write("chart/templates/extra.yaml", extra);
    repo
}

/// `hunter` alone, so that nothing about its key or its shape gives it away.
const VALUES: &str = "word: hunter\nextra: true\ncolour: purple\n";
const PLAINLY: &str = "stringData: {a: 'x{{ .Values.word }}x'}";

fn indented(text: &str, width: usize) -> String {
    text.lines().map(|line| format!("{:width$}{line}\n", "")).collect()
}

fn release(source: &str, rest: &str) -> String {
    format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: a, namespace: flux-system}}\nspec:\n  \
         chart: {{spec: {{chart: chart, reconcileStrategy: Revision, sourceRef: {{kind: {source}, name: flux-system}}}}}}\n  \
         interval: 10m\n{rest}"
    )
}

fn helm_application(helm: &str) -> String {
    let application = application("a", "");
    let (head, _) = application.split_once("  source:").unwrap();
    format!("{head}  source:\n    repoURL: {ORIGIN}\n    path: chart\n    helm:\n{}", indented(helm, 6))
}

#[track_caller]
fn assert_no_word(repo: &Repo) {
    repo.commit("Change");
    for command in [&["check", "main"][..], &["check", "main", "--format", "markdown"], &["diff", "main"], &["render"]]
    {
        let output = repo.run(command).stdout;
        assert!(!output.contains("hunter") && !output.contains("aHVudGVy"), "{command:?}:\n{output}");
    }
}

#[test]
fn a_charts_default_that_goes_into_a_secret_stays_hidden() {
    for (entry, word) in [
        (PLAINLY, "hunter"),
        ("stringData: {a: {{ upper .Values.word }}}", "hunter"),
        ("data: {a: {{ printf \"u=%s\" .Values.word | b64enc }}}", "hunter"),
        ("stringData: {a: {{ .Values.word | urlquery | b32enc }}}", "hunter&co"),
        ("data: {a: {{ .Values.word }}}", "aHVudGVy"),
        ("stringData: {a: {{ toJson .Values | quote }}}", "hunter&co"),
        ("{{ if .Values.extra }}\nstringData: {a: {{ .Values.word }}}\n{{ end }}", "hunter"),
    ] {
        let repo = with_chart(entry);
        repo.write("chart/values.yaml", VALUES.replace("hunter", word));
        repo.write("clusters/prod/a.yaml", application("a", "path: chart")).branch();
        assert_no_word(repo.edit("chart/values.yaml", "true", "false"));
        let report = repo.run(&["check", "main"]).stdout;
        assert!(report.contains("word: ***") && report.contains("extra: false"), "{report}");
        assert_eq!(report.contains("colour: purple"), !entry.contains("toJson"), "{report}");
    }
}

#[test]
fn a_value_that_goes_into_a_secret_stays_hidden_wherever_it_is_given() {
    const OWNER: &str = "clusters/prod/a.yaml";
    let source = config_map("flux-system", "given") + "data:\n  any: |\n" + &indented(VALUES, 4);
    let from = "  valuesFrom: [{kind: ConfigMap, name: given, valuesKey: any}]\n";
    let parameters =
        "parameters:\n- {name: word, value: hunter}\n- {name: extra, value: 'true'}\n- {name: colour, value: purple}";
    for (file, owner) in [
        (OWNER, release("GitRepository", &format!("  values:\n{}", indented(VALUES, 4)))),
        (OWNER, format!("{source}---\n{}", release("GitRepository", from))),
        (OWNER, helm_application(&format!("valuesObject:\n{}", indented(VALUES, 2)))),
        (OWNER, helm_application(&format!("values: |\n{}", indented(VALUES, 2)))),
        (OWNER, helm_application(parameters)),
        ("chart/prod.yaml", helm_application("valueFiles: [prod.yaml]")),
    ] {
        let repo = with_chart(PLAINLY);
        repo.write("chart/prod.yaml", VALUES).write(OWNER, &owner).branch();
        let edited = repo.read(file).replace("hunter", "hunters").replace("extra: true", "extra: false");
        assert_no_word(repo.write(file, edited.replace("'true'", "'false'")));
        assert_eq!(repo.run(&["render"]).stdout.contains("purple"), file == OWNER, "{owner}");
        // The new value is in no Secret once the chart does not render.
        repo.write("chart/templates/extra.yaml", "{{ fail \"no\" }}");
        assert!(["check", "diff"].iter().all(|it| !repo.run(&[it]).stdout.contains("hunter")), "{owner}");
    }
}

#[test]
fn a_value_that_a_chart_also_puts_elsewhere_stays_hidden_there() {
    let repo = with_chart("stringData: {a: {{ .Values.word }}}");
    repo.write("chart/templates/url.yaml", config_map("docs", "url") + "data: {a: 'x?k={{ .Values.word }}'}\n");
    repo.write("chart/values.yaml", "word: hunter2\n").branch();
    assert_no_word(repo.write("clusters/prod/a.yaml", application("a", "path: chart")));
}

#[test]
fn no_form_that_a_chart_makes_of_a_secret_is_shown() {
    let forms = [
        "urlquery",
        "upper",
        "b32enc",
        "sha256sum",
        "b64enc | b64enc",
        "trunc 8",
        "replace \"r\" \"R\"",
        "toJson | squote",
    ];
    let data: String =
        forms.iter().enumerate().map(|(n, it)| format!("  k{n}: {{{{ .Values.word | {it} }}}}\n")).collect();
    let repo = with_chart("stringData: {}");
    repo.write(
        "chart/templates/forms.yaml",
        config_map("docs", "forms") + "data:\n  public: {{ upper \"blue\" }}\n" + &data,
    );
    let given = secret("flux-system", "{values.yaml: 'word: hunter2&co'}");
    let owner = release("GitRepository", "  valuesFrom: [{kind: Secret, name: login}]\n");
    let objects = repo.write("clusters/prod/a.yaml", format!("{given}---\n{owner}")).run(&["render"]).stdout;
    assert!(objects.contains("public: BLUE"), "{objects}");
    for (index, form) in forms.iter().enumerate() {
        let line = objects.lines().find(|line| line.contains(&format!(" k{index}: "))).unwrap();
        assert_eq!(line.replace(['"', '\'', '\\'], "").trim(), format!("k{index}: ***"), "{form}");
    }
}

#[test]
fn a_variable_that_a_chart_puts_into_a_secret_stays_hidden() {
    let repo = with_chart(PLAINLY);
    repo.write("apps/docs/a.yaml", release("GitRepository", "  values:\n    word: ${WORD}\n    extra: ${EXTRA}\n"));
    repo.append("clusters/prod/docs.yaml", "  postBuild:\n    substitute:\n      WORD: hunter\n      EXTRA: 'true'\n");
    assert_no_word(repo.branch().edit("clusters/prod/docs.yaml", "'true'", "'false'"));
}

#[test]
fn the_values_of_an_unseen_chart_are_quoted_with_care() {
    let values = "  values:\n    word: other\n    size: 5Gi\n    auth: {password: hunter, existingSecret: login}\n";
    let repo = Repo::flux();
    repo.write("clusters/prod/a.yaml", release("HelmRepository", values)).branch();
    repo.edit("clusters/prod/a.yaml", "10m", "10s").edit("clusters/prod/a.yaml", "hunter", "hunters");
    assert_no_word(&repo);
    let (report, objects) = (repo.run(&["check", "main"]).stdout, repo.run(&["render"]).stdout);
    assert!(report.contains("word: ***"), "{report}");
    assert!(["word: other", "size: 5Gi", "existingSecret: login"].iter().all(|it| objects.contains(it)), "{objects}");
    assert_no_word(repo.edit("clusters/prod/a.yaml", "login}", "login"));
}

#[test]
fn a_chart_that_fails_does_not_give_its_defaults_away() {
    let repo = with_chart(PLAINLY);
    repo.write("chart/values.yaml", VALUES).write("clusters/prod/a.yaml", application("a", "path: chart")).branch();
    assert_no_word(repo.write("chart/templates/extra.yaml", "{{ fail (print \"not purple: \" .Values.word) }}"));
    assert!(repo.run(&["tree"]).stdout.contains("not purple: ***"));
}

#[test]
fn a_short_value_that_a_replacement_puts_into_a_name_hides_that_name() {
    let secret = config_map("docs", "pin").replace("ConfigMap", "Secret") + "stringData: {pin: q7z}\n---\n";
    let replacement = "source: {kind: Secret, fieldPath: stringData.pin}, \
        targets: [{select: {kind: ConfigMap}, fieldPaths: [metadata.name], options: {delimiter: '-', index: 1}}]";
    let repo = Repo::flux();
    repo.write("apps/docs/a.yaml", secret + &config_map("docs", "door-code"));
    repo.write("apps/docs/kustomization.yaml", format!("resources: [a.yaml]\nreplacements: [{{{replacement}}}]\n"));
    assert!(repo.run(&["render", "--show-secrets"]).stdout.contains("door-q7z"));
    let run = repo.branch().write("apps/docs/kustomization.yaml", "resources: [site.yaml]\n").check();
    assert!(run.status == 1 && !run.stdout.contains("q7z"), "{}", run.stdout);
}
