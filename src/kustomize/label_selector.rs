//! Kubernetes' label selector syntax: `tier in (web, api),!canary`.

use ecow::EcoString;

use super::edit;
use crate::manifest::Node;

const SYMBOLS: [&str; 9] = ["==", "!=", "=", "!", "(", ")", ",", ">", "<"];

pub struct LabelSelector(Vec<(EcoString, Test)>);

/// A `false` negates the test.
enum Test {
    Exists(bool),
    In(Vec<EcoString>, bool),
    Compare(std::cmp::Ordering, i64),
}

impl LabelSelector {
    /// `None` if `text` is not a selector.
    pub fn parse(text: &str) -> Option<Self> {
        let tokens = tokens(text);
        let mut depth = 0;
        let requirements = tokens.split(|token| {
            depth += i32::from(*token == "(") - i32::from(*token == ")");
            *token == "," && depth == 0
        });
        requirements.filter(|_| !tokens.is_empty()).map(requirement).collect::<Option<_>>().map(Self)
    }

    /// Whether the labels or annotations in `map` fit.
    pub fn matches(&self, map: Option<&Node>) -> bool {
        self.0.iter().all(|(key, test)| {
            let value = map.and_then(|map| map.get(key)).map(edit::raw_text);
            match test {
                Test::Exists(wanted) => value.is_some() == *wanted,
                Test::In(values, wanted) => value.is_some_and(|value| values.iter().any(|it| it == value)) == *wanted,
                Test::Compare(order, bound) => {
                    value.and_then(|v| v.parse::<i64>().ok()).is_some_and(|n| n.cmp(bound) == *order)
                }
            }
        })
    }
}

fn tokens(text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_ascii_start();
    while !rest.is_empty() {
        let symbol = SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)).map(|symbol| symbol.len());
        let word = || rest.find(|c: char| c.is_ascii_whitespace() || "=!(),><".contains(c)).unwrap_or(rest.len());
        let (token, after) = rest.split_at(symbol.unwrap_or_else(word));
        tokens.push(token);
        rest = after.trim_ascii_start();
    }
    tokens
}

fn requirement(tokens: &[&str]) -> Option<(EcoString, Test)> {
    let (key, test) = match tokens {
        [key] => (key, Test::Exists(true)),
        ["!", key] => (key, Test::Exists(false)),
        [key, "=" | "==", rest @ ..] => (key, Test::In(vec![value(rest)?], true)),
        [key, "!=", rest @ ..] => (key, Test::In(vec![value(rest)?], false)),
        [key, word @ ("in" | "notin"), "(", list @ .., ")"] => {
            (key, Test::In(list.split(|token| *token == ",").map(value).collect::<Option<_>>()?, *word == "in"))
        }
        [key, ">", rest @ ..] => (key, Test::Compare(std::cmp::Ordering::Greater, value(rest)?.parse().ok()?)),
        [key, "<", rest @ ..] => (key, Test::Compare(std::cmp::Ordering::Less, value(rest)?.parse().ok()?)),
        _ => return None,
    };
    let (domain, name) = key.split_once('/').unwrap_or(("none", key));
    let is_label = |label: &str| is_name(label) && !label.contains(|c: char| c == '_' || c.is_ascii_uppercase());
    (is_name(name) && domain.split('.').all(is_label)).then(|| ((*key).into(), test))
}

fn value(tokens: &[&str]) -> Option<EcoString> {
    match tokens {
        [] => Some(EcoString::new()),
        [word] if is_name(word) => Some((*word).into()),
        _ => None,
    }
}

fn is_name(text: &str) -> bool {
    let is_alphanumeric = |character: char| character.is_ascii_alphanumeric();
    text.len() <= 63
        && text.starts_with(is_alphanumeric)
        && text.ends_with(is_alphanumeric)
        && text.chars().all(|character| is_alphanumeric(character) || "-_.".contains(character))
}
