//! Charts in OCI registries, read anonymously.

use ecow::eco_format;
use serde_json::Value as Json;
use url::Url;

use super::http::{Client, Response};
use super::{RemoteChart, Result, address, sha256, versions};
use crate::limits;
use crate::snapshot::path;

const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";

struct Registry<'a> {
    client: &'a Client,
    /// Ends in `/v2/NAME/`.
    base: Url,
    authorization: Option<String>,
}

pub fn download(client: &Client, repository: &Url, chart: RemoteChart) -> Result<Vec<u8>> {
    let mut base = repository.clone();
    base.set_path(&format!("/v2/{}/", path::clamp(&format!("{}/{}", repository.path(), chart.name))));
    if base.host_str() == Some("docker.io") {
        _ = base.set_host(Some("registry-1.docker.io"));
    }
    let mut registry = Registry { client, base, authorization: None };
    let place = address::label(repository);
    let version = match versions::is_exact(chart.version) {
        true => chart.version.into(),
        false => versions::pick(&chart.version.replace('_', "+"), registry.tags()?)
            .ok_or_else(|| eco_format!("`{place}` has no version {} of {}", chart.version, chart.short_name()))?,
    };
    // A tag cannot hold the `+` of a version.
    let manifest = registry.get(&registry.url("manifests", &version.replace('+', "_")))?.success(limits::FILE_BYTES)?;
    let manifest = json(&verified(manifest, &version)?);
    let mut layers = manifest["layers"].as_array().into_iter().flatten();
    let layer = layers.find(|layer| layer["mediaType"].as_str().is_some_and(|it| it.ends_with("tar+gzip")));
    let digest =
        layer.and_then(|layer| layer["digest"].as_str()).ok_or_else(|| eco_format!("`{place}` holds no chart"))?;
    verified(registry.get(&registry.url("blobs", digest))?.success(limits::CHART_BYTES)?, digest)
}

fn json(bytes: &[u8]) -> Json {
    serde_json::from_slice(bytes).unwrap_or_default()
}

fn verified(bytes: Vec<u8>, name: &str) -> Result<Vec<u8>> {
    match name.strip_prefix("sha256:") {
        Some(digest) if digest != sha256(&bytes) => Err("what the registry sent does not match its digest".into()),
        _ => Ok(bytes),
    }
}

impl Registry<'_> {
    fn url(&self, section: &str, name: &str) -> Url {
        let mut url = self.base.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend([section, name]);
        }
        url
    }

    fn tags(&mut self) -> Result<Vec<String>> {
        let mut tags = Vec::new();
        let mut next = Some(self.url("tags", "list"));
        for _ in 0..limits::TAG_PAGES {
            let Some(url) = next else { return Ok(tags) };
            let response = self.get(&url)?;
            let link = response.header("link").and_then(|link| link.split(['<', '>']).nth(1));
            next = link.map(|link| response.leads_to(link)).transpose()?;
            let page = json(&response.success(limits::FILE_BYTES)?);
            let names = page["tags"].as_array().into_iter().flatten().filter_map(Json::as_str);
            tags.extend(names.map(|tag| tag.replace('_', "+")));
        }
        Err(eco_format!("the registry lists more than the limit of {} pages of tags", limits::TAG_PAGES))
    }

    fn get(&mut self, url: &Url) -> Result<Response> {
        let response = self.ask(url)?;
        if response.status() != 401 || self.authorization.is_some() {
            return Ok(response);
        }
        self.authorization = self.token(&response)?.map(|token| format!("Bearer {token}"));
        if self.authorization.is_some() { self.ask(url) } else { Ok(response) }
    }

    fn ask(&self, url: &Url) -> Result<Response> {
        let authorization = self.authorization.as_deref().filter(|_| url.origin() == self.base.origin());
        let headers = [Some(("accept", MANIFEST)), authorization.map(|value| ("authorization", value))];
        self.client.get(url, &headers.into_iter().flatten().collect::<Vec<_>>())
    }

    /// The token that a registry hands to anybody who follows its challenge.
    fn token(&self, refusal: &Response) -> Result<Option<String>> {
        let challenge = refusal.header("www-authenticate").filter(|it| it.to_ascii_lowercase().starts_with("bearer"));
        let parameter = |name: &str| challenge?.split_once(&format!("{name}=\""))?.1.split('"').next();
        let Some(realm) = parameter("realm") else { return Ok(None) };
        let mut url = refusal.leads_to(realm)?;
        url.query_pairs_mut().extend_pairs(["service", "scope"].iter().filter_map(|it| Some((it, parameter(it)?))));
        let answer = json(&self.client.get(&url, &[])?.success(limits::FILE_BYTES)?);
        Ok(answer["token"].as_str().or(answer["access_token"].as_str()).map(String::from))
    }
}
