//! A chart repository, a registry and a Git server, on loopback.

use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::path::Path;
use std::process::Stdio;
use std::sync::{Arc, Mutex, OnceLock};

use sha2::{Digest, Sha256};
use tiny_http::{Header, Request, Response};

use crate::support::isolated;

pub struct Server {
    inner: Arc<tiny_http::Server>,
    /// `127.0.0.1:PORT`.
    pub host: String,
    requests: Arc<Mutex<Vec<String>>>,
    guard: Arc<OnceLock<Box<Handler>>>,
}

type Handler = dyn Fn(&mut Request) -> Option<Answer> + Send + Sync;

pub type Answer = Response<std::io::Cursor<Vec<u8>>>;

pub fn status(code: u16, header: &str, value: &str) -> Answer {
    Response::from_data(Vec::new()).with_status_code(code).with_header(Header::from_bytes(header, value).unwrap())
}

pub fn header(request: &Request, name: &'static str) -> String {
    request.headers().iter().find(|it| it.field.equiv(name)).map(|it| it.value.to_string()).unwrap_or_default()
}

impl Server {
    pub fn new(answer: impl Fn(&mut Request) -> Option<Answer> + Send + Sync + 'static) -> Self {
        let inner = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let (host, requests, guard) = (inner.server_addr().to_string(), Arc::default(), Arc::default());
        let server = Self { host, inner: inner.clone(), requests, guard };
        let (requests, guard, answer) = (server.requests.clone(), server.guard.clone(), Arc::new(answer));
        std::thread::spawn(move || {
            for mut request in inner.incoming_requests() {
                requests.lock().unwrap().push(format!("{} {}", request.url(), header(&request, "authorization")));
                let (guard, answer) = (guard.clone(), answer.clone());
                std::thread::spawn(move || {
                    let answer = guard.get().and_then(|guard| guard(&mut request)).or_else(|| answer(&mut request));
                    _ = request.respond(answer.unwrap_or_else(|| status(404, "reason", "none")));
                });
            }
        });
        server
    }

    /// From now on `guard` sees each request first, and may answer it.
    pub fn guarded(self, guard: impl Fn(&mut Request) -> Option<Answer> + Send + Sync + 'static) -> Self {
        assert!(self.guard.set(Box::new(guard)).is_ok());
        self
    }

    /// Gives `answer` to the first request for each path.
    pub fn hiccuping(self, answer: impl Fn() -> Answer + Send + Sync + 'static) -> Self {
        let seen = Mutex::new(HashSet::new());
        self.guarded(move |request| seen.lock().unwrap().insert(request.url().to_owned()).then(&answer))
    }

    /// How many requests so far hold `text` in their path or their `Authorization`.
    pub fn count(&self, text: &str) -> usize {
        self.requests().iter().filter(|request| request.contains(text)).count()
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.host)
    }

    /// The path of each request so far, and its `Authorization`.
    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }

    pub fn files(files: impl IntoIterator<Item = (String, Vec<u8>)>) -> Self {
        let files: HashMap<_, _> = files.into_iter().collect();
        Self::new(move |request| files.get(request.url()).cloned().map(Response::from_data))
    }

    /// Has this index, and each version of the chart as `/VERSION.tgz`.
    pub fn index(index: impl Into<Vec<u8>>) -> Self {
        let archives = super::versions().map(|(version, bytes)| (format!("/{version}.tgz"), bytes));
        Self::files(archives.into_iter().chain([("/index.yaml".into(), index.into())]))
    }

    /// Lists each version of the chart `wiki`, and has those whose archive is not empty.
    pub fn charts(versions: &[(&str, Vec<u8>)]) -> Self {
        let entries = versions.iter().map(|(it, _)| format!("    - {{version: {it}, urls: [files/wiki-{it}.tgz]}}\n"));
        let index = ("/index.yaml".into(), format!("entries:\n  wiki:\n{}", entries.collect::<String>()).into_bytes());
        let present = versions.iter().filter(|(_, bytes)| !bytes.is_empty());
        Self::files(present.map(|(it, bytes)| (format!("/files/wiki-{it}.tgz"), bytes.clone())).chain([index]))
    }

    /// Has them in every repository, and wants the token from `realm`. Blobs are at `storage` if that is not empty.
    pub fn registry(versions: &[(&str, Vec<u8>)], realm: &str, storage: &str) -> Self {
        let tags: Vec<_> = versions.iter().map(|(tag, _)| tag).collect();
        let mut files =
            HashMap::from([("tags/list".into(), serde_json::json!({"tags": tags}).to_string().into_bytes())]);
        for (tag, bytes) in versions {
            let layer = serde_json::json!({"mediaType": "application/vnd.cncf.helm.chart.content.v1.tar+gzip", "digest": digest(bytes)});
            files.insert(format!("manifests/{tag}"), serde_json::json!({"layers": [layer]}).to_string().into_bytes());
            files.insert(format!("blobs/{}", digest(bytes)), bytes.clone());
        }
        let (challenge, storage) = (format!("Bearer realm=\"{realm}\",service=\"test\""), storage.to_owned());
        Self::new(move |request| match in_repository(request.url()) {
            None => Some(Response::from_string(r#"{"token": "anybody"}"#)),
            Some(_) if header(request, "authorization") != "Bearer anybody" => {
                Some(status(401, "www-authenticate", &challenge))
            }
            Some(path) if path.starts_with("blobs/") && !storage.is_empty() => {
                Some(status(307, "location", &format!("{storage}/{path}")))
            }
            Some(path) => files.get(path).cloned().map(Response::from_data),
        })
    }

    /// Serves the repository in `directory` under any name.
    pub fn git(directory: &Path) -> Self {
        let directory = directory.to_owned();
        Self::new(move |request| {
            let is_greeting = request.url().contains("/info/refs");
            let mut command = isolated("git");
            command
                .args(["upload-pack", "--stateless-rpc"])
                .args(is_greeting.then_some("--advertise-refs"))
                .arg(&directory);
            let mut child =
                command.env("GIT_PROTOCOL", "version=2").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().ok()?;
            let mut body = Vec::new();
            request.as_reader().read_to_end(&mut body).ok()?;
            _ = child.stdin.take()?.write_all(&body);
            let kind =
                format!("application/x-git-upload-pack-{}", if is_greeting { "advertisement" } else { "result" });
            Some(
                Response::from_data(child.wait_with_output().ok()?.stdout)
                    .with_header(Header::from_bytes("content-type", kind).ok()?),
            )
        })
    }
}

/// What follows `/v2/NAME/`.
fn in_repository(path: &str) -> Option<&str> {
    let start = ["/manifests/", "/blobs/", "/tags/"].iter().find_map(|section| path.find(section))?;
    Some(&path[start + 1..])
}

impl Drop for Server {
    fn drop(&mut self) {
        self.inner.unblock();
    }
}

pub fn digest(bytes: &[u8]) -> String {
    format!("sha256:{}", prunelint::basics::hex(&Sha256::digest(bytes)))
}
