//! The work on one kustomization: its resources, generators, components and transformers.

use std::sync::Arc;

use ecow::{EcoString, EcoVec};

use super::build_metadata::{self, Trail};
use super::gathered::{Gathered, Usage};
use super::resource::Resource;
use super::schema::{self, Schema};
use super::site::{Place, Site};
use super::transformers::{self, vars};
use super::{Options, Result, charts, config, generators, kustomization, plugins, shape};
use crate::limits;
use crate::manifest::{self, FilePath, Node, Span};
use crate::meter::cost;
use crate::snapshot::{EntryKind, Files, Memo, path};

pub type FileMemo = Memo<(String, FilePath), Result<EcoVec<Resource>>>;

/// A failure is kept as `None` and worked out anew, since a cycle depends on who asks.
pub type DirectoryMemo = Memo<DirectoryKey, Option<Arc<Base>>>;

#[derive(PartialEq, Eq, Hash)]
pub struct DirectoryKey {
    directory: String,
    origin: String,
    options: Options,
    schema: Schema,
    trail: Option<Trail>,
}

/// A directory built on its own.
pub struct Base {
    gathered: Gathered,
    outer_namespace: EcoString,
}

/// Adds the work of `kustomization` to `gathered`, which is empty unless it is a component.
pub fn kustomization(site: &Site, kustomization: &Node, gathered: &mut Gathered) -> Result {
    gathered.usage.add(Usage { kustomizations: 1, ..Usage::default() }, kustomization.span)?;
    schema::adopt(site, kustomization, gathered)?;
    let namespace = shape::text_node(kustomization, "namespace").map_or(site.outer_namespace, Node::text);
    let site = &Site { outer_namespace: namespace, ..site.clone() };
    let entries = kustomization.items_at("resources").iter().chain(kustomization.items_at("bases"));
    resources(site, entries, gathered)?;
    config::extend(site, kustomization, gathered)?;
    generators::run(site, kustomization, gathered)?;
    charts::run(site, kustomization, gathered)?;
    plugins::generate(site, kustomization, gathered)?;
    kustomization.items_at("components").iter().try_for_each(|entry| component(site, entry, gathered))?;
    transformers::run(site, kustomization, gathered)?;
    plugins::transform(site, kustomization, gathered)?;
    plugins::validate(site, kustomization, gathered)?;
    vars::declare(kustomization.items_at("vars"), gathered)
}

/// Adds the files and directories that `entries` name.
pub fn resources<'a>(site: &Site, entries: impl Iterator<Item = &'a Node>, gathered: &mut Gathered) -> Result {
    for entry in entries {
        let Some(place) = site.place(entry.text(), entry.span, gathered)? else { continue };
        let mark = Mark::of(gathered);
        if place.kind == EntryKind::File {
            file(site, &place, entry, gathered)?;
        } else {
            let base = base(&enter(site, &place, entry)?, entry, &gathered.schema)?;
            absorb(&place, &base.gathered, entry.span, gathered)?;
        }
        mark.included_by(entry.span, gathered)?;
    }
    gathered.check_unique(None)
}

/// The resources in `documents`.
pub fn read(documents: &[Node]) -> Result<EcoVec<Resource>> {
    let has_content = |document: &&Node| !document.is_seq() || !document.items().is_empty();
    let documents: Vec<Node> = documents.iter().filter(has_content).cloned().collect();
    Ok(manifest::objects(&documents)?.into_iter().map(Resource::new).collect())
}

fn file(site: &Site, place: &Place, entry: &Node, gathered: &mut Gathered) -> Result {
    let compute = |files: &dyn Files| read(&site.kustomize.parser.documents(files, &place.path)?);
    let key = (place.path.clone(), place.start().file);
    let trail = site.trail.as_ref().map(|trail| trail.then(entry.text(), place));
    for mut resource in site.kustomize.manifests.get(key, place.files(), compute).0? {
        build_metadata::set_origin(trail.as_ref(), &mut resource);
        gathered.push(resource, entry.span)?;
    }
    Ok(())
}

fn enter<'a>(site: &'a Site, place: &'a Place, entry: &Node) -> Result<Site<'a>> {
    let is_local = place.remote.is_none();
    if let Some(unfinished) = site.unfinished_within(&place.path).filter(|_| is_local) {
        let relation = if unfinished == place.path { "is" } else { "contains" };
        let (name, unfinished) = (entry.text(), path::display(unfinished));
        return Err(fault!(entry.span, "cycle: `{name}` {relation} {unfinished}, which is still being built"));
    }
    if site.depth == limits::BUILD_DEPTH {
        let limit = limits::BUILD_DEPTH;
        return Err(past_limit!(entry.span, "kustomizations nest past the limit of {limit} levels, or in a cycle"));
    }
    Ok(Site {
        files: place.files(),
        directory: &place.path,
        options: Options { restrict_to_root: site.options.restrict_to_root || !is_local, ..site.options },
        parent: is_local.then_some(site),
        depth: site.depth + 1,
        trail: site.trail.as_ref().map(|trail| trail.then(entry.text(), place)),
        ..*site
    })
}

fn load(site: &Site, entry: &Node, as_component: bool) -> Result<Node> {
    let missing = || kustomization::missing(site.directory, entry.span);
    let loaded = site.kustomize.load(site.files, site.directory)?.ok_or_else(missing)?;
    kustomization::check(&loaded)?;
    match (kustomization::is_component(&loaded), as_component) {
        (true, false) => Err(fault!(entry.span, "`{}` is a Component, so it belongs under `components`", entry.text())),
        (false, true) => Err(fault!(entry.span, "`{}` is no Component, so it belongs under `resources`", entry.text())),
        _ => Ok(loaded),
    }
}

