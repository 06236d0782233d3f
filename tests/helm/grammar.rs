//! Random text from `grammar.txt`.

use std::collections::HashMap;

use fastrand::Rng;

pub struct Grammar(HashMap<&'static str, Vec<&'static str>>);

/// Past this depth only the first choice is taken, which leads to an end.
const DEPTH: usize = 7;

impl Grammar {
    pub fn new() -> Self {
        let (mut rules, mut symbol) = (HashMap::<_, Vec<_>>::new(), "");
        for line in include_str!("grammar.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            match line.strip_prefix("  ") {
                Some(choices) => rules.entry(symbol).or_default().extend(choices.split(" ¦ ")),
                None => symbol = line.trim_end_matches(':'),
            }
        }
        Self(rules)
    }

    pub fn text(&self, symbol: &str, seed: u64) -> String {
        self.expand(symbol, &mut Rng::with_seed(seed), 0).replace('¶', "\n").replace('·', " ").replace('∅', "")
    }

    fn expand(&self, symbol: &str, random: &mut Rng, depth: usize) -> String {
        let choices = &self.0[symbol];
        let mut rest = choices[if depth > DEPTH { 0 } else { random.usize(..choices.len()) }];
        let mut text = String::new();
        while let Some((before, (inner, after))) = rest.split_once('«').and_then(|(a, b)| Some((a, b.split_once('»')?)))
        {
            text += before;
            text += &self.expand(inner, random, depth + 1);
            rest = after;
        }
        text + rest
    }
}
