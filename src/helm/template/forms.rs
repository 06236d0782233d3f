//! What functions make of strings, so that a report can hide each form of a secret.

use ecow::EcoString;

use super::Value;

/// A text, and another that was made of it and does not hold it.
pub type Form = (EcoString, EcoString);

/// Whether the function's result is its argument in another form, or a part of it.
#[inline]
pub(super) fn rewrites(function: &str) -> bool {
    matches!(
        function,
        "b64enc"
            | "b64dec"
            | "b32enc"
            | "b32dec"
            | "urlquery"
            | "html"
            | "js"
            | "toJson"
            | "regexQuoteMeta"
            | "upper"
            | "lower"
            | "title"
            | "untitle"
            | "swapcase"
            | "snakecase"
            | "kebabcase"
            | "camelcase"
            | "nospace"
            | "replace"
            | "trunc"
            | "substr"
            | "abbrev"
            | "trimAll"
            | "trimPrefix"
            | "trimSuffix"
            | "regexFind"
            | "regexReplaceAll"
            | "regexReplaceAllLiteral"
            | "split"
            | "splitList"
            | "regexSplit"
            | "sha1sum"
            | "sha256sum"
            | "sha512sum"
            | "adler32sum"
            | "htpasswd"
            | "bcrypt"
            | "encryptAES"
    )
}

pub(super) fn note(function: &str, arguments: &[Value], result: &Value, forms: &mut Vec<Form>) {
    // The text comes last, so that it can be piped, but for a regular expression's.
    let subject = if function.starts_with("regex") { arguments.get(1).or(arguments.last()) } else { arguments.last() };
    let Some(Value::String(text)) = subject else { return };
    let mut add = |made: &Value| {
        if let Value::String(made) = made
            && !made.contains(text.as_str())
        {
            forms.push((text.clone(), made.clone()));
        }
    };
    match result {
        Value::List(_, items) => items.iter().for_each(add),
        Value::Map(_, map) => map.entries().iter().for_each(|(_, item)| add(item)),
        made => add(made),
    }
}
