//! kustomize's `KustTarget`: accumulates a kustomization's resources, and runs its generators, components and
//! transformers.

use std::hash::BuildHasher;
use std::mem;
use std::sync::Arc;

use ecow::{EcoString, EcoVec};
use foldhash::HashMap;
use foldhash::quality::FixedState;

use super::accumulator::ResAccumulator;
use super::build_metadata::{self, OriginPath};
use super::loader::{Loader, Location};
use super::resource::Resource;
use super::schema::Schema;
use super::transformer_config::{ActiveConfig, TransformerConfig};
use super::transformers::{self, patches, vars};
use super::unmarshal::Decoder;
use super::usage::{EDIT_STEPS, Totals, Usage};
use super::{Build, Options, Result, charts, crds, generators, kustomization, plugins};
use crate::budget::Budget;
use crate::limits;
use crate::manifest::{FilePath, Node, Span};
use crate::snapshot::{ContentId, EntryKind, Files, Memo, path};

/// Remembers each file and directory under `resources` by all that was read for it.
#[derive(Default)]
pub struct KustTarget {
    files: Memo<(String, FilePath), Result<EcoVec<Resource>>>,
    /// A failure is kept as `None` and worked out again, since cycles and limits depend on who includes the base.
    bases: Memo<BaseKey, Option<Arc<Base>>>,
}

/// A directory, its place in the repository, and the options, schema and origin that it inherits.
type BaseKey = (String, String, Options, (Option<ContentId>, bool), Option<OriginPath>);

/// A directory built on its own.
struct Base {
    resources: Vec<Resource>,
    output: Build,
    config: ActiveConfig,
    schema: Schema,
    vars: Vec<Node>,
    totals: Totals,
    /// Its own steps and those of each base below it.
    steps: HashMap<u64, usize>,
    /// Those outside its own directory that it entered.
    directories: Vec<EcoString>,
    /// The namespace that its charts inherited, if it has any.
    chart_namespace: Option<EcoString>,
}

impl KustTarget {
    /// `AccumulateTarget`. `acc` is empty, unless `kustomization` is a component.
    pub fn accumulate(&self, loader: &Loader, kustomization: &Node, acc: &mut ResAccumulator) -> Result {
        acc.usage.add(Totals { kustomizations: 1, ..Totals::default() }, kustomization.span)?;
        kustomization.at("openapi").map_or(Ok(()), |field| load_schema(loader, field, acc))?;
        let namespace = kustomization.filled_at("namespace").map_or(loader.outer_namespace, Node::text);
        let loader = &Loader { outer_namespace: namespace, ..loader.clone() };
        let entries = kustomization.items_at("resources").iter().chain(kustomization.items_at("bases"));
        self.accumulate_resources(loader, &Vec::from_iter(entries), acc)?;
        load_config(loader, kustomization, acc)?;
        generators::run(loader, kustomization, acc)?;
        charts::run(loader, kustomization, acc)?;
        self.run_plugins(loader, kustomization, "generators", acc)?;
        for entry in kustomization.items_at("components") {
            self.accumulate_component(loader, entry, acc)?;
        }
        transformers::run(loader, kustomization, acc)?;
        self.run_plugins(loader, kustomization, "transformers", acc)?;
        self.run_plugins(loader, kustomization, "validators", acc)?;
        vars::declare(kustomization.items_at("vars"), acc)
    }

    fn accumulate_resources(&self, loader: &Loader, entries: &[&Node], acc: &mut ResAccumulator) -> Result {
        for entry in entries {
            let Some(location) = loader.resolve(entry.text(), entry.span, acc)? else { continue };
            acc.include(entry.span, |acc| match location.kind {
                EntryKind::File => self.accumulate_file(loader, &location, entry, acc),
                _ => self.base(&loader.enter(&location, entry)?, entry, acc)?.merge_into(acc, &location, entry.span),
            })?;
        }
        acc.check_unique(None)
    }

    fn accumulate_file(&self, loader: &Loader, file: &Location, entry: &Node, acc: &mut ResAccumulator) -> Result {
        let read = |files: &dyn Files| Resource::all_in(&loader.parser.documents(files, &file.path)?);
        let origin = loader.origin_of(file, entry);
        for mut resource in self.files.get((file.path.clone(), file.start().file), file.files(), read).0? {
            build_metadata::set_origin(origin.as_ref(), &mut resource);
            acc.push(resource, entry.span)?;
        }
        Ok(())
    }

