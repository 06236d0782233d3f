//! The patterns to offer for the subjects that none covers yet.

use super::widen::{Scope, Widened};
use crate::rules::prelude::*;

/// Up to this many objects are acknowledged one by one, and more with a wildcard.
const SPELT_OUT: usize = 12;
/// Past this many patterns for one finding, wildcards may span namespaces.
const PASTEABLE: usize = 40;
/// Past this many patterns for all findings together, they are widened.
const OFFERED_PATTERNS: usize = 50;

/// Widest first.
fn scopes_around<'a>(cluster: &'a str, id: &'a ObjectId) -> [Scope<'a>; 4] {
    let (kind, namespace) = (Some(id.kind.as_str()), Some(id.namespace.as_str()));
    let all = [(None, None), (kind, None), (None, namespace), (kind, namespace)];
    all.map(|(kind, namespace)| Scope { cluster: Some(cluster), kind, namespace, name: None })
}

/// Those that can acknowledge the subject.
fn scopes_of(Subject { cluster, id, holds, .. }: &Subject) -> impl Iterator<Item = Scope<'_>> {
    let can_cover = |it: &Scope| it.kind.is_some() || (holds.is_none() && it.namespace != Some(""));
    scopes_around(cluster, id).into_iter().filter(can_cover)
}

fn count<'a>(subjects: impl Iterator<Item = &'a Subject>) -> HashMap<Scope<'a>, usize> {
    let mut counts = HashMap::default();
    subjects.flat_map(scopes_of).for_each(|scope| *counts.entry(scope).or_default() += 1);
    counts
}

/// Fills in the patterns that acknowledge each finding.
pub fn suggest(findings: &mut [Finding], gate: &Gate, names_cluster: bool, head: &Fleet) {
    let is_open = |subject: &&Subject| gate.is_open(subject);
    let mut offers = narrow_offers(findings, gate, names_cluster, head);
    let max_patterns = OFFERED_PATTERNS.min(limits::ACKNOWLEDGEMENTS.saturating_sub(gate.patterns.len()));
    // Only the lines of failing findings are printed together, and the others should not widen them.
    for fails in [true, false] {
        let batch = || (0..findings.len()).filter(|index| (findings[*index].severity >= gate.fail_on) == fails);
        if batch().flat_map(|index| &offers[index]).collect::<HashSet<_>>().len() > max_patterns {
            let open = |index: usize| findings[index].subjects.iter().filter(is_open);
            let widened = Widened::new(batch().flat_map(open), max_patterns);
            for index in batch() {
                offers[index] = written(open(index).map(|subject| widened.scope_of(subject)), names_cluster);
            }
        }
    }
    findings.iter_mut().zip(offers).for_each(|(finding, patterns)| finding.acknowledge = patterns);
}

/// A wildcard is offered only where it covers no subject of another finding and nothing that stays, so that pasting
/// one finding's lines settles nothing else, now or after a later commit.
fn narrow_offers(findings: &[Finding], gate: &Gate, names_cluster: bool, head: &Fleet) -> Vec<Vec<String>> {
    let is_open = |subject: &&Subject| gate.is_open(subject);
    let subjects = || findings.iter().flat_map(|finding| &finding.subjects);
    let staying = LazyCell::new(|| {
        let named: HashSet<_> = subjects().map(|subject| (&subject.cluster, &subject.id)).collect();
        let others = head.objects().filter(|(owner, it)| !named.contains(&(&owner.cluster, &it.id)));
        others.flat_map(|(owner, it)| scopes_around(&owner.cluster, &it.id)).collect::<HashSet<_>>()
    });
    let mut seen = HashSet::default();
    let everyone = subjects().filter(is_open);
    let in_all = count(everyone.filter(|subject| seen.insert((&subject.cluster, &subject.id))));
    let offer = |finding: &Finding| {
        let open = || finding.subjects.iter().filter(is_open);
        let here = count(open());
        let patterns = |spans_namespaces: bool| {
            let fits = |scope: &Scope| {
                (spans_namespaces || scope.namespace.is_some())
                    && here[scope] > SPELT_OUT
                    && here[scope] >= in_all[scope]
                    && !staying.contains(scope)
            };
            let pattern = |subject| scopes_of(subject).find(fits).unwrap_or_else(|| Scope::of(subject));
            written(open().map(pattern), names_cluster)
        };
        Some(patterns(false)).filter(|narrow| narrow.len() <= PASTEABLE).unwrap_or_else(|| patterns(true))
    };
    findings.iter().map(offer).collect()
}

/// The pattern of each scope, once.
fn written<'a>(scopes: impl Iterator<Item = Scope<'a>>, names_cluster: bool) -> Vec<String> {
    distinct(distinct(scopes).into_iter().map(|scope| scope.pattern(names_cluster)))
}
