//! Remembers renderings by what they read, and by the very tree that they were last checked against.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;

use super::Rendering;
use crate::snapshot::{Files, Memo, Reads, Snapshot};

/// Trees for which answers are kept, so that a walk through history stays bounded.
const TREES: usize = 64;

type Answer = (Arc<Rendering>, Arc<Reads>);
type Answers = HashMap<u64, Answer>;

#[derive(Default)]
pub struct RenderingCache {
    by_reads: Memo<u64, Arc<Rendering>>,
    /// A fleet is followed several times over, and many owners share a key, so checking the reads
    /// each time would cost as much as rendering. Holding a tree keeps its address from being reused.
    by_tree: Mutex<HashMap<usize, (Snapshot, Answers)>>,
}

impl RenderingCache {
    pub fn get(&self, key: u64, files: &Snapshot, render: impl FnOnce(&dyn Files) -> Arc<Rendering>) -> Answer {
        let address = Arc::as_ptr(files).addr();
        if let Some(answer) = self.by_tree.lock().get(&address).and_then(|(_, answers)| answers.get(&key)) {
            return answer.clone();
        }
        let answer = self.by_reads.get(key, &**files, render);
        let mut trees = self.by_tree.lock();
        if trees.len() == TREES && !trees.contains_key(&address) {
            trees.clear();
        }
        let (_, answers) = trees.entry(address).or_insert_with(|| (files.clone(), HashMap::default()));
        answers.entry(key).or_insert(answer).clone()
    }

    pub fn clear(&self) {
        self.by_reads.clear();
        self.by_tree.lock().clear();
    }
}
