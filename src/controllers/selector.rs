//! Kubernetes' label selectors in their structured form: `matchLabels` and `matchExpressions`.

use crate::manifest::Node;

pub fn matches(selector: &Node, labels: Option<&Node>) -> bool {
    may_match(selector, labels, |_| false)
}

/// A test of a label whose value `is_unknown` is taken to pass.
pub fn may_match(selector: &Node, labels: Option<&Node>, is_unknown: impl Fn(&str) -> bool) -> bool {
    let value = |key: &str| labels.and_then(|labels| labels.get(key)).map(Node::text);
    let passes = |test: &Node| {
        let key = test.text_at("key");
        let is_among = || test.items_at("values").iter().any(|it| Some(it.text()) == value(key));
        is_unknown(key)
            || match test.text_at("operator") {
                "In" => is_among(),
                "NotIn" => !is_among(),
                "Exists" => value(key).is_some(),
                "DoesNotExist" => value(key).is_none(),
                _ => false,
            }
    };
    let mut wanted = selector.fields_at("matchLabels").iter();
    wanted.all(|field| is_unknown(&field.key) || value(&field.key) == Some(field.node.text()))
        && selector.items_at("matchExpressions").iter().all(passes)
}
