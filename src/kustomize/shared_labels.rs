//! When kustomize adds a label or annotation in several mappings of one object, they all get the same
//! `yaml.Node`. Whatever later overwrites one of them overwrites all, a workload's selector included.

use ecow::{EcoString, EcoVec};

use super::edit;
use super::field_spec::{FieldSpec, Leaf, SpecPath};
use crate::manifest::{Node, Span};

#[derive(Clone, Debug, Default)]
pub struct SharedLabels(EcoVec<SharedLabel>);

/// One label or annotation, and the mappings that it was added to.
#[derive(Clone, Debug)]
pub struct SharedLabel {
    key: EcoString,
    value: Node,
    holders: Vec<Holder>,
}

/// A mapping, known by its path and its span, which changes if it is replaced and not just edited.
type Holder = (SpecPath, Span);

impl SharedLabel {
    pub fn new(key: &str, value: &Node) -> Self {
        Self { key: key.into(), value: value.clone(), holders: Vec::new() }
    }

    /// Sets the entry in the `map` at `path`. An existing entry keeps its own node, and passes its quoting on.
    pub fn write(&mut self, path: &SpecPath, map: &mut Node) {
        match map.get(&self.key) {
            Some(old) => self.value = edit::over(old, self.value.clone()),
            None => {
                self.value = edit::requoted(&self.value);
                self.holders.push((path.clone(), map.span));
            }
        }
        map.set(&[&self.key], self.value.clone());
    }

    fn write_everywhere(&self, object: &mut Node) {
        for holder in &self.holders {
            rewrite(object, holder, |map| {
                map.get(&self.key).filter(|value| !edit::is_same(value, &self.value))?;
                let mut map = map.clone();
                map.set(&[&self.key], self.value.clone());
                Some(map)
            });
        }
    }
}

impl SharedLabels {
    pub fn add(&mut self, mut label: SharedLabel, object: &mut Node) {
        label.write_everywhere(object);
        if label.holders.len() > 1 {
            // This is the order in which a patch reaches them, and the last write wins.
            label.holders.sort();
            self.0.push(label);
        }
    }

    /// Stops sharing with the mapping at `path`, as when kustomize rebuilds it.
    pub fn release(&mut self, path: &str) {
        self.0.make_mut().iter_mut().for_each(|label| label.holders.retain(|(own, _)| own.text != path));
    }

    /// Spreads each shared value that has been overwritten in `object`.
    pub fn spread(&mut self, object: &mut Node) {
        for label in self.0.make_mut() {
            let mut newest = None;
            label.holders.retain(|holder| {
                let mut is_present = false;
                rewrite(object, holder, |map| {
                    let own = map.get(&label.key)?;
                    is_present = true;
                    newest = (!edit::is_same(own, &label.value)).then(|| own.clone()).or(newest.take());
                    None
                });
                is_present
            });
            if let Some(newest) = newest {
                label.value = newest;
                label.write_everywhere(object);
            }
        }
    }
}

fn rewrite(object: &mut Node, (path, span): &Holder, mut change: impl FnMut(&Node) -> Option<Node>) {
    let mut visit = |map: &Node| Ok(if map.span == *span { change(map) } else { None });
    // A path that no longer fits the object holds no shared label.
    if let Ok(Some(changed)) = FieldSpec::existing(path.clone()).rewrite(object, Leaf::Existing, &mut visit) {
        *object = changed;
    }
}
