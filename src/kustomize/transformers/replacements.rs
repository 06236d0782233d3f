//! `replacements`: copies a value from one object into fields of others.

use crate::kustomize::field_path::FieldPath;
use crate::kustomize::field_spec::Type;
use crate::kustomize::gathered::{Gathered, Usage};
use crate::kustomize::json_form::Survey;
use crate::kustomize::resource::{self, Id, Resource};
use crate::kustomize::selector::Selector;
use crate::kustomize::shape::{self, Decoder};
use crate::kustomize::site::Site;
use crate::kustomize::{Result, edit, embedded};
use crate::manifest::{Node, Scalar, ScalarKind, Span, Style, Value};

const DEFAULT_PATH: &str = "metadata.name";

pub fn apply(site: &Site, entries: &[Node], gathered: &mut Gathered) -> Result {
    for entry in entries {
        let Some(path) = shape::text_node(entry, "path") else {
            replace(entry, entry.span, gathered)?;
            continue;
        };
        if entry.at("source").is_some() || !entry.items_at("targets").is_empty() {
            return Err(fault!(entry.span, "a replacement is either a `path` or written in place, not both"));
        }
        let Some(document) = site.document(path, gathered)? else { continue };
        for written in if document.is_seq() { document.items() } else { std::slice::from_ref(&document) } {
            replace(&Decoder::SIDE_FILE.conform(written, "Replacement")?, entry.span, gathered)?;
        }
    }
    Ok(())
}

