//! Which chart a HelmRelease asks for, and which files source-controller has packaged for it.

use std::hash::{Hash, Hasher};

use ecow::EcoString;

use super::packaged;
use crate::controllers::flux::{has_variable, source};
use crate::kustomize::Reason;
use crate::manifest::{Node, Object, ObjectId, Span};
use crate::render::charts::RemoteChart;
use crate::render::{Context, RenderInput, Setting};
use crate::snapshot::{Files, Snapshot, path};

/// `Remote` also stands for a chart that cannot be found, as far as it is known. Its fields are [`RemoteChart`]'s.
pub enum Location {
    Here { files: Snapshot, path: String },
    Remote { repository: EcoString, name: EcoString, version: EcoString, semver_filter: Option<EcoString> },
}

pub struct ChartSelection {
    pub location: Location,
    /// Why it cannot be read, even with downloads.
    pub unseen_reason: Option<Reason>,
    /// The line of its version, or else of its name.
    pub span: Span,
    pub is_pinned: bool,
    /// It is a directory of this revision, and only a new version has it packaged again.
    pub is_packaged_by_version: bool,
    /// The fields of the sources that decide the chart, for blame.
    pub inputs: Vec<RenderInput>,
    /// A HelmChart's spec, or the template for one.
    spec: Option<Node>,
    /// The line that gives the chart's name, if the name in its `Chart.yaml` can be told from that.
    naming: Option<Span>,
}

impl Hash for ChartSelection {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match &self.location {
            Location::Here { files, path } => files.origin(path).hash(state),
            Location::Remote { repository, name, version, semver_filter } => {
                (repository, name, version, semver_filter).hash(state)
            }
        }
        (&self.unseen_reason, self.span, &self.spec).hash(state);
    }
}

/// Generic names of an OCI repository, which say nothing of the chart's own name.
const PLAIN_NAMES: [&str; 5] = ["chart", "charts", "helm", "helm-chart", "helm-charts"];

impl ChartSelection {
    pub fn of(manifest: &Object, context: &Context) -> Self {
        let node = &manifest.node;
        let Some(reference) = node.at("spec.chartRef") else {
            return match node.at("spec.chart.spec") {
                Some(_) => Self::of_spec(manifest, "spec.chart.spec", manifest, context),
                None => Self::remote(["", manifest.name(), ""], None, node.span_at("spec")).unseen(Reason::NoChart),
            };
        };
        let id = source::source_id(reference, manifest);
        let found = find(&id, context).inspect(|found| source::note_suspension(found, context));
        match (id.kind.as_str(), found) {
            ("HelmChart", Some(chart)) => {
                let mut selection = Self::of_spec(chart, "spec", manifest, context);
                let spec = RenderInput::new("the HelmChart's `spec`", chart.node.at("spec").cloned());
                selection.inputs.insert(0, spec);
                selection
            }
            ("OCIRepository", Some(source)) => {
                let (artifact, span) = source::oci_artifact(source);
                let selection = Self::remote([artifact.repository, "", artifact.version], artifact.semver_filter, span);
                let inputs = source::render_inputs(Some(source), &["ref", "url"]);
                Self { naming: Some(source.node.span_at("spec.url")), inputs, ..selection }
            }
            ("ExternalArtifact", _) => Self::of_artifact(&id, "", reference.span, context),
            _ => Self::remote(["", &id.name, ""], None, reference.span).unseen(Reason::SourceNotApplied(id.clone())),
        }
    }

    fn at(location: Location, span: Span) -> Self {
        let (unseen_reason, is_pinned, is_packaged_by_version, inputs, spec, naming) = Default::default();
        Self { location, unseen_reason, span, is_pinned, is_packaged_by_version, inputs, spec, naming }
    }

    /// `address` is the chart's repository, name and version.
    fn remote(address: [&str; 3], semver_filter: Option<&str>, span: Span) -> Self {
        let [repository, name, version] = address.map(EcoString::from);
        let location = Location::Remote { repository, name, version, semver_filter: semver_filter.map(Into::into) };
        let unseen_reason = address.into_iter().any(has_variable).then_some(Reason::ClusterVariable);
        Self { unseen_reason, ..Self::at(location, span) }
    }

    fn unseen(self, reason: Reason) -> Self {
        Self { unseen_reason: Some(reason), ..self }
    }

