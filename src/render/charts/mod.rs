//! Helm charts as owners use them. Each controller decides how it applies their objects.

mod capabilities;
mod errors;
mod local;
mod newly_rendered;
mod output;
mod package;
mod publisher;
mod storage;
mod subcharts;
pub mod upgrade;

use std::sync::Arc;

use ecow::{EcoString, eco_format};
use foldhash::HashSet;

pub use self::local::with_local_dependencies;
use self::package::{Package, at_release};
use super::depth::{Downloader, RenderDepth};
use super::{Fingerprint, Rendering, has_variable};
pub use crate::fetch::RemoteChart;
pub use crate::helm::values;
use crate::helm::{self, Loader, Validation};
use crate::kustomize::{Build, InputKind, Reason, Unseen};
use crate::manifest::{Fault, Node, Object, Span};
use crate::snapshot::{Files, Memo, path};
use crate::{fetch, limits};

#[derive(Clone, Copy)]
pub enum Chart<'a> {
    /// A directory, or a packaged chart. All that it reads goes through `files`, so it may be memoised.
    Local {
        files: &'a dyn Files,
        path: &'a str,
    },
    Remote(RemoteChart<'a>),
}

/// One use of a chart.
#[derive(Clone)]
pub struct Release<'a> {
    pub chart: Chart<'a>,
    /// The line that picks the chart's version, or else the chart.
    pub span: Span,
    pub name: &'a str,
    pub namespace: &'a str,
    /// Files of the chart that lie under `values`, weakest first.
    pub values_files: Vec<ValuesFile<'a>>,
    /// Those files take the place of the chart's `values.yaml`, instead of adding to it.
    pub replaces_defaults: bool,
    /// All other values, merged; see [`values`].
    pub values: Node,
    /// Some of them come from a Secret, so Helm's own words are kept out of faults.
    pub has_secrets: bool,
    /// Empty for Helm's default.
    pub kube_version: &'a str,
    pub api_versions: Vec<&'a str>,
    pub skips_schema: bool,
    /// Helm itself installs and upgrades it, where other owners only template it.
    pub is_upgraded: bool,
}

#[derive(Clone, Copy, Hash)]
pub struct ValuesFile<'a> {
    /// From the chart's directory or, for a local chart, from the root of its files if it starts with `/`.
    pub path: &'a str,
    pub span: Span,
    pub is_optional: bool,
}

/// What `helm template` gives. Each object has the namespace that its template gives it, if any.
#[derive(Clone, Default)]
pub struct ChartOutput {
    /// The objects, hooks included, and each chart that is switched on, seen or not.
    pub build: Build,
    /// The objects of `crds/`, which are not in `build`.
    pub crds: Vec<Object>,
    /// The kinds and names of the objects in `build` that an upgrade leaves out.
    pub only_on_install: HashSet<[EcoString; 2]>,
}

/// Why a release has no objects to show.
#[derive(Debug)]
pub enum ChartError {
    /// With the values as far as they are known, for [`Rendering::unseen_values`].
    Unseen(Box<Unseen>, Node),
    Failed(Fault),
}

impl From<Fault> for ChartError {
    fn from(fault: Fault) -> Self {
        Self::Failed(fault)
    }
}

impl From<ChartError> for Rendering {
    fn from(error: ChartError) -> Self {
        match error {
            ChartError::Unseen(unseen, values) => {
                Self { unseen_values: vec![(unseen.name.clone(), values)], ..Self::opaque(*unseen) }
            }
            ChartError::Failed(fault) => Self::failed(fault),
        }
    }
}

/// A [`ChartError`] before it is known which release it is about.
#[derive(Clone)]
enum LoadError {
    Unseen(Reason),
    Failed(Fault),
}

impl LoadError {
    fn needing(dependency: &str, reason: Reason) -> Self {
        Self::Unseen(Reason::NeedsDependency(dependency.into(), Box::new(reason)))
    }
}

impl From<Fault> for LoadError {
    fn from(fault: Fault) -> Self {
        Self::Failed(fault)
    }
}

