//! The REST API. Every address is built here from `GITHUB_API_URL`, and neither a redirect nor a `Link` is
//! followed, so the token can go nowhere else.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::http::{Method, Request, StatusCode};

use crate::forge::variable;
use crate::limits;

const PAGE_ITEMS: usize = 100;

pub type Result<T> = std::result::Result<T, Error>;

/// What went wrong, in words of our own: a response, like a request, may hold the token.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the API answered {0}")]
    Status(StatusCode),
    #[error("{0}")]
    Other(String),
}

impl Error {
    /// GitHub answers 404 for what a token may not even see.
    pub fn is_denial(&self) -> bool {
        matches!(self, Self::Status(StatusCode::FORBIDDEN | StatusCode::NOT_FOUND))
    }
}

pub struct Api {
    agent: ureq::Agent,
    /// `owner/name`.
    pub repository: String,
}

impl Api {
    pub fn new() -> Self {
        let config = ureq::Agent::config_builder()
            .user_agent(concat!("prunelint/", env!("CARGO_PKG_VERSION")))
            .timeout_global(Some(Duration::from_secs(limits::API_SECONDS)))
            .http_status_as_error(false)
            .max_redirects(0);
        Self { agent: config.build().into(), repository: variable("GITHUB_REPOSITORY").unwrap_or_default() }
    }

    /// A path under this repository.
    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        parse(self.send(Method::GET, &self.in_repository(path), None)?)
    }

    /// All pages of a list under this repository.
    pub fn list<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        let mut items = Vec::new();
        for page in 1..=limits::API_PAGES {
            items.extend(self.get::<Vec<T>>(&format!("{path}?per_page={PAGE_ITEMS}&page={page}"))?);
            if items.len() < page * PAGE_ITEMS {
                return Ok(items);
            }
        }
        Err(Error::Other(format!("`{path}` has more than {} items", items.len())))
    }

    pub fn write(&self, method: Method, path: &str, body: &Value) -> Result<()> {
        parse::<Value>(self.send(method, &self.in_repository(path), Some(body))?).map(drop)
    }

    /// Whose token this is. `None` for an app's, such as the workflow's own, which may not ask.
    pub fn user<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        let response = self.send(Method::GET, "user", None)?;
        if response.status() == StatusCode::FORBIDDEN { Ok(None) } else { parse(response) }
    }

    fn in_repository(&self, path: &str) -> String {
        format!("repos/{}/{path}", self.repository)
    }

    fn send(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Response> {
        let setting = |name| variable(name).ok_or_else(|| Error::Other(format!("`{name}` is not set")));
        let (root, token) = (setting("GITHUB_API_URL")?, setting("GITHUB_TOKEN")?);
        let request = Request::builder()
            .method(method)
            .uri(format!("{}/{path}", root.trim_end_matches('/')))
            .header("Accept", "application/vnd.github+json")
            .header("Content-Type", "application/json")
            .header("Authorization", format!("Bearer {}", token.trim()));
        let sent = match body {
            Some(body) => request.body(body.to_string()).map(|request| self.agent.run(request)),
            None => request.body(()).map(|request| self.agent.run(request)),
        };
        let answer = sent.map_err(|_| Error::Other("`GITHUB_API_URL` or `GITHUB_TOKEN` is malformed".into()))?;
        answer.map_err(|error| {
            Error::Other(match error {
                ureq::Error::Timeout(_) => format!("the API did not answer in {} seconds", limits::API_SECONDS),
                ureq::Error::Io(error) => format!("cannot reach the API: {error}"),
                _ => "cannot reach the API".into(),
            })
        })
    }
}

type Response = ureq::http::Response<ureq::Body>;

fn parse<T: DeserializeOwned>(mut response: Response) -> Result<T> {
    if !response.status().is_success() {
        return Err(Error::Status(response.status()));
    }
    response.body_mut().read_json().map_err(|_| Error::Other("the API's answer is not the expected JSON".into()))
}