    /// The chart that the spec at `path` in `holder` describes.
    fn of_spec(holder: &Object, path: &str, release: &Object, context: &Context) -> Self {
        let spec = holder.node.at(path).unwrap_or(&holder.node);
        let (name, naming) = (spec.text_at("chart"), spec.span_at("chart"));
        let id = source::source_id(spec.at("sourceRef").unwrap_or(spec), holder);
        let mut selection = if id.kind == "HelmRepository" {
            let (version, span) = spec.at("version").map_or(("", naming), |it| (it.text(), it.span));
            let source = find(&id, context);
            let selection = match source.and_then(|source| source.node.at("spec.url")) {
                Some(url) => Self::remote([url.text(), name, version], None, span),
                None => Self::remote(["", name, version], None, span).unseen(Reason::SourceNotApplied(id)),
            };
            Self { naming: Some(naming), inputs: source::render_inputs(source, &["url"]), ..selection }
        } else {
            Self::of_artifact(&id, name, naming, context)
        };
        let follows_revisions = spec.text_at("reconcileStrategy") == "Revision";
        selection.is_packaged_by_version = !follows_revisions
            && !selection.is_pinned
            && matches!(&selection.location, Location::Here { files, path } if files.is_directory(path));
        let is_repackaged = || {
            let live = context.find_live(&holder.id()).and_then(|live| live.node.at(path));
            follows_revisions || live != Some(spec)
        };
        if selection.files().is_some() && !context.options.ignores_pins && !is_repackaged() {
            match context.options.live {
                Some(_) => selection.keep_packaged(release, context),
                None => selection.recall_packaged(holder, path, context),
            }
        }
        Self { spec: Some(spec.clone()), ..selection }
    }

    fn of_artifact(id: &ObjectId, chart: &str, span: Span, context: &Context) -> Self {
        let artifact = source::artifact(id, context);
        let path = path::clamp(chart);
        let name = if path.is_empty() { id.name.as_str() } else { &path };
        let unknown = |reason| Self::remote(["", name, &artifact.version], None, span).unseen(reason);
        let selection = match &artifact.files {
            Err(reason) => unknown(reason.clone()),
            Ok(_) if has_variable(&path) => unknown(Reason::ClusterVariable),
            Ok(files) if files.entry(&path).is_none() && artifact.is_partial || files.submodule_at(&path).is_some() => {
                unknown(Reason::OtherRepository)
            }
            Ok(files) => Self::at(Location::Here { files: files.clone(), path: path.clone() }, span),
        };
        Self { is_pinned: artifact.is_pinned, inputs: artifact.render_inputs, ..selection }
    }

    /// Under `reconcileStrategy: ChartVersion`, the packaged chart stays until its name or version changes.
    fn keep_packaged(&mut self, release: &Object, context: &Context) {
        let live = context.options.live.and_then(|live| live.as_owner(context.home, &release.id()));
        let Location::Here { files, path } = &mut self.location else { return };
        let Some((packaged, reads)) = live.and_then(|owner| owner.inputs.last()) else { return };
        let identity = |files: &dyn Files| packaged::identity(files, path, context);
        if !reads.hold_in(&**files) && identity(&**packaged).is_some_and(|old| Some(old) == identity(&**files)) {
            (*files, self.is_pinned) = (packaged.clone(), true);
        }
    }

    /// For the same reason, base may hold edits to the chart that were never packaged.
    fn recall_packaged(&mut self, holder: &Object, field: &str, context: &Context) {
        let Location::Here { files, path } = &mut self.location else { return };
        // Only a plan or an audit looks back, and only for a chart that is as this revision has it.
        let looks_back = context.options.depths.is_some() && !self.is_pinned;
        let is_current = files.origin(path) == *path && files.entry(path) == context.options.revision.files.entry(path);
        if looks_back
            && is_current
            && let Some(earlier) = packaged::earlier(path, holder, field, context)
        {
            (*files, self.is_pinned) = (earlier, true);
        }
    }

    pub fn files(&self) -> Option<&Snapshot> {
        if let Location::Here { files, .. } = &self.location { Some(files) } else { None }
    }

    /// The name in its `Chart.yaml`, where that is known.
    pub fn name(&self, context: &Context) -> Option<Setting<EcoString>> {
        match &self.location {
            Location::Here { files, path } => {
                let chart = packaged::metadata(&**files, path, context)?;
                chart.at("name").map(|name| Setting { value: name.text().into(), span: name.span })
            }
            Location::Remote { repository, name, version, .. } => {
                let name = RemoteChart::new(repository, name, version).short_name();
                let span = self.naming.filter(|_| !has_variable(name) && !PLAIN_NAMES.contains(&name))?;
                Some(Setting { value: name.into(), span })
            }
        }
    }

    /// The paths of its values files, which start at the root of the source, each with its line.
    pub fn values_files(&self) -> Vec<(String, Span)> {
        let entries = self.spec.iter().flat_map(|it| it.at("valuesFile").into_iter().chain(it.items_at("valuesFiles")));
        entries.map(|entry| (format!("/{}", path::clamp(entry.text())), entry.span)).collect()
    }

    pub fn ignores_missing_files(&self) -> bool {
        self.spec.as_ref().is_some_and(|spec| spec.flag_at("ignoreMissingValuesFiles"))
    }
}

/// A source that the change takes away no longer updates, and its releases keep what they have.
fn find<'a>(id: &ObjectId, context: &Context<'a>) -> Option<&'a Object> {
    context.find(id).or_else(|| context.find_live(id))
}
