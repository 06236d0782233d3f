//! Seeded mutation of texts and of whole repositories. Nothing may panic, hang or garble a report.
//!
//! Each test runs a few cases by default. `PRUNELINT_FUZZ_SECONDS` keeps it going for that long,
//! `PRUNELINT_FUZZ_START` is the number of its first case, and `PRUNELINT_FUZZ_TREES` lists directories to mutate.

use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{env, fs, panic};

use fastrand::Rng;
use prunelint::manifest::{Span, parse, to_yaml};
use prunelint::snapshot::{Range, Repository};

use crate::support::{ORIGIN, Repo, Run, config_map, isolated, kustomization};

/// Pieces that mean something to one parser or another, split at `¦`.
const TOKENS: &str = "${¦}¦$$¦{¦[¦]¦(¦)¦{{¦}}¦*¦**¦?¦\\¦/¦//¦.¦..¦../¦,¦:¦: ¦=¦!=¦!¦#¦%¦^¦~¦@¦|¦&a ¦*a¦<<: ¦-¦- ¦'¦\"¦ ¦\t¦\n¦\r¦\
    é¦İ¦😀¦\u{feff}¦\u{85}¦0¦-1¦1e999¦9223372036854775807¦18446744073709551616¦x¦ in ¦null¦---\n¦!!binary ";
const VALUES: &str = "null¦[]¦{}¦''¦true¦false¦0¦-1¦1.5¦.¦./¦../..¦/¦${A}¦${A:=b}¦'*'¦'{{a}}'¦é¦[a]¦[[]]¦[{}]¦[null]¦{a: b}¦|¦>-¦\
    &a b¦*a¦Secret¦Namespace¦List¦Component¦Kustomization¦flux-system¦2020-01-01";
const FORMATS: [&str; 8] = ["human", "json", "markdown", "github", "sarif", "gitlab", "junit", "mermaid"];

/// Runs `case` on the numbers from the start, and names the one that fails.
fn fuzz(quick_cases: u64, mut case: impl FnMut(&mut Rng)) {
    let number = |name| env::var(name).ok().map(|text| text.parse::<u64>().unwrap());
    let (seconds, first, start) = (number("PRUNELINT_FUZZ_SECONDS"), number("PRUNELINT_FUZZ_START"), Instant::now());
    let mut done = 0;
    while seconds.map_or(done < quick_cases, |seconds| start.elapsed().as_secs() < seconds) {
        let seed = first.unwrap_or(0) + done;
        let outcome = panic::catch_unwind(panic::AssertUnwindSafe(|| case(&mut Rng::with_seed(seed))));
        assert!(outcome.is_ok(), "case {seed} fails");
        done += 1;
    }
    println!("{done} cases in {} s", start.elapsed().as_secs());
}

fn pick<'a>(choices: &'a str, random: &mut Rng) -> &'a str {
    random.choice(choices.split('¦').collect::<Vec<_>>()).unwrap()
}

fn mutated(text: &str, random: &mut Rng) -> String {
    let mut characters: Vec<char> = text.chars().collect();
    for _ in 0..random.usize(1..4) {
        let start = random.usize(..=characters.len());
        let end = characters.len().min(start + random.usize(..6));
        let piece = characters[start..end].to_vec();
        match random.usize(..5) {
            0 => _ = characters.drain(start..end),
            1 => _ = characters.splice(start..start, piece.repeat(random.usize(1..20))),
            2 => _ = characters.splice(start..end, pick(TOKENS, random).chars()),
            _ => _ = characters.splice(start..start, pick(TOKENS, random).chars()),
        }
    }
    characters.into_iter().collect()
}

