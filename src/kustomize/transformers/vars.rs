//! `vars`: `$(NAME)` in certain fields becomes a value from another object.

use ecow::EcoString;
use foldhash::HashMap;

use crate::kustomize::config::Table;
use crate::kustomize::field_path::FieldPath;
use crate::kustomize::field_spec::Leaf;
use crate::kustomize::gathered::{Gathered, Usage};
use crate::kustomize::resource::Id;
use crate::kustomize::{Result, edit, json_form, shape};
use crate::manifest::{Node, Scalar, ScalarKind, Style};
use crate::snapshot::path;

/// Ties each var to the object that it names now, whatever that is called later.
pub fn declare(vars: &[Node], gathered: &mut Gathered) -> Result {
    for var in vars {
        let id = gathered.schema.scoped(referred_id(var));
        let needs_namespace = !id.namespace.is_empty();
        let is_named = |other: &Id| {
            (&other.name, &other.kind, &other.api_version) == (&id.name, &id.kind, &id.api_version)
                && (!needs_namespace || other.effective_namespace() == id.effective_namespace())
        };
        match gathered.find(Some(&id.name), |resource| resource.ids().any(is_named))[..] {
            [] => {}
            [position] => {
                gathered.since(position).take(1).for_each(|source| source.var_names.push(var.text_at("name").into()))
            }
            _ => return Err(fault!(var.span, "several objects fit this var's `objref`; give it a `namespace`")),
        }
    }
    absorb(vars, gathered)
}

fn referred_id(var: &Node) -> Id {
    let [api_version, group, version, kind, name, namespace] =
        ["apiVersion", "group", "version", "kind", "name", "namespace"]
            .map(|key| var.at("objref").map_or("", |reference| reference.text_at(key)));
    let api_version = match api_version {
        "" => path::child(group, version),
        _ if api_version.contains('/') => api_version.into(),
        _ => path::child(group, api_version),
    };
    Id {
        api_version: api_version.into(),
        kind: kind.into(),
        name: name.into(),
        namespace: namespace.into(),
        ..Id::default()
    }
}

pub fn absorb<'a>(vars: impl IntoIterator<Item = &'a Node>, gathered: &mut Gathered) -> Result {
    for var in vars {
        if let Some(first) = gathered.vars.insert(var.text_at("name").into(), var.clone()) {
            return Err(fault!(var.span, "the var `{}` is already defined at {}", var.text_at("name"), first.span));
        }
    }
    Ok(())
}

pub fn expand(gathered: &mut Gathered) -> Result {
    if gathered.vars.is_empty() {
        return Ok(());
    }
    let mut expander = Expander { values: values(gathered)?, usage: gathered.usage };
    let config = gathered.config.clone();
    gathered.edit_all(&[], |resource| {
        let mut specs = config.table(Table::VarReference).iter();
        specs.try_for_each(|spec| spec.apply(resource, Leaf::Existing, &mut |field| expander.field(field)))
    })
}

/// The value of each var that has a scalar for one.
fn values(gathered: &mut Gathered) -> Result<HashMap<EcoString, Scalar>> {
    let sources: HashMap<_, _> =
        gathered.iter().flat_map(|(_, resource)| resource.var_names.iter().map(move |name| (name, resource))).collect();
    let (mut values, mut secrets) = (HashMap::default(), crate::kustomize::SecretMarks::default());
    for (name, var) in &gathered.vars {
        let source = match sources.get(name) {
            Some(source) => source,
            None if gathered.is_partial() => continue,
            None => return Err(fault!(var.span, "no object fits the `objref` of the var `{name}`")),
        };
        let written = shape::text_node(var, "fieldref.fieldPath").map_or("metadata.name", Node::text);
        let path = FieldPath::new(written, var.span_at("fieldref.fieldPath"))?;
        let steps: Vec<String> = path.steps.iter().flat_map(|step| split_index(step)).collect();
        let value = path.look_up(source.node(), &steps)?;
        let value = value.ok_or_else(|| fault!(path.span, "{} has no field `{written}`", source.id))?;
        values.extend(value.as_scalar().map(|scalar| (name.clone(), typed(scalar))));
        secrets.note_copy(value, source.is_secret_at(&steps));
    }
    gathered.secrets.add(&secrets);
    Ok(values)
}

/// `ports[0]` is `ports` and then `0`.
fn split_index(step: &str) -> Vec<String> {
    match step.strip_suffix(']').and_then(|rest| rest.rsplit_once('[')) {
        Some((key, index)) if index.parse::<usize>().is_ok() => vec![key.into(), index.into()],
        _ => vec![step.into()],
    }
}

fn typed(scalar: &Scalar) -> Scalar {
    match scalar.kind {
        ScalarKind::Int | ScalarKind::Float | ScalarKind::Bool if scalar.style != Style::Untyped => {
            Scalar::plain(json_form::canonical_text(scalar))
        }
        _ => Scalar::string(scalar.text.clone()),
    }
}

struct Expander {
    values: HashMap<EcoString, Scalar>,
    usage: Usage,
}

impl Expander {
    fn field(&mut self, field: &Node) -> Result<Option<Node>> {
        if let Some(item) = field.items().iter().find(|item| string(item).is_none()) {
            return Err(fault!(item.span, "vars are expanded in this list, so each item must be a string; quote it"));
        }
        if field.as_scalar().is_some() {
            self.scalar(field)
        } else {
            edit::children(field, |_, child| self.scalar(child))
        }
    }

    fn scalar(&mut self, node: &Node) -> Result<Option<Node>> {
        let Some(Scalar { text, kind, style }) = string(node) else { return Ok(None) };
        let whole =
            text.strip_prefix("$(").and_then(|rest| rest.strip_suffix(')')).and_then(|name| self.values.get(name));
        if let Some(value) = whole {
            self.usage.add_bytes(value.text.len(), node.span)?;
            return Ok(Some(Node::scalar(value.clone(), node.span)));
        }
        let (mut expanded, mut rest) = (String::new(), text.as_str());
        while let Some((before, after)) = rest.split_once('$') {
            expanded.push_str(before);
            let reference = after.strip_prefix('(').and_then(|inner| inner.split_once(')'));
            let (piece, next) = match reference.map(|(name, next)| (self.values.get(name), next)) {
                Some((Some(value), next)) => (value.text.as_str(), next),
                Some((None, next)) => (&rest[before.len()..rest.len() - next.len()], next),
                None => ("$", after.strip_prefix('$').unwrap_or(after)),
            };
            self.usage.add_bytes(piece.len(), node.span)?;
            expanded.push_str(piece);
            rest = next;
        }
        expanded.push_str(rest);
        let is_changed = expanded != **text || *kind != ScalarKind::String || *style == Style::Folded;
        Ok(is_changed.then(|| Node::string(expanded, node.span)))
    }
}

fn string(node: &Node) -> Option<&Scalar> {
    node.as_scalar().filter(|scalar| scalar.kind == ScalarKind::String || scalar.style == Style::Untyped)
}
