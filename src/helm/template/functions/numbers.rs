//! Sprig's arithmetic. Anything that is not a number counts as 0.

use rust_decimal::{Decimal, RoundingStrategy::MidpointAwayFromZero};

use super::{Call, Table, function};
use crate::helm::template::error::failure;
use crate::helm::template::{ListType, Result, Value, literal};

pub const FUNCTIONS: Table = &[
    function("int", "a", |it| to_int(it, it.any(0)).map(Value::Int)),
    function("int64", "a", |it| to_int(it, it.any(0)).map(Value::Int64)),
    function("float64", "a", |it| to_float(it, it.any(0)).map(Value::Float)),
    function("atoi", "s", |it| Ok(Value::Int(it.text(0).parse().unwrap_or(0)))),
    function("toDecimal", "a", |it| Ok(Value::Int64(i64::from_str_radix(&it.printed(0)?, 8).unwrap_or(0)))),
    function("add", "a*", |it| integers(it, |a, b| Some(a.wrapping_add(b)))),
    function("add1", "a", |it| Ok(Value::Int64(to_int(it, it.any(0))?.wrapping_add(1)))),
    function("sub", "aa", |it| integers(it, |a, b| Some(a.wrapping_sub(b)))),
    function("mul", "aa*", |it| integers(it, |a, b| Some(a.wrapping_mul(b)))),
    function("div", "aa", |it| integers(it, |a, b| (b != 0).then(|| a.wrapping_div(b)))),
    function("mod", "aa", |it| integers(it, |a, b| (b != 0).then(|| a.wrapping_rem(b)))),
    function("max biggest", "aa*", |it| integers(it, |a, b| Some(a.max(b)))),
    function("min", "aa*", |it| integers(it, |a, b| Some(a.min(b)))),
    function("addf", "a*", |it| decimals(it, Decimal::checked_add, |a, b| a + b)),
    function("add1f", "a", |it| {
        decimals(Call { arguments: &[it.any(0).clone(), Value::Int(1)], ..it }, Decimal::checked_add, |a, b| a + b)
    }),
    function("subf", "aa*", |it| decimals(it, Decimal::checked_sub, |a, b| a - b)),
    function("mulf", "aa*", |it| decimals(it, Decimal::checked_mul, |a, b| a * b)),
    function("divf", "aa*", |it| {
        decimals(it, |a, b| Some(a.checked_div(b)?.round_dp_with_strategy(16, MidpointAwayFromZero)), |a, b| a / b)
    }),
    function("maxf", "aa*", |it| floats(it, f64::max).map(Value::Float)),
    function("minf", "aa*", |it| floats(it, f64::min).map(Value::Float)),
    function("floor", "a", |it| Ok(Value::Float(to_float(it, it.any(0))?.floor()))),
    function("ceil", "a", |it| Ok(Value::Float(to_float(it, it.any(0))?.ceil()))),
    function("round", "aif*", |it| {
        let threshold = it.arguments.get(2).map_or(Ok(0.5), |given| to_float(it, given))?;
        let scale = 10f64.powi(it.int(1).clamp(-400, 400) as i32);
        let scaled = scale * to_float(it, it.any(0))?;
        Ok(Value::Float(if scaled.fract() >= threshold { scaled.ceil() } else { scaled.floor() } / scale))
    }),
    function("until", "i", |it| until_step(it, 0, it.int(0), it.int(0).signum())),
    function("untilStep", "iii", |it| until_step(it, it.int(0), it.int(1), it.int(2))),
    function("seq", "i*", |it| {
        let (start, step, end) = match it.arguments.len() {
            1 => (1, None, it.int(0)),
            2 => (it.int(0), None, it.int(1)),
            3 => (it.int(0), Some(it.int(1)), it.int(2)),
            _ => return Ok("".into()),
        };
        let direction = if end < start { -1 } else { 1 };
        let printed = it.text_of(&until_step(it, start, end.saturating_add(direction), step.unwrap_or(direction))?)?;
        Ok(printed.trim_matches(['[', ']']).into())
    }),
];

/// spf13/cast's `ToInt64`.
pub fn to_int(call: Call, value: &Value) -> Result<i64> {
    Ok(match value {
        Value::Bool(flag) => (*flag).into(),
        Value::Float(number) if *number < i64::MAX as f64 => *number as i64,
        // Go leaves this to the processor, and this is x86's answer.
        Value::Float(_) => i64::MIN,
        Value::String(text) => {
            call.budget().bytes(4 * text.len())?;
            let whole = text.trim_end_matches('0').strip_suffix('.').filter(|_| text.ends_with('0'));
            literal::integer(whole.unwrap_or(text)).unwrap_or(0)
        }
        _ => value.as_int().unwrap_or(0),
    })
}

fn to_float(call: Call, value: &Value) -> Result<f64> {
    let parse = |text: &str| text.parse().ok().or_else(|| literal::float(text)).unwrap_or(0.0);
    match value {
        Value::Float(number) => Ok(*number),
        Value::String(text) => call.budget().bytes(4 * text.len()).map(|()| parse(text)),
        _ => to_int(call, value).map(|number| number as f64),
    }
}

fn integers(call: Call, combine: fn(i64, i64) -> Option<i64>) -> Result {
    let mut numbers = call.arguments.iter().map(|value| to_int(call, value));
    let first = numbers.next().unwrap_or(Ok(0))?;
    numbers.try_fold(first, |a, b| combine(a, b?).ok_or_else(|| failure!("integer divide by zero"))).map(Value::Int64)
}

fn floats(call: Call, combine: fn(f64, f64) -> f64) -> Result<f64> {
    call.arguments.iter().map(|value| to_float(call, value)).reduce(|a, b| Ok(combine(a?, b?))).unwrap_or(Ok(0.0))
}

/// Sprig computes in decimal, so that `addf 0.1 0.2` is 0.3. Past 28 digits, binary comes as close.
fn decimals(call: Call, combine: fn(Decimal, Decimal) -> Option<Decimal>, in_binary: fn(f64, f64) -> f64) -> Result {
    call.budget().steps(16 * call.arguments.len())?;
    let decimal = |value| Decimal::from_str_exact(&to_float(call, value).ok()?.to_string()).ok();
    let exact = call.arguments.iter().map(decimal).reduce(|a, b| combine(a?, b?)).flatten();
    let exact = exact.and_then(|exact| exact.normalize().to_string().parse().ok());
    match exact.map_or_else(|| floats(call, in_binary), Ok)? {
        number if number.is_finite() => Ok(Value::Float(number)),
        _ => Err(failure!("decimal division by 0, or a number that is not finite")),
    }
}

fn until_step(call: Call, start: i64, stop: i64, step: i64) -> Result {
    let is_headed_there = step != 0 && (stop < start) == (step < 0);
    let count = if is_headed_there { stop.abs_diff(start).div_ceil(step.unsigned_abs()) } else { 0 };
    call.collect(ListType::Ints, (0..count).map(|it| Value::Int(start.wrapping_add((it as i64).wrapping_mul(step)))))
}
