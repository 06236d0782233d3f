//! Values before they meet a chart, as trees that remember where each was written.

use ecow::eco_format;
use foldhash::HashSet;

use crate::limits;
use crate::manifest::{Documents, Fault, Node, Scalar, Span, Style};

/// The values in a file's documents. `start` stands for a file that has none.
pub fn from_documents(documents: &Documents, start: Span) -> Result<Node, Fault> {
    merged(documents, start).map(|values| as_helm_reads(&values))
}

/// The same, with each scalar as it is written.
pub(super) fn merged(documents: &Documents, start: Span) -> Result<Node, Fault> {
    if let Some(document) = documents.get(limits::VALUES_DOCUMENTS) {
        let message = eco_format!("these values have more than the limit of {} documents", limits::VALUES_DOCUMENTS);
        return Err(Fault::past_limit(document.span, message));
    }
    let mut values = Node::empty_map(start);
    for document in documents.iter().filter(|document| !document.is_null()) {
        if !document.is_map() {
            return Err(Fault::new(document.span, "Helm values must be a mapping"));
        }
        merge(&mut values, document);
    }
    Ok(values)
}

/// Helm reads YAML 1.1, in which `off` is a boolean. Few values need the copy that this takes.
pub fn as_helm_reads(values: &Node) -> Node {
    let mut differs = false;
    values.visit(&mut |node| differs |= node.as_scalar().is_some_and(|it| it.as_yaml_1_1().kind != it.kind));
    with_last_keys(if differs { values.clone().into_yaml_1_1() } else { values.clone() })
}

/// Of two equal keys, Go keeps the last.
pub(super) fn with_last_keys(mut tree: Node) -> Node {
    let mut has_any = false;
    tree.visit(&mut |node| has_any |= node.repeated_field().is_some());
    if has_any {
        tree.visit_mut(&mut |node| {
            if let Some(map) = node.as_map_mut() {
                let mut seen = HashSet::default();
                let last: Vec<_> = map.0.iter().rev().filter(|field| seen.insert(&field.key)).cloned().collect();
                map.0 = last.into_iter().rev().collect();
            }
        });
    }
    tree
}

/// Lays `stronger` over `values`: mappings key by key, all else whole. A null stays, to remove a chart's default.
pub fn merge(values: &mut Node, stronger: &Node) {
    if values.fields().is_empty() && stronger.is_map() {
        return values.clone_from(stronger);
    }
    let combine =
        |old: &mut Node, new: &Node| if old.is_map() && new.is_map() { merge(old, new) } else { old.clone_from(new) };
    values.as_map_mut().into_iter().for_each(|map| map.update(stronger.fields(), combine));
}

/// A value as `--set` reads it, or as `--set-string` does. `{a,b}` is a list.
pub fn typed(text: &str, is_string: bool, span: Span) -> Node {
    let scalar = |text: &str| {
        let mut is_escaped = false;
        let is_kept = |it: &char| {
            is_escaped = *it == '\\' && !is_escaped;
            !is_escaped
        };
        let text = &String::from_iter(text.chars().filter(is_kept));
        let lower = text.to_ascii_lowercase();
        let is_integer = text == "0" || (!text.starts_with('0') && text.parse::<i64>().is_ok());
        match !is_string && (is_integer || matches!(lower.as_str(), "true" | "false" | "null")) {
            // `--set` gives an `int64` where a values file gives a `float64`. `Style::Untyped` marks that.
            true => Node::scalar(Scalar { style: Style::Untyped, ..Scalar::plain(lower) }, span),
            false => Node::string(text, span),
        }
    };
    match text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
        Some(list) => Node::seq(list.split(unescaped(',')).map(scalar), span),
        None => scalar(text),
    }
}

/// A pattern for `mark`, unless it follows a backslash, which takes the next character as it is.
fn unescaped(mark: char) -> impl FnMut(char) -> bool {
    let mut is_escaped = false;
    move |it| {
        let is_mark = it == mark && !is_escaped;
        is_escaped = it == '\\' && !is_escaped;
        is_mark
    }
}

/// Sets each of `a=1,b={x,y}`, as one `--set` does.
pub fn set_all(values: &mut Node, mut list: &str, is_string: bool, span: Span) -> Result<(), Fault> {
    fn cut(text: &str, mark: char) -> Option<(&str, &str)> {
        text.split_once(unescaped(mark))
    }
    while !list.is_empty() {
        let lacking = || Fault::new(span, "each setting is written KEY=VALUE, and a list as {a,b}");
        let (key, rest) = cut(list, '=').filter(|(key, _)| cut(key, ',').is_none()).ok_or_else(lacking)?;
        let length = match rest.starts_with('{') {
            true => cut(rest, '}').ok_or_else(lacking)?.0.len() + 1,
            false => cut(rest, ',').map_or(rest, |(value, _)| value).len(),
        };
        set(values, key, typed(&rest[..length], is_string, span))?;
        list = rest[length..].strip_prefix(',').unwrap_or(&rest[length..]);
    }
    Ok(())
}