impl ValuesFile<'_> {
    /// Its path among the files of a chart that is at `chart`.
    fn beside(&self, chart: &str) -> Option<String> {
        self.path.strip_prefix('/').map_or_else(|| path::join(chart, self.path), |path| Some(path::clamp(path)))
    }
}

impl ChartOutput {
    pub fn name_of(object: &Object) -> [EcoString; 2] {
        [object.kind().into(), object.provenance.written_name.clone()]
    }

    /// An install's objects, and those that only the upgrade after it gives.
    fn followed_by(mut self, upgrade: Option<Self>) -> Self {
        let Some(Self { build: upgrade, .. }) = upgrade else { return self };
        let names = |build: &Build| HashSet::from_iter(build.objects.iter().map(Self::name_of));
        let installed = names(&self.build);
        self.only_on_install = &installed - &names(&upgrade);
        self.build.objects.extend(upgrade.objects.into_iter().filter(|it| !installed.contains(&Self::name_of(it))));
        self.build.secrets.derived.extend(upgrade.secrets.derived);
        self
    }

    /// As `helm template` prints them, with or without `--include-crds`.
    pub fn into_build(mut self, includes_crds: bool) -> Build {
        self.build.objects.splice(..0, self.crds.into_iter().filter(|_| includes_crds));
        self.build
    }
}

impl<'a> Release<'a> {
    /// A release with the chart's own values.
    pub fn new(chart: Chart<'a>, span: Span, name: &'a str, namespace: &'a str) -> Self {
        Self {
            chart,
            span,
            name,
            namespace,
            values_files: Vec::new(),
            replaces_defaults: false,
            values: Node::empty_map(span),
            has_secrets: false,
            kube_version: "",
            api_versions: Vec::new(),
            skips_schema: false,
            is_upgraded: false,
        }
    }

    /// The release as an input that is not read. Its version covers all that decides its objects.
    pub fn unseen(&self, reason: Reason) -> ChartError {
        let mut known = Node::empty_map(self.span);
        let mut digest = Fingerprint::default();
        digest.node(&self.values);
        digest.texts([self.name, self.namespace, self.kube_version]);
        digest.texts(self.api_versions.iter().copied().chain(self.values_files.iter().map(|file| file.path)));
        let (name, version) = match self.chart {
            Chart::Local { files, path } => {
                digest.texts([local::fingerprint(files, path).as_str()]);
                let entries = self.values_files.iter().filter_map(|file| files.entry(&file.beside(path)?));
                entries.for_each(|file| digest.bytes(file.id.as_bytes()));
                if reason != Reason::Skipped {
                    known = local::values(files, path, self).unwrap_or(known);
                }
                (local::name(files, path), "")
            }
            Chart::Remote(remote) => {
                digest.texts([remote.repository].into_iter().chain(remote.semver_filter.filter(|it| !it.is_empty())));
                (remote.short_name().into(), remote.version)
            }
        };
        values::merge(&mut known, &self.values);
        let unseen = at_version(digest.unseen(InputKind::Chart, &name, reason, self.span), version);
        ChartError::Unseen(Box::new(unseen), known)
    }
}

/// Puts the version that people know an input by in front of its digest.
pub fn at_version(unseen: Unseen, version: &str) -> Unseen {
    Unseen { version: eco_format!("{version} ({})", unseen.version).trim_start().into(), ..unseen }
}

/// The release's `values_files`, merged. Those of a remote chart are among the files of `package`.
fn values_files(release: &Release, package: Option<&Package>) -> Result<Node, Fault> {
    let mut merged = Node::empty_map(release.span);
    for wanted in &release.values_files {
        let packaged = |path: String| package?.chart.file(&path).map(|file| Ok(file.values()?.placed_at(release.span)));
        let found = match release.chart {
            Chart::Local { files, path } => {
                wanted.beside(path).and_then(|it| local::mapping(files, "", &it).transpose())
            }
            Chart::Remote(_) => wanted.beside("").and_then(packaged),
        };
        match found.transpose()? {
            Some(values) => values::merge(&mut merged, &values),
            None if wanted.is_optional => {}
            None => return Err(Fault::new(wanted.span, eco_format!("there is no values file `{}`", wanted.path))),
        }
    }
    Ok(merged)
}