fn base(site: &Site, entry: &Node, schema: &Schema) -> Result<Arc<Base>> {
    let build = |files: &dyn Files| {
        let site = &Site { files, ..site.clone() };
        let mut gathered = Gathered::default();
        gathered.schema = schema.clone();
        kustomization(site, &load(site, entry, false)?, &mut gathered)?;
        // Whoever could enter this directory can enter those below it.
        gathered.directories.retain(|directory| path::strip(directory, site.directory).is_none());
        gathered.directories.sort_unstable();
        gathered.directories.dedup();
        Ok(Arc::new(Base { gathered, outer_namespace: site.outer_namespace.into() }))
    };
    let key = DirectoryKey {
        directory: site.directory.into(),
        origin: site.files.origin(site.directory).into(),
        options: site.options,
        schema: schema.clone(),
        trail: site.trail.clone(),
    };
    let mut fresh = None;
    let known = site.kustomize.directories.get(key, site.files, |files| fresh.insert(build(files)).clone().ok()).0;
    fresh.or(known.filter(|base| base.holds_at(site)).map(Ok)).unwrap_or_else(|| build(site.files))
}

impl Base {
    /// Whether building it anew at `site` would give the same.
    fn holds_at(&self, site: &Site) -> bool {
        (!self.gathered.has_charts || self.outer_namespace == site.outer_namespace)
            && site.depth + self.gathered.usage.depth <= limits::BUILD_DEPTH
            && self.gathered.directories.iter().all(|directory| site.unfinished_within(directory).is_none())
    }
}

fn absorb(place: &Place, base: &Gathered, span: Span, gathered: &mut Gathered) -> Result {
    schema::inherit(&base.schema, gathered)?;
    // `push` counts the resources' own bytes.
    let grown = base.usage.bytes - base.iter().map(|(_, resource)| resource.size).sum::<usize>().min(base.usage.bytes);
    gathered.usage.add(Usage { bytes: grown, depth: base.usage.depth + 1, ..base.usage }, span)?;
    base.iter().try_for_each(|(_, resource)| gathered.push(resource.clone(), span))?;
    gathered.config.absorb(&base.config, span)?;
    vars::absorb(base.vars.values(), gathered)?;
    gathered.deleted.extend_from_slice(&base.deleted);
    gathered.unseen.extend_from_slice(&base.unseen);
    gathered.secrets.add(&base.secrets);
    gathered.unseen_values.extend_from_slice(&base.unseen_values);
    gathered.charts.extend_from_slice(&base.charts);
    gathered.has_charts |= base.has_charts;
    if place.remote.is_none() {
        gathered.directories.push(place.path.as_str().into());
        gathered.directories.extend_from_slice(&base.directories);
    }
    Ok(())
}

/// A component works on all that its parent has, so it cannot be built ahead.
fn component(site: &Site, entry: &Node, gathered: &mut Gathered) -> Result {
    let Some(place) = site.place(entry.text(), entry.span, gathered)? else { return Ok(()) };
    if place.kind == EntryKind::File {
        return Err(fault!(entry.span, "`{}` is a file, and a component must be a directory", entry.text()));
    }
    gathered.spend(cost::EDIT * gathered.end(), entry.span)?;
    let site = &enter(site, &place, entry)?;
    let (mark, entered) = (Mark::of(gathered), gathered.directories.len());
    let namings: Vec<_> =
        gathered.iter().map(|(at, resource)| (at, resource.object.provenance.named_by.len())).collect();
    let depth = std::mem::take(&mut gathered.usage.depth);
    kustomization(site, &load(site, entry, true)?, gathered)?;
    gathered.usage.depth = depth.max(gathered.usage.depth + 1);
    gathered.check_unique(Some(entry.span))?;
    // kustomize merges the result into nothing, which may still drop specs or find them in conflict.
    let config = std::mem::take(&mut gathered.config);
    gathered.config.absorb(&config, entry.span)?;
    mark.included_by(entry.span, gathered)?;
    for (position, count) in namings {
        if let Some(named_by) = gathered.named_by(position).filter(|named_by| named_by.len() > count) {
            named_by.insert(count, entry.span);
        }
    }
    match place.remote {
        None => gathered.directories.push(place.path.as_str().into()),
        Some(_) => gathered.directories.truncate(entered),
    }
    Ok(())
}

/// How much had been gathered before an entry.
struct Mark {
    resources: usize,
    deleted: usize,
    unseen: usize,
}

impl Mark {
    fn of(gathered: &Gathered) -> Self {
        Self { resources: gathered.end(), deleted: gathered.deleted.len(), unseen: gathered.unseen.len() }
    }

    fn included_by(&self, entry: Span, gathered: &mut Gathered) -> Result {
        if gathered.deleted.len() + gathered.unseen.len() > limits::OWNER_OBJECTS {
            return Err(past_limit!(
                entry,
                "the build passes the limit of {} deleted or unseen objects",
                limits::OWNER_OBJECTS
            ));
        }
        gathered.since(self.resources).for_each(|resource| resource.object.provenance.included_by.push(entry));
        gathered.deleted[self.deleted..].iter_mut().for_each(|(object, _)| object.provenance.included_by.push(entry));
        gathered.unseen[self.unseen..].iter_mut().for_each(|unseen| unseen.included_by.push(entry));
        Ok(())
    }
}
