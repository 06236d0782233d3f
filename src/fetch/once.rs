//! Computes each value once, however many threads ask for it.

use foldhash::HashMap;

use super::prelude::*;

pub struct Once<T>(Mutex<HashMap<String, Arc<OnceLock<T>>>>);

impl<T> Default for Once<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Once<T> {
    pub fn get(&self, key: &str, compute: impl FnOnce() -> T) -> T {
        let slot = self.0.lock().entry(key.into()).or_default().clone();
        slot.get_or_init(compute).clone()
    }

    /// Whether this is the first mention of `key`.
    pub fn claim(&self, key: &str) -> bool {
        let mut slots = self.0.lock();
        !slots.contains_key(key) && slots.insert(key.into(), Arc::default()).is_none()
    }
}
