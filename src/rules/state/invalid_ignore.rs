//! An ignore comment that silences nothing.

use std::collections::BTreeSet;

use crate::manifest::{FilePath, Span};
use crate::plan::Place;
use crate::rules::catalogue;
use crate::rules::change::Review;
use crate::rules::ignore::{Comment, Comments};
use crate::rules::wording::{Draft, Wording};
use crate::snapshot::path;

pub fn check(review: &Review) -> Vec<Draft> {
    let paths: BTreeSet<_> = match review.plan {
        Some(plan) => plan.changed_paths.iter().map(Into::into).collect(),
        None => (review.head.owners().iter())
            .flat_map(|owner| owner.input_paths().chain([owner.manifest.provenance.document.file.as_str().into()]))
            .collect(),
    };
    let mut drafts = Vec::new();
    for file in paths.iter().filter(|file| path::is_yaml(file)).map(|file| FilePath::new(file)) {
        let mut comments = Comments::read(&*review.head.revision.files, file).all;
        comments.retain(|comment| catalogue::find(&comment.rule).is_none_or(|rule| rule.judges_changes()));
        if let Some(plan) = review.plan.filter(|_| !comments.is_empty()) {
            let old: BTreeSet<_> =
                Comments::read(&*plan.base.revision.files, file).all.into_iter().map(|it| it.rule).collect();
            comments.retain(|comment| !old.contains(&comment.rule));
        }
        drafts.extend(comments.iter().map(|Comment { line, rule, .. }| {
            Draft::new(Place::head(Span { file, line: *line }), Vec::new(), |_| word(review, rule))
        }));
    }
    drafts
}

fn word(review: &Review, rule: &str) -> Wording {
    let is_change_rule = catalogue::find(rule).is_some() || review.policy.custom_rules().iter().any(|it| it.id == rule);
    let message = if is_change_rule {
        format!("A comment cannot silence `{rule}`, whose findings are acknowledged with a `Prune-Allow` line")
    } else if rule.is_empty() {
        "The comment names no rule after `ignore`".into()
    } else {
        format!("There is no rule `{rule}`; {}", catalogue::hint(rule))
    };
    Wording::new(message, "this silences nothing")
}