pub fn loader() -> Loader {
    Loader::new(|bytes| fetch::unpack(bytes, limits::CHART_BYTES).map_err(|error| error.cause))
}

/// Reads each chart once, however many releases use it.
pub struct Helm {
    loader: Loader,
    /// By a chart's path or address, and by what may be downloaded for it.
    packages: Memo<(EcoString, Option<RenderDepth>), Result<Arc<Package>, LoadError>>,
}

impl Default for Helm {
    fn default() -> Self {
        Self { loader: loader(), packages: Memo::default() }
    }
}

impl Helm {
    /// Forgets each chart, since more of its dependencies may now be downloaded.
    pub(super) fn forget(&self) {
        self.packages.clear();
    }

    pub(super) fn template(&self, release: &Release, downloader: Downloader) -> Result<ChartOutput, ChartError> {
        self.attempt(release, downloader).map_err(|error| match error {
            LoadError::Unseen(reason) => release.unseen(reason),
            LoadError::Failed(fault) => Fault { span: at_release(fault.span, release.span), ..fault }.into(),
        })
    }

    fn package(&self, chart: Chart, downloader: Downloader) -> Result<Arc<Package>, LoadError> {
        let gather = |key: EcoString, files: &dyn Files, path| {
            let key = (key, downloader.fetcher.map(|_| downloader.depth.clone()));
            let gather = |files: &dyn Files| Package::gather(&self.loader, files, path, downloader).map(Arc::new);
            self.packages.get(key, files, gather).0
        };
        match chart {
            Chart::Local { files, path } => gather(path.into(), files, Some(path)),
            Chart::Remote(remote) => {
                let archive = downloader.download(|fetcher| fetcher.chart(remote)).map_err(LoadError::Unseen)?;
                gather(eco_format!("/{} {} {}", remote.repository, remote.name, remote.version), &*archive, None)
            }
        }
    }

    fn attempt(&self, release: &Release, downloader: Downloader) -> Result<ChartOutput, LoadError> {
        let package = &*self.package(release.chart, downloader)?;
        let mut values = values_files(release, Some(package))?;
        let are_replaced = release.replaces_defaults && !values.fields().is_empty();
        let defaults = are_replaced.then(|| std::mem::replace(&mut values, Node::empty_map(release.span)));
        values::merge(&mut values, &release.values);
        let assumed: Vec<_> = package.assumed_apis.iter().map(EcoString::as_str).collect();
        let given = helm::Release {
            name: release.name,
            namespace: release.namespace,
            values: &values,
            defaults: defaults.as_ref(),
            kube_version: release.kube_version,
            api_versions: if release.api_versions.is_empty() { &assumed } else { &release.api_versions },
            validation: if release.skips_schema { Validation::Skip } else { Validation::AsFarAsKnown(has_variable) },
        };
        // The templates may need the helpers or the default values of a dependency that is unseen.
        let needs_dependency = package.unseen.first().map(|it| LoadError::needing(&it.name, it.reason.clone()));
        let rendered = package.chart.render(given).map_err(|error| {
            let unseen = needs_dependency.clone().filter(|_| error.may_lack_a_dependency());
            unseen.unwrap_or_else(|| errors::explain(&error, package, release, &values))
        })?;
        // One that fails may want what only a cluster has, and then the install stands for it.
        let upgraded = (release.is_upgraded && (package.asks_if_upgraded || rendered.has_looked_up))
            .then(|| package.chart.render_over(given, Some(&rendered.installed())).ok());
        let upgraded = upgraded.flatten().and_then(|it| output::of(it, package, release, given).ok());
        let output = output::of(rendered, package, release, given).map(|it| it.followed_by(upgraded));
        output.map_err(|fault| needs_dependency.filter(|_| !fault.is_past_a_limit).unwrap_or(fault.into()))
    }
}