fn replace(replacement: &Node, entry: Span, gathered: &mut Gathered) -> Result {
    let source = match (replacement.at("source"), replacement.at("sourceValue"), replacement.at("targets")) {
        (None, Some(value), Some(_)) => Some(Source {
            value: edit::untyped(value.text(), value.span),
            field: None,
            is_secret: false,
            lines: Vec::new(),
        }),
        (Some(selector), None, Some(_)) => Source::find(selector, gathered)?,
        _ => {
            return Err(fault!(
                replacement.span,
                "a replacement needs `targets`, and either `source` or `sourceValue`"
            ));
        }
    };
    let Some(mut source) = source else { return Ok(()) };
    gathered.secrets.note_copy(&source.value, source.is_secret);
    for target in replacement.items_at("targets") {
        let default = [Node::string(DEFAULT_PATH, target.span)];
        let written = Some(target.items_at("fieldPaths")).filter(|paths| !paths.is_empty()).unwrap_or(&default);
        let paths = written.iter().map(|path| FieldPath::new(path.text(), path.span)).collect::<Result<Vec<_>>>()?;
        for position in select(target, gathered)? {
            for path in &paths {
                let causes = [&[entry, replacement.span, path.span], &source.lines[..], &[source.value.span]].concat();
                let mut writer = Writer::new(&source.value, path, target.at("options"), gathered.usage)?;
                gathered.edit(position, &causes, |resource| writer.write_to(resource))?;
                gathered.usage = writer.usage;
                source.follow_change(position, gathered);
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
    fn find(selector: &Node, gathered: &mut Gathered) -> Result<Option<Self>> {
        let (of, name, namespace) =
            (Type::from_node(selector), selector.text_at("name"), selector.text_at("namespace"));
        let fits = |id: &Id| {
            (name.is_empty() || id.name == name)
                && (namespace.is_empty() || resource::or_default(&id.namespace) == namespace)
                && of.selects(id)
        };
        let found = gathered.find(Some(name).filter(|name| !name.is_empty()), |resource| resource.ids().any(fits));
        let (position, resource) =
            match found.iter().filter_map(|at| Some((*at, gathered.get(*at)?))).collect::<Vec<_>>()[..] {
                [one] => one,
                [] if gathered.is_partial() => return Ok(None),
                [] => return Err(fault!(selector.span, "no object fits this source")),
                [(_, first), (_, second), ..] => {
                    return Err(fault!(
                        selector.span,
                        "a source must be one object, and both {} and {} fit",
                        first.id,
                        second.id
                    ));
                }
            };
        let written = shape::text_node(selector, "fieldPath").map_or(DEFAULT_PATH, Node::text);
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
        let index = usize::try_from(shape::number_at(options, "index")).ok();
        let part = index.and_then(|index| scalar.text.split(options.text_at("delimiter")).nth(index));
        scalar.text = part
            .ok_or_else(|| fault!(options.span_at("index"), "the source's value has no part with this `index`"))?
            .into();
        Ok(Some(Self { value, field: None, is_secret, lines }))
    }

    fn follow_change(&mut self, changed: usize, gathered: &Gathered) {
        if let Some((_, path)) = self.field.as_ref().filter(|(position, _)| *position == changed)
            && let Some(Ok(Some(value))) =
                gathered.get(changed).map(|resource| path.look_up(resource.node(), &path.steps))
        {
            self.value = value.clone();
        }
    }
}

fn needs_scalar(options: &Node) -> crate::manifest::Fault {
    fault!(options.span_at("delimiter"), "a `delimiter` cannot be used on a list or a mapping")
}

fn select(target: &Node, gathered: &mut Gathered) -> Result<Vec<usize>> {
    let selector =
        Selector::new(target.at("select").ok_or_else(|| fault!(target.span, "this target has no `select`"))?)?;
    let sets_any = |node: &Node, keys: &[&str]| keys.iter().any(|key| !node.text_at(key).is_empty());
    let mut rejects = Vec::new();
    for node in target.items_at("reject") {
        let by_id = sets_any(node, &["group", "version", "kind", "name", "namespace"]);
        rejects.push((Selector::new(node)?, by_id, sets_any(node, &["labelSelector", "annotationSelector"])));
    }
    // Unlike the parts of a `select`, either half of a `reject` is enough.
    let is_chosen = |resource: &Resource| -> Result<bool> {
        let mut is_chosen = selector.matches_metadata(resource)? && resource.ids().any(|id| selector.matches_id(id));
        for (reject, by_id, by_metadata) in &rejects {
            is_chosen = is_chosen
                && !(*by_metadata && reject.matches_metadata(resource)?)
                && !(*by_id && resource.ids().any(|id| reject.matches_id(id)));
        }
        Ok(is_chosen)
    };
    let mut fault = None;
    let found = gathered
        .find(selector.name.literal(), |resource| is_chosen(resource).map_err(|error| fault = Some(error)) == Ok(true));
    fault.map_or(Ok(found), Err)
}

/// Writes one value along one path.
struct Writer<'a> {
    value: &'a Node,
    survey: Survey,
    path: &'a FieldPath,
    /// Only if they set a delimiter.
    options: Option<&'a Node>,
    /// An empty value to start from, if missing fields are to be made.
    blank: Option<Node>,
    usage: Usage,
}

impl<'a> Writer<'a> {
    fn new(value: &'a Node, path: &'a FieldPath, options: Option<&'a Node>, usage: Usage) -> Result<Self> {
        let survey = Survey::of(value);
        survey.check_depth(path.steps.len(), path.span)?;
        let blank = options.filter(|options| options.flag_at("create")).map(|_| match value.value {
            Value::Scalar(_) => edit::untyped("", value.span),
            _ => Node::empty_map(value.span),
        });
        Ok(Self {
            value,
            survey,
            path,
            options: options.filter(|options| !options.text_at("delimiter").is_empty()),
            blank,
            usage,
        })
    }

    fn write_to(&mut self, resource: &mut Resource) -> Result {
        let (path, blank) = (self.path, self.blank.clone());
        let count = resource.with_past_annotated(|node| {
            if self.write_embedded(node)? {
                return Ok(1);
            }
            path.write(node, &path.steps, blank.as_ref(), &mut |field| self.write_field(field, self.options))
        })?;
        if count == 0 {
            let (field, hint) =
                (path.steps.join("."), if blank.is_some() { "" } else { "; `options.create` would make it" });
            return Err(fault!(path.span, "{} has no field `{field}`{hint}", resource.id));
        }
        resource.is_unsettled |= self.survey.is_unsettled;
        Ok(())
    }

    /// Writes into JSON or YAML that a string on the path holds, and says whether there was such a field.
    fn write_embedded(&mut self, node: &mut Node) -> Result<bool> {
        let (path, blank) = (self.path, self.blank.clone());
        let holder = (1..path.steps.len()).find_map(|length| {
            let holder = path.look_up(node, &path.steps[..length]).ok()??;
            (holder.as_scalar().is_some() && !holder.is_null()).then(|| (holder.clone(), path.steps.split_at(length)))
        });
        let Some((holder, (outer, inner))) = holder else { return Ok(false) };
        let original = embedded::parse(&holder, path.span)?;
        let mut document = original.clone();
        if path.write(&mut document, inner, blank.as_ref(), &mut |field| self.write_field(field, None))? == 0 {
            return Ok(false);
        }
        let text = embedded::print(&document, &original, holder.text())?;
        self.usage.add_bytes(text.len(), path.span)?;
        path.write(node, outer, None, &mut |field| {
            if field.span == holder.span && field.text() == holder.text() {
                *field = edit::over(field, edit::string(text.as_str(), holder.span));
            }
            Ok(())
        })?;
        Ok(true)
    }

    fn write_field(&mut self, field: &mut Node, options: Option<&Node>) -> Result {
        let Some(old) = field.as_scalar() else {
            *field = options.map_or(Ok(self.value.clone()), |options| Err(needs_scalar(options)))?;
            return self.usage.add_bytes(self.survey.size, self.path.span);
        };
        let text = match options {
            Some(options) => splice(&old.text, self.value.text(), options).into(),
            None => self.value.as_scalar().map(|scalar| scalar.text.clone()).unwrap_or_default(),
        };
        // The field keeps its type. If the text does not fit that, settling the object says so.
        let kind = if old.style == Style::Untyped { ScalarKind::of(&text) } else { old.kind };
        self.survey.is_unsettled |= kind != ScalarKind::String || old.style == Style::Folded;
        self.usage.add_bytes(text.len(), self.path.span)?;
        *field = Node::scalar(Scalar { text, kind, style: old.style }, self.value.span);
        Ok(())
    }
}

/// `old` with `new` as one of its delimited parts. An index out of range adds a first or a last part.
fn splice(old: &str, new: &str, options: &Node) -> String {
    let delimiter = options.text_at("delimiter");
    let mut parts: Vec<&str> = old.split(delimiter).collect();
    match usize::try_from(shape::number_at(options, "index")) {
        Err(_) => parts.insert(0, new),
        Ok(index) if index >= parts.len() => parts.push(new),
        Ok(index) => parts[index] = new,
    }
    parts.join(delimiter)
}
