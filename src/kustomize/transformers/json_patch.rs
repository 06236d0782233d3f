//! JSON patches. They work on nodes, to keep positions and sharing, and are as lenient as Go's
//! library: negative indexes, `replace` of a missing key, a path with no leading slash.

use crate::kustomize::gathered::{Gathered, Usage};
use crate::kustomize::json_form::{self, Survey};
use crate::kustomize::resource::Resource;
use crate::kustomize::twins::Twins;
use crate::kustomize::{Result, edit};
use crate::manifest::{Fault, Node, Span, Style, Value};
use crate::meter::cost;

pub struct JsonPatch(Node);

impl JsonPatch {
    pub fn new(operations: &Node) -> Self {
        let mut operations = operations.clone().into_yaml_1_1();
        operations.visit_mut(&mut |node| {
            // These are read once and never written back, so their style has no effect.
            if let Value::Scalar(scalar) = &mut node.value {
                scalar.style = Style::Plain;
            }
            if json_form::odd_key(node).is_some() {
                let fields = node.fields().iter().map(|field| (json_form::yaml_1_1_key(field), field.node.clone()));
                *node = Node::map(fields.collect::<std::collections::BTreeMap<_, _>>(), node.span);
            }
        });
        Self(operations)
    }

    pub fn apply(&self, targets: &[usize], remembers_id: bool, entry: Span, gathered: &mut Gathered) -> Result {
        if let Some(odd) = self.0.items().iter().find(|operation| !operation.is_map() && !operation.is_null()) {
            return Err(fault!(odd.span, "each operation of a JSON patch must be a mapping"));
        }
        for position in targets {
            gathered.spend(cost::EDIT * self.0.items().len(), entry)?;
            let mut usage = gathered.usage;
            let used = usage.bytes;
            gathered.edit(*position, &[entry], |resource| {
                if remembers_id {
                    resource.remember_id();
                }
                self.apply_to(resource, &mut usage)
            })?;
            gathered.usage.add_bytes(usage.bytes - used, entry)?;
        }
        Ok(())
    }

    fn apply_to(&self, resource: &mut Resource, usage: &mut Usage) -> Result {
        resource.settle()?;
        let (past, id) = (resource.past.clone(), resource.id.clone());
        resource.with_past_annotated(|node| {
            self.0.items().iter().try_for_each(|operation| {
                let fail = |cause| {
                    fault!(
                        operation.span,
                        "cannot {} `{}` in {id}: {cause}",
                        operation.text_at("op"),
                        operation.text_at("path")
                    )
                };
                Operation { node: operation, fail: &fail }.run(node, usage)
            })
        })?;
        (resource.past, resource.twins, resource.has_stale_styles) = (past, Twins::default(), true);
        let node = &mut resource.object.node;
        if let Some(annotations) = node.at("metadata.annotations").map(json_form::restyle).transpose()?.flatten() {
            node.set(&["metadata", "annotations"], annotations);
        }
        edit::flatten_metadata(node, "annotations", |_| true);
        Ok(())
    }
}

struct Operation<'a> {
    node: &'a Node,
    fail: &'a dyn Fn(&'static str) -> Fault,
}

impl Operation<'_> {
    fn run(&self, root: &mut Node, usage: &mut Usage) -> Result {
        let span = self.node.span;
        let pointer =
            |key| self.node.at(key).map(Node::text).ok_or_else(|| fault!(span, "this operation has no `{key}`"));
        let given = self.node.get("value").cloned().unwrap_or(Node::null(span));
        let (operation, path) = (self.node.text_at("op"), pointer("path")?);
        let value = match (operation, path) {
            ("replace", "") if given.is_map() => {
                root.value = given.value;
                return Ok(());
            }
            ("add" | "replace", _) => given,
            ("remove", _) => return self.remove(root, path).map(drop),
            ("move", _) => self.remove(root, pointer("from")?)?,
            ("copy", _) => self.get(root, pointer("from")?)?,
            ("test", "") if *root == given => return Ok(()),
            ("test", _) if !path.is_empty() && self.get(root, path)? == given => return Ok(()),
            ("test", _) => return Err((self.fail)("the value differs")),
            _ => return Err(fault!(span, "`op` must be add, remove, replace, move, copy or test")),
        };
        let survey = Survey::of(&value);
        survey.check_depth(path.matches('/').count(), span)?;
        usage.add_bytes(survey.size, span)?;
        let value = if survey.is_unsettled { json_form::settle(&value)?.unwrap_or(value) } else { value };
        let (parent, key) = self.parent(root, path)?;
        match &mut parent.value {
            Value::Seq(items) if operation == "replace" => {
                let index = self.index(&key, items.len())?;
                items.make_mut()[index] = value;
            }
            Value::Seq(items) if key == "-" => items.push(value),
            Value::Seq(items) => items.insert(self.index(&key, items.len() + 1)?, value),
            _ => parent.set(&[&key], value),
        }
        Ok(())
    }

    fn get(&self, root: &mut Node, path: &str) -> Result<Node> {
        let (parent, key) = self.parent(root, path)?;
        Ok(match &parent.value {
            Value::Seq(items) => items[self.index(&key, items.len())?].clone(),
            _ => parent.get(&key).cloned().unwrap_or(Node::null(self.node.span)),
        })
    }

    fn remove(&self, root: &mut Node, path: &str) -> Result<Node> {
        let (parent, key) = self.parent(root, path)?;
        match &mut parent.value {
            Value::Seq(items) => Ok(items.remove(self.index(&key, items.len())?)),
            _ => parent.remove(&key).ok_or_else(|| (self.fail)("there is no such field")),
        }
    }

    /// The list or mapping that holds what `path` points at, and the last key.
    fn parent<'n>(&self, mut node: &'n mut Node, path: &str) -> Result<(&'n mut Node, String)> {
        let mut keys = path.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~"));
        let mut key = keys.next().ok_or_else(|| (self.fail)("a path must start with `/`"))?;
        for next in keys {
            let child = match &mut node.value {
                Value::Seq(items) => self.index(&key, items.len()).map(|index| Some(&mut items.make_mut()[index]))?,
                Value::Map(map) => map.get_mut(&key),
                Value::Scalar(_) => None,
            };
            node = child
                .filter(|child| child.as_scalar().is_none())
                .ok_or_else(|| (self.fail)("its parent does not exist"))?;
            key = next;
        }
        Ok((node, key))
    }

    fn index(&self, key: &str, length: usize) -> Result<usize> {
        let index = key
            .parse::<isize>()
            .ok()
            .and_then(|index| if index < 0 { length.checked_add_signed(index) } else { usize::try_from(index).ok() });
        index.filter(|index| *index < length).ok_or_else(|| (self.fail)("the list has no such item"))
    }
}
