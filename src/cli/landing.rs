//! What lands in one push is one change: a controller never sees the commits in between.

use foldhash::HashSet;

use super::session::Checked;
use super::{Failure, Session};
use crate::manifest::ObjectId;
use crate::render::ClusterName;
use crate::rules::{Severity, Verdict};
use crate::snapshot::{ContentId, Range};

/// Whether `whole`, a change judged from `deployed` on, fails for more than its earlier part does, which ends at `tip`.
pub fn fails_anew(session: &Session, whole: &Checked, deployed: ContentId, tip: ContentId) -> Result<bool, Failure> {
    if !whole.verdict.fails {
        return Ok(false);
    }
    let range = Range::Commits { spec: format!("{deployed}..{tip}"), exact: true };
    let earlier = session.check_even_if_empty(&session.repository().compare(&range)?)?;
    Ok(!failures(&whole.verdict).is_subset(&failures(&earlier.verdict)))
}

/// Each rule that fails, with each object that it fails for.
fn failures(verdict: &Verdict) -> HashSet<(&str, Option<(&ClusterName, &ObjectId)>)> {
    let mut found = HashSet::default();
    for finding in &verdict.findings {
        if !finding.allowed && (finding.severity == Severity::Error || verdict.fails_on_warnings) {
            let subjects = finding.subjects.iter().filter(|it| !it.allowed).map(|it| Some((&it.cluster, &it.id)));
            found.extend(subjects.chain([None]).map(|subject| (finding.rule.as_str(), subject)));
        }
    }
    found
}
