//! The ConfigMap and Secret generators. No message here may quote a value.

use std::collections::btree_map::{BTreeMap, Entry};

use ecow::EcoString;

use super::accumulator::ResAccumulator;
use super::build_metadata::{self, ConfiguredBy};
use super::generator_cache::Content;
use super::loader::Loader;
use super::resource::Resource;
use super::usage::Totals;
use super::{Result, edit};
use crate::manifest::{Node, Object, Origin, Scalar, Span};
use crate::snapshot::path;

/// Go's line scanner gives up, silently, at a line this long.
const ENV_LINE: usize = 64 << 10;

type Data = BTreeMap<EcoString, Content>;

pub fn run(loader: &Loader, kustomization: &Node, acc: &mut ResAccumulator) -> Result {
    let generators = [("configMapGenerator", "ConfigMap"), ("secretGenerator", "Secret")];
    for (field, kind) in generators {
        for entry in kustomization.items_at(field) {
            let resource = make(loader, kind, entry, kustomization, acc)?;
            add(resource, entry, &loader.configured_by(kustomization, &format!("{kind}Generator")), acc)?;
        }
    }
    Ok(())
}

/// The ConfigMap or Secret of one entry of `parent`, whose `generatorOptions` apply to it.
pub fn make(loader: &Loader, kind: &str, entry: &Node, parent: &Node, acc: &mut ResAccumulator) -> Result<Resource> {
    let span = entry.span;
    let options: Vec<&Node> = parent.at("generatorOptions").into_iter().chain(entry.at("options")).collect();
    let is_set = |flag| options.iter().any(|options| options.flag_at(flag));
    let mut node = Node::map([("apiVersion", edit::string("v1", span)), ("kind", edit::string(kind, span))], span);
    node.set(&["metadata"], metadata(entry, &options)?);
    if kind == "Secret" {
        let chosen = entry.filled_at("type").map_or("Opaque", Node::text);
        node.set(&["type"], edit::string(chosen, entry.span_at("type")));
    }
    let data = load_data(loader, kind == "Secret", entry, acc)?;
    for (field, is_binary) in [("data", false), ("binaryData", true)] {
        let contents = data.iter().filter(|(_, content)| content.is_binary == is_binary);
        let values = Vec::from_iter(contents.map(|(key, content)| (key, content.value.clone())));
        if !values.is_empty() || (kind, field) == ("Secret", "data") {
            node.set(&[field], edit::map_with_bare_keys(values, span));
        }
    }
    if is_set("immutable") {
        node.set(&["immutable"], Node::scalar(Scalar::plain("true"), span));
    }
    let mut resource = Resource::new(Object::new(node));
    resource.object.provenance.origin = Origin::Generator { hash: EcoString::new() };
    resource.build.needs_hash = !is_set("disableNameSuffixHash");
    Ok(resource)
}

/// `AbsorbAll`: adds the resource that `entry` generated, or applies it to an earlier one as `behavior` says.
pub fn add(mut resource: Resource, entry: &Node, by: &ConfiguredBy, acc: &mut ResAccumulator) -> Result {
    by.sign_generated(&mut resource);
    match entry.text_at("behavior") {
        behavior @ ("merge" | "replace") => update(resource, behavior, entry.span_at("behavior"), acc),
        _ if let Some(old) = acc.find_by_id(&resource.id, entry.span)?.first().and_then(|at| acc.get(*at)) => {
            let (id, first) = (&resource.id, old.object.provenance.document);
            bail!(entry.span, "{id} already comes from {first}; to change it, set `behavior` to merge or replace")
        }
        _ => acc.push(resource, entry.span),
    }
}

fn metadata(entry: &Node, options: &[&Node]) -> Result<Node> {
    let mut metadata = Node::empty_map(entry.span);
    for key in ["name", "namespace"] {
        match entry.filled_at(key).or(entry.at("metadata").and_then(|own| own.filled_at(key))) {
            Some(value) => metadata.set(&[key], edit::string(value.text(), value.span)),
            None if key == "name" => bail!(entry.span, "this generator has no `name`"),
            None => {}
        }
    }
    for map in ["labels", "annotations"] {
        for field in options.iter().flat_map(|options| options.fields_at(map)) {
            metadata.set(&[map, &field.key], Node::string(field.node.text(), field.node.span));
        }
    }
    Ok(metadata)
}

