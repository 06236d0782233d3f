//! From a `sourceRef` to the files that the source's artifact holds.

use std::sync::Arc;

use ecow::{EcoString, eco_format};

use super::{BOOTSTRAP_NAME, SOURCE_GROUP, artifact, generated_artifact, source_name, spec};
use crate::fetch;
use crate::kustomize::Reason;
use crate::manifest::{Node, Object, ObjectId, Span};
use crate::render::{Context, Reference, RenderInput, Rendering, SourceRequest, root_id, sources};
use crate::snapshot::Snapshot;

pub struct Artifact {
    /// An `Err` says why it cannot be read.
    pub files: Result<Snapshot, Reason>,
    pub is_pinned: bool,
    /// The change prunes the source.
    pub is_deleted: bool,
    /// Its generator fails, and goes on serving what it made last.
    pub failure: Option<Arc<Rendering>>,
    /// The source whose revisions it follows.
    pub origin: ObjectId,
    /// The source's address and revision, as far as they are committed.
    pub version: EcoString,
    /// It also holds other repositories' files.
    pub is_partial: bool,
    pub render_inputs: Vec<RenderInput>,
}

/// These fields of a source's spec, for blame.
pub fn render_inputs(source: Option<&Object>, keys: &[&str]) -> Vec<RenderInput> {
    let field = |key| source?.node.get("spec")?.at(key).cloned();
    let input = |key| RenderInput::new(eco_format!("the source's `{key}`"), field(key));
    keys.iter().copied().map(input).collect()
}

pub fn source_id(reference: &Node, referrer: &Object) -> ObjectId {
    spec::referenced(reference, SOURCE_GROUP, reference.text_at("kind"), referrer)
}

pub fn url(source: &Object) -> EcoString {
    match source.node.at("spec.bucketName") {
        Some(bucket) => eco_format!("s3://{}/{}", source.node.text_at("spec.endpoint"), bucket.text()),
        None => source.node.text_at("spec.url").into(),
    }
}

pub fn artifact(id: &ObjectId, context: &Context) -> Artifact {
    let generated = (id.kind == "ExternalArtifact").then(|| generated_artifact::artifact(id, context));
    generated.flatten().unwrap_or_else(|| stored_artifact(id, context))
}

/// Records `spec.suspend` on a source that the owner reads, since its artifact then stays as it is.
pub fn note_suspension(source: &Object, context: &Context) {
    let switch = source.node.at("spec.suspend").filter(|it| it.as_bool() == Some(true));
    switch.inspect(|switch| context.note_suspended(source, switch));
}

/// The artifact of a source that is filled from Git, directly or by a pipeline.
pub fn stored_artifact(id: &ObjectId, context: &Context) -> Artifact {
    let applied = context.find(id);
    let source = applied.or_else(|| context.find_live(id));
    source.inspect(|source| note_suspension(source, context));
    let field = |path: &str| source.and_then(|source| source.node.at(path));
    let url = source.map(url).unwrap_or_default();
    let is_git = id.kind == "GitRepository";
    let root_source = root_source(context);
    let followed = context.find_live(&root_source).and_then(|source| source.node.at("spec.ref"));
    let request = SourceRequest {
        id: &id.to_string(),
        name: &source_name(&id.kind, &id.name),
        url: &url,
        reference: field("spec.ref").filter(|_| is_git).map_or(Reference::Default, reference),
        followed_branch: match followed.map(reference) {
            Some(Reference::Branch(branch)) => branch,
            _ => "",
        },
    };
    let mut resolved = sources::resolve(context, &request);
    // The bootstrap's own source is this repository even when it is not committed and every path is wrong.
    if source.is_none() && is_git && id.name == BOOTSTRAP_NAME && resolved.files.is_err() {
        resolved.files = Ok(context.files_of_roots().clone());
    }
    if let Some(source) = source.filter(|_| id.kind == "OCIRepository") {
        resolved.files =
            resolved.files.or_else(|reason| sources::download_artifact(context, oci_artifact(source).0, reason));
    }
    let filter = artifact::Filter {
        ignore: field("spec.ignore").map_or("", Node::text),
        sparse: field("spec.sparseCheckout").map_or(&[][..], Node::items).iter().map(Node::text).collect(),
    };
    let view = |files: Snapshot| {
        context.view(("artifact", root_id(&*files), files.origin("").into_owned(), &filter), || {
            let filtered = filter.apply(files.clone());
            filtered.map_err(|error| context.options.renderer.repository.note_fault(error)).unwrap_or(files.clone())
        })
    };
    let mut live_owners = context.options.live.into_iter().flat_map(|live| live.owners_of(context.home, id));
    let is_pruned = applied.is_none() && live_owners.any(|(owner, live)| owner.prune_policy.can_prune(live.policy));
    let revision = field("spec.ref").map_or(&[][..], Node::fields);
    Artifact {
        files: resolved.files.map(view),
        is_pinned: resolved.is_pinned,
        // The root reads its own source once more, to prune it.
        is_deleted: is_pruned && *id != root_source,
        failure: None,
        origin: id.clone(),
        version: revision.iter().fold(url.clone(), |text, it| eco_format!("{text} {}", it.node.text())),
        is_partial: field("spec.include").is_some(),
        render_inputs: render_inputs(source, &["ref", "url", "ignore", "sparseCheckout"]),
    }
}

/// What an OCIRepository pulls, and the line that decides. `digest` beats `semver`, which beats `tag`.
pub fn oci_artifact(source: &Object) -> (fetch::Artifact<'_>, Span) {
    let node = &source.node;
    let paths = ["spec.ref.digest", "spec.ref.semver", "spec.ref.tag"];
    let [digest, semver, tag] = paths.map(|path| node.at(path).filter(|it| !it.text().is_empty()));
    let version = digest.or(semver).or(tag);
    let text = version.map_or("latest", Node::text);
    let artifact = fetch::Artifact {
        repository: node.text_at("spec.url"),
        // A tag may carry its digest, which then decides.
        version: text.split_once('@').map_or(text, |(_, digest)| digest),
        semver_filter: (digest.is_none() && semver.is_some()).then(|| node.text_at("spec.ref.semverFilter")),
        media_type: node.text_at("spec.layerSelector.mediaType"),
    };
    (artifact, version.map_or(node.span_at("spec.url"), |version| version.span))
}

fn root_source(context: &Context) -> ObjectId {
    let top = context.root.top.as_ref();
    let named = top.and_then(|top| Some(source_id(top.node.at("spec.sourceRef")?, top)));
    let bootstrap = || ObjectId::new(SOURCE_GROUP, "GitRepository", BOOTSTRAP_NAME, BOOTSTRAP_NAME);
    named.filter(|id| id.kind == "GitRepository").unwrap_or_else(bootstrap)
}

/// Of several fields, `commit` beats `name`, `semver`, `tag` and `branch`, in that order.
fn reference(node: &Node) -> Reference<'_> {
    let field = |key| Some(node.text_at(key)).filter(|text| !text.is_empty());
    let named = |name| str::strip_prefix(name, "refs/heads/").map_or(Reference::Any(name), Reference::Branch);
    (field("commit").map(Reference::Commit))
        .or(field("name").map(named))
        .or(field("semver").map(Reference::Semver))
        .or(field("tag").map(Reference::Tag))
        .or(field("branch").map(Reference::Branch))
        .unwrap_or(Reference::Default)
}
