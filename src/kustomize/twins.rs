//! When kustomize adds a label or annotation in several places of one object, those places share a
//! single value. Whatever later overwrites one of them overwrites all, a workload's selector included.

use ecow::{EcoString, EcoVec};

use super::edit;
use super::field_spec::{FieldSpec, Leaf};
use crate::manifest::{Node, Span};

#[derive(Clone, Debug, Default)]
pub struct Twins(EcoVec<Group>);

#[derive(Clone, Debug)]
struct Group {
    key: EcoString,
    value: Node,
    /// In the order in which a patch reaches them.
    places: Vec<Place>,
}

/// A mapping, known by its path and its span, which changes if it is replaced and not just edited.
pub type Place = (EcoString, Span);

impl Twins {
    pub fn add(&mut self, key: &str, value: &Node, mut places: Vec<Place>) {
        if places.len() > 1 {
            places.sort();
            self.0.push(Group { key: key.into(), value: value.clone(), places });
        }
    }

    /// For when kustomize writes the mapping at `path` anew.
    pub fn release(&mut self, path: &str) {
        self.0.make_mut().iter_mut().for_each(|group| group.places.retain(|(own, _)| own != path));
    }

    /// Spreads each shared value that has been overwritten in `object`.
    pub fn spread(&mut self, object: &mut Node) {
        for index in 0..self.0.len() {
            let group = &self.0[index];
            let (mut places, mut newest) = (Vec::new(), None);
            for place in &group.places {
                let mut is_present = false;
                rewrite(object, place, |map| {
                    let value = map.get(&group.key)?;
                    is_present = true;
                    newest = (!edit::is_same(value, &group.value)).then(|| value.clone()).or(newest.take());
                    None
                });
                places.extend(is_present.then(|| place.clone()));
            }
            if newest.is_none() && places.len() == group.places.len() {
                continue;
            }
            let group = &mut self.0.make_mut()[index];
            (group.places, group.value) = (places, newest.unwrap_or(group.value.clone()));
            for place in &group.places {
                rewrite(object, place, |map| {
                    let mut map = map.clone();
                    *map.get_mut(&group.key)? = group.value.clone();
                    Some(map)
                });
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
