//! Spreads the owners of a fleet over the threads.

use std::hash::BuildHasher;

use rayon::prelude::*;

/// Checking fewer is not worth handing them to another thread.
pub const OWNERS_PER_JOB: usize = 64;
/// Owners differ in cost a thousandfold, so no thread may set many of them aside for itself.
const CHUNKS: usize = 256;

/// The results in the order of `jobs`, unless one of them is `None`.
///
/// Clusters list the same apps in the same order. Threads that kept to it would fall in step and each build every
/// base, so the chunks are shuffled.
pub(super) fn try_map<J: Sync, T: Send>(jobs: &[J], work: impl Fn(&J) -> Option<T> + Sync) -> Option<Vec<T>> {
    let mut chunks = Vec::from_iter(jobs.chunks(1 + jobs.len() / CHUNKS).enumerate());
    chunks.sort_by_key(|(position, _)| foldhash::quality::FixedState::default().hash_one(position));
    let finish =
        |(position, chunk): (usize, &[J])| Some((position, chunk.iter().map(&work).collect::<Option<Vec<_>>>()?));
    let mut done = chunks.into_par_iter().with_max_len(1).map(finish).collect::<Option<Vec<_>>>()?;
    done.sort_by_key(|(position, _)| *position);
    Some(done.into_iter().flat_map(|(_, results)| results).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_the_order_of_the_jobs() {
        for count in [0, 1, CHUNKS - 1, CHUNKS, 3 * CHUNKS + 1] {
            let jobs = Vec::from_iter(0..count);
            assert_eq!(try_map(&jobs, |job| Some(*job)).as_ref(), Some(&jobs));
            assert_eq!(try_map(&jobs, |job| (*job != 1).then_some(())).is_none(), count > 1);
        }
    }
}
