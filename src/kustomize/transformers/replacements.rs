//! `replacements`: copies a value from one object into fields of others.

use crate::kustomize::accumulator::ResAccumulator;
use crate::kustomize::field_path::{FieldPath, PathWriter};
use crate::kustomize::loader::Loader;
use crate::kustomize::res_id::{Gvk, ResId, fits};
use crate::kustomize::resource::Resource;
use crate::kustomize::round_trip::NodeStats;
use crate::kustomize::selector::Selector;
use crate::kustomize::unmarshal::{self, Decoder};
use crate::kustomize::usage::Usage;
use crate::kustomize::{Result, edit, embedded};
use crate::manifest::{Node, Scalar, ScalarKind, Span, Style, Value};

const DEFAULT_PATH: &str = "metadata.name";

pub fn apply(loader: &Loader, entries: &[Node], acc: &mut ResAccumulator) -> Result {
    for entry in entries {
        let Some(path) = entry.filled_at("path") else {
            replace(entry, entry.span, acc)?;
            continue;
        };
        if entry.at("source").is_some() || !entry.items_at("targets").is_empty() {
            bail!(entry.span, "a replacement is either a `path` or written in place, not both");
        }
        let Some(document) = loader.document(path, acc)? else { continue };
        for written in if document.is_seq() { document.items() } else { std::slice::from_ref(&document) } {
            replace(&Decoder::SIDE_FILE.unmarshal(written, "Replacement")?, entry.span, acc)?;
        }
    }
    Ok(())
}

fn replace(replacement: &Node, entry: Span, acc: &mut ResAccumulator) -> Result {
    let source = match (replacement.at("source"), replacement.at("sourceValue"), replacement.at("targets")) {
        (None, Some(value), Some(_)) => Some(Source {
            value: edit::untyped(value.text(), value.span),
            field: None,
            is_secret: false,
            lines: vec![],
        }),
        (Some(selector), None, Some(_)) => Source::find(selector, acc)?,
        _ => bail!(replacement.span, "a replacement needs `targets`, and either `source` or `sourceValue`"),
    };
    let Some(mut source) = source else { return Ok(()) };
    acc.output.secrets.note_copy(&source.value, source.is_secret);
    for target in replacement.items_at("targets") {
        let default = [Node::string(DEFAULT_PATH, target.span)];
        let written = Some(target.items_at("fieldPaths")).filter(|paths| !paths.is_empty()).unwrap_or(&default);
        let paths = written.iter().map(|path| FieldPath::new(path.text(), path.span)).collect::<Result<Vec<_>>>()?;
        for position in select(target, acc)? {
            for path in &paths {
                let causes = [&[entry, replacement.span, path.span], &source.lines[..], &[source.value.span]].concat();
                let (value, options) = (&source.value, target.at("options"));
                let mut writer = Writer { value, stats: NodeStats::of(value), path, options };
                acc.edit(position, &causes, &mut |resource, usage| writer.write_to(resource, usage))?;
                source.follow_change(position, acc);
            }
        }
    }
    Ok(())
}

struct Source {
    value: Node,
    /// Where the value is, if it is a whole field: a later target sees what an earlier one wrote there.
    field: Option<(usize, FieldPath)>,
    is_secret: bool,
    /// Further lines that decide the value.
    lines: Vec<Span>,
}

impl Source {
    fn find(selector: &Node, acc: &mut ResAccumulator) -> Result<Option<Self>> {
        let (gvk, span) = (Gvk::from_node(selector), selector.span);
        let [name, namespace] = ["name", "namespace"].map(|key| selector.text_at(key));
        let is_source =
            |id: &ResId| fits(name, &id.name) && fits(namespace, id.namespace_or_default()) && gvk.selects(id);
        let found = acc.find(Some(name).filter(|name| !name.is_empty()), span, |it| it.ids().any(is_source))?;
        let (position, resource) = match Vec::from_iter(found.iter().filter_map(|at| Some((*at, acc.get(*at)?))))[..] {
            [one] => one,
            [] if acc.is_partial() => return Ok(None),
            [] => bail!(span, "no object fits this source"),
            [(_, a), (_, b), ..] => bail!(span, "a source must be one object, and both {} and {} fit", a.id, b.id),
        };
        let written = selector.filled_at("fieldPath").map_or(DEFAULT_PATH, Node::text);
        let path = FieldPath::new(written, selector.span_at("fieldPath"))?;
        let value = path.look_up(resource.node(), &path.steps)?.filter(|value| !edit::is_blank(value));
        let mut value = value.ok_or_else(|| fault!(path.span, "{} has no value at `{written}`", resource.id))?.clone();
        let is_secret = resource.is_secret_at(&path.steps);
        let mut lines = vec![path.span];
        if matches!(written, "metadata.name" | "metadata.namespace") {
            lines.extend(&resource.object.provenance.named_by);
        }
        let Some(options) = selector.at("options").filter(|options| !options.text_at("delimiter").is_empty()) else {
            return Ok(Some(Self { value, field: Some((position, path)), is_secret, lines }));
        };
        let Value::Scalar(scalar) = &mut value.value else { return Err(needs_scalar(options)) };
        let index = usize::try_from(unmarshal::number_at(options, "index")).ok();
        let part = index.and_then(|index| scalar.text.split(options.text_at("delimiter")).nth(index));
        let Some(part) = part else {
            bail!(options.span_at("index"), "the source's value has no part with this `index`")
        };
        scalar.text = part.into();
        Ok(Some(Self { value, field: None, is_secret, lines }))
    }

    fn follow_change(&mut self, changed: usize, acc: &ResAccumulator) {
        if let Some((_, path)) = self.field.as_ref().filter(|(position, _)| *position == changed)
            && let Some(Ok(Some(value))) = acc.get(changed).map(|resource| path.look_up(resource.node(), &path.steps))
        {
            self.value = value.clone();
        }
    }
}