    /// A component transforms its parent's resources, so it cannot be memoised.
    fn accumulate_component(&self, loader: &Loader, entry: &Node, acc: &mut ResAccumulator) -> Result {
        let Some(location) = loader.resolve(entry.text(), entry.span, acc)? else { return Ok(()) };
        if location.kind == EntryKind::File {
            bail!(entry.span, "`{}` is a file, and a component must be a directory", entry.text());
        }
        acc.usage.spend(EDIT_STEPS * acc.end(), entry.span)?;
        let (loader, entered) = (&loader.enter(&location, entry)?, acc.directories.len());
        let namings = Vec::from_iter(acc.iter().map(|(at, resource)| (at, resource.object.provenance.named_by.len())));
        let depth = mem::take(&mut acc.usage.totals.depth);
        acc.include(entry.span, |acc| {
            self.accumulate(loader, &load(loader, entry, true)?, acc)?;
            acc.check_unique(Some(entry.span))?;
            // kustomize merges the result into an empty accumulator, which can drop field specs or find a conflict.
            let config = mem::take(&mut acc.config);
            acc.config.merge(&config, entry.span)
        })?;
        acc.usage.totals.depth = depth.max(acc.usage.totals.depth + 1);
        for (position, count) in namings {
            if let Some(named_by) = acc.named_by(position).filter(|named_by| named_by.len() > count) {
                named_by.insert(count, entry.span);
            }
        }
        match location.remote {
            None => acc.directories.push(location.path.as_str().into()),
            Some(_) => acc.directories.truncate(entered),
        }
        Ok(())
    }

    /// Accumulates the plugin configs that `field` lists, as paths or inline, and runs each.
    fn run_plugins(&self, loader: &Loader, kustomization: &Node, field: &str, acc: &mut ResAccumulator) -> Result {
        let (mut configs, mut paths) = (ResAccumulator::new(acc.schema.clone(), mem::take(&mut acc.usage)), Vec::new());
        for entry in kustomization.items_at(field) {
            if !patches::is_inline(entry) {
                paths.push(entry);
                continue;
            }
            for mut resource in Resource::all_in(&loader.parser.embedded(entry)?)? {
                build_metadata::set_origin(loader.kustomization_origin(kustomization).as_ref(), &mut resource);
                configs.push(resource, entry.span)?;
            }
        }
        self.accumulate_resources(loader, &paths, &mut configs)?;
        acc.usage = mem::take(&mut configs.usage);
        acc.output.unseen.append(&mut configs.output.unseen);
        acc.directories.append(&mut configs.directories);
        plugins::run(loader, field, configs.take_resources(), acc)
    }

    /// `accumulateDirectory`, from the memo if that holds the same result.
    fn base(&self, loader: &Loader, entry: &Node, parent: &ResAccumulator) -> Result<Arc<Base>> {
        let (directory, steps_left) = (loader.directory, parent.usage.budget.left());
        let origin = loader.files.origin(directory).into();
        let key = (directory.into(), origin, loader.options, parent.schema.key(), loader.origin.clone());
        let key_hash = FixedState::default().hash_one(&key);
        let build = |files: &dyn Files| {
            let loader = &Loader { files, ..loader.clone() };
            let usage = Usage { budget: Budget::new(steps_left), ..Usage::default() };
            let mut acc = ResAccumulator::new(parent.schema.clone(), usage);
            self.accumulate(loader, &load(loader, entry, false)?, &mut acc)?;
            Ok(Arc::new(Base::new(acc, loader, key_hash, steps_left)))
        };
        let mut fresh = None;
        let known = self.bases.get(key, loader.files, |files| fresh.insert(build(files)).clone().ok()).0;
        let known = known.filter(|base| base.is_reusable(loader, steps_left));
        fresh.or(known.map(Ok)).unwrap_or_else(|| build(loader.files))
    }
}

impl Base {
    fn new(mut acc: ResAccumulator, loader: &Loader, key_hash: u64, steps_at_start: usize) -> Self {
        let resources = acc.take_resources();
        let ResAccumulator { output, config, schema, vars, usage, mut directories, has_charts, .. } = acc;
        let Usage { mut totals, budget, base_steps: mut steps } = usage;
        let chart_namespace = has_charts.then(|| loader.outer_namespace.into());
        let own_steps = steps_at_start - budget.left() - steps.values().sum::<usize>();
        steps.insert(FixedState::default().hash_one((key_hash, &chart_namespace)), own_steps);
        // `ResAccumulator::push` counts the resources' own bytes again.
        totals.bytes = totals.bytes.saturating_sub(resources.iter().map(|resource| resource.size).sum());
        // A directory below this one can only be part of a cycle if this one is.
        directories.retain(|directory| path::strip(directory, loader.directory).is_none());
        directories.sort_unstable();
        directories.dedup();
        let vars = vars.into_values().collect();
        Self { resources, output, config, schema, vars, totals, steps, directories, chart_namespace }
    }

