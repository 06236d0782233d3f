//! HTTP requests. A server may lead on to a trusted host, or to a public one over HTTPS, and nowhere else.

use std::io::{self, Read, Write};

use foldhash::HashMap;
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use parking_lot::RwLock;
use ureq::{Agent, Body};
use url::Origin;

use super::Trust;
use super::agents::{self, Agents};
use super::prelude::*;
use super::retry::{requested_pause, retry};

#[derive(Default)]
pub struct Client {
    pub trust: RwLock<Trust>,
    agents: OnceLock<Agents>,
    /// Servers that stayed out of reach through all retries, and are not waited for again.
    down: Mutex<HashMap<Origin, Error>>,
    /// Draws only on a terminal.
    bars: MultiProgress,
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub url: &'a Url,
    pub headers: &'a [(&'a str, &'a str)],
    /// Dropped for good once a redirect leaves the origin of `url`.
    pub authorization: Option<&'a str>,
    /// With any field, the request is a POST. They are as secret as `authorization`.
    pub form: &'a [(&'a str, &'a str)],
}

impl<'a> Request<'a> {
    pub fn new(url: &'a Url, authorization: Option<&'a str>) -> Self {
        Self { url, headers: &[], authorization, form: &[] }
    }
}

pub struct Response {
    /// Where the redirects ended.
    pub url: Url,
    /// No redirect left the origin that was asked.
    pub is_from_origin: bool,
    /// What was asked for. Where a redirect leads may be a signed URL.
    label: String,
    answer: ureq::http::Response<Body>,
    progress: ProgressBar,
}

impl Client {
    /// Shown until it is dropped.
    pub fn progress(&self, url: &Url) -> ProgressBar {
        let bar = ProgressBar::new_spinner().with_message(address::label(url)).with_finish(ProgressFinish::AndClear);
        let bar = self.bars.add(bar);
        if !self.bars.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        bar
    }

    /// What `read` makes of the response. After an outage in either, both are tried again.
    pub fn get<T>(&self, request: Request, read: impl Fn(Response) -> Result<T>) -> Result<T> {
        if let Some(error) = self.down.lock().get(&request.url.origin()) {
            return Err(error.clone());
        }
        retry(|| read(self.send(request)?.unless_outage()?)).inspect_err(|error| {
            if error.is_unreachable {
                self.down.lock().insert(request.url.origin(), error.clone());
            }
        })
    }

    /// One attempt, with its redirects.
    pub fn send(&self, request: Request) -> Result<Response> {
        let (progress, label) = (self.progress(request.url), address::label(request.url));
        let (mut url, mut is_from_origin) = (request.url.clone(), true);
        for _ in 0..=limits::REDIRECTS {
            is_from_origin &= url.origin() == request.url.origin();
            let authorization = request.authorization.filter(|_| is_from_origin).map(|it| ("authorization", it));
            let headers = request.headers.iter().copied().chain(authorization);
            let agent = self.agent(&url)?;
            let answer = match request.form.is_empty() || !is_from_origin {
                true => headers.fold(agent.get(url.as_str()), |it, (name, value)| it.header(name, value)).call(),
                false => agent.post(url.as_str()).send_form(request.form.iter().copied()),
            };
            let answer = answer.map_err(|error| {
                let error = unanswered(&url, &error);
                Error { is_unreachable: error.is_unreachable && is_from_origin, ..error }
            })?;
            let response = Response { url, is_from_origin, label: label.clone(), answer, progress: progress.clone() };
            match response.header("location").filter(|_| response.answer.status().is_redirection()) {
                Some(location) => url = follow(&response.url, location)?,
                None => return Ok(response),
            }
        }
        Err(error!(Unsupported, "`{}` redirects more than {} times", address::host(request.url), limits::REDIRECTS))
    }

    fn agent(&self, url: &Url) -> Result<&Agent> {
        let agents = self.agents.get_or_init(Agents::new);
        if self.trust.read().has_host(url) {
            Ok(&agents.anywhere)
        } else if address::is_plainly_private(url) {
            Err(untrusted(url, PRIVATE))
        } else if url.scheme() != "https" {
            Err(untrusted(url, "has no HTTPS"))
        } else {
            Ok(&agents.public_only)
        }
    }
}

