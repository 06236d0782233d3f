//! Inputs that cannot be read, and why. Reports put the reasons into words.

use ecow::{EcoString, eco_format};

use crate::manifest::{Node, ObjectId, Span};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Unseen {
    pub kind: InputKind,
    /// Which one, without its version: the same before and after an update.
    pub name: EcoString,
    /// Differs whenever its content may: a ref, a chart's version, a digest of its values.
    pub version: EcoString,
    pub reason: Reason,
    pub span: Span,
    /// The entries through which it came into the build, innermost first.
    pub included_by: Vec<Span>,
    pub naming: Naming,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum InputKind {
    /// One that an ApplicationSet generates.
    Application,
    Jsonnet,
    /// The objects of an owner whose build fails.
    Build,
    Chart,
    /// Of a chart that is unseen as a whole.
    Dependency,
    /// Of an ApplicationSet.
    Generator,
    /// Of a ResourceSet.
    Input,
    /// One that kustomize runs.
    KustomizePlugin,
    /// A config management plugin, which builds a whole source of an Application.
    Plugin,
    RemoteBase,
    Source,
    Submodule,
    Template,
    /// A value in a name, which holds no objects of its own.
    Variable,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Reason {
    /// It could have been read, and the change does not call for that. Reports do not count it.
    Skipped,
    /// It is remote, and `--fetch` is off.
    NotFetched,
    DownloadFailed(crate::fetch::Error),
    /// It is remote, and the build has no way to download.
    Remote,
    /// An OCI artifact, a bucket or an uncommitted source, as the config's `sources` would name it.
    UnknownSource(EcoString),
    /// A submodule, or a GitRepository's `include`.
    OtherRepository,
    /// The branch, tag or commit.
    NotInClone(EcoString),
    SourceNotApplied(ObjectId),
    ChartRepository,
    NoChart,
    /// An ArtifactGenerator has no `copy` for it.
    EmptyArtifact,
    CopyStrategy(EcoString),
    /// It takes running a plugin, which prunelint never does.
    Program,
    /// A generator that asks an API.
    Service,
    /// No cluster Secret answers to a `clusters` generator.
    UnregisteredClusters,
    /// A variable that only the cluster has.
    ClusterVariable,
    /// A generator's parameter or a provider's input that only the cluster has.
    ClusterParameter,
    /// The ConfigMap or Secret that the values come from.
    ClusterValues(ObjectId),
    /// An optional `valuesFrom` that no owner applies.
    OptionalValues,
    RemoteValues,
    /// `fileParameters` names a file of a remote chart.
    FileOfRemoteChart,
    Encrypted,
    UnknownFunction(EcoString),
    KubeVersion,
    /// A template fails on what `lookup` gives without a cluster.
    Lookup,
    /// The owner did not build at base, with this error.
    FailedBefore(EcoString),
    MissingBefore,
    /// It is a dependency of this chart, which is unseen for that reason.
    InChart(EcoString, Box<Self>),
    /// It does not render without this dependency, which is unseen for that reason.
    NeedsDependency(EcoString, Box<Self>),
}

impl Reason {
    pub fn download_error(&self) -> Option<&crate::fetch::Error> {
        match self {
            Self::DownloadFailed(error) => Some(error),
            Self::InChart(_, reason) | Self::NeedsDependency(_, reason) => reason.download_error(),
            _ => None,
        }
    }
}

impl Unseen {
    pub fn new(kind: InputKind, name: impl Into<EcoString>, version: &str, reason: Reason, span: Span) -> Self {
        let (name, version) = (name.into(), version.into());
        Self { kind, name, version, reason, span, included_by: Vec::new(), naming: Naming::default() }
    }

    pub fn holds_objects(&self) -> bool {
        self.kind != InputKind::Variable
    }

    pub fn is_skipped(&self) -> bool {
        self.reason == Reason::Skipped
    }
}

/// What is done to the names of an unseen input's objects. When this changes, they become other objects.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Naming {
    pub namespace: EcoString,
    pub prefix: EcoString,
    pub suffix: EcoString,
    /// The release that a chart names its objects after, if it does.
    pub release: EcoString,
    /// A digest of an ApplicationSet generator's selector. It differs when the generator may select less.
    pub selection: EcoString,
    /// The lines that all this comes from, innermost first.
    pub set_by: Vec<Span>,
}

impl Naming {
    /// The naming of a chart's objects. With `fullnameOverride` they are not named after the release.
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
