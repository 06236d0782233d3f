//! Helm charts, templated by the real `helm`. What a controller makes of the objects is its own affair.

mod absent;
mod capabilities;
mod complaint;
mod output;
mod package;
mod program;
mod roll_call;
mod steady;
mod subcharts;
pub mod values;

use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use ecow::{EcoString, eco_format};
use foldhash::HashMap;
use parking_lot::Mutex;

use self::package::Package;
pub use self::subcharts::Subchart;
use super::reach::Access;
use super::{Context, Rendering};
pub use crate::fetch::RemoteChart;
use crate::kustomize::{Build, InputKind, Reason, SeenChart, Unseen};
use crate::manifest::{Fault, Node, Object, Span};
use crate::process;
use crate::snapshot::{Files, path};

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
}

#[derive(Clone, Copy, Hash)]
pub struct ValuesFile<'a> {
    /// From the chart's directory or, for a local chart, from the root of its files if it starts with `/`.
    pub path: &'a str,
    pub span: Span,
    pub is_optional: bool,
}

/// A chart's objects, hooks included. Each has the namespace that its template gives it, if any.
#[derive(Clone, Default)]
pub struct Templated {
    pub objects: Vec<Object>,
    /// The objects of `crds/`, which are not among `objects`.
    pub crds: Vec<Object>,
    /// The dependencies that are switched on and cannot be read, each with its values.
    pub unseen: Vec<(Unseen, Node)>,
    /// The chart itself, and its other dependencies that are switched on.
    pub charts: Vec<SeenChart>,
}

/// Why a release has no objects to show.
#[derive(Debug)]
pub enum Refusal {
    /// With the values as far as they are known, for [`Rendering::unseen_values`].
    Unseen(Box<Unseen>, Node),
    Failed(Fault),
}

impl From<Fault> for Refusal {
    fn from(fault: Fault) -> Self {
        Self::Failed(fault)
    }
}

impl From<Refusal> for Rendering {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Unseen(unseen, values) => {
                Self { unseen_values: vec![(unseen.name.clone(), values)], ..Self::opaque(*unseen) }
            }
            Refusal::Failed(fault) => Self::failed(fault),
        }
    }
}

/// A [`Refusal`] before it is known which release it is about.
#[derive(Clone)]
enum Obstacle {
    Unseen(Reason),
    Failed(Fault),
}

impl From<Fault> for Obstacle {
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

impl Templated {
    /// As `helm template` prints them, with or without `--include-crds`.
    pub fn into_build(mut self, includes_crds: bool) -> Build {
        self.crds.retain(|_| includes_crds);
        self.crds.append(&mut self.objects);
        let unseen_values = self.unseen.iter().map(|(unseen, values)| (unseen.name.clone(), values.clone())).collect();
        let unseen = self.unseen.into_iter().map(|(unseen, _)| unseen).collect();
        Build { objects: self.crds, unseen, unseen_values, charts: self.charts, ..Build::default() }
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
        }
    }

    /// The release as an input that is not read. Its version covers all that decides its objects.
    pub fn unseen(&self, reason: Reason) -> Refusal {
        let mut known = Node::empty_map(self.span);
        let mut digest = values::Digest::default();
        digest.node(&self.values);
        digest.texts([self.name, self.namespace, self.kube_version]);
        digest.texts(self.api_versions.iter().copied().chain(self.values_files.iter().map(|file| file.path)));
        let (name, version) = match self.chart {
            Chart::Local { files, path } => {
                digest.texts([package::fingerprint(files, path).as_str()]);
                let mut paths = self.values_files.iter().filter_map(|file| file.beside(path));
                paths.by_ref().filter_map(|path| files.entry(&path)).for_each(|file| digest.bytes(file.id.as_bytes()));
                if reason != Reason::Skipped {
                    known = package::local_values(files, path, self).unwrap_or(known);
                }
                (package::local_name(files, path), "")
            }
            Chart::Remote(remote) => {
                digest.texts([remote.repository].into_iter().chain(remote.semver_filter.filter(|it| !it.is_empty())));
                (remote.short_name().into(), remote.version)
            }
        };
        values::merge(&mut known, &self.values);
        Refusal::Unseen(Box::new(chart_unseen(name, version, digest, reason, self.span)), known)
    }
}

