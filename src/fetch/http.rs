//! HTTP requests. A server may lead on to a trusted host, or to a public one over HTTPS, and nowhere else.

use std::io::Read;
use std::time::Duration;

use ecow::{EcoString, eco_format};
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use parking_lot::RwLock;
use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{DefaultConnector, NextTimeout};
use ureq::{Agent, Body};
use url::Url;

use super::Result;
use super::address::{self, Hosts};
use crate::limits;

const CONNECT: Duration = Duration::from_secs(10);

pub struct Client {
    pub trusted: RwLock<Hosts>,
    for_trusted: Agent,
    for_others: Agent,
    /// Draws only on a terminal.
    bars: MultiProgress,
}

pub struct Response {
    /// Where the redirects ended.
    pub url: Url,
    answer: ureq::http::Response<Body>,
    progress: ProgressBar,
}

impl Client {
    pub fn new() -> Self {
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .user_agent(concat!("prunelint/", env!("CARGO_PKG_VERSION")))
            .timeout_connect(Some(CONNECT))
            .timeout_global(Some(Duration::from_secs(limits::DOWNLOAD_SECONDS)))
            .build();
        Self {
            trusted: RwLock::default(),
            for_trusted: config.new_agent(),
            for_others: Agent::with_parts(config, DefaultConnector::default(), PublicOnly::default()),
            bars: MultiProgress::new(),
        }
    }

    /// Shown until it is dropped.
    pub fn progress(&self, url: &Url) -> ProgressBar {
        let bar = ProgressBar::new_spinner().with_message(address::label(url)).with_finish(ProgressFinish::AndClear);
        let bar = self.bars.add(bar);
        if !self.bars.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        bar
    }

    /// `headers` go to the origin of `start` alone.
    pub fn get(&self, start: &Url, headers: &[(&str, &str)]) -> Result<Response> {
        let progress = self.progress(start);
        let mut url = start.clone();
        for _ in 0..=limits::REDIRECTS {
            let request = self.agent(&url)?.get(url.as_str());
            let headers = headers.iter().filter(|_| url.origin() == start.origin());
            let request = headers.fold(request, |request, (name, value)| request.header(*name, *value));
            let answer = request.call().map_err(|error| unreachable(&url, &error))?;
            let response = Response { url, answer, progress: progress.clone() };
            match response.header("location").filter(|_| response.answer.status().is_redirection()) {
                Some(location) => url = response.leads_to(location)?,
                None => return Ok(response),
            }
        }
        Err(eco_format!("`{}` redirects more than {} times", address::host(start), limits::REDIRECTS))
    }

    fn agent(&self, url: &Url) -> Result<&Agent> {
        if self.trusted.read().has(url) {
            Ok(&self.for_trusted)
        } else if address::is_plainly_private(url) {
            Err(private(url))
        } else if url.scheme() != "https" {
            Err(eco_format!("the server leads on to `{}` without HTTPS", address::host(url)))
        } else {
            Ok(&self.for_others)
        }
    }
}

impl Response {
    pub fn status(&self) -> u16 {
        self.answer.status().as_u16()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.answer.headers().get(name)?.to_str().ok()
    }

    /// The URL of a link in this response.
    pub fn leads_to(&self, link: &str) -> Result<Url> {
        follow(&self.url, link)
    }

    /// The body, if the request succeeded and it has at most `limit` bytes.
    pub fn success(self, limit: u64) -> Result<Vec<u8>> {
        let (place, status) = (address::label(&self.url), self.answer.status());
        let too_large = || eco_format!("`{place}` is larger than the limit of {} MiB", limit >> 20);
        if !status.is_success() {
            return Err(eco_format!("`{place}` answers {status}"));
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
        let mut bytes = Vec::new();
        let mut body = self.progress.wrap_read(self.answer.into_body().into_reader().take(limit + 1));
        body.read_to_end(&mut bytes).map_err(|_| eco_format!("the download of `{place}` broke off"))?;
        if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes) }
    }
}

pub fn follow(from: &Url, link: &str) -> Result<Url> {
    let url = from.join(link).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| eco_format!("`{}` gives a link that is not an HTTP URL", address::host(from)))
}

fn private(url: &Url) -> EcoString {
    eco_format!("the server leads on to `{}`, which is a private address", address::host(url))
}

fn unreachable(url: &Url, error: &ureq::Error) -> EcoString {
    let host = address::host(url);
    match error {
        ureq::Error::Io(error) if error.kind() == PublicOnly::REFUSAL => private(url),
        ureq::Error::Io(error) => eco_format!("`{host}` cannot be reached: {error}"),
        ureq::Error::Timeout(_) => eco_format!("`{host}` does not answer in time"),
        // Other errors may quote the URL, credentials and all.
        _ => eco_format!("`{host}` cannot be reached"),
    }
}

/// Judges the very addresses that are then connected to, so that a name cannot change in between.
#[derive(Debug, Default)]
struct PublicOnly(DefaultResolver);

impl PublicOnly {
    const REFUSAL: std::io::ErrorKind = std::io::ErrorKind::InvalidFilename;
}

impl Resolver for PublicOnly {
    fn resolve(
        &self,
        uri: &Uri,
        config: &Config,
        timeout: NextTimeout,
    ) -> std::result::Result<ResolvedSocketAddrs, ureq::Error> {
        let addresses = self.0.resolve(uri, config, timeout)?;
        let is_proxy = config.proxy().is_some_and(|proxy| proxy.uri() == uri);
        match is_proxy || addresses.iter().all(|it| address::is_public(it.ip())) {
            true => Ok(addresses),
            false => Err(ureq::Error::Io(Self::REFUSAL.into())),
        }
    }
}
