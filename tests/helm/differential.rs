//! Random templates and random families of charts, rendered by both programs.
//!
//! `HELM_CASES` says how many templates, and `HELM_SEED` which one comes first.

use std::ops::Range;

use crate::grammar::Grammar;
use crate::support::{self, Snippets};

/// A family takes a run of helm to itself.
const TEMPLATES_FOR_A_FAMILY: u64 = 15;

fn seeds(share: u64) -> Range<u64> {
    let setting = |name, default| std::env::var(name).map_or(default, |value: String| value.parse().unwrap());
    setting("HELM_SEED", 0)..setting("HELM_SEED", 0) + setting("HELM_CASES", 300) / share
}

/// Each case with what we and helm make of it. Errors need not have the same words.
fn assert_alike<'a>(
    cases: impl Iterator<Item = (u64, (&'a String, (Result<String, String>, Result<String, String>)))>,
) {
    let (mut differing, mut count, mut rendered) = (Vec::new(), 0, 0);
    for (seed, (case, (ours, theirs))) in cases {
        (count, rendered) = (count + 1, rendered + u64::from(theirs.is_ok()));
        if ours.as_ref().ok() != theirs.as_ref().ok() {
            println!("=== seed {seed}\n{case}\nhelm: {theirs:?}\nours: {ours:?}");
            differing.push(seed);
        }
    }
    println!("{count} cases, of which helm rendered {rendered}");
    assert!(differing.is_empty(), "the programs differ for the seeds {differing:?}");
    assert!(count < 20 || rendered * 2 > count, "too few cases render for the test to mean much");
}

#[test]
fn random_templates_give_what_helm_gives() {
    if !support::has_helm() {
        return;
    }
    let grammar = Grammar::new();
    let cases: Vec<_> = seeds(1).map(|seed| grammar.text("snippet", seed)).collect();
    let ours = Snippets(&cases).ours();
    let theirs = Snippets(&cases).theirs(&ours);
    assert_alike(seeds(1).zip(cases.iter().zip(ours.into_iter().zip(theirs))));
}

#[test]
fn random_families_get_the_values_that_helm_gives_them() {
    if !support::has_helm() {
        return;
    }
    let grammar = Grammar::new();
    let cases: Vec<_> = seeds(TEMPLATES_FOR_A_FAMILY).map(|seed| grammar.text("family", seed)).collect();
    let results =
        cases.iter().map(|case| support::tree(case)).map(|tree| (support::ours(&tree), support::theirs(&tree)));
    assert_alike(seeds(TEMPLATES_FOR_A_FAMILY).zip(cases.iter().zip(results)));
}
