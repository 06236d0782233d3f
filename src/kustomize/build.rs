//! What a build takes from its caller, and what it gives back.

use ecow::EcoString;

use super::unseen::{Naming, Reason, Unseen};
use crate::manifest::{Fault, Node, Object, Span};
use crate::snapshot::{Files, Snapshot};

/// The result of `kustomize build`.
#[derive(Clone, Debug, Default)]
pub struct Build {
    pub objects: Vec<Object>,
    /// Objects that a `$patch: delete` took out, as they were then, each with that patch's line.
    /// The entries that included the patch are appended to their `included_by`.
    pub deleted: Vec<(Object, Span)>,
    /// Inputs that could not be read. Everything else was still built.
    pub unseen: Vec<Unseen>,
    pub secrets: SecretMarks,
    /// The values of charts that are unseen, by the name of their entry in `unseen`.
    pub unseen_values: Vec<(EcoString, Node)>,
    pub charts: Vec<SeenChart>,
}

/// How values flowed out of Secrets and into them, for reports to mask.
#[derive(Clone, Debug, Default)]
pub struct SecretMarks {
    /// What a replacement or a var took out of a Secret.
    pub taken: Vec<Node>,
    /// What may have been put into one: a chart's values, or what a replacement or a var copied.
    pub inputs: Vec<Node>,
    /// Pairs of a text and what a template function derived from it, such as its base64.
    pub derived: Vec<(EcoString, EcoString)>,
}

impl SecretMarks {
    pub fn add(&mut self, other: &Self) {
        self.taken.extend_from_slice(&other.taken);
        self.inputs.extend_from_slice(&other.inputs);
        self.derived.extend_from_slice(&other.derived);
    }

    pub(super) fn note_copy(&mut self, value: &Node, is_from_secret: bool) {
        if is_from_secret { &mut self.taken } else { &mut self.inputs }.push(value.clone());
    }
}

/// A chart or a subchart that was rendered, whether or not it gave any object.
#[derive(Clone, Debug)]
pub struct SeenChart {
    /// What it would be called if it were [`Unseen`].
    pub name: EcoString,
    pub naming: Naming,
    /// A subchart's part of the values. The chart at the top has none.
    pub values: Option<Node>,
    /// For the top chart, the inputs to render it again with other values.
    pub release: Option<std::sync::Arc<crate::helm::RenderedRelease>>,
}

impl Build {
    pub fn append(&mut self, mut other: Self) {
        self.objects.append(&mut other.objects);
        self.deleted.append(&mut other.deleted);
        self.unseen.append(&mut other.unseen);
        self.secrets.add(&other.secrets);
        self.unseen_values.append(&mut other.unseen_values);
        self.charts.append(&mut other.charts);
    }

    /// Says how the objects of each chart, seen or not, are named.
    pub fn name_charts(&mut self, namespace: Option<&Node>, release: Option<&Node>) {
        for (unseen, (_, values)) in self.unseen.iter_mut().zip(&self.unseen_values) {
            unseen.naming = Naming::of_release(namespace, release, Some(values));
        }
        for chart in &mut self.charts {
            chart.naming = Naming::of_release(namespace, release, chart.values.as_ref());
        }
    }
}

/// How the caller's kustomize is set up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// Refuse files outside a kustomization's own directory, as kustomize does by default.
    pub restrict_to_root: bool,
    /// `--enable-helm`. Without it `helmCharts` is an error.
    pub helm: bool,
    /// Plugins may be installed, so one is unseen instead of an error. None is ever run.
    pub plugins: bool,
}

/// Supplies remote resources and renders Helm charts. An `Err` is the reason why one stays unseen.
pub trait ExternalSources: Send + Sync {
    /// The tree that holds a remote resource, and the path of the file or directory in it.
    fn remote(&self, url: &str) -> Result<(Snapshot, String), Reason>;

    /// The objects of one `helmCharts` entry of the kustomization in `directory`.
    fn chart(
        &self,
        files: &dyn Files,
        directory: &str,
        chart: &Node,
        globals: Option<&Node>,
    ) -> Result<Result<Build, Unrendered>, Fault>;
}

/// What is known of a chart that stays unseen.
pub struct Unrendered {
    pub reason: Reason,
    /// Differs whenever the chart's own files do.
    pub digest: EcoString,
    pub values: Option<Node>,
}

impl From<Reason> for Unrendered {
    fn from(reason: Reason) -> Self {
        Self { reason, digest: EcoString::new(), values: None }
    }
}
