//! When kustomize adds a label or annotation in several places of one object, those places share a
//! single value. Whatever later overwrites one of them overwrites all, a workload's selector included.

use ecow::{EcoString, EcoVec};

use super::edit;
use super::field_spec::{FieldSpec, Leaf, SpecPath};
use crate::manifest::{Node, Span};

#[derive(Clone, Debug, Default)]
pub struct Twins(EcoVec<Group>);

/// One label or annotation, and the mappings that it was added to.
#[derive(Clone, Debug)]
pub struct Group {
    key: EcoString,
    value: Node,
    places: Vec<Place>,
}

/// A mapping, known by its path and its span, which changes if it is replaced and not just edited.
type Place = (SpecPath, Span);

impl Group {
    pub fn new(key: &str, value: &Node) -> Self {
        Self { key: key.into(), value: value.clone(), places: Vec::new() }
    }

    /// Sets the entry in the `map` at `path`. One that was there keeps its own value, but lends its quotes.
    pub fn write(&mut self, path: &SpecPath, map: &mut Node) {
        match map.get(&self.key) {
            Some(old) => self.value = edit::over(old, self.value.clone()),
            None => {
                self.value = edit::requoted(&self.value);
                self.places.push((path.clone(), map.span));
            }
        }
        map.set(&[&self.key], self.value.clone());
    }

    fn write_everywhere(&self, object: &mut Node) {
        for place in &self.places {
            rewrite(object, place, |map| {
                map.get(&self.key).filter(|value| !edit::is_same(value, &self.value))?;
                let mut map = map.clone();
                map.set(&[&self.key], self.value.clone());
                Some(map)
            });
        }
    }
}

impl Twins {
    pub fn add(&mut self, mut group: Group, object: &mut Node) {
        group.write_everywhere(object);
        if group.places.len() > 1 {
            // This is the order in which a patch reaches them, and the last write wins.
            group.places.sort();
            self.0.push(group);
        }
    }

    /// For when kustomize writes the mapping at `path` anew.
    pub fn release(&mut self, path: &str) {
        self.0.make_mut().iter_mut().for_each(|group| group.places.retain(|(own, _)| own.text != path));
    }

    /// Spreads each shared value that has been overwritten in `object`.
    pub fn spread(&mut self, object: &mut Node) {
        for group in self.0.make_mut() {
            let mut newest = None;
            group.places.retain(|place| {
                let mut is_present = false;
                rewrite(object, place, |map| {
                    let own = map.get(&group.key)?;
                    is_present = true;
                    newest = (!edit::is_same(own, &group.value)).then(|| own.clone()).or(newest.take());
                    None
                });
                is_present
            });
            if let Some(newest) = newest {
                group.value = newest;
                group.write_everywhere(object);
            }
        }
    }
}

fn rewrite(object: &mut Node, (path, span): &Place, mut change: impl FnMut(&Node) -> Option<Node>) {
    let mut visit = |map: &Node| Ok(if map.span == *span { change(map) } else { None });
    // A path that no longer fits the object leads to no twin.
    if let Ok(Some(changed)) = FieldSpec::existing(path.clone()).rewrite(object, Leaf::Existing, &mut visit) {
        *object = changed;
    }
}
