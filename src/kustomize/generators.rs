//! The ConfigMap and Secret generators. No message here may quote a value.

use std::collections::BTreeMap;

use ecow::EcoString;

use super::build_metadata::{self, Author};
use super::contents::Content;
use super::gathered::{Gathered, Usage};
use super::resource::{Past, Resource};
use super::site::Site;
use super::{Result, edit, shape};
use crate::manifest::{Node, Object, Origin, Span};
use crate::snapshot::path;

/// Go's line scanner gives up, silently, at a line this long.
const ENV_LINE: usize = 64 << 10;

pub fn run(site: &Site, kustomization: &Node, gathered: &mut Gathered) -> Result {
    let generators = [("configMapGenerator", "ConfigMap"), ("secretGenerator", "Secret")];
    for (field, kind) in generators {
        for entry in kustomization.items_at(field) {
            let author = Author::field(site, kustomization, &format!("{kind}Generator"));
            generate(site, kind, entry, kustomization.at("generatorOptions"), &author, gathered)?;
        }
    }
    Ok(())
}

pub fn generate(
    site: &Site,
    kind: &str,
    entry: &Node,
    shared_options: Option<&Node>,
    author: &Author,
    gathered: &mut Gathered,
) -> Result {
    let span = entry.span;
    let options: Vec<&Node> = shared_options.into_iter().chain(entry.at("options")).collect();
    let is_set = |flag| options.iter().any(|options| options.flag_at(flag));
    let mut node = Node::map([("apiVersion", edit::string("v1", span)), ("kind", edit::string(kind, span))], span);
    node.set(&["metadata"], metadata(entry, &options)?);
    if kind == "Secret" {
        let chosen = shape::text_node(entry, "type").map_or("Opaque", Node::text);
        node.set(&["type"], edit::string(chosen, entry.span_at("type")));
    }
    let data = Data::read(site, kind == "Secret", entry, gathered)?;
    for (field, values) in [("data", data.text), ("binaryData", data.binary)] {
        if !values.is_empty() || (kind, field) == ("Secret", "data") {
            node.set(&[field], edit::map_with_bare_keys(values, span));
        }
    }
    if is_set("immutable") {
        node.set(&["immutable"], Node::scalar(crate::manifest::Scalar::plain("true"), span));
    }
    let mut resource = Resource::new(Object::new(node));
    resource.object.provenance.origin = Origin::Generator { hash: EcoString::new() };
    resource.past = Past { needs_hash: !is_set("disableNameSuffixHash"), ..Past::default() };
    author.sign_generated(&mut resource);
    match entry.text_at("behavior") {
        behavior @ ("merge" | "replace") => update(resource, behavior, entry.span_at("behavior"), gathered),
        _ => create(resource, span, gathered),
    }
}

