//! A cache that keeps what was used lately, within a budget.

use std::hash::Hash;
use std::mem;

use super::prelude::*;

/// Two generations: when the young one is full it replaces the old, so it holds at most twice the budget.
pub struct Recent<K, V> {
    young: HashMap<K, (V, usize)>,
    old: HashMap<K, (V, usize)>,
    weight: usize,
    budget: usize,
}

impl<K: Hash + Eq + Copy, V> Recent<K, V> {
    pub fn new(budget: usize) -> Self {
        Self { young: HashMap::default(), old: HashMap::default(), weight: 0, budget }
    }

    pub fn get(&mut self, key: K) -> Option<&V> {
        if let Some((value, weight)) = self.old.remove(&key) {
            return Some(self.keep(key, value, weight));
        }
        self.young.get(&key).map(|(value, _)| value)
    }

    /// A value that is there already wins, so that threads which raced end up sharing one.
    pub fn keep(&mut self, key: K, value: V, weight: usize) -> &V {
        if self.weight > self.budget {
            self.old = mem::take(&mut self.young);
            self.weight = 0;
        }
        let (value, _) = self.young.entry(key).or_insert_with(|| {
            self.weight += weight;
            (value, weight)
        });
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_what_is_used_and_drops_the_rest() {
        let mut cache = Recent::new(10);
        for key in 0..1000 {
            cache.keep(key, key, 1);
            assert_eq!(cache.get(0), Some(&0));
        }
        assert_eq!(cache.get(1), None);
        assert!(cache.young.len() + cache.old.len() <= 22);
    }
}