/// kustomize's `KvLoader`: the keys and values of `envs`, `literals` and `files`.
fn load_data(loader: &Loader, is_secret: bool, entry: &Node, acc: &mut ResAccumulator) -> Result<Data> {
    let mut data = Data::new();
    let generated = |generated_bytes| Totals { generated_bytes, ..Totals::default() };
    // A Secret's literal that is listed as a file by mistake must not be quoted in the error.
    let open = |name: &str, source: &Node, acc: &mut ResAccumulator| {
        loader.file(name, source.span, acc).map_err(|mut fault| {
            if is_secret && source.text().contains('=') {
                fault.message = fault.message.replace(&format!("`{name}`"), "the file of this entry");
            }
            fault
        })
    };
    for source in entry.items_at("envs").iter().chain(entry.filled_at("env")) {
        let Some(file) = open(source.text(), source, acc)? else { continue };
        let bytes = file.bytes()?;
        acc.usage.add(generated(bytes.len()), source.span)?;
        add_env_file(&mut data, &bytes, is_secret, file.start())?;
    }
    for literal in entry.items_at("literals") {
        let pair = literal.text().split_once('=').filter(|(key, _)| !key.is_empty());
        let (key, value) = pair.ok_or_else(|| fault!(literal.span, "a literal must have the form `key=value`"))?;
        let unquoted = ['"', '\''].iter().find_map(|quote| value.strip_prefix(*quote)?.strip_suffix(*quote));
        insert(&mut data, key, Content::new(unquoted.unwrap_or(value).as_bytes(), is_secret, literal.span))?;
    }
    for source in entry.items_at("files") {
        let (key, name) = source.text().split_once('=').unwrap_or((path::file_name(source.text()), source.text()));
        if source.text().contains('=') && (key.is_empty() || name.is_empty() || name.contains('=')) {
            bail!(source.span, "a file must be given as `path` or `key=path`");
        }
        let Some(file) = open(name, source, acc)? else { continue };
        let read = || Ok(Content::new(&file.bytes()?, is_secret, source.span));
        let mut content = file.content_id().map_or_else(read, |id| loader.generator_cache.file(id, is_secret, read))?;
        content.value.span = source.span;
        acc.usage.add(generated(content.bytes), source.span)?;
        let content = insert(&mut data, key, content)?;
        // Reports then point into the file, which they may not do for a Secret.
        if !is_secret && !content.is_binary {
            content.value.span = file.start();
        }
    }
    Ok(data)
}

fn add_env_file(data: &mut Data, bytes: &[u8], is_secret: bool, start: Span) -> Result {
    let lines = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).split(|byte| *byte == b'\n');
    for (line, number) in lines.take_while(|line| line.len() < ENV_LINE).zip(1..) {
        let span = start.at_line(number);
        let line = str::from_utf8(line.strip_suffix(b"\r").unwrap_or(line));
        let line = line.map_err(|_| fault!(span, "this line is not UTF-8"))?.trim_start();
        let (key, value) = line.split_once('=').unwrap_or((line, ""));
        if !key.is_empty() && !key.starts_with('#') {
            insert(data, key, Content::new(value.as_bytes(), is_secret, span))?;
        }
    }
    Ok(())
}

fn insert<'a>(data: &'a mut Data, key: &str, content: Content) -> Result<&'a mut Content> {
    match data.entry(key.into()) {
        Entry::Vacant(entry) => Ok(entry.insert(content)),
        // The message leaves out the key, which in a Secret's env file may be a stray line of a value.
        Entry::Occupied(first) => bail!(content.value.span, "this key is already set at {}", first.get().value.span),
    }
}

fn update(new: Resource, behavior: &str, span: Span, acc: &mut ResAccumulator) -> Result {
    let position = match acc.find_by_id(&new.id, span)?[..] {
        [position] => position,
        [] if acc.is_partial() => return Ok(()),
        [] => bail!(span, "there is no {} to {behavior}", new.id),
        _ => bail!(span, "several objects have or had the name {}, so none can be chosen", new.id),
    };
    acc.usage.add_bytes(new.size, span)?;
    acc.edit(position, &[], &mut |old, _| {
        let (before, mut node) = (old.node(), new.node().clone());
        let mut unite = |path: &str, text| {
            let fields = edit::string_fields(before.fields_at(path).iter().chain(new.node().fields_at(path)), text);
            if fields.is_empty() {
                node.remove(path);
            } else {
                node.set(&path.split('.').collect::<Vec<_>>(), edit::map_with_bare_keys(fields, new.node().span));
            }
        };
        ["metadata.labels", "metadata.annotations"].into_iter().for_each(|path| unite(path, edit::raw_text));
        if behavior == "merge" {
            ["data", "binaryData"].into_iter().for_each(|path| unite(path, Node::text));
            if let Some(origin) = old.object.annotation(build_metadata::ORIGIN) {
                node.set(&["metadata", "annotations", build_metadata::ORIGIN], origin.clone());
            }
        }
        for key in ["name", "namespace"] {
            edit::set_metadata(&mut node, key, before.get("metadata").and_then(|metadata| metadata.filled_at(key)));
        }
        // Switching the hash off renames the object.
        if old.build.needs_hash && !new.build.needs_hash {
            old.build.needs_hash = false;
            old.object.provenance.named_by.push(span);
        }
        (old.object.node, old.has_stale_styles, old.needs_normalizing) = (node, false, true);
        Ok(())
    })
}
