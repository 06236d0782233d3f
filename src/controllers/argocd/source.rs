//! One source of an Application: where its files are, which tool builds them, and what that gives.

use std::sync::Arc;

use ecow::{EcoString, eco_format};

use super::{chart, directory, given, overrides, patch};
use crate::controllers::ALLOW_ALL;
use crate::fetch::{Artifact, highest_tag};
use crate::kustomize::{Build, InputKind, Options, Reason};
use crate::manifest::{Fault, Node, Object};
use crate::render::charts::{ChartError, at_version};
use crate::render::listing::has_kustomization;
use crate::render::{
    self, Context, Fingerprint, Reference, SourceRequest, SourceTree, has_variable, normal_url, sources,
};
use crate::snapshot::{EntryKind, Files, Snapshot, path, subtree};

const OVERRIDE_FILE: &str = ".argocd-source";
const TOOLS: [&str; 4] = ["kustomize", "helm", "directory", "plugin"];

pub struct AppSource<'a> {
    pub node: &'a Node,
    /// Its repository's root. An `Err` says why that cannot be read.
    pub files: Result<Snapshot, Reason>,
    pub is_pinned: bool,
    pub directory: Option<String>,
}

/// The sources of an Application, or of a template for one.
pub fn entries(application: &Node) -> &[Node] {
    let single = || application.at("spec.sourceHydrator.drySource").or(application.at("spec.source"));
    match application.items_at("spec.sources") {
        [] => single().map_or(&[], std::slice::from_ref),
        several => several,
    }
}

/// Each source's URL, and its path if it has one.
pub fn places(application: &Node) -> Vec<(EcoString, Option<String>)> {
    let place = |entry| Some((given(entry, "repoURL")?.text().into(), given(entry, "path").map(|it| it.text().into())));
    entries(application).iter().filter_map(place).collect()
}

/// Whether a source's URL, revision, path or chart holds a value that only the cluster knows.
pub fn has_unknown_location(entry: &Node) -> bool {
    let locates = |key: &str| matches!(key, "repoURL" | "targetRevision" | "path" | "chart");
    entry.fields().iter().any(|it| locates(&it.key) && has_variable(it.node.text()))
}

/// Under a `tagPrefix`, the revision is a version or a range among the tags that start with it.
pub fn target_revision(source: &Node, context: &Context) -> EcoString {
    let [prefix, revision] = ["tagPrefix", "targetRevision"].map(|key| source.text_at(key));
    if prefix.is_empty() {
        return revision.into();
    }
    let tags = context.options.renderer.repository.tags();
    let highest = highest_tag(revision, tags.iter().filter_map(|tag| tag.strip_prefix(prefix)));
    eco_format!("{prefix}{}", highest.unwrap_or(revision))
}

pub fn repository(url: &str, revision: &str, context: &Context) -> SourceTree {
    let top = context.root.top.as_ref().map(|top| top.node.at("spec.template").unwrap_or(&top.node));
    let followed = top.and_then(|top| entries(top).iter().find(|entry| entry.at("chart").is_none()));
    // A root that names a version or a commit is pinned like any other Application.
    let is_branch = |name: &&str| {
        let is_commit = name.len() >= 7 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        !is_commit && name.trim_start_matches('v').starts_with(char::is_alphabetic) && !name.starts_with("refs/tags/")
    };
    let followed_branch = followed.map(|entry| entry.text_at("targetRevision")).filter(is_branch).unwrap_or_default();
    let request = SourceRequest { id: url, name: url, url, reference: Reference::Any(revision), followed_branch };
    let found = sources::resolve(context, &request);
    let artifact = Artifact { repository: url, version: revision, ..Artifact::default() };
    let unpacked = |files| without_chart_directory(files, context);
    let download = |reason| sources::download_artifact(context, artifact, reason).map(unpacked);
    SourceTree { files: found.files.or_else(download), ..found }
}

/// Argo CD unpacks a chart's artifact without the directory that Helm has put it in.
fn without_chart_directory(files: Snapshot, context: &Context) -> Snapshot {
    match files.list("").as_deref() {
        Some([(name, _)]) if files.is_file(&path::child(name, "Chart.yaml")) => {
            context.view(("chart", render::root_id(&*files), files.origin("")), || subtree(files.clone(), name))
        }
        _ => files,
    }
}

