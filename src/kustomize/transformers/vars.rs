//! `vars`: `$(NAME)` in certain fields becomes a value from another object.

use ecow::EcoString;
use foldhash::HashMap;

use crate::kustomize::accumulator::ResAccumulator;
use crate::kustomize::field_path::FieldPath;
use crate::kustomize::field_spec::Leaf;
use crate::kustomize::res_id::ResId;
use crate::kustomize::usage::Usage;
use crate::kustomize::{Result, SecretMarks, edit};
use crate::manifest::{Node, Scalar, ScalarKind, Style};
use crate::snapshot::path;

/// Ties each var to the object that it names now, whatever that is called later.
pub fn declare(vars: &[Node], acc: &mut ResAccumulator) -> Result {
    for var in vars {
        let id = acc.schema.scoped(referred_id(var));
        let needs_namespace = !id.namespace.is_empty();
        let is_named = |other: &ResId| {
            (&other.name, &other.kind, &other.api_version) == (&id.name, &id.kind, &id.api_version)
                && (!needs_namespace || other.effective_namespace() == id.effective_namespace())
        };
        match acc.find(Some(&id.name), var.span, |resource| resource.ids().any(is_named))?[..] {
            [] => {}
            [position] => {
                acc.since(position).take(1).for_each(|source| source.var_names.push(var.text_at("name").into()))
            }
            _ => bail!(var.span, "several objects fit this var's `objref`; give it a `namespace`"),
        }
    }
    acc.merge_vars(vars)
}

fn referred_id(var: &Node) -> ResId {
    let field = |key| var.at("objref").map_or("", |reference| reference.text_at(key));
    let api_version = match field("apiVersion") {
        "" => path::child(field("group"), field("version")),
        whole if whole.contains('/') => whole.into(),
        version => path::child(field("group"), version),
    };
    let [kind, name, namespace] = ["kind", "name", "namespace"].map(|key| field(key).into());
    ResId { api_version: api_version.into(), kind, name, namespace, is_cluster_scoped: false }
}

pub fn expand(acc: &mut ResAccumulator) -> Result {
    if acc.vars.is_empty() {
        return Ok(());
    }
    let (values, config) = (values(acc)?, acc.config.clone());
    acc.edit_all(&[], &mut |resource, usage| {
        let (mut specs, mut expander) = (config.specs("varReference").iter(), Expander { values: &values, usage });
        specs.try_for_each(|spec| resource.apply(spec, Leaf::Existing, &mut |field| expander.field(field)))
    })
}

/// The value of each var that has a scalar for one.
fn values(acc: &mut ResAccumulator) -> Result<HashMap<EcoString, Scalar>> {
    let sources: HashMap<_, _> =
        acc.iter().flat_map(|(_, resource)| resource.var_names.iter().map(move |name| (name, resource))).collect();
    let (mut values, mut secrets) = (HashMap::default(), SecretMarks::default());
    for (name, var) in &acc.vars {
        let source = match sources.get(name) {
            Some(source) => source,
            None if acc.is_partial() => continue,
            None => bail!(var.span, "no object fits the `objref` of the var `{name}`"),
        };
        let written = var.filled_at("fieldref.fieldPath").map_or("metadata.name", Node::text);
        let path = FieldPath::new(written, var.span_at("fieldref.fieldPath"))?;
        let steps: Vec<String> = path.steps.iter().flat_map(|step| split_index(step)).collect();
        let value = path.look_up(source.node(), &steps)?;
        let value = value.ok_or_else(|| fault!(path.span, "{} has no field `{written}`", source.id))?;
        values.extend(value.as_scalar().map(|scalar| (name.clone(), typed(scalar))));
        secrets.note_copy(value, source.is_secret_at(&steps));
    }
    acc.output.secrets.add(&secrets);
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
            Scalar::plain(scalar.canonical_text())
        }
        _ => Scalar::string(scalar.text.clone()),
    }
}

struct Expander<'a> {
    values: &'a HashMap<EcoString, Scalar>,
    usage: &'a mut Usage,
}

impl Expander<'_> {
    fn field(&mut self, field: &Node) -> Result<Option<Node>> {
        if let Some(item) = field.items().iter().find(|item| string(item).is_none()) {
            bail!(item.span, "vars are expanded in this list, so each item must be a string; quote it");
        }
        if field.as_scalar().is_some() { self.scalar(field) } else { edit::children(field, |_, it| self.scalar(it)) }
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