/// Mostly edits that leave valid YAML, so that they reach the stages behind the parser.
fn mutated_manifest(text: &str, donor: &str, random: &mut Rng) -> String {
    let mut lines: Vec<String> = text.lines().chain([""]).map(String::from).collect();
    let (at, other) = (random.usize(..lines.len()), random.usize(..lines.len()));
    let borrowed = random.choice(donor.lines().collect::<Vec<_>>()).unwrap_or_default();
    let indent = |line: &str| line.len() - line.trim_start().len();
    let block_end = at + 1 + lines[at + 1..].iter().take_while(|line| indent(line) > indent(&lines[at])).count();
    let line = lines[at].clone();
    let (key, value) = line.split_once(':').or(line.split_once('-')).unwrap_or_default();
    let key = &line[..line.len().min(key.len() + 1)];
    let replacement = match random.usize(..8) {
        0 => String::new(),
        1 => lines[at..block_end].iter().cycle().take(2 * (block_end - at)).map(|line| line.clone() + "\n").collect(),
        2 => lines[other].clone(),
        3 => format!("{key}{}", borrowed.split_once(':').unwrap_or_default().1),
        4 => format!("{key} {}", quoted(&mutated(value.trim(), random))),
        5 => mutated(&lines[at..block_end].join("\n"), random),
        _ => format!("{key} {}", pick(VALUES, random)),
    };
    lines.splice(at..block_end, [replacement]);
    lines.join("\n")
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

#[track_caller]
fn assert_sound(repo: &Repo, arguments: &[&str]) {
    let mut command = isolated(env::var_os("PRUNELINT_FUZZ_BINARY").unwrap_or(env!("CARGO_BIN_EXE_prunelint").into()));
    command.current_dir(repo.path()).args(arguments);
    let run = Run::of(command.env("PRUNELINT_MAX_SECONDS", "20").env("PRUNELINT_MAX_MEMORY", "500"));
    let is_sound = match run.status {
        0 | 1 if arguments.iter().any(|it| matches!(*it, "json" | "sarif" | "gitlab")) => !run.json().is_null(),
        0 | 1 => !run.stdout.contains(|it: char| it.is_control() && !matches!(it, '\n' | '\t')),
        2 => run.stderr.starts_with("error: ") && !run.stderr.contains("nothing was checked"),
        _ => false,
    };
    assert!(is_sound, "{arguments:?} ends with {}: {}\n{}", run.status, run.stderr, repo.git(&["diff", "HEAD"]));
}

/// An owner or two for each of our grammars. `@TEXT@` stands for a mutation of one of the samples, and `@N@` is unique.
fn grammars() -> Vec<(String, &'static str)> {
    let flux = |spec: &str| kustomization("k@N@", "./apps/docs") + spec;
    let patched = |target: &str, patch: &str| flux(&format!("  patches: [{{target: {target}, patch: {patch}}}]\n"));
    let argo = |kind: &str, spec: &str| {
        format!(
            "apiVersion: argoproj.io/v1alpha1\nkind: {kind}\nmetadata: {{name: a@N@, namespace: argocd}}\nspec: {spec}\n"
        )
    };
    let spec = |source: &str| {
        format!("{{project: default, destination: {{name: in-cluster}}, source: {{repoURL: '{ORIGIN}', {source}}}}}")
    };
    let set = |generator: &str, name: &str| {
        let template = format!("{{metadata: {{name: {name}}}, spec: {}}}", spec("path: apps/docs"));
        argo("ApplicationSet", &format!("{{goTemplate: true, generators: [{generator}], template: {template}}}"))
    };
    let source = format!(
        "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {{name: s@N@, namespace: flux-system}}\n\
         spec: {{url: '{ORIGIN}', @FIELD@}}\n---\n{}",
        flux("").replace("    name: flux-system", "    name: s@N@")
    );
    let removal = "'- {op: remove, path: /spec}'";
    let globs = "apps/*¦**/*.yaml¦{site,b}.y[a-z]ml¦apps/[^d]?*/**";
    vec![
        (
            flux("  postBuild: {substitute: {A: aé.b/c, B: ''}}\n  namePrefix: @TEXT@\n"),
            "${A:1:2}¦${A//./-}¦${B:=${A^^}}¦${A##*[./]}¦${#A}$${A}¦${A/%c/\\/}¦${A: -2}¦${A%?}${A,}",
        ),
        (flux("  timeout: @TEXT@\n"), "1h30m¦1.5s¦100ms"),
        (patched("{labelSelector: @TEXT@}", removal), "a=b,c!=d¦a in (b, c),!d¦x.io/a notin (b)¦a>1"),
        (patched("{name: @TEXT@}", removal), "si.*¦(a|site){1,2}¦${A}\\w+"),
        (
            patched("{kind: Deployment}", "@TEXT@"),
            "- {op: move, from: /spec/template, path: /a~1b}¦{kind: A, metadata: {name: a}, spec: {$patch: replace}}",
        ),
        (
            kustomization("k@N@", "./built/@N@"),
            "spec.template.spec.containers.[name=site].image¦metadata.annotations.[a.b/c]¦spec.*.0.-¦metadata.name.a\\.b",
        ),
        (source.replace("@FIELD@", "ref: {semver: @TEXT@}"), ">=1.0.0 <2¦1.x || ~0.1¦1.0 - 2.0¦^v1.2.3-rc.1"),
        (source.replace("@FIELD@", "ref: {name: @TEXT@}"), "refs/tags/v1.2.3¦refs/heads/a/b"),
        (source.replace("@FIELD@", "ignore: @TEXT@"), "/*\n!/apps/**/s[a-z]te.yaml¦docs/"),
        (argo("Application", &spec("path: apps, directory: {recurse: true, include: @TEXT@}")), globs),
        (
            argo("Application", &spec("chart: a, helm: {parameters: [{name: @TEXT@, value: b}]}")),
            "a.b[1].c¦a\\.b[0][2]",
        ),
        (
            set(
                &format!("{{git: {{repoURL: '{ORIGIN}', directories: [{{path: @TEXT@}}]}}}}"),
                "'g@N@{{.path.basename}}'",
            ),
            globs,
        ),
        (
            set("{list: {elements: [{a: bé, l: [1, x]}]}}", "@TEXT@"),
            "{{.a | trunc 2 | upper}}¦{{range $i, $x := .l}}{{printf \"%03d\" $i}}{{end}}¦{{substr 1 2 .a}}{{index .l 1}}¦{{dig \"a\" 1 . | toJson | indent 2}}",
        ),
    ]
}

#[test]
fn our_grammars_take_any_text() {
    const TEXTS_PER_GRAMMAR: usize = 8;
    let (repo, grammars) = (Repo::flux(), grammars());
    let parent = kustomization("texts", "./texts");
    repo.write("clusters/prod/texts.yaml", parent).write("texts/a.yaml", config_map("docs", "a")).commit("Base");
    repo.git(&["tag", "v1.2.3"]);
    fuzz(4, |random| {
        for (number, (template, samples)) in
            grammars.iter().cycle().take(TEXTS_PER_GRAMMAR * grammars.len()).enumerate()
        {
            let text = quoted(&mutated(pick(samples, random), random));
            let owner = template.replace("@N@", &number.to_string()).replace("@TEXT@", &text);
            if template.contains("./built/") {
                let target = format!("{{select: {{}}, fieldPaths: [{text}], options: {{create: {}}}}}", random.bool());
                let source = if random.bool() { "metadata.name" } else { &text };
                let replacement = format!("{{source: {{kind: Deployment, fieldPath: {source}}}, targets: [{target}]}}");
                let built = format!("resources: [../../apps/docs/site.yaml]\nreplacements: [{replacement}]\n");
                repo.write(&format!("built/{number}/kustomization.yaml"), built);
            }
            // An owner of its own for each, so that one refusal hides no other text.
            let wrapper = kustomization(&format!("w{number}"), &format!("./wrapped/{number}"));
            repo.write(&format!("texts/{number}.yaml"), wrapper);
            repo.write(&format!("wrapped/{number}/owner.yaml"), owner);
        }
        let patterns =
            (0..TEXTS_PER_GRAMMAR).map(|_| mutated(pick("clusters/*:Deployment/docs/*¦*/site¦K*", random), random));
        let allow = format!("--allow={}", patterns.collect::<Vec<_>>().join(","));
        assert_sound(&repo, &["check", &allow, "--format", random.choice(FORMATS).unwrap()]);
    });
}

#[test]
fn ranges_and_messages_take_any_text() {
    let repo = Repo::flux();
    repo.branch().commit("Change");
    let repository = Repository::discover(repo.path()).unwrap();
    fuzz(500, |random| {
        let spec = mutated(pick("main..change¦HEAD~1...HEAD^{commit}¦main@{0}¦:/Base¦@^-¦HEAD:apps", random), random);
        if let Err(error) = repository.compare(&Range::Commits { spec: spec.clone(), exact: random.bool() }) {
            assert!(error.remedy.is_some(), "{spec:?}: {error}");
        }
        let message = mutated("<!-- a -->\n- `Prune-Allow: A/b/*, 'c:D/e'`\n", random);
        let patterns = prunelint::rules::Trailers::of(std::slice::from_ref(&message)).patterns;
        assert!(patterns.iter().all(|it| !it.is_empty() && !it.contains([',', '\n'])), "{message:?}");
    });
}

#[test]
fn what_is_printed_reads_back_the_same() {
    let sample =
        "a: &a {b: [1, 0x1f, 'c', \"d\\n\"], e: ~}\nf: |\n  g\n   h\ni:\n- *a\n- j: >-\n    k\n  ? l\n  : yes\n";
    let start = Span::start_of("f.yaml");
    fuzz(2000, |random| {
        let text = mutated(sample, random);
        for document in parse(&text, start).iter().flatten().filter(|document| document.is_map()) {
            let mut printed = String::new();
            to_yaml(document, &mut printed);
            let again = parse(&printed, start).unwrap_or_else(|fault| panic!("{text:?} as {printed:?}: {fault}"));
            assert!(again[0] == *document, "{text:?} as {printed:?}");
        }
    });
}

/// A repository with the files of `directory` committed, and those of them that may be mutated.
fn seeded(directory: &Path) -> (Repo, Vec<(String, String)>) {
    let repo = Repo::empty();
    repo.copy(directory).commit("Base");
    let names = repo.git(&["ls-files", "*.yaml", "*.yml"]);
    let files =
        names.lines().filter_map(|name| Some((name.to_owned(), fs::read_to_string(repo.path().join(name)).ok()?)));
    let files = files.filter(|(_, text)| text.len() < 1 << 16).collect();
    (repo, files)
}

#[test]
fn mutated_repositories_go_through_the_whole_pipeline() {
    let own = ["examples/fleet", "rules/examples/flux", "rules/examples/argocd"];
    let directories: Vec<PathBuf> = match env::var_os("PRUNELINT_FUZZ_TREES") {
        Some(list) => env::split_paths(&list).collect(),
        None => own.iter().map(|it| Path::new(env!("CARGO_MANIFEST_DIR")).join(it)).collect(),
    };
    let trees: Vec<_> = directories.iter().map(|directory| seeded(directory)).collect();
    fuzz(40, |random| {
        let (repo, files) = &trees[random.usize(..trees.len())];
        let chosen: Vec<_> =
            (0..random.usize(1..3 + files.len() / 20)).map(|_| &files[random.usize(..files.len())]).collect();
        for (name, text) in &chosen {
            repo.write(name, mutated_manifest(text, &files[random.usize(..files.len())].1, random));
        }
        match random.usize(..8) {
            0 => assert_sound(repo, &["diff"]),
            1 => assert_sound(repo, &["audit"]),
            // The other way round, so that the base is the damaged side.
            3 | 4 => {
                // `stash` fails on a file that is touched and not changed, unless the index is refreshed.
                repo.git(&["status"]);
                assert_sound(repo, &["check", "--exact", &format!("{}..HEAD", repo.git(&["stash", "create"]))]);
            }
            2 => assert_sound(repo, &[pick("render¦tree", random)]),
            _ => assert_sound(repo, &["check", "--format", random.choice(FORMATS).unwrap()]),
        }
        chosen.iter().for_each(|(name, text)| _ = repo.write(name, text));
    });
}
