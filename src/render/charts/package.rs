//! A chart with all its dependencies in place, as `helm dependency build` would leave it.

use std::sync::Arc;

use ecow::EcoString;

use super::output::TemplateOutlines;
use super::{LoadError, RemoteChart, capabilities, local};
use crate::fetch;
use crate::helm::{Chart, ChartLoad, ChartLocation, Dependency, Loader};
use crate::kustomize::Reason;
use crate::manifest::{Fault, Span};
use crate::render::depth::Downloader;
use crate::snapshot::Files;

/// Many releases share one, so its files stand at [`chart_line`] where they have no line in the repository.
pub struct Package {
    pub chart: Arc<Chart>,
    /// The dependencies that cannot be read, by the numbers of their stand-ins.
    pub unseen: Vec<UnseenDependency>,
    pub assumed_apis: Vec<EcoString>,
    pub asks_if_upgraded: bool,
    pub outlines: TemplateOutlines,
}

pub struct UnseenDependency {
    pub name: EcoString,
    pub repository: EcoString,
    pub version: EcoString,
    pub reason: Reason,
    pub span: Span,
}

/// A placeholder for the line at which a release names its chart.
pub fn chart_line() -> Span {
    Span::start_of("")
}

/// `span`, with the release's own line in the place of [`chart_line`].
pub fn at_release(span: Span, release: Span) -> Span {
    if span.file.as_str().is_empty() { release } else { span }
}

impl Package {
    /// The chart at `path`, or with no path the one in a downloaded archive.
    pub fn gather(
        loader: &Loader,
        files: &dyn Files,
        path: Option<&str>,
        downloader: Downloader,
    ) -> Result<Self, LoadError> {
        let loading = loader.begin();
        let mut build = DependencyBuild { loading, files, downloader, unseen: Vec::new(), is_skipped: false };
        let mut chart = match path {
            Some(directory) => {
                build.loading.chart(ChartLocation { files, directory, packaged_at: None }, chart_line(), 0)?
            }
            None => build.loading.archive(files, chart_line(), 0)?,
        };
        build.complete(&mut chart, 0)?;
        if build.is_skipped {
            return Err(LoadError::Unseen(Reason::Skipped));
        }
        let (assumed_apis, outlines) = (capabilities::assumed(&chart), TemplateOutlines::default());
        let asks_if_upgraded = chart.asks_if_upgraded();
        Ok(Self { chart: Arc::new(chart), unseen: build.unseen, assumed_apis, asks_if_upgraded, outlines })
    }
}

struct DependencyBuild<'a> {
    loading: ChartLoad<'a>,
    files: &'a dyn Files,
    downloader: Downloader<'a>,
    unseen: Vec<UnseenDependency>,
    is_skipped: bool,
}

impl DependencyBuild<'_> {
    /// Adds the dependencies that are not in the chart's `charts` directory.
    fn complete(&mut self, chart: &mut Chart, depth: usize) -> Result<(), LoadError> {
        let mut added: Vec<(&Dependency, Chart)> = Vec::new();
        for dependency in chart.metadata.dependencies() {
            let is_vendored = chart.subcharts.iter().any(|it| it.metadata.name == dependency.name);
            let is_added =
                added.iter().any(|(it, _)| (&it.name, &it.version) == (&dependency.name, &dependency.version));
            if !is_vendored && !is_added {
                added.extend(self.load(chart, dependency, depth + 1)?.map(|found| (dependency, found)));
            }
        }
        chart.subcharts.extend(added.into_iter().map(|(_, found)| found));
        chart.subcharts.iter_mut().try_for_each(|subchart| self.complete(subchart, depth + 1))
    }

    fn load(&mut self, parent: &Chart, dependency: &Dependency, depth: usize) -> Result<Option<Chart>, LoadError> {
        let Dependency { name, repository, node, .. } = dependency;
        if let Some(directory) = &parent.directory.as_ref().and_then(|it| local::dependency(it, node)) {
            let place = ChartLocation { files: self.files, directory, packaged_at: None };
            return Ok(Some(self.loading.chart(place, node.span, depth)?));
        }
        let version = locked_version(parent, dependency)?;
        let span = node.span_at("version");
        match self.downloader.download(|fetcher| fetcher.chart(RemoteChart::new(repository, name, &version))) {
            Ok(archive) => Ok(Some(self.loading.archive(&*archive, span, depth)?)),
            // The others are still asked for, so that a prefetch starts them all.
            Err(Reason::Skipped) => {
                self.is_skipped = true;
                Ok(None)
            }
            // Imported values decide what the chart's own templates give.
            Err(reason) if dependency.imports().next().is_some() => Err(LoadError::needing(name, reason)),
            Err(reason) => {
                let repository = repository.clone();
                self.unseen.push(UnseenDependency { name: name.clone(), repository, version, reason, span });
                Ok(Some(Chart::stand_in(name, self.unseen.len() - 1, span)))
            }
        }
    }
}

/// The version in the chart's lock file, if that fits the range, and else the range.
fn locked_version(chart: &Chart, dependency: &Dependency) -> Result<EcoString, Fault> {
    let lock = ["Chart.lock", "requirements.lock"].iter().find_map(|name| chart.file(name)).map(|file| file.values());
    let lock = lock.transpose()?;
    let entries = lock.iter().flat_map(|lock| lock.items_at("dependencies"));
    let pins = entries.filter(|it| it.text_at("name") == dependency.name).map(|it| it.text_at("version"));
    Ok(fetch::highest_tag(&dependency.version, pins).unwrap_or(&dependency.version).into())
}
