//! Helm repositories over HTTP.

use std::collections::BTreeMap;
use std::sync::Arc;

use ecow::eco_format;
use serde::Deserialize;
use url::Url;

use super::http::{self, Client};
use super::{RemoteChart, Result, address, versions};
use crate::limits;
use crate::manifest::{Span, deserialize};

pub struct Index {
    url: Url,
    charts: BTreeMap<String, Vec<Entry>>,
}

#[derive(Deserialize)]
struct Document {
    entries: BTreeMap<String, Vec<Entry>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    version: String,
    urls: Vec<String>,
}

impl Index {
    pub fn read(client: &Client, repository: &Url) -> Result<Arc<Self>> {
        let mut url = repository.clone();
        url.set_path(&format!("{}/index.yaml", repository.path().trim_end_matches('/')));
        let bytes = client.get(&url, &[])?.success(limits::FILE_BYTES)?;
        let document: Document = deserialize(&String::from_utf8_lossy(&bytes), Span::start_of("index.yaml"))
            .map_err(|_| eco_format!("`{}` is not the index of a Helm repository", address::label(&url)))?;
        Ok(Arc::new(Self { url, charts: document.entries }))
    }

    pub fn download(&self, client: &Client, chart: RemoteChart) -> Result<Vec<u8>> {
        let entries = self.charts.get(chart.name).map_or(&[][..], Vec::as_slice);
        let version = versions::pick(chart.version, entries.iter().map(|entry| entry.version.clone()).collect());
        let link = entries.iter().find(|entry| Some(&entry.version) == version.as_ref()).and_then(|it| it.urls.first());
        let place = address::label(&self.url);
        let link = link.ok_or_else(|| eco_format!("`{place}` does not list {} {}", chart.name, chart.version))?;
        client.get(&http::follow(&self.url, link)?, &[])?.success(limits::CHART_BYTES)
    }
}