    /// Whether building it again through `loader` would succeed, with the same result.
    fn is_reusable(&self, loader: &Loader, steps_left: usize) -> bool {
        self.chart_namespace.as_ref().is_none_or(|namespace| namespace == loader.outer_namespace)
            && loader.depth + self.totals.depth <= limits::BUILD_DEPTH
            && self.steps.values().sum::<usize>() <= steps_left
            && self.directories.iter().all(|directory| loader.unfinished_within(directory).is_none())
    }

    /// `MergeAccumulator`.
    fn merge_into(&self, acc: &mut ResAccumulator, location: &Location, span: Span) -> Result {
        acc.set_schema(&self.schema)?;
        acc.usage.add(Totals { depth: self.totals.depth + 1, ..self.totals }, span)?;
        for (base, steps) in &self.steps {
            let unpaid = steps.saturating_sub(acc.usage.base_steps.get(base).copied().unwrap_or(0));
            *acc.usage.base_steps.entry(*base).or_default() += unpaid;
            acc.usage.spend(unpaid, span)?;
        }
        self.resources.iter().try_for_each(|resource| acc.push(resource.clone(), span))?;
        acc.config.merge(&self.config, span)?;
        acc.merge_vars(&self.vars)?;
        acc.output.append(self.output.clone());
        acc.has_charts |= self.chart_namespace.is_some();
        if location.remote.is_none() {
            acc.directories.push(location.path.as_str().into());
            acc.directories.extend_from_slice(&self.directories);
        }
        Ok(())
    }
}

fn load(loader: &Loader, entry: &Node, as_component: bool) -> Result<Node> {
    let loaded = kustomization::load(loader.parser, loader.files, loader.directory, Decoder::KUSTOMIZATION)?;
    let loaded = loaded.ok_or_else(|| kustomization::missing(loader.directory, entry.span))?;
    kustomization::check(&loaded)?;
    match (loaded.text_at("kind") == "Component", as_component) {
        (true, false) => bail!(entry.span, "`{}` is a Component, so it belongs under `components`", entry.text()),
        (false, true) => bail!(entry.span, "`{}` is no Component, so it belongs under `resources`", entry.text()),
        _ => Ok(loaded),
    }
}

/// Follows the `openapi` field.
fn load_schema(loader: &Loader, field: &Node, acc: &mut ResAccumulator) -> Result {
    const BUILT_IN_VERSION: &str = "v1.21.2";
    let file = field.get("path").map(|entry| loader.file(entry.text(), entry.span, acc)).transpose()?.flatten();
    match (file, field.get("version").map(Node::text)) {
        _ if acc.schema.is_set() => Ok(()),
        (Some(_), Some(_)) => bail!(field.span, "`openapi` takes a `path` or a `version`, not both"),
        (Some(file), None) if let Some(id) = file.content_id() => acc.set_schema(&Schema::new(id, &file.document()?)),
        (_, None | Some("")) => Ok(()),
        (_, Some(BUILT_IN_VERSION)) => acc.set_schema(&Schema::BuiltIn),
        _ => bail!(field.span_at("version"), "the only built-in schema is {BUILT_IN_VERSION}"),
    }
}

/// Merges the default field specs, `configurations` and `crds` into the accumulator's config.
fn load_config(loader: &Loader, kustomization: &Node, acc: &mut ResAccumulator) -> Result {
    let (entries, span) = (kustomization.items_at("configurations"), kustomization.span_at("configurations"));
    let mut own = ActiveConfig::BuiltIn;
    if !entries.is_empty() {
        let mut listed = TransformerConfig::default();
        for entry in entries {
            let Some(document) = loader.document(entry, acc)? else { continue };
            let config = Decoder::CONFIGURATION.unmarshal(&document, "Configuration")?;
            listed.merge(&TransformerConfig::from_node(&config), entry.span)?;
        }
        own.merge(&ActiveConfig::Custom(listed.into()), span)?;
    }
    acc.config.merge(&own, span)?;
    for entry in kustomization.items_at("crds") {
        let Some(document) = loader.document(entry, acc)? else { continue };
        acc.config.merge(&ActiveConfig::Custom(crds::config(&document)?.into()), entry.span)?;
    }
    Ok(())
}
