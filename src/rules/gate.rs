//! Runs the rules, and applies the policy to what they find.

use rayon::prelude::*;

use super::Verdict;
use super::acknowledge;
use super::catalogue::{Check, RULES, Rule};
use super::prelude::*;
use super::state::StateRunner;
use crate::remedy::Edit;

pub struct Gate<'a> {
    pub policy: &'a Policy,
    /// The change's own acknowledgements.
    pub patterns: &'a [String],
    pub fail_on: Severity,
    /// Whether an audit reports what lies in the files of other repositories.
    pub audits_other_sources: bool,
    pub includes_cluster: &'a (dyn Fn(&str) -> bool + Sync),
}

impl Gate<'_> {
    pub fn check(&self, plan: &Plan) -> Verdict {
        self.judge(&ChangeContext::new(self, Some(plan), &plan.head, &plan.owners))
    }

    pub fn audit(&self, fleet: &Fleet) -> Verdict {
        // With nothing to compare with, each owner that gives no objects is reported as a new one would be.
        let empty = fleet.owners().iter().filter(|owner| owner.rendering.objects.is_empty());
        let empty = empty.filter(|owner| self.audits_other_sources || owner.reads_this_repository());
        let owners: Vec<_> =
            empty.map(|owner| OwnerChange { before: None, after: owner.clone(), cause: None }).collect();
        self.judge(&ChangeContext::new(self, None, fleet, &owners))
    }

    /// The change's own patterns, and the config's `allow`.
    pub(super) fn all_patterns(&self) -> impl Iterator<Item = &str> {
        self.patterns.iter().map(|pattern| pattern.trim()).chain(self.policy.allowances())
    }

    /// It is not acknowledged yet, and could be.
    pub(super) fn is_open(&self, subject: &Subject) -> bool {
        !subject.allowed && !self.policy.forbids(&subject.cluster, &subject.id)
    }

    /// An owner belongs both to the cluster that it lives in and to the one that it applies to.
    pub(super) fn includes_owner(&self, owner: &Owner) -> bool {
        (self.includes_cluster)(&owner.key.home) || (self.includes_cluster)(&owner.cluster)
    }

    /// Each rule that is on, with its violations and the number of older ones.
    fn run_rules(&self, cx: &ChangeContext) -> impl Iterator<Item = (&'static Rule, (Vec<Violation>, usize))> {
        let rules = Vec::from_iter(RULES.iter().filter(|rule| !self.policy.is_off(rule.id)));
        let (plan, head) = (cx.plan, cx.head);
        head.index_all();
        let of_state = |runner: &mut StateRunner, rule: &&Rule| match rule.check {
            Check::State(check) => runner.run(rule.id, check),
            Check::Change(_) | Check::Text(_) => Default::default(),
        };
        let of_change = |rule: &&Rule| match rule.check {
            Check::Change(check) | Check::Text(check) => Some((check(cx), 0)),
            Check::State(_) => None,
        };
        // The state rules read every object, so other threads start on them meanwhile.
        let mut states = Vec::new();
        let changes = rayon::in_place_scope(|scope| {
            let runner = || StateRunner::new(self, plan, head);
            let (states, rules) = (&mut states, &rules);
            scope.spawn(move |_| *states = rules.par_iter().map_init(runner, of_state).collect());
            Vec::from_iter(rules.iter().map(of_change))
        });
        rules.into_iter().zip(changes.into_iter().zip(states).map(|(change, state)| change.unwrap_or(state)))
    }

    fn judge(&self, cx: &ChangeContext) -> Verdict {
        let (mut of_changes, mut of_state, mut older) = (Vec::new(), Vec::new(), 0);
        for (rule, (violations, known)) in self.run_rules(cx) {
            older += known;
            let findings = if rule.judges_changes() { &mut of_changes } else { &mut of_state };
            findings.extend(violations.into_iter().map(|violation| {
                let severity = self.policy.severity(rule.id).or(violation.severity);
                let mut finding =
                    self.finding(rule.id, severity.unwrap_or_else(|| rule.defaults().severity), violation);
                if matches!(rule.check, Check::State(_)) && finding.severity >= self.fail_on {
                    let comment = format!("# prunelint: ignore {}", rule.id);
                    finding.remedy.push(format!("If it is intended, put the comment `{comment}` on this line"));
                }
                finding
            }));
        }
        for rule in self.policy.custom_rules() {
            of_changes
                .extend(rule.check(cx).into_iter().map(|violation| self.finding(&rule.id, rule.severity, violation)));
        }
        of_changes.iter_mut().for_each(|finding| self.mention_what_is_forbidden(finding));
        acknowledge::suggest(&mut of_changes, self, cx.has_several_clusters(), cx.head);
        let notes = acknowledge::notes(self, &of_changes, cx.plan.map_or(&[], |plan| &plan.changes));

        let reports_all = self.audits_other_sources || cx.plan.is_some();
        of_state.retain(|finding| reports_all || !finding.place.span.file.is_in_another_source());
        let mut findings = of_changes;
        findings.append(&mut of_state);
        findings.sort_by_key(|finding| (finding.allowed, std::cmp::Reverse(finding.severity), finding.is_quiet));
        let fails = findings.iter().any(|finding| !finding.allowed && finding.severity >= self.fail_on);
        let clusters = cx.head.clusters().into_iter().filter(|it| (self.includes_cluster)(it)).cloned().collect();
        let mut verdict =
            Verdict { findings, clusters, older, notes, fails, fails_on_warnings: self.fail_on == Severity::Warning };
        if let Some(plan) = cx.plan {
            mention_migrate(&mut verdict, plan);
        }
        verdict
    }

    fn finding(&self, rule: &str, severity: Severity, violation: Violation) -> Finding {
        let Violation { place, subjects, wording: Wording { message, label, chain, remedy }, fix, is_quiet, .. } =
            violation;
        Finding {
            rule: rule.into(),
            severity,
            allowed: !subjects.is_empty() && subjects.iter().all(|subject| subject.allowed),
            message,
            place,
            label,
            subjects,
            chain,
            remedy,
            fix,
            acknowledge: Vec::new(),
            is_quiet: is_quiet && severity < self.fail_on,
        }
    }

    fn mention_what_is_forbidden(&self, finding: &mut Finding) {
        let forbidden = finding.subjects.iter().filter(|subject| self.policy.forbids(&subject.cluster, &subject.id));
        let names = Names::of(forbidden.map(|subject| &subject.id));
        if names.first.is_some() {
            let step =
                format!("No acknowledgement covers {names}: change `never` in the config first, in a merge of its own");
            finding.remedy.push(step);
        }
    }
}

/// Names the command on each failing finding that it has edits for, unless something else stands in its way.
fn mention_migrate(verdict: &mut Verdict, plan: &Plan) {
    if verdict.obstacles().next().is_some() {
        return;
    }
    for index in 0..verdict.findings.len() {
        let finding = &verdict.findings[index];
        if verdict.is_failed_by(finding) && finding.judges_the_change() && finding.fix.has_edits() {
            let needs_a_trial = |edits: &[Edit], fleet| edits.iter().any(|edit| crate::fix::needs_a_trial(edit, fleet));
            let mention =
                if needs_a_trial(&finding.fix.first, &plan.base) || needs_a_trial(&finding.fix.along, &plan.head) {
                    "`prunelint migrate` tries to write that into the template or its values, and else gives the steps"
                } else {
                    "`prunelint migrate` writes the merges that make this change safe"
                };
            verdict.findings[index].remedy.push(mention.into());
        }
    }
}