fn needs_scalar(options: &Node) -> crate::manifest::Fault {
    fault!(options.span_at("delimiter"), "a `delimiter` cannot be used on a list or a mapping")
}

fn select(target: &Node, acc: &mut ResAccumulator) -> Result<Vec<usize>> {
    let selector =
        Selector::new(target.at("select").ok_or_else(|| fault!(target.span, "this target has no `select`"))?)?;
    let sets_any = |node: &Node, keys: &[&str]| keys.iter().any(|key| !node.text_at(key).is_empty());
    let mut rejects = Vec::new();
    for node in target.items_at("reject") {
        let by_id = sets_any(node, &["group", "version", "kind", "name", "namespace"]);
        rejects.push((Selector::new(node)?, by_id, sets_any(node, &["labelSelector", "annotationSelector"])));
    }
    // A `select` needs both its id and its label selectors to match. A `reject` needs only one of them.
    selector.find(acc, |resource| {
        let mut is_chosen = selector.matches_metadata(resource)? && resource.ids().any(|id| selector.matches_id(id));
        for (reject, by_id, by_metadata) in &rejects {
            is_chosen = is_chosen
                && !(*by_metadata && reject.matches_metadata(resource)?)
                && !(*by_id && resource.ids().any(|id| reject.matches_id(id)));
        }
        Ok(is_chosen)
    })
}

/// Writes one value along one path.
struct Writer<'a> {
    value: &'a Node,
    stats: NodeStats,
    path: &'a FieldPath,
    options: Option<&'a Node>,
}

impl Writer<'_> {
    fn write_to(&mut self, resource: &mut Resource, usage: &mut Usage) -> Result {
        let (path, options) = (self.path, self.options);
        self.stats.check_depth(path.steps.len(), path.span)?;
        let blank = options.filter(|options| options.flag_at("create")).map(|_| match self.value.value {
            Value::Scalar(_) => edit::untyped("", self.value.span),
            _ => Node::empty_map(self.value.span),
        });
        let count = resource.with_build_annotations(|node| {
            if self.write_embedded(node, blank.as_ref(), usage)? {
                return Ok(1);
            }
            let options = options.filter(|options| options.filled_at("delimiter").is_some());
            let write = &mut |field: &mut Node, usage: &mut Usage| self.write_field(field, options, usage);
            path.write(node, &path.steps, &mut PathWriter { write, create: blank.as_ref(), usage })
        })?;
        if count == 0 {
            let hint = if blank.is_some() { "" } else { "; `options.create` would make it" };
            bail!(path.span, "{} has no field `{}`{hint}", resource.id, path.steps.join("."));
        }
        resource.needs_normalizing |= self.stats.needs_normalizing;
        Ok(())
    }

    /// Writes into JSON or YAML that a string on the path holds, and says whether there was such a field.
    fn write_embedded(&mut self, node: &mut Node, create: Option<&Node>, usage: &mut Usage) -> Result<bool> {
        let path = self.path;
        let holder = (1..path.steps.len()).find_map(|length| {
            let holder = path.look_up(node, &path.steps[..length]).ok()??;
            (holder.as_scalar().is_some() && !holder.is_null()).then(|| (holder.clone(), path.steps.split_at(length)))
        });
        let Some((holder, (outer, inner))) = holder else { return Ok(false) };
        let original = embedded::parse(&holder, path.span, usage)?;
        let mut document = original.clone();
        let write = &mut |field: &mut Node, usage: &mut Usage| self.write_field(field, None, usage);
        if path.write(&mut document, inner, &mut PathWriter { write, create, usage })? == 0 {
            return Ok(false);
        }
        let text = embedded::print(&document, &original, holder.text())?;
        usage.add_bytes(text.len(), path.span)?;
        let write = &mut |field: &mut Node, _: &mut Usage| {
            if field.span == holder.span && field.text() == holder.text() {
                *field = edit::over(field, edit::string(text.as_str(), holder.span));
            }
            Ok(())
        };
        path.write(node, outer, &mut PathWriter { write, create: None, usage }).map(|_| true)
    }

    /// `options` are given only if they set a `delimiter`.
    fn write_field(&mut self, field: &mut Node, options: Option<&Node>, usage: &mut Usage) -> Result {
        let Some(old) = field.as_scalar() else {
            *field = options.map_or(Ok(self.value.clone()), |options| Err(needs_scalar(options)))?;
            return usage.add_bytes(self.stats.size, self.path.span);
        };
        let text = match options {
            Some(options) => splice(&old.text, self.value.text(), options).into(),
            None => self.value.as_scalar().map(|scalar| scalar.text.clone()).unwrap_or_default(),
        };
        // The field keeps its type. If the text does not fit that, normalizing the object fails.
        let kind = if old.style == Style::Untyped { ScalarKind::of(&text) } else { old.kind };
        self.stats.needs_normalizing |= kind != ScalarKind::String || old.style == Style::Folded;
        usage.add_bytes(text.len(), self.path.span)?;
        *field = Node::scalar(Scalar { text, kind, style: old.style }, self.value.span);
        Ok(())
    }
}

/// `old` with `new` as one of its delimited parts. An index out of range adds a first or a last part.
fn splice(old: &str, new: &str, options: &Node) -> String {
    let delimiter = options.text_at("delimiter");
    let mut parts: Vec<&str> = old.split(delimiter).collect();
    match usize::try_from(unmarshal::number_at(options, "index")) {
        Err(_) => parts.insert(0, new),
        Ok(index) if index >= parts.len() => parts.push(new),
        Ok(index) => parts[index] = new,
    }
    parts.join(delimiter)
}
