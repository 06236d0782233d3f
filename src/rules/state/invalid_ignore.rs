//! An ignore comment that silences nothing.

use crate::manifest::FilePath;
use crate::rules::ignore::{Comment, Comments};
use crate::rules::prelude::*;

pub fn check(cx: &ChangeContext) -> Vec<Violation> {
    let paths: BTreeSet<_> = match cx.plan {
        Some(plan) => plan.changed_paths.iter().copied().map(Into::into).collect(),
        None => (cx.head.owners().iter())
            .flat_map(|owner| owner.input_paths().chain([owner.manifest.provenance.document.file.as_str().into()]))
            .collect(),
    };
    let mut violations = Vec::new();
    for file in paths.iter().filter(|file| path::is_yaml(file)).map(|file| FilePath::new(file)) {
        let mut comments = Comments::read(&*cx.head.revision.files, file).all;
        comments.retain(|comment| catalogue::find(&comment.rule).is_none_or(|rule| rule.judges_changes()));
        if let Some(plan) = cx.plan.filter(|_| !comments.is_empty()) {
            let old: BTreeSet<_> =
                Comments::read(&*plan.base.revision.files, file).all.into_iter().map(|it| it.rule).collect();
            comments.retain(|comment| !old.contains(&comment.rule));
        }
        violations.extend(comments.iter().map(|Comment { line, rule, .. }| {
            Violation::new(Place::head(Span { file, line: *line }), Vec::new(), |_| word(cx, rule))
        }));
    }
    violations
}

fn word(cx: &ChangeContext, rule: &str) -> Wording {
    let is_change_rule = catalogue::find(rule).is_some() || cx.policy.custom_rules().iter().any(|it| it.id == rule);
    let message = if is_change_rule {
        format!("A comment cannot silence `{rule}`, whose findings are acknowledged with a `Prune-Allow` line")
    } else if rule.is_empty() {
        "The comment names no rule after `ignore`".into()
    } else {
        format!("There is no rule `{rule}`; {}", catalogue::hint(rule))
    };
    Wording::new(message, "this silences nothing")
}
