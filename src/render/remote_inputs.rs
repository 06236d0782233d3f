//! What a kustomization draws on beyond its files: remote bases, and `helmCharts`.

use std::sync::Arc;

use ecow::eco_format;

use super::charts::{Chart, ChartError, Helm, Release, RemoteChart, values};
use super::depth::Downloader;
use super::{RenderDepth, Renderer};
use crate::fetch::Fetcher;
use crate::kustomize::{Build, ExternalSources, Reason, Unrendered};
use crate::manifest::{Fault, Node, ParseCache};
use crate::snapshot::{Files, Snapshot, path};

pub struct RemoteInputs {
    depth: RenderDepth,
    fetcher: Option<Arc<Fetcher>>,
    helm: Arc<Helm>,
    values_parser: Arc<ParseCache>,
}

impl RemoteInputs {
    pub fn new(renderer: &Renderer, depth: RenderDepth) -> Self {
        Self {
            depth,
            fetcher: renderer.fetcher.clone(),
            helm: renderer.helm.clone(),
            values_parser: renderer.values_parser.clone(),
        }
    }

    fn downloader(&self) -> Downloader<'_> {
        Downloader { depth: &self.depth, fetcher: self.fetcher.as_deref() }
    }

    fn values_file(&self, files: &dyn Files, directory: &str, entry: &Node) -> Result<Node, Fault> {
        let path = path::join(directory, entry.text()).filter(|path| files.is_file(path));
        let path = path.ok_or_else(|| Fault::new(entry.span, eco_format!("there is no file `{}`", entry.text())))?;
        values::from_documents(&self.values_parser.documents(files, &path)?, entry.span)
    }

    /// `valuesFile` and `valuesInline` as `valuesMerge` combines them, then each additional file.
    fn values(&self, files: &dyn Files, directory: &str, entry: &Node) -> Result<Node, Fault> {
        let inline = entry.at("valuesInline").cloned();
        let file = entry.at("valuesFile").filter(|_| inline.is_none() || entry.text_at("valuesMerge") != "replace");
        let mut layers = [file.map(|file| self.values_file(files, directory, file)).transpose()?, inline];
        if entry.text_at("valuesMerge") == "merge" {
            layers.reverse();
        }
        let mut merged = Node::empty_map(entry.span);
        layers.iter().flatten().for_each(|layer| values::merge(&mut merged, layer));
        for file in entry.items_at("additionalValuesFiles") {
            values::merge(&mut merged, &self.values_file(files, directory, file)?);
        }
        Ok(merged)
    }
}

impl ExternalSources for RemoteInputs {
    fn remote(&self, url: &str) -> Result<(Snapshot, String), Reason> {
        self.downloader().download(|fetcher| fetcher.resource(url))
    }

    fn chart(
        &self,
        files: &dyn Files,
        directory: &str,
        entry: &Node,
        globals: Option<&Node>,
    ) -> Result<Result<Build, Unrendered>, Fault> {
        let [name, repository, version] = ["name", "repo", "version"].map(|key| entry.text_at(key));
        let home = globals.and_then(|globals| globals.at("chartHome")).map_or("charts", Node::text);
        // This is where kustomize keeps a chart that it has pulled, and it does not pull one twice.
        let pulled = match repository.is_empty() || version.is_empty() {
            true => format!("{home}/{name}"),
            false => format!("{home}/{name}-{version}/{name}"),
        };
        let local = path::join(directory, &pulled).filter(|path| files.is_directory(path));
        let chart = match &local {
            Some(path) => Chart::Local { files, path },
            None if repository.is_empty() => {
                return Err(Fault::new(
                    entry.span,
                    eco_format!("there is no chart at `{pulled}`, and it has no `repo`"),
                ));
            }
            None => Chart::Remote(RemoteChart::new(repository, name, version)),
        };
        if entry.text_at("valuesFile").contains("://") {
            return Ok(Err(Reason::RemoteValues.into()));
        }
        let release = Release {
            values: self.values(files, directory, entry)?,
            kube_version: entry.text_at("kubeVersion"),
            api_versions: entry.items_at("apiVersions").iter().map(Node::text).collect(),
            ..Release::new(
                chart,
                entry.span_at("version"),
                entry.at("releaseName").or(entry.at("nameTemplate")).map_or("release-name", Node::text),
                entry.text_at("namespace"),
            )
        };
        let mut build = match self.helm.template(&release, self.downloader()) {
            Ok(templated) => templated.into_build(entry.flag_at("includeCRDs")),
            Err(ChartError::Unseen(unseen, values)) => {
                return Ok(Err(Unrendered { reason: unseen.reason, digest: unseen.version, values: Some(values) }));
            }
            Err(ChartError::Failed(fault)) => return Err(fault),
        };
        // Unseen, the chart goes by its entry's name and not by its own.
        build.charts.iter_mut().filter(|chart| chart.values.is_none()).for_each(|chart| chart.name = name.into());
        build.objects.retain(|object| match object.annotation("helm.sh/hook") {
            Some(hook) => !(entry.flag_at("skipHooks") || entry.flag_at("skipTests") && hook.text().contains("test")),
            None => true,
        });
        Ok(Ok(build))
    }
}
