//! JSON patches. They work on nodes, to keep positions and sharing, and are as lenient as evanphx's
//! json-patch: negative indexes, `replace` of a missing key, a path with no leading slash.

use crate::kustomize::accumulator::ResAccumulator;
use crate::kustomize::res_id::ResId;
use crate::kustomize::resource::Resource;
use crate::kustomize::round_trip::{self, NodeStats};
use crate::kustomize::shared_labels::SharedLabels;
use crate::kustomize::usage::{EDIT_STEPS, Usage};
use crate::kustomize::{Result, edit};
use crate::manifest::{Fault, Node, Span, Style, Value};

pub struct JsonPatch(Node);

impl JsonPatch {
    pub fn new(operations: &Node) -> Self {
        let mut operations = operations.clone().into_yaml_1_1();
        operations.visit_mut(&mut |node| {
            // These are read once and never written back, so their style has no effect.
            if let Value::Scalar(scalar) = &mut node.value {
                scalar.style = Style::Plain;
            }
            if edit::odd_key(node).is_some() {
                let fields = node.fields().iter().map(|field| (round_trip::yaml_1_1_key(field), field.node.clone()));
                *node = Node::map(fields.collect::<std::collections::BTreeMap<_, _>>(), node.span);
            }
        });
        Self(operations)
    }

    pub fn apply(&self, targets: &[usize], stores_id: bool, entry: Span, acc: &mut ResAccumulator) -> Result {
        if let Some(odd) = self.0.items().iter().find(|operation| !operation.is_map() && !operation.is_null()) {
            bail!(odd.span, "each operation of a JSON patch must be a mapping");
        }
        for position in targets {
            acc.usage.spend(EDIT_STEPS * self.0.items().len(), entry)?;
            acc.edit(*position, &[entry], &mut |resource, usage| {
                if stores_id {
                    resource.store_previous_id();
                }
                self.apply_to(resource, usage)
            })?;
        }
        Ok(())
    }

    fn apply_to(&self, resource: &mut Resource, usage: &mut Usage) -> Result {
        resource.normalize()?;
        let (build, id) = (resource.build.clone(), resource.id.clone());
        resource.with_build_annotations(|root| {
            self.0.items().iter().try_for_each(|node| Operation { node, target: &id }.run(root, usage))
        })?;
        (resource.build, resource.shared_labels, resource.has_stale_styles) = (build, SharedLabels::default(), true);
        let node = &mut resource.object.node;
        if let Some(annotations) = node.at("metadata.annotations").map(round_trip::restyle).transpose()?.flatten() {
            node.set(&["metadata", "annotations"], annotations);
        }
        edit::flatten_metadata(node, "annotations", |_| true);
        Ok(())
    }
}

struct Operation<'a> {
    node: &'a Node,
    target: &'a ResId,
}

impl Operation<'_> {
    fn fail(&self, cause: &str) -> Fault {
        let [op, path] = ["op", "path"].map(|key| self.node.text_at(key));
        fault!(self.node.span, "cannot {op} `{path}` in {}: {cause}", self.target)
    }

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
            ("test", _) => return Err(self.fail("the value differs")),
            _ => bail!(span, "`op` must be add, remove, replace, move, copy or test"),
        };
        let stats = NodeStats::of(&value);
        stats.check_depth(path.matches('/').count(), span)?;
        usage.add_bytes(stats.size, span)?;
        let value = if stats.needs_normalizing { round_trip::normalize(&value)?.unwrap_or(value) } else { value };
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
            _ => parent.remove(&key).ok_or_else(|| self.fail("there is no such field")),
        }
    }

    /// The list or mapping that holds what `path` points at, and the last key.
    fn parent<'n>(&self, mut node: &'n mut Node, path: &str) -> Result<(&'n mut Node, String)> {
        let mut keys = path.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~"));
        let mut key = keys.next().ok_or_else(|| self.fail("a path must start with `/`"))?;
        for next in keys {
            let child = match &mut node.value {
                Value::Seq(items) => self.index(&key, items.len()).map(|index| Some(&mut items.make_mut()[index]))?,
                Value::Map(map) => map.get_mut(&key),
                Value::Scalar(_) => None,
            };
            let child = child.filter(|child| child.as_scalar().is_none());
            node = child.ok_or_else(|| self.fail("its parent does not exist"))?;
            key = next;
        }
        Ok((node, key))
    }

    fn index(&self, key: &str, length: usize) -> Result<usize> {
        let from_start =
            |index: isize| if index < 0 { length.checked_add_signed(index) } else { index.try_into().ok() };
        let index = key.parse().ok().and_then(from_start);
        index.filter(|index| *index < length).ok_or_else(|| self.fail("the list has no such item"))
    }
}