fn metadata(entry: &Node, options: &[&Node]) -> Result<Node> {
    let mut metadata = Node::empty_map(entry.span);
    for key in ["name", "namespace"] {
        match shape::text_node(entry, key).or(entry.at("metadata").and_then(|own| shape::text_node(own, key))) {
            Some(value) => metadata.set(&[key], edit::string(value.text(), value.span)),
            None if key == "name" => return Err(fault!(entry.span, "this generator has no `name`")),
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

#[derive(Default)]
struct Data {
    is_secret: bool,
    text: BTreeMap<EcoString, Node>,
    binary: BTreeMap<EcoString, Node>,
}

impl Data {
    fn read(site: &Site, is_secret: bool, entry: &Node, gathered: &mut Gathered) -> Result<Self> {
        let mut data = Self { is_secret, ..Self::default() };
        let count = |bytes, span, gathered: &mut Gathered| {
            gathered.usage.add(Usage { generated_bytes: bytes, ..Usage::default() }, span)
        };
        // A Secret's `key=value` that is in the wrong list is no path to quote.
        let open = |name: &str, source: &Node, gathered: &mut Gathered| {
            site.file(name, source.span, gathered).map_err(|mut fault| {
                if is_secret && source.text().contains('=') {
                    fault.message = fault.message.replace(&format!("`{name}`"), "the file of this entry");
                }
                fault
            })
        };
        for source in entry.items_at("envs").iter().chain(shape::text_node(entry, "env")) {
            if let Some(file) = open(source.text(), source, gathered)? {
                let bytes = file.bytes()?;
                count(bytes.len(), source.span, gathered)?;
                data.add_env_file(&bytes, file.start())?;
            }
        }
        for literal in entry.items_at("literals") {
            let pair = literal.text().split_once('=').filter(|(key, _)| !key.is_empty());
            let (key, value) = pair.ok_or_else(|| fault!(literal.span, "a literal must have the form `key=value`"))?;
            let unquoted = ['"', '\''].iter().find_map(|quote| value.strip_prefix(*quote)?.strip_suffix(*quote));
            data.add(key, unquoted.unwrap_or(value).as_bytes(), literal.span)?;
        }
        for source in entry.items_at("files") {
            let (key, name) = source.text().split_once('=').unwrap_or((path::file_name(source.text()), source.text()));
            if source.text().contains('=') && (key.is_empty() || name.is_empty() || name.contains('=')) {
                return Err(fault!(source.span, "a file must be given as `path` or `key=path`"));
            }
            if let Some(file) = open(name, source, gathered)? {
                let content = site.kustomize.contents.of_file(&file, is_secret, source.span)?;
                count(content.bytes, source.span, gathered)?;
                data.add_content(key, content)?;
                // So that a line of the file can be found, unless no report may show it.
                data.text
                    .get_mut(key)
                    .filter(|_| !data.is_secret)
                    .into_iter()
                    .for_each(|value| value.span = file.start());
            }
        }
        Ok(data)
    }

    fn add_env_file(&mut self, bytes: &[u8], start: Span) -> Result {
        let lines = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).split(|byte| *byte == b'\n');
        for (line, number) in lines.take_while(|line| line.len() < ENV_LINE).zip(1..) {
            let span = start.at_line(number);
            let line = str::from_utf8(line.strip_suffix(b"\r").unwrap_or(line));
            let line = line.map_err(|_| fault!(span, "this line is not UTF-8"))?.trim_start();
            let (key, value) = line.split_once('=').unwrap_or((line, ""));
            if !key.is_empty() && !key.starts_with('#') {
                self.add(key, value.as_bytes(), span)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, key: &str, value: &[u8], span: Span) -> Result {
        self.add_content(key, Content::new(value, self.is_secret, span))
    }

    fn add_content(&mut self, key: &str, Content { value, is_binary, .. }: Content) -> Result {
        // In a Secret's env file, a "key" may be a stray line of a value.
        if let Some(first) = self.text.get(key).or(self.binary.get(key)) {
            return Err(fault!(value.span, "this key is already set at {}", first.span));
        }
        if is_binary { &mut self.binary } else { &mut self.text }.insert(key.into(), value);
        Ok(())
    }
}

/// Adds a generated resource, whose id no other may have or have had.
pub fn create(resource: Resource, span: Span, gathered: &mut Gathered) -> Result {
    match gathered.find_by_id(&resource.id).first().and_then(|position| gathered.get(*position)) {
        Some(old) => {
            let (id, place) = (&resource.id, old.object.provenance.document);
            Err(fault!(span, "{id} already comes from {place}; to change it, set `behavior` to merge or replace"))
        }
        None => gathered.push(resource, span),
    }
}

fn update(new: Resource, behavior: &str, span: Span, gathered: &mut Gathered) -> Result {
    let position = match gathered.find_by_id(&new.id)[..] {
        [position] => position,
        [] if gathered.is_partial() => return Ok(()),
        [] => return Err(fault!(span, "there is no {} to {behavior}", new.id)),
        _ => return Err(fault!(span, "several objects have or had the name {}, so none can be chosen", new.id)),
    };
    gathered.usage.add_bytes(new.size, span)?;
    gathered.edit(position, &[], |old| {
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
        for (key, path) in [("name", "metadata.name"), ("namespace", "metadata.namespace")] {
            match (shape::text_node(before, path), node.get_mut("metadata")) {
                (Some(value), Some(metadata)) => metadata.set(&[key], value.clone()),
                (None, Some(metadata)) => _ = metadata.remove(key),
                _ => {}
            }
        }
        // Switching the hash off renames the object.
        if old.past.needs_hash && !new.past.needs_hash {
            old.past.needs_hash = false;
            old.object.provenance.named_by.push(span);
        }
        (old.object.node, old.has_stale_styles, old.is_unsettled) = (node, false, true);
        Ok(())
    })
}
