//! Inputs that cannot be read, and why. `report/causes.rs` has the words.

use ecow::EcoString;

use super::Naming;
use crate::manifest::{ObjectId, Span};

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
    /// All that an owner which does not build has applied.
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
    /// A plugin is a program.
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
    /// With the build's own complaint.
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