enum Step {
    Key(String),
    Index(usize),
}

/// Sets the value at a key as `--set` writes it: `a.b[0].c`, with `\.` for a dot in a name.
pub fn set(values: &mut Node, key: &str, value: Node) -> Result<(), Fault> {
    let span = value.span;
    let steps = steps(key).ok_or_else(|| Fault::new(span, eco_format!("`{key}` is not a key that Helm can set")))?;
    put(values, &steps, value);
    Ok(())
}

fn steps(key: &str) -> Option<Vec<Step>> {
    let (mut steps, mut name) = (Vec::new(), String::new());
    let mut characters = key.chars().chain(['.']);
    while let Some(character) = characters.next() {
        match character {
            '\\' => name.push(characters.next()?),
            '.' | '[' => {
                if !name.is_empty() {
                    steps.push(Step::Key(std::mem::take(&mut name)));
                } else if !matches!(steps.last(), Some(Step::Index(_))) {
                    return None;
                }
                if character == '[' {
                    let digits: String = characters.by_ref().take_while(|it| *it != ']').collect();
                    steps.push(Step::Index(digits.parse().ok().filter(|it| *it <= limits::HELM_LIST_INDEX)?));
                }
            }
            _ => name.push(character),
        }
    }
    (name.is_empty() && steps.len() <= limits::HELM_KEY_DEPTH).then_some(steps)
}

fn put(node: &mut Node, steps: &[Step], value: Node) {
    let span = value.span;
    match steps.split_first() {
        None => *node = value,
        Some((Step::Key(key), rest)) => {
            let mut child = node.get(key).cloned().unwrap_or_else(|| Node::null(span));
            put(&mut child, rest, value);
            node.set(&[key], child);
        }
        Some((Step::Index(index), rest)) => {
            let mut items = node.items().to_vec();
            items.resize(items.len().max(index + 1), Node::null(span));
            put(&mut items[*index], rest, value);
            *node = Node::seq(items, node.span);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::manifest::parse;

    fn read(file: &str, text: &str) -> Node {
        from_documents(&parse(text, Span::start_of(file)).unwrap(), Span::start_of(file)).unwrap()
    }

    #[test]
    fn mappings_merge_and_all_else_is_replaced() {
        let mut values = read("weak", "a: {b: 1, c: [1, 2], d: x}");
        merge(&mut values, &read("strong", "a:\n  c: [3]\n  d: null\n  e: off"));
        assert_eq!(values.to_json(), json!({"a": {"b": 1, "c": [3], "d": null, "e": false}}));
        assert_eq!([values.span_at("a.b"), values.span_at("a.d")].map(|it| it.to_string()), ["weak:1", "strong:3"]);
    }

    #[test]
    fn of_a_key_that_is_written_twice_the_last_counts() {
        let mut values = read("weak", "a: {b: 1}\na: {c: 1, d: 1}");
        merge(&mut values, &read("strong", "a: {d: 2}"));
        assert_eq!(values.to_json(), json!({"a": {"c": 1, "d": 2}}));
    }

    #[test]
    fn keys_and_values_are_read_as_set_reads_them() {
        let mut values = read("values", "list: [{keep: 1}]");
        let span = values.span;
        for (key, text) in [("list[0].on", "TRUE"), ("list[2]", "007"), (r"a.b\.c", "{1,x}"), ("n", "1.5")] {
            set(&mut values, key, typed(text, false, span)).unwrap();
        }
        let expected = json!({"list": [{"keep": 1, "on": true}, null, "007"], "a": {"b.c": [1, "x"]}, "n": "1.5"});
        assert_eq!(values.to_json(), expected);
        assert_eq!(typed("true", true, span).to_json(), json!("true"));
        for key in ["", "a..b", "a[x]", "a[99999999]", "[0]", "a\\"] {
            assert!(set(&mut values, key, Node::null(span)).is_err(), "{key}");
        }
    }

    #[test]
    fn a_list_of_settings_is_split_at_commas_outside_braces() {
        let mut values = read("values", "");
        let span = values.span;
        set_all(&mut values, r"a=1,b={x\,y,z},c=x\,y=\.\\,d\=e=,", false, span).unwrap();
        assert_eq!(values.to_json(), json!({"a": 1, "b": ["x,y", "z"], "c": r"x,y=.\", "d=e": ""}));
        assert!(set_all(&mut values, "a=1,b", false, span).is_err());
    }
}
