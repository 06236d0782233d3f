//! A forge's REST API. Every address is built here from the job's own variable, and neither a redirect nor a `Link` is
//! followed, so the token can go nowhere else.

use std::cell::Cell;
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::http::{Method, Request, StatusCode};

use super::variable;
use crate::limits;

const PAGE_ITEMS: usize = 100;
const FIRST_BACK_OFF: Duration = Duration::from_millis(250);
/// What GitHub asks for when a secondary rate limit names no time.
const SECONDARY_LIMIT_WAIT: Duration = Duration::from_secs(60);

pub type Result<T> = std::result::Result<T, Error>;

/// What went wrong, in words of our own: a response, like a request, may hold the token.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the API answered {0}")]
    Status(StatusCode),
    /// With the time until it is lifted.
    #[error("the API's rate limit is reached; run the job again in {} s", .0.as_secs().max(1))]
    RateLimit(Duration),
    #[error("cannot reach the API: {0}")]
    Unreachable(std::io::Error),
    #[error("{0}")]
    Other(String),
}

impl Error {
    /// Both forges answer 404 for what a token may not even see.
    pub fn is_denial(&self) -> bool {
        matches!(self, Self::Status(StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN | StatusCode::NOT_FOUND))
    }
}

/// The variables that hold an API's address and its token.
pub struct Access {
    pub root: &'static str,
    pub token: &'static str,
}

pub struct Api {
    agent: ureq::Agent,
    access: Access,
    /// The path of the repository, below which all but `user` lies.
    repository: String,
    /// What is left of the time that the job may spend waiting to try again.
    patience: Cell<Duration>,
}

impl Api {
    pub fn new(access: Access, repository: String) -> Self {
        let config = ureq::Agent::config_builder()
            .user_agent(concat!("prunelint/", env!("CARGO_PKG_VERSION")))
            .timeout_global(Some(Duration::from_secs(limits::API_SECONDS)))
            .http_status_as_error(false)
            .max_redirects(0);
        let patience = Duration::from_secs(limits::API_WAIT_SECONDS).into();
        Self { agent: config.build().into(), access, repository, patience }
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.call(&Method::GET, &format!("{}/{path}", self.repository), None)
    }

    /// All pages of a list.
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

    pub fn write(&self, method: &Method, path: &str, body: &Value) -> Result<()> {
        self.call::<Value>(method, &format!("{}/{path}", self.repository), Some(body)).map(drop)
    }

    /// Whose token this is. `None` for a GitHub app's, such as the workflow's own, which may not ask.
    pub fn user<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        match self.call(&Method::GET, "user", None) {
            Err(Error::Status(StatusCode::FORBIDDEN)) => Ok(None),
            answer => answer,
        }
    }

    fn call<T: DeserializeOwned>(&self, method: &Method, path: &str, body: Option<&Value>) -> Result<T> {
        let mut back_offs = (0..limits::API_RETRIES).map(|retry| FIRST_BACK_OFF * 4u32.pow(retry));
        loop {
            let error = match self.send(method, path, body).and_then(parse) {
                Ok(answer) => return Ok(answer),
                Err(error) => error,
            };
            let wait = back_offs.next().and_then(|back_off| match &error {
                Error::RateLimit(wait) => Some(back_off.max(*wait)),
                // A POST that seems to have failed may have made its comment.
                _ if method == Method::POST => None,
                Error::Status(status) if status.is_server_error() => Some(back_off),
                Error::Unreachable(_) => Some(back_off),
                _ => None,
            });
            let Some(wait) = wait.filter(|wait| *wait <= self.patience.get()) else { return Err(error) };
            self.patience.set(self.patience.get() - wait);
            std::thread::sleep(wait);
        }
    }

    fn send(&self, method: &Method, path: &str, body: Option<&Value>) -> Result<Response> {
        let Access { root: root_name, token: token_name } = self.access;
        let setting = |name| variable(name).ok_or_else(|| Error::Other(format!("`{name}` is not set")));
        let (root, token) = (setting(root_name)?, setting(token_name)?);
        let request = Request::builder()
            .method(method)
            .uri(format!("{}/{path}", root.trim_end_matches('/')))
            .header("Accept", "application/json")
            .header("Content-Type", "application/json")
            .header("Authorization", format!("Bearer {}", token.trim()));
        let sent = match body {
            Some(body) => request.body(body.to_string()).map(|request| self.agent.run(request)),
            None => request.body(()).map(|request| self.agent.run(request)),
        };
        let answer = sent.map_err(|_| Error::Other(format!("`{root_name}` or `{token_name}` is malformed")))?;
        answer.map_err(|error| match error {
            ureq::Error::Timeout(_) => Error::Other(format!("the API did not answer in {} s", limits::API_SECONDS)),
            ureq::Error::Io(error) => Error::Unreachable(error),
            _ => Error::Other("cannot reach the API".into()),
        })
    }
}

type Response = ureq::http::Response<ureq::Body>;

fn parse<T: DeserializeOwned>(mut response: Response) -> Result<T> {
    if !response.status().is_success() {
        return Err(rate_limit(&mut response).map_or(Error::Status(response.status()), Error::RateLimit));
    }
    response.body_mut().read_json().map_err(|_| Error::Other("the API's answer is not the expected JSON".into()))
}

/// How long to wait, if the refusal is a rate limit. GitHub gives 403 for one, as for a missing permission.
fn rate_limit(response: &mut Response) -> Option<Duration> {
    let number = |name| response.headers().get(name)?.to_str().ok()?.parse::<u64>().ok();
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let until_reset = (number("x-ratelimit-remaining") == Some(0))
        .then(|| number("x-ratelimit-reset").map_or(0, |reset| reset.saturating_sub(now)));
    let stated = number("retry-after").or(until_reset).map(Duration::from_secs);
    match response.status() {
        StatusCode::TOO_MANY_REQUESTS => Some(stated.unwrap_or_default()),
        // Only its message tells of a secondary limit.
        StatusCode::FORBIDDEN => stated.or_else(|| {
            let message = response.body_mut().read_to_string().ok()?;
            message.contains("rate limit").then_some(SECONDARY_LIMIT_WAIT)
        }),
        _ => None,
    }
}