impl<'a> AppSource<'a> {
    pub fn new(node: &'a Node, context: &Context) -> Self {
        let unread = |reason| Self { node, files: Err(reason), is_pinned: false, directory: None };
        if has_unknown_location(node) {
            return unread(Reason::ClusterParameter);
        }
        if given(node, "chart").is_some() {
            return unread(Reason::ChartRepository);
        }
        let SourceTree { files, is_pinned } =
            repository(node.text_at("repoURL"), &target_revision(node, context), context);
        let directory = given(node, "path").map(|it| path::clamp(it.text()));
        Self { node, files: files.map(|tree| context.following_links(&tree)), is_pinned, directory }
    }

    /// It has no objects of its own, and only lends its files to others through `ref`.
    pub fn is_only_a_reference(&self) -> bool {
        given(self.node, "path").or(given(self.node, "chart")).is_none()
    }

    /// Whether two Applications that differ only in name may get different objects from it.
    pub fn may_use_name(&self) -> bool {
        let listing = self.files.as_ref().ok().and_then(|files| files.list(self.directory.as_deref().unwrap_or("")));
        let mut names = listing.iter().flat_map(|listing| listing.iter());
        ["chart", "helm", "kustomize", "directory.jsonnet"].iter().any(|key| self.node.at(key).is_some())
            || names.any(|(name, _)| name.starts_with(OVERRIDE_FILE) || name.ends_with("Chart.yaml"))
    }
}

/// Builds the sources of one Application, inside one memoised call.
pub struct Builder<'a> {
    pub manifest: &'a Object,
    pub sources: &'a [AppSource<'a>],
    /// The main source's tree, and the view of it that records what is read.
    pub main: (&'a Snapshot, &'a dyn Files),
    pub allowed: Options,
    pub context: &'a Context<'a>,
}

