//! One repository of an OCI registry. It is read with our own requests, since only those keep the limits on hosts.

use serde_json::Value as Json;

use super::credentials::{Credentials, Login};
use super::http;
use super::prelude::*;
use super::sha256;

const MANIFESTS: &str =
    "application/vnd.oci.image.manifest.v1+json, application/vnd.docker.distribution.manifest.v2+json";

/// What all downloads from one repository share.
#[derive(Default)]
pub struct State {
    /// Ends in `/v2/NAME/`.
    base: OnceLock<Url>,
    authorization: Mutex<Option<String>>,
    tags: OnceLock<Result<Vec<String>>>,
}

pub struct Registry<'a> {
    pub client: &'a Client,
    pub credentials: &'a Credentials,
    pub target: &'a Target,
    pub state: &'a State,
}

impl Registry<'_> {
    /// The tag or digest that `version` stands for now. With a `semver_filter`, it is a range over the tags that match.
    pub fn resolve(&self, version: &str, semver_filter: Option<&str>) -> Result<String> {
        if semver_filter.is_none() && !versions::is_range(version) {
            // A tag cannot hold the `+` of a version.
            return Ok(version.replace('+', "_"));
        }
        let filter = regex::RegexBuilder::new(semver_filter.unwrap_or("")).size_limit(limits::REGEX_BYTES).build();
        let filter = filter.map_err(|_| error!(Unsupported, "its `semverFilter` is not a regular expression"))?;
        let tags = self.state.tags.get_or_init(|| self.tags()).as_ref().map_err(Clone::clone)?;
        let tags = Vec::from_iter(tags.iter().filter(|tag| filter.is_match(tag)).map(|tag| tag.replace('_', "+")));
        let picked = match semver_filter {
            Some(_) => versions::highest_tag(version, tags.iter().map(String::as_str)),
            None => versions::pick(version, tags.iter().map(String::as_str)),
        };
        let missing = || error!(Missing, "`{}` has no version {version}", address::label(&self.target.url));
        Ok(picked.ok_or_else(missing)?.replace('+', "_"))
    }

    /// The digest of the layer with this media type, or else of the first that is an archive.
    pub fn layer(&self, tag: &str, media_type: &str) -> Result<String> {
        let manifest = json(&self.verified("manifests", tag, limits::FILE_BYTES)?);
        let is_it = |found: &str| if media_type.is_empty() { found.contains("tar") } else { found == media_type };
        let mut layers = manifest["layers"].as_array().into_iter().flatten();
        let layer = layers.find(|layer| layer["mediaType"].as_str().is_some_and(is_it));
        let digest = layer.and_then(|layer| layer["digest"].as_str()).map(String::from);
        digest.ok_or_else(|| error!(Unsupported, "`{}:{tag}` holds no archive", address::label(&self.target.url)))
    }

    pub fn blob(&self, digest: &str, limit: u64) -> Result<Vec<u8>> {
        self.verified("blobs", digest, limit)
    }

    fn verified(&self, section: &str, name: &str, limit: u64) -> Result<Vec<u8>> {
        // Anything else could lead out of the repository, with its credentials.
        let is_plain = |it: char| it.is_ascii_alphanumeric() || "._-:".contains(it);
        if name.starts_with('.') || !name.chars().all(is_plain) {
            return Err(error!(Missing, "`{name}` is neither a tag, a digest nor a range"));
        }
        let bytes = self.get(&http::follow(self.base(), &format!("{section}/{name}"))?, |it| it.bytes(limit))?;
        match name.strip_prefix("sha256:") {
            Some(digest) if digest != sha256(&bytes) => {
                Err(error!(Missing, "what the registry sent does not match its digest"))
            }
            _ => Ok(bytes),
        }
    }

    fn tags(&self) -> Result<Vec<String>> {
        let mut tags = Vec::new();
        let mut next = Some(http::follow(self.base(), "tags/list")?);
        for _ in 0..limits::TAG_PAGES {
            let Some(url) = next else { return Ok(tags) };
            let page;
            (next, page) = self.get(&url, |response| {
                let link = response.header("link").and_then(|link| link.split(['<', '>']).nth(1));
                let next = link.map(|link| http::follow(&response.url, link)).transpose()?;
                Ok((next, json(&response.bytes(limits::FILE_BYTES)?)))
            })?;
            tags.extend(page["tags"].as_array().into_iter().flatten().filter_map(Json::as_str).map(String::from));
        }
        Err(error!(Unsupported, "the registry lists more than the limit of {} pages of tags", limits::TAG_PAGES))
    }

    fn name(&self) -> &str {
        self.target.url.path().trim_matches('/')
    }

    fn base(&self) -> &Url {
        self.state.base.get_or_init(|| {
            let mut base = self.target.url.clone();
            base.set_path(&format!("/v2/{}/", self.name()));
            if base.host_str() == Some("docker.io") {
                _ = base.set_host(Some("registry-1.docker.io"));
            }
            if address::is_loopback(&base) && self.has_tls(&base) {
                _ = base.set_scheme("https");
            }
            base
        })
    }

    /// Plain HTTP goes first, since a server without TLS may wait for the rest of a handshake that it takes for text.
    fn has_tls(&self, plain: &Url) -> bool {
        let mut url = plain.clone();
        url.set_path("/v2/");
        let status = |url: &Url| self.client.send(Request::new(url, None)).map(|response| response.status());
        let is_silent = |answer: Result<u16>| answer.is_err_and(|error| error.is_unreachable);
        let answer = status(&url);
        (answer == Ok(400) || is_silent(answer)) && url.set_scheme("https").is_ok() && !is_silent(status(&url))
    }

    fn get<T>(&self, url: &Url, read: impl Fn(Response) -> Result<T>) -> Result<T> {
        let is_own = url.origin() == self.base().origin();
        let request = Request { headers: &[("accept", MANIFESTS)], ..Request::new(url, None) };
        let used = self.state.authorization.lock().clone().filter(|_| is_own);
        let answer = self.client.get(Request { authorization: used.as_deref(), ..request }, |response| {
            match response.status() == 401 && is_own && response.is_from_origin {
                true => Ok(Err(Vec::from_iter(response.headers("www-authenticate")).join(", "))),
                false => read(response).map(Ok),
            }
        })?;
        let challenges = match answer {
            Ok(value) => return Ok(value),
            Err(challenges) => challenges,
        };
        let renewed = {
            let mut authorization = self.state.authorization.lock();
            if *authorization == used {
                *authorization = self.authorize(&challenges)?;
            }
            authorization.clone()
        };
        self.client.get(Request { authorization: renewed.as_deref(), ..request }, read)
    }

    /// The `Authorization` that meets the registry's challenges.
    fn authorize(&self, challenges: &str) -> Result<Option<String>> {
        let login = self.target.is_named.then(|| self.credentials.for_registry(&self.target.url)).flatten();
        let challenges = http_auth::parse_challenges(challenges).unwrap_or_default();
        let bearer = challenges.iter().find(|challenge| challenge.scheme.eq_ignore_ascii_case("bearer"));
        let parameter = |name: &str| {
            let (_, value) = bearer?.params.iter().find(|(key, _)| key.eq_ignore_ascii_case(name))?;
            Some(value.to_unescaped())
        };
        let Some(realm) = parameter("realm") else { return Ok(login.and_then(|login| login.basic())) };
        let realm = http::follow(self.base(), &realm)?;
        let login = login.filter(|_| realm.scheme() == "https" || self.base().scheme() == "http");
        let (service, scope) = (parameter("service").unwrap_or_default(), format!("repository:{}:pull", self.name()));
        let token = |login| self.token(&realm, &[("service", &service), ("scope", &scope)], login);
        let token = match token(login.as_ref()) {
            // A login that has expired must not stand in the way of a public chart.
            Err(error) if login.is_some() && error.kind != ErrorKind::Outage => token(None).map_err(|_| error),
            token => token,
        };
        Ok(token?.map(|token| format!("Bearer {token}")))
    }

    fn token(&self, realm: &Url, wanted: &[(&str, &str)], login: Option<&Login>) -> Result<Option<String>> {
        let (mut url, mut form) = (realm.clone(), Vec::new());
        match login {
            Some(Login::RefreshToken(token)) => {
                form.extend([("grant_type", "refresh_token"), ("refresh_token", token), ("client_id", "prunelint")]);
                form.extend(wanted);
            }
            _ => _ = url.query_pairs_mut().extend_pairs(wanted),
        }
        let basic = login.and_then(Login::basic);
        let request = Request { form: &form, ..Request::new(&url, basic.as_deref()) };
        let answer = self.client.get(request, |response| response.bytes(limits::FILE_BYTES));
        // No answer of the token service shows that a version is missing.
        let answer = json(&answer.map_err(|error| match error.kind {
            ErrorKind::Outage => error,
            _ => super::Error { kind: ErrorKind::Refused, ..error },
        })?);
        Ok(answer["token"].as_str().or(answer["access_token"].as_str()).map(String::from))
    }
}

fn json(bytes: &[u8]) -> Json {
    serde_json::from_slice(bytes).unwrap_or_default()
}
