//! The steps of `action.yml`, run as a runner would. The release that they download wraps the binary under test.

use std::collections::HashMap;
use std::fs;

use serde_json::{Value, json};

use crate::hub::{ALLOW, Hub, Job, TOKEN, exits, script};
use crate::support::{ORIGIN, Repo, Run, application, config_map, isolated};

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");
const ASSETS: &str = concat!("/someone/prunelint/releases/download/v", env!("CARGO_PKG_VERSION"));
const ARCHIVE: &str = "prunelint-x86_64-unknown-linux-musl.tar.gz";

/// The Action, with a release of it on the hub.
struct Action {
    /// Stand-ins for the binary and for cargo, which note their arguments here.
    tools: Repo,
    context: HashMap<String, String>,
    /// What was saved, by its key, oldest first.
    caches: Vec<(String, Repo)>,
}

impl Action {
    fn released_on(hub: &Hub) -> Self {
        let tools = Repo::empty();
        let (home, binary) = (tools.path().display(), env!("CARGO_BIN_EXE_prunelint"));
        let download = r#"[ ! -f download ] || { mkdir -p "$PRUNELINT_CACHE_DIR"; touch "$PRUNELINT_CACHE_DIR/$(cat download)"; }"#;
        script(
            &tools,
            "prunelint",
            &format!(r#"{download}; printf '%s\n' "$@" >{home}/arguments; exec {binary} "$@""#),
        );
        let install = format!(r#"echo "$PWD $*" >{home}/built; for root; do :; done; cp {home}/prunelint "$root/bin""#);
        script(&tools, "bin/cargo", &install);
        let release = r#"source action/release.sh; source_fingerprint >"$0/source.sha256"
            package "$0/prunelint" x86_64-unknown-linux-musl "$0""#;
        exits(0, Run::of(isolated("bash").current_dir(PROJECT).args(["-ec", release]).arg(tools.path())));
        for asset in ["source.sha256", ARCHIVE, &format!("{ARCHIVE}.sha256")] {
            hub.state().routes.insert(format!("{ASSETS}/{asset}"), (200, fs::read(tools.path().join(asset)).unwrap()));
        }
        let context =
            [("github.token", TOKEN), ("github.action_repository", "someone/prunelint"), ("github.job", "prunelint")];
        Self { tools, context: context.map(|(name, value)| (name.into(), value.into())).into(), caches: Vec::new() }
    }

    /// Returns the first script that fails, or else the last.
    fn run(&mut self, job: &Job, inputs: &[(&str, &str)]) -> Run {
        let definition = definition();
        self.context.retain(|name, _| !name.starts_with("steps."));
        for (name, input) in definition["inputs"].as_object().unwrap() {
            let given = inputs.iter().find(|(given, _)| given == name).map(|(_, value)| value.to_string());
            self.context.insert(format!("inputs.{name}"), given.unwrap_or_else(|| self.expand(&input["default"])));
        }
        let mut last: Option<Run> = None;
        for step in definition["runs"]["steps"].as_array().unwrap() {
            let condition = step["if"].as_str().unwrap_or("true");
            let has_failed = last.as_ref().is_some_and(|run| run.status != 0);
            if self.evaluate(condition).is_empty() || (has_failed && !condition.contains("always()")) {
                continue;
            }
            match step["uses"].as_str() {
                Some(action) => self.use_cache(action, step),
                None => last = Some(self.run_step(job, step)),
            }
        }
        last.unwrap()
    }

    /// Stands in for actions/cache.
    fn use_cache(&mut self, action: &str, step: &Value) {
        let [path, key] = ["path", "key"].map(|name| self.expand(&step["with"][name]));
        if action.starts_with("actions/cache/save@") {
            let archive = Repo::empty();
            archive.copy(path.as_ref());
            return self.caches.push((key, archive));
        }
        assert!(action.starts_with("actions/cache/restore@"));
        let prefix = self.expand(&step["with"]["restore-keys"]);
        if let Some((key, archive)) = self.caches.iter().rfind(|(key, _)| key.starts_with(&prefix)) {
            fs::create_dir_all(&path).unwrap();
            for file in fs::read_dir(archive.path()).unwrap().map(Result::unwrap).filter(|it| it.path().is_file()) {
                fs::copy(file.path(), format!("{path}/{}", file.file_name().display())).unwrap();
            }
            self.context
                .insert(format!("steps.{}.outputs.cache-matched-key", step["id"].as_str().unwrap()), key.clone());
        }
    }

    fn run_step(&mut self, job: &Job, step: &Value) -> Run {
        let text = step["run"].as_str().unwrap();
        assert!(!text.contains("${{"), "a script must take values from its environment");
        let mut command = job.command(step["shell"].as_str().unwrap());
        command.args(["--noprofile", "--norc", "-e", "-o", "pipefail", "-c", text]);
        command.envs([("GITHUB_ACTION_PATH", PROJECT), ("RUNNER_OS", "Linux"), ("RUNNER_ARCH", "X64")]);
        command.env("PATH", format!("{}/bin:{}", self.tools.path().display(), std::env::var("PATH").unwrap()));
        command.envs(step["env"].as_object().unwrap().iter().map(|(name, value)| (name, self.expand(value))));
        fs::write(job.temp.path().join("output"), "").unwrap();
        let run = Run::of(&mut command);
        assert!(!run.stdout.contains(TOKEN) && !run.stderr.contains(TOKEN));
        for (name, value) in job.file("output").lines().map(|line| line.split_once('=').unwrap()) {
            self.context.insert(format!("steps.{}.outputs.{name}", step["id"].as_str().unwrap()), value.into());
        }
        run
    }

    fn expand(&self, value: &Value) -> String {
        let text = value.as_str().unwrap();
        let expression = regex::Regex::new(r"\$\{\{ (.*?) \}\}").unwrap();
        expression.replace_all(text, |found: &regex::Captures| self.evaluate(&found[1])).into()
    }

    /// As much of GitHub's expressions as the Action uses. False is empty.
    fn evaluate(&self, expression: &str) -> String {
        for operator in [" || ", " && ", " == ", " != "] {
            let Some((left, right)) = expression.split_once(operator) else { continue };
            let (left, right) = (self.evaluate(left), self.evaluate(right));
            return match operator.trim() {
                "||" | "&&" if left.is_empty() == (operator == " || ") => right,
                "||" | "&&" => left,
                _ => "true".repeat(usize::from((left == right) == (operator == " == "))),
            };
        }
        match expression {
            "true" | "always()" => "true".into(),
            _ if expression.starts_with('\'') => expression.trim_matches('\'').into(),
            _ if expression.starts_with("steps.") => self.context.get(expression).cloned().unwrap_or_default(),
            _ => self.context[expression].clone(),
        }
    }

    fn output(&self, name: &str) -> String {
        self.expand(&definition()["outputs"][name]["value"])
    }

    fn was_built(&self) -> bool {
        self.tools.path().join("built").exists()
    }
}

fn definition() -> Value {
    serde_yaml::from_str(&fs::read_to_string(format!("{PROJECT}/action.yml")).unwrap()).unwrap()
}

#[test]
fn each_event_is_stopped_until_the_body_acknowledges_the_loss() {
    for event in [Hub::pull_request, Hub::merge_group, Hub::squash_merge] {
        for (body, status, outputs) in
            [(None, 1, ["failed", "2", "0", "1"]), (Some(ALLOW), 0, ["passed", "0", "0", "1"])]
        {
            let hub = Hub::with_loss();
            let mut action = Action::released_on(&hub);
            assert!(exits(status, action.run(&event(&hub, body), &[])).contains("Cluster/store/orders"));
            assert_eq!(["result", "errors", "warnings", "lost"].map(|name| action.output(name)), outputs);
            assert_eq!(action.tools.read("arguments"), "ci\n-C\n.\n--fail-on=error\n--fetch\n");
            assert!(!action.was_built());
            for (request, token) in &hub.state().requests {
                assert_eq!(token.is_none(), request.contains(ASSETS), "{request}");
            }
        }
    }
}

#[test]
fn another_repository_is_given_as_a_source_or_as_the_fleet() {
    const SHOP: &str = "https://git.example.com/example/shop.git";
    let (owners, shop) = (Repo::empty(), Repo::empty());
    owners.write("argo/docs.yaml", application("docs", "path: apps/docs")).commit("Start");
    shop.write("shop/a.yaml", config_map("shop", "basket")).commit("Start");
    let path = |repo: &Repo| repo.path().display().to_string();

    let hub = Hub::new();
    let owner = application("shop", "path: shop").replace(ORIGIN, SHOP);
    hub.origin.write("clusters/prod/shop.yaml", owner).commit("Add the shop");
    let (mut action, job) = (Action::released_on(&hub), hub.pull_request(None));
    action.run(&job, &[("source", &format!("{SHOP}={}", path(&shop))), ("fetch", "false")]);
    assert!(job.file("summary").contains("ConfigMap/shop/basket"), "{}", job.file("summary"));

    hub.origin.write("apps/docs/theme.yaml", config_map("docs", "theme")).commit("Add a theme");
    let job = hub.pull_request(None);
    exits(0, action.run(&job, &[("fleet", &path(&owners)), ("fetch", "false")]));
    assert!(job.file("summary").contains("1 added in argo"), "{}", job.file("summary"));
}

#[test]
fn a_fork_gets_the_verdict_without_a_comment() {
    let hub = Hub::with_loss();
    hub.state().is_read_only = true;
    let job = hub.pull_request(None).with_field("/pull_request/head/repo/full_name", json!("stranger/fleet"));
    assert!(exits(1, Action::released_on(&hub).run(&job, &[])).contains("a fork's token cannot write"));
    assert!(job.file("summary").contains(ALLOW));
}

#[test]
fn shell_syntax_in_the_body_and_the_inputs_stays_text() {
    let hub = Hub::with_loss();
    let syntax = r#"'"; touch ran; $(touch ran) `touch ran` * \ ${{ github.token }}"#;
    let job = hub.pull_request(Some(&format!("{syntax}\n::add-mask::x\nPrune-Allow: {syntax}\n{ALLOW}")));
    let mut action = Action::released_on(&hub);
    let inputs = [
        ("allow", syntax),
        ("cluster", "clusters/*\n--help\n"),
        ("save", "sarif=a report.sarif"),
        ("fetch", "false"),
        ("diff", "true"),
        ("comment", "false"),
    ];
    assert!(!exits(0, action.run(&job, &inputs)).contains("::add-mask"));
    let options =
        "--fail-on=error\n--cluster=clusters/*\n--cluster=--help\n--save=sarif=a report.sarif\n--diff\n--no-comment";
    assert_eq!(action.tools.read("arguments"), format!("ci\n-C\n.\n--allow={syntax}\n{options}\n"));
    assert_eq!(job.clone.git(&["status", "--short"]), r#"?? "a report.sarif""#);
    assert!(exits(2, action.run(&job, &[("fetch", "no")])).contains("`fetch` must be true or false"));
}

#[test]
fn a_ref_without_a_release_of_its_source_is_built() {
    for answer in [(404, vec![]), (200, b"another source".to_vec())] {
        let hub = Hub::with_loss();
        let mut action = Action::released_on(&hub);
        hub.state().routes.insert(format!("{ASSETS}/source.sha256"), answer);
        exits(1, action.run(&hub.pull_request(None), &[]));
        assert!(action.tools.read("built").starts_with(&format!("{PROJECT} install --locked")));
    }
}

#[test]
fn a_damaged_download_is_not_run() {
    let hub = Hub::with_loss();
    let mut action = Action::released_on(&hub);
    hub.state().routes.get_mut(&format!("{ASSETS}/{ARCHIVE}")).unwrap().1.push(0);
    assert!(exits(2, action.run(&hub.pull_request(None), &[])).contains("does not match its checksum"));
    assert!(!action.tools.path().join("arguments").exists());
    assert_eq!(action.output("result"), "error");
}

#[test]
fn downloads_are_kept_for_the_next_run_even_by_one_that_fails() {
    let hub = Hub::with_loss();
    let mut action = Action::released_on(&hub);
    // Each run is on a new machine, and downloads this file.
    let mut run = |file: &str, inputs: &[(&str, &str)]| {
        let job = hub.pull_request(None);
        job.clone.write("download", file);
        exits(1, action.run(&job, inputs));
        (action.caches.len(), fs::read_dir(&action.context["steps.install.outputs.cache"]).unwrap().count())
    };
    assert_eq!([run("a", &[]), run("a", &[]), run("b", &[])], [(1, 1), (1, 1), (2, 2)]);
    assert_eq!(run("c", &[("cache", "false")]), (2, 1));
}

#[test]
fn a_bad_input_is_annotated_and_is_the_result() {
    let hub = Hub::with_loss();
    let (mut action, job) = (Action::released_on(&hub), hub.pull_request(None));
    for (input, words) in
        [(("fail-on", "warn"), "error, warning"), (("save", "sarf=p"), "sarif"), (("fetch", "no"), "true")]
    {
        let log = exits(2, action.run(&job, &[input]));
        assert!(log.lines().any(|line| line.starts_with("::error") && line.contains(words)), "{log}");
        assert_eq!(job.file("output"), "result=error\n");
    }
}