fn chart_unseen(name: EcoString, version: &str, digest: values::Digest, reason: Reason, span: Span) -> Unseen {
    let unseen = digest.unseen(InputKind::Chart, &name, reason, span);
    Unseen { version: eco_format!("{version} ({})", unseen.version).trim_start().into(), ..unseen }
}

type Run = Arc<OnceLock<Result<Arc<str>, process::Error>>>;

/// Runs `helm`, once for each chart and set of values.
#[derive(Default)]
pub struct Helm {
    runs: Mutex<HashMap<u64, Run>>,
    /// Seeded anew for each run, so that no chart can be written to collide.
    hasher: foldhash::quality::RandomState,
    /// By fingerprint, whether a local chart is whole and free of owners.
    plain_charts: Mutex<HashMap<String, bool>>,
}

/// Outputs kept, so that a walk through history stays bounded.
const RUNS: usize = 512;

impl Helm {
    pub(super) fn template(&self, release: &Release, access: Access) -> Result<Templated, Refusal> {
        self.attempt(release, access).map_err(|obstacle| match obstacle {
            Obstacle::Unseen(reason) => release.unseen(reason),
            Obstacle::Failed(fault) => Refusal::Failed(fault),
        })
    }

    fn attempt(&self, release: &Release, access: Access) -> Result<Templated, Obstacle> {
        if access.reach.skips() && self.may_skip(release, access) {
            return Err(Obstacle::Unseen(Reason::Skipped));
        }
        let mut package = Package::gather(release, access)?;
        let values = package.values(release)?;
        let call = program::Call::new(&package, release, &values);
        let key = self.hasher.hash_one(call.key());
        let run = {
            let mut runs = self.runs.lock();
            if runs.len() >= RUNS {
                runs.clear();
            }
            runs.entry(key).or_default().clone()
        };
        let templated = match run.get_or_init(|| call.run()) {
            Ok(text) => Ok(output::objects(text, &package, release, &values)?),
            Err(error) => Err(complaint::explain(error, &package, release, &values)),
        };
        // The templates may need the helpers or the default values of what is absent.
        templated.map_err(|obstacle| package.absent.first().map_or(obstacle, |it| Obstacle::Unseen(it.reason.clone())))
    }

    /// Whether it is a local chart that could be rendered, and that no other owner can come out of.
    fn may_skip(&self, release: &Release, access: Access) -> bool {
        let Chart::Local { files, path } = release.chart else { return false };
        let fingerprint = package::fingerprint(files, path);
        let known = self.plain_charts.lock().get(&fingerprint).copied();
        let is_plain = known.unwrap_or_else(|| {
            let is_plain =
                Package::gather(release, access).is_ok_and(|package| !package.texts().any(may_hold_an_owner));
            *self.plain_charts.lock().entry(fingerprint).or_insert(is_plain)
        });
        is_plain && !values::strings(&release.values).iter().any(|text| names_an_api_of_owners(text.as_bytes()))
    }
}

/// Charts also use these APIs for much that is no owner, such as a Rollout or an Alert.
fn may_hold_an_owner(text: &[u8]) -> bool {
    let words = ["Application", "Kustomization", "HelmRelease", "Repository", "ResourceSet", "FluxInstance"];
    names_an_api_of_owners(text) && words.iter().any(|word| memchr::memmem::find(text, word.as_bytes()).is_some())
}

fn names_an_api_of_owners(text: &[u8]) -> bool {
    const PROSE_BYTES: usize = 1000;
    let apis = ["toolkit.fluxcd.io/v", "fluxcd.controlplane.io/v", "argoproj.io/v1alpha1"];
    // A CRD's documentation may give one as an example.
    let is_prose = |at: usize| {
        let line = text[at.saturating_sub(PROSE_BYTES)..at].rsplit(|byte| *byte == b'\n').next();
        line.is_some_and(|line| line.trim_ascii_start().starts_with(b"description:"))
    };
    apis.iter().any(|api| memchr::memmem::find_iter(text, api.as_bytes()).any(|at| !is_prose(at)))
}

impl Context<'_> {
    /// Templates a release. Call it inside [`Context::memoised`], with a local chart in the files that it hands out.
    ///
    /// A release that the change does not touch is refused as unseen; see [`super::Reach`].
    pub fn helm(&self, release: &Release) -> Result<Templated, Refusal> {
        self.scene.renderer.helm.template(release, self.access())
    }
}
