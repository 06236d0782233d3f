//! A stand-in for GitHub: a repository to clone, the events of its jobs, and an API on loopback.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};
use tempfile::TempDir;
use tiny_http::{Header, Request, Response, Server};

use crate::support::{ORIGIN, Repo, Run, isolated};

pub const TOKEN: &str = "ghs_sample0token";
pub const API: &str = "/repos/example/fleet";
/// The same repository on GitLab.
pub const PROJECT_API: &str = "/projects/5";
pub const ALLOW: &str = "Prune-Allow: Cluster/store/orders";

/// Drops the line that keeps the database.
pub fn drop_database(repo: &Repo) -> &Repo {
    repo.edit("apps/store/kustomization.yaml", "  - database.yaml\n", "")
}

/// A status, headers and a body.
type Hitch = (u16, Vec<(&'static str, String)>, &'static str);

#[derive(Default)]
pub struct State {
    /// The status and body for a path. For a redirect the body is the location.
    pub routes: HashMap<String, (u16, Vec<u8>)>,
    /// What the next requests get in place of their answers: a status, headers and a message.
    pub hitches: Vec<Hitch>,
    pub comments: Vec<Value>,
    pub is_read_only: bool,
    /// As `METHOD path`, with the `Authorization` header.
    pub requests: Vec<(String, Option<String>)>,
}

pub struct Hub {
    pub origin: Repo,
    pub url: String,
    server: Arc<Server>,
    state: Arc<Mutex<State>>,
}

pub struct Job {
    pub clone: Repo,
    /// The runner's own files.
    pub temp: TempDir,
    pub variables: HashMap<&'static str, String>,
}

impl Hub {
    /// With the sample fleet on `main`, and on the branch `change`.
    pub fn new() -> Self {
        let origin = Repo::flux();
        origin.branch();
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let hub = Self { origin, url: format!("http://{}", server.server_addr()), server, state: Arc::default() };
        let (server, state) = (hub.server.clone(), hub.state.clone());
        std::thread::spawn(move || server.incoming_requests().for_each(|request| serve(&state, request)));
        hub
    }

    /// With the database dropped on `change`.
    pub fn with_loss() -> Self {
        let hub = Self::new();
        drop_database(&hub.origin).commit("Tidy the store");
        hub
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn answer(&self, path: &str, body: Value) {
        self.state().routes.insert(format!("{API}/{path}"), (200, body.to_string().into()));
    }

    pub fn comments(&self) -> Vec<String> {
        self.state().comments.iter().map(|comment| comment["body"].as_str().unwrap().to_owned()).collect()
    }

    pub fn commit(&self, spec: &str) -> String {
        self.origin.git(&["rev-parse", spec])
    }

    /// Pull request 7, of `change` into `main`, as events and the API give it.
    pub fn pull(&self, body: Option<&str>) -> Value {
        let end = |branch| json!({"ref": branch, "sha": self.commit(branch), "repo": {"full_name": "example/fleet"}});
        json!({"number": 7, "state": "open", "body": body, "merged_at": null, "labels": [],
               "base": end("main"), "head": end("change")})
    }

    pub fn pull_request(&self, body: Option<&str>) -> Job {
        self.origin.git(&["checkout", "-q", "--detach", "main"]);
        self.origin.git(&["merge", "-q", "--no-ff", "-m", "Test merge", "change"]);
        self.origin.git(&["update-ref", "refs/pull/7/merge", "HEAD"]);
        self.origin.git(&["checkout", "-q", "change"]);
        self.answer("pulls/7", self.pull(body));
        let payload = json!({"action": "synchronize", "number": 7, "pull_request": self.pull(body)});
        self.job("pull_request", "refs/pull/7/merge", payload)
    }

    /// `change` is squashed in the queue, which leaves none of its messages.
    pub fn merge_group(&self, body: Option<&str>) -> Job {
        let queue = format!("gh-readonly-queue/main/pr-7-{}", self.commit("main"));
        self.answer("pulls/7", self.pull(body));
        self.origin.git(&["checkout", "-q", "-B", &queue, "main"]);
        self.squash();
        let reference = format!("refs/heads/{queue}");
        let group = json!({"head_sha": self.commit(&queue), "head_ref": reference,
                           "base_sha": self.commit("main"), "base_ref": "refs/heads/main"});
        self.job("merge_group", &reference, json!({"action": "checks_requested", "merge_group": group}))
    }

    /// The push that follows a squash of `change` into `main`.
    pub fn squash_merge(&self, body: Option<&str>) -> Job {
        let (mut pull, before) = (self.pull(body), self.commit("main"));
        (pull["state"], pull["merged_at"]) = (json!("closed"), json!("2026-01-01T00:00:00Z"));
        self.origin.git(&["checkout", "-q", "main"]);
        self.squash();
        self.answer(&format!("commits/{}/pulls", self.commit("main")), json!([pull]));
        self.push("main", &before)
    }

    fn squash(&self) {
        let message = self.origin.git(&["log", "-1", "--format=%B", "change"]);
        self.answer("pulls/7/commits", json!([{"sha": self.commit("change"), "commit": {"message": message}}]));
        self.origin.git(&["merge", "-q", "--squash", "change"]);
        self.origin.commit("Squash (#7)").git(&["checkout", "-q", "change"]);
    }

    pub fn push(&self, branch: &str, before: &str) -> Job {
        let reference = format!("refs/heads/{branch}");
        let payload = json!({"ref": reference, "before": before, "after": self.commit(branch), "deleted": false});
        self.job("push", &reference, payload)
    }

    /// What actions/checkout leaves by default: one commit, detached.
    pub fn shallow_clone(&self, reference: &str) -> Repo {
        let clone = Repo::empty();
        clone.git(&["config", &format!("url.file://{}.insteadOf", self.origin.path().display()), ORIGIN]);
        clone.git(&["fetch", "-q", "--depth=1", "origin", &self.commit(reference)]);
        clone.git(&["checkout", "-q", "--detach", "FETCH_HEAD"]);
        clone
    }

    pub fn job(&self, event: &str, reference: &str, mut payload: Value) -> Job {
        payload["repository"] = json!({"full_name": "example/fleet", "default_branch": "main"});
        let temp = TempDir::new().unwrap();
        let file = |name: &str| temp.path().join(name).display().to_string();
        fs::write(file("event"), payload.to_string()).unwrap();
        let variables = HashMap::from([
            ("GITHUB_ACTIONS", "true".into()),
            ("GITHUB_EVENT_NAME", event.into()),
            ("GITHUB_EVENT_PATH", file("event")),
            ("GITHUB_REF", reference.into()),
            ("GITHUB_SHA", self.commit(reference)),
            ("GITHUB_JOB", "prunelint".into()),
            ("GITHUB_REPOSITORY", "example/fleet".into()),
            ("GITHUB_API_URL", self.url.clone()),
            ("GITHUB_SERVER_URL", self.url.clone()),
            ("GITHUB_STEP_SUMMARY", file("summary")),
            ("GITHUB_OUTPUT", file("output")),
            ("RUNNER_TEMP", file("")),
            ("NO_PROXY", "127.0.0.1".into()),
            ("no_proxy", "127.0.0.1".into()),
        ]);
        Job { clone: self.shallow_clone(reference), temp, variables }
    }
}

impl Drop for Hub {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn serve(state: &Mutex<State>, mut request: Request) {
    let mut state = state.lock().unwrap();
    let (method, url) = (request.method().to_string(), request.url().to_owned());
    let (path, query) = url.split_once('?').unwrap_or((&url, ""));
    let authorization = request.headers().iter().find(|header| header.field.equiv("Authorization"));
    state.requests.push((format!("{method} {path}"), authorization.map(|header| header.value.to_string())));
    if let Some((status, headers, message)) = state.hitches.pop() {
        let mut response = Response::from_string(json!({"message": message}).to_string()).with_status_code(status);
        headers.into_iter().for_each(|(name, value)| response.add_header(Header::from_bytes(name, value).unwrap()));
        return drop(request.respond(response));
    }
    let sent: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
    let (status, body) = state.routes.get(path).cloned().unwrap_or_else(|| {
        let (status, body) =
            state.answer(&method, path.trim_start_matches(API).trim_start_matches(PROJECT_API), query, &sent["body"]);
        (status, body.to_string().into())
    });
    let mut response = Response::from_data(body.clone()).with_status_code(status);
    if status == 302 {
        response.add_header(Header::from_bytes("Location", body).unwrap());
    }
    _ = request.respond(response);
}

impl State {
    fn answer(&mut self, method: &str, path: &str, query: &str, text: &Value) -> (u16, Value) {
        let last_number = |text: &str| text.rsplit(['/', '=']).next().unwrap().parse::<usize>().unwrap();
        match (method, path) {
            ("GET", "/issues/7/comments" | "/merge_requests/7/notes") => {
                (200, self.comments.iter().skip((last_number(query) - 1) * 100).take(100).cloned().collect())
            }
            ("GET", _) if path.starts_with("/commits/") => (200, json!([])),
            ("GET", "/user") => (403, json!({"message": "Resource not accessible by integration"})),
            ("POST" | "PATCH" | "PUT", _) if self.is_read_only => (403, json!({"message": format!("{TOKEN} may not")})),
            ("POST", "/issues/7/comments") => (201, self.add_comment("github-actions[bot]", text.as_str().unwrap())),
            ("POST", "/merge_requests/7/notes") => {
                self.comments.push(json!({"id": self.comments.len(), "author": {"username": "gate"}, "body": text}));
                (201, json!({}))
            }
            ("PATCH" | "PUT", _) if (method == "PUT") == path.starts_with("/merge_requests/7/notes/") => {
                self.comments[last_number(path)]["body"] = text.clone();
                (200, self.comments[last_number(path)].clone())
            }
            _ => (404, json!({"message": "Not Found"})),
        }
    }

    pub fn add_comment(&mut self, login: &str, body: &str) -> Value {
        let user = json!({"login": login, "type": if login.ends_with("[bot]") { "Bot" } else { "User" }});
        let comment = json!({"id": self.comments.len(), "user": user, "body": body});
        self.comments.push(comment.clone());
        comment
    }
}

impl Job {
    pub fn with(mut self, name: &'static str, value: &str) -> Self {
        self.variables.insert(name, value.into());
        self
    }

    /// Sets one field of the event.
    pub fn with_field(self, pointer: &str, value: Value) -> Self {
        let mut payload: Value = serde_json::from_str(&self.file("event")).unwrap();
        *payload.pointer_mut(pointer).unwrap() = value;
        fs::write(self.temp.path().join("event"), payload.to_string()).unwrap();
        self
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = isolated(program);
        command.current_dir(self.clone.path()).envs(&self.variables);
        command
    }

    /// Runs `prunelint ci`, which must never show the token.
    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> Run {
        let mut command = self.command(env!("CARGO_BIN_EXE_prunelint"));
        let run = Run::of(command.env("GITHUB_TOKEN", TOKEN).arg("ci").args(arguments));
        assert!(![&run.stdout, &run.stderr, &self.file("summary")].iter().any(|text| text.contains(TOKEN)));
        run
    }

    /// `event`, `summary` or `output`.
    pub fn file(&self, name: &str) -> String {
        fs::read_to_string(self.temp.path().join(name)).unwrap_or_default()
    }
}

/// Checks the exit status, and returns all that was printed, on one line.
#[track_caller]
pub fn exits(status: i32, run: Run) -> String {
    assert_eq!(run.status, status, "{}{}", run.stdout, run.stderr);
    format!("{} {}", run.stdout, run.stderr).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Writes a shell script that can be run.
pub fn script(repo: &Repo, file: &str, body: &str) {
    use std::os::unix::fs::PermissionsExt;
    repo.write(file, format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(repo.path().join(file), fs::Permissions::from_mode(0o755)).unwrap();
}
