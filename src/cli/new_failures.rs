//! Commits that are deployed together are one change: a controller never sees those in between.

use foldhash::HashSet;

use super::prelude::*;
use crate::manifest::ObjectId;
use crate::render::ClusterName;
use crate::rules::Verdict;

/// Whether `whole`, a change judged from `deployed` on, fails for more than its earlier part does, which ends at `tip`.
pub fn has_new_failures(
    session: &Session,
    whole: &Checked,
    deployed: ContentId,
    tip: ContentId,
) -> Result<bool, Failure> {
    if !whole.verdict.fails {
        return Ok(false);
    }
    let earlier = session.check_even_if_empty(&session.repository().compare(&Range::exactly(deployed, tip))?)?;
    Ok(!failures(&whole.verdict).is_subset(&failures(&earlier.verdict)))
}

/// Each rule that fails, with each object that it fails for.
fn failures(verdict: &Verdict) -> HashSet<(&str, Option<(&ClusterName, &ObjectId)>)> {
    let mut found = HashSet::default();
    for finding in verdict.findings.iter().filter(|finding| verdict.is_failed_by(finding)) {
        let subjects = finding.subjects.iter().filter(|it| !it.allowed).map(|it| Some((&it.cluster, &it.id)));
        found.extend(subjects.chain([None]).map(|subject| (finding.rule.as_str(), subject)));
    }
    found
}
