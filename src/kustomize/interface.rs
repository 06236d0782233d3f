//! What a build takes from its caller, and what it gives back.

use ecow::{EcoString, eco_format};

use super::{Reason, Unseen};
use crate::manifest::{Fault, Node, Object, Span};
use crate::snapshot::{Files, Snapshot};

/// What a build gives.
#[derive(Clone, Debug, Default)]
pub struct Build {
    pub objects: Vec<Object>,
    /// Objects that a `$patch: delete` took out, as they were then, each with that patch's line.
    /// Their `included_by` goes on with the entries that brought the patch in.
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
    /// Texts, each with what a template's function made of it.
    pub forms: Vec<(EcoString, EcoString)>,
}

impl SecretMarks {
    pub fn add(&mut self, other: &Self) {
        self.taken.extend_from_slice(&other.taken);
        self.inputs.extend_from_slice(&other.inputs);
        self.forms.extend_from_slice(&other.forms);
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
    /// For the chart at the top, what blame needs in order to render it again.
    pub replay: Option<std::sync::Arc<crate::helm::Replay>>,
}

/// What is done to the names of an unseen input's objects. When this changes, they become other objects.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Naming {
    pub namespace: EcoString,
    pub prefix: EcoString,
    pub suffix: EcoString,
    /// The release that a chart names its objects after, if it does.
    pub release: EcoString,
    /// Stands for what a generator selects, and differs when that may be less.
    pub selection: EcoString,
    /// The lines that all this comes from, innermost first.
    pub set_by: Vec<Span>,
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

impl Naming {
    /// That of a chart with these values.
    pub fn of_release(namespace: Option<&Node>, release: Option<&Node>, values: Option<&Node>) -> Self {
        let mut naming = Self::default();
        namespace.inspect(|value| naming.set_namespace(value));
        let has_fixed_names = values.is_some_and(|values| values.at("fullnameOverride").is_some());
        if let Some(release) = release.filter(|_| !has_fixed_names) {
            naming.release = release.text().into();
            naming.set_by.push(release.span);
        }
        naming
    }

    pub fn set_namespace(&mut self, value: &Node) {
        self.namespace = value.text().into();
        self.set_by.push(value.span);
    }

    pub fn add_prefix(&mut self, value: &Node) {
        self.prefix = eco_format!("{}{}", value.text(), self.prefix);
        self.set_by.push(value.span);
    }

    pub fn add_suffix(&mut self, value: &Node) {
        self.suffix.push_str(value.text());
        self.set_by.push(value.span);
    }

    pub fn gives_the_same_ids(&self, other: &Self) -> bool {
        let is_same_release = self.release == other.release || self.release.is_empty() || other.release.is_empty();
        is_same_release
            && self.selection == other.selection
            && (&self.namespace, &self.prefix, &self.suffix) == (&other.namespace, &other.prefix, &other.suffix)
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

/// What lies beyond the files. An `Err` is the reason why it stays unseen.
pub trait Outside: Send + Sync {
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