impl Response {
    pub fn status(&self) -> u16 {
        self.answer.status().as_u16()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers(name).next()
    }

    pub fn headers(&self, name: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.answer.headers().get_all(name).into_iter().filter_map(|value| value.to_str().ok())
    }

    pub fn unless_outage(self) -> Result<Self> {
        let pause = self.header("retry-after");
        // GitHub answers a rate limit with 403.
        let is_limited = self.status() == 403 && (pause.is_some() || self.header("x-ratelimit-remaining") == Some("0"));
        if !is_limited && !matches!(self.status(), 408 | 429 | 500..) {
            return Ok(self);
        }
        let error = error!(Outage, "`{}` answers {}", self.label, self.answer.status());
        Err(Error { retry_after: pause.and_then(requested_pause).or(error.retry_after), ..error })
    }

    /// The body, if the request succeeded and it has at most `limit` bytes.
    pub fn bytes(self, limit: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.copy(limit, &mut bytes).map(|_| bytes)
    }

    /// The same, written to `sink`. Gives its length.
    pub fn copy(self, limit: u64, sink: &mut impl Write) -> Result<u64> {
        let (place, status) = (&self.label, self.answer.status());
        let too_large = || error!(Unsupported, "`{place}` is larger than the limit of {} MiB", limit >> 20);
        match status.as_u16() {
            200..300 => {}
            401 | 403 | 407 => return Err(error!(Refused, "`{place}` answers {status}")),
            404 | 410 => return Err(error!(Missing, "`{place}` answers {status}")),
            _ => return Err(error!(Unsupported, "`{place}` answers {status}")),
        }
        if let Some(length) = self.answer.body().content_length() {
            if length > limit {
                return Err(too_large());
            }
            self.progress.set_length(length);
            if let Ok(style) = ProgressStyle::with_template("{bar:24} {bytes:>10} {wide_msg}") {
                self.progress.set_style(style);
            }
        }
        let mut body = self.progress.wrap_read(self.answer.into_body().into_reader().take(limit + 1));
        let broke_off = |error: io::Error| error!(Outage, "the download of `{place}` broke off: {}", error.kind());
        let length = io::copy(&mut body, sink).map_err(broke_off)?;
        if length > limit { Err(too_large()) } else { Ok(length) }
    }
}

/// The URL of a link that the server at `from` gives.
pub fn follow(from: &Url, link: &str) -> Result<Url> {
    let url = from.join(link).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| error!(Unsupported, "`{}` gives a link that is not an HTTP URL", address::host(from)))
}

const PRIVATE: &str = "is a private address";

fn untrusted(url: &Url, why: &str) -> Error {
    error!(Refused, "the server leads on to `{}`, which {why}", address::host(url))
        .with_remedy("if that is right, add it to `hosts:` in the config, in a merge of its own")
}

fn unanswered(url: &Url, error: &ureq::Error) -> Error {
    let host = address::host(url);
    let cause = match error {
        ureq::Error::Io(error) if error.kind() == agents::PRIVATE => return untrusted(url, PRIVATE),
        ureq::Error::Io(error) if is_about_a_certificate(error) => {
            let error = error!(Outage, "the certificate of `{host}` is not trusted");
            return Error { retry_after: None, ..error }.with_remedy("name its authority in `SSL_CERT_FILE`");
        }
        ureq::Error::Http(_) | ureq::Error::BadUri(_) => {
            return error!(Unsupported, "no valid request to `{host}` can be made of its address");
        }
        ureq::Error::Io(error) => error!(Outage, "`{host}` cannot be reached: {error}"),
        ureq::Error::Timeout(_) => error!(Outage, "`{host}` does not answer in time"),
        // Other errors may quote the URL, credentials and all.
        _ => error!(Outage, "`{host}` cannot be reached"),
    };
    Error { is_unreachable: true, ..cause }
}

fn is_about_a_certificate(error: &io::Error) -> bool {
    matches!(error.get_ref().and_then(|inner| inner.downcast_ref()), Some(rustls::Error::InvalidCertificate(_)))
}
