//! Records what functions derive from strings, so that a report can mask a secret in base64 or as a digest too.

use ecow::EcoString;

use super::Value;

/// A text, and one derived from it that does not contain it.
pub type DerivedText = (EcoString, EcoString);

pub(super) fn record(function: &str, arguments: &[Value], result: &Value, derived: &mut Vec<DerivedText>) {
    // Sprig takes the text last, so that it can be piped. Only the regex functions take it second.
    let subject = if function.starts_with("regex") { arguments.get(1).or(arguments.last()) } else { arguments.last() };
    let Some(Value::String(text)) = subject else { return };
    let mut add = |made: &Value| {
        if let Value::String(made) = made
            && !made.contains(text.as_str())
        {
            derived.push((text.clone(), made.clone()));
        }
    };
    match result {
        Value::List(_, items) => items.iter().for_each(add),
        Value::Map(_, map) => map.entries().iter().for_each(|(_, item)| add(item)),
        made => add(made),
    }
}
