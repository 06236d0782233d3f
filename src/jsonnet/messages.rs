//! Words for rsjsonnet's errors, which have none. They quote no value, since any may be a secret.

use std::fmt::Debug;

use rsjsonnet_lang::lexer::LexError;
use rsjsonnet_lang::parser::ParseError;
use rsjsonnet_lang::program::{AnalyzeError, EvalErrorKind, LoadError};
use rsjsonnet_lang::span::SpanId;

pub fn load_error(error: LoadError) -> (SpanId, String) {
    use AnalyzeError::*;
    use LexError::*;
    match &error {
        LoadError::Parse(ParseError::Expected { span, .. }) => (*span, "a syntax error".into()),
        LoadError::Analyze(UnknownVariable { span, name }) => (*span, format!("`{name}` is not defined")),
        LoadError::Analyze(
            RepeatedLocalName { repeated_span, name, .. }
            | RepeatedFieldName { repeated_span, name, .. }
            | RepeatedParamName { repeated_span, name, .. },
        ) => (*repeated_span, format!("`{name}` is defined twice")),
        LoadError::Analyze(
            error @ (SelfOutsideObject { self_span: span }
            | SuperOutsideObject { super_span: span }
            | DollarOutsideObject { dollar_span: span }
            | PositionalArgAfterNamed { arg_span: span }
            | TextBlockAsImportPath { span }
            | ComputedImportPath { span }),
        ) => (*span, variant_in_words(error)),
        LoadError::Lex(InvalidChar { span, chr: '\u{feff}' }) => (*span, "it refuses a byte order mark".into()),
        LoadError::Lex(
            error @ (InvalidChar { span, .. }
            | InvalidUtf8 { span, .. }
            | UnfinishedMultilineComment { span }
            | LeadingZeroInNumber { span }
            | MissingFracDigits { span }
            | MissingExpDigits { span }
            | MissingDigitAfterUnderscore { span }
            | ExpOverflow { span }
            | InvalidEscapeInString { span, .. }
            | IncompleteUnicodeEscape { span }
            | InvalidUtf16EscapeSequence { span, .. }
            | UnfinishedString { span }
            | MissingLineBreakAfterTextBlockStart { span }
            | MissingWhitespaceTextBlockStart { span }
            | InvalidTextBlockTermination { span }),
        ) => (*span, variant_in_words(error)),
    }
}

pub fn eval_error(error: &EvalErrorKind) -> (Option<SpanId>, String) {
    use EvalErrorKind::*;
    match error {
        ExplicitError { span, message } | AssertFailed { span, message: Some(message) } => {
            (Some(*span), message.clone())
        }
        UnknownObjectField { span, field_name } => (Some(*span), format!("there is no field `{field_name}`")),
        UnknownExtVar { name } => (None, format!("no external variable `{name}` is given")),
        CallParamNotBound { span, param_name } => (*span, format!("no argument `{param_name}` is given")),
        UnknownCallParam { span, param_name } => (*span, format!("the function has no parameter `{param_name}`")),
        InvalidStdFuncArgType { func_name, arg_index, .. } => {
            (None, format!("argument {} of `std.{func_name}` has the wrong type", arg_index + 1))
        }
        // All that follows a quotation mark may be a value.
        Other { span, message } => (*span, message.split(['"', '\'']).next().unwrap_or_default().trim_end().into()),
        AssertFailed { span, .. }
        | InvalidIndexedType { span, .. }
        | ObjectIndexIsNotString { span, .. }
        | ArrayIndexIsNotNumber { span, .. }
        | NumericIndexOutOfRange { span, .. }
        | RepeatedFieldName { span, .. }
        | FieldOfNonObject { span }
        | ForSpecValueIsNotArray { span, .. }
        | CondIsNotBool { span, .. } => (Some(*span), variant_in_words(error)),
        InvalidBinaryOpTypes { span, .. } | CalleeIsNotFunction { span, .. } | TooManyCallArgs { span, .. } => {
            (*span, variant_in_words(error))
        }
        _ => (None, variant_in_words(error)),
    }
}

/// `UnfinishedString { .. }` as `unfinished string`.
fn variant_in_words(error: &impl Debug) -> String {
    let mut words = String::new();
    for letter in format!("{error:?}").chars().take_while(char::is_ascii_alphanumeric) {
        if letter.is_ascii_uppercase() && !words.is_empty() {
            words.push(' ');
        }
        words.push(letter.to_ascii_lowercase());
    }
    words
}