impl<'a> Builder<'a> {
    /// The way to read `tree`.
    pub fn files(&self, tree: &'a Snapshot) -> &'a dyn Files {
        if Arc::ptr_eq(tree, self.main.0) { self.main.1 } else { &**tree }
    }

    pub fn lacks_path(&self, source: &'a AppSource) -> bool {
        let Some((tree, directory)) = source.files.as_ref().ok().zip(source.directory.as_ref()) else { return false };
        !self.files(tree).is_directory(directory) && self.files(tree).submodule_at(directory).is_none()
    }

    /// `GenerateManifests`, for a source whose path exists.
    pub fn build(&self, source: &'a AppSource) -> Result<Build, ChartError> {
        let (node, mut digest) = (source.node, Fingerprint::default());
        let files = match &source.files {
            Ok(tree) => self.files(tree),
            Err(_) if given(node, "chart").is_some() && !has_unknown_location(node) => {
                return chart::build(self, source, node);
            }
            Err(reason) => return Err(unseen(InputKind::Source, node, reason.clone(), digest)),
        };
        let directory = source.directory.as_deref().unwrap_or_default();
        if let Some(commit) = files.submodule_at(directory) {
            digest.bytes(commit.as_bytes());
            return Err(unseen(InputKind::Source, node, Reason::OtherRepository, digest));
        }
        let node = &self.overridden(node, files, directory)?;
        let is_chosen = |tool: &&str| given(node, tool).is_some() || (*tool == "plugin" && node.at(tool).is_some());
        let mut tools = TOOLS.into_iter().filter(is_chosen);
        let tool = tools.next();
        if let Some((first, second)) = tool.zip(tools.next()) {
            let message = eco_format!("a source has one type, and this one has both `{first}` and `{second}`");
            return Err(Fault::new(node.span_at(second), message).into());
        }
        let is_chart = || files.list(directory).is_some_and(|it| it.iter().any(|(it, _)| it.ends_with("Chart.yaml")));
        let parser = &self.context.options.renderer.parser;
        match (tool, has_kustomization(files, directory)) {
            (Some("plugin"), true) => Ok(self.kustomize(node, files, directory, ALLOW_ALL)?),
            (Some("plugin"), false) => {
                Err(unseen(InputKind::Plugin, node, Reason::Program, contents(files, directory)))
            }
            (Some("kustomize"), _) | (None, true) => Ok(self.kustomize(node, files, directory, self.allowed)?),
            (Some("helm"), _) => chart::build(self, source, node),
            (None, false) if is_chart() => chart::build(self, source, node),
            _ => Ok(directory::build(&self.with_environment(node, node), files, directory, parser)?),
        }
    }

    /// `mergeSourceParameters`: the source with the `.argocd-source` files of its path merged in.
    fn overridden(&self, node: &Node, files: &dyn Files, directory: &str) -> Result<Node, Fault> {
        let mut node = node.clone();
        let names = [format!("{OVERRIDE_FILE}.yaml"), format!("{OVERRIDE_FILE}-{}.yaml", self.manifest.name())];
        for file in names.iter().map(|name| path::child(directory, name)).filter(|file| files.is_file(file)) {
            for document in self.context.options.renderer.parser.documents(files, &file)?.iter().take(1) {
                let tools = TOOLS.iter().filter_map(|tool| Some((*tool, document.get(tool)?.clone())));
                patch(&mut node, &Node::map(tools, document.span).into_yaml_1_1());
            }
        }
        Ok(node)
    }

    fn kustomize(&self, node: &Node, files: &dyn Files, directory: &str, options: Options) -> Result<Build, Fault> {
        let lacking = || Fault::new(node.span_at("kustomize"), "this path has no kustomization file");
        let mut kustomization = self.context.kustomize().load(files, directory)?.ok_or_else(lacking)?;
        if let Some(settings) = node.at("kustomize") {
            let exists = |entry: &str| path::join(directory, entry).is_some_and(|it| files.entry(&it).is_some());
            overrides::apply(&mut kustomization, &self.with_environment(settings, node), exists);
        }
        self.context.kustomize().build(files, directory, &kustomization, options)
    }

    /// `settings` with those of Argo CD's build variables that are the same for every commit.
    pub fn with_environment(&self, settings: &Node, source: &Node) -> Node {
        let variables = [
            ("NAMESPACE", self.manifest.node.text_at("spec.destination.namespace")),
            ("NAME", self.manifest.name()),
            ("SOURCE_PATH", source.text_at("path")),
            ("SOURCE_REPO_URL", source.text_at("repoURL")),
            ("SOURCE_TARGET_REVISION", source.text_at("targetRevision")),
        ];
        let mut settings = settings.clone();
        settings.visit_mut(&mut |node| {
            for (name, value) in variables {
                if node.text().contains("ARGOCD_APP_") && node.text().len() + value.len() < 4096 {
                    let text = node.text().replace(&format!("${{ARGOCD_APP_{name}}}"), value);
                    *node = Node::string(text.replace(&format!("$ARGOCD_APP_{name}"), value), node.span);
                }
            }
        });
        settings
    }
}

/// A digest of every file below `directory`, any of which a program may read.
pub fn contents(files: &dyn Files, directory: &str) -> Fingerprint {
    let mut digest = Fingerprint::default();
    files.walk(directory, &mut |file, entry| {
        if entry.kind != EntryKind::Directory {
            digest.texts(path::strip(file, directory));
            files.entry(file).inspect(|entry| digest.bytes(entry.id.as_bytes()));
        }
        true
    });
    digest
}

/// A source that is no chart, and so has no values.
fn unseen(kind: InputKind, source: &Node, reason: Reason, mut digest: Fingerprint) -> ChartError {
    digest.node(source);
    let (name, span) = match kind {
        InputKind::Plugin => {
            (given(source, "plugin.name").map_or("plugin", Node::text).into(), source.span_at("plugin"))
        }
        _ => (path::child(&normal_url(source.text_at("repoURL")), &path::clamp(source.text_at("path"))), source.span),
    };
    let unseen = at_version(digest.unseen(kind, &name, reason, span), source.text_at("targetRevision"));
    ChartError::Unseen(Box::new(unseen), Node::null(span))
}
