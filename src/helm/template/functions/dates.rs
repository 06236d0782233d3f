//! Sprig's dates and durations, in Go's layouts. Local time is UTC.

use jiff::fmt::strtime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ZonedDateTime};

use super::{Call, Table, function};
use crate::helm::template::error::failure;
use crate::helm::template::{Result, Value};

const DAY: &str = "2006-01-02";
/// The start of the year 2000, and that of the year 1, which is Go's zero.
const NOW: i64 = 946_684_800;
const ZERO: i64 = -62_135_596_800;

pub const FUNCTIONS: Table = &[
    function("date", "sa", |it| formatted(it, it.text(0), it.any(1), "UTC")),
    function("dateInZone date_in_zone", "sas", |it| formatted(it, it.text(0), it.any(1), it.text(2))),
    function("htmlDate", "a", |it| formatted(it, DAY, it.any(0), "UTC")),
    function("htmlDateInZone", "as", |it| formatted(it, DAY, it.any(0), it.text(1))),
    function("toDate", "ss", |it| Ok(parsed(it)?.unwrap_or_else(|| at(ZERO)).into())),
    function("mustToDate", "ss", |it| parsed(it)?.map(Value::from).ok_or_else(|| failure!("cannot parse the date"))),
    function("dateModify date_modify", "st", |it| Ok(moved(it).unwrap_or_else(|| it.any(1).clone()))),
    function("mustDateModify must_date_modify", "st", |it| moved(it).ok_or_else(|| failure!("invalid duration"))),
    function("unixEpoch", "t", |it| Ok(time(it.any(0)).timestamp().as_second().to_string().into())),
    function("duration", "a", |it| {
        let seconds = if let Value::Int64(seconds) = it.any(0) { *seconds } else { it.text(0).parse().unwrap_or(0) };
        let (sign, all) = (if seconds < 0 { "-" } else { "" }, seconds.unsigned_abs());
        let part = |size, count, unit| if all >= size { format!("{count}{unit}") } else { String::new() };
        Ok(format!("{sign}{}{}{}s", part(3600, all / 3600, 'h'), part(60, all / 60 % 60, 'm'), all % 60).into())
    }),
    function("durationRound", "a", |it| {
        let length = match it.any(0) {
            Value::Int64(nanoseconds) => SignedDuration::from_nanos(*nanoseconds),
            Value::Time(time) => now().duration_since(time),
            _ => duration(it.text(0)).unwrap_or_default(),
        };
        let units = [(365 * 86_400, "y"), (30 * 86_400, "mo"), (86_400, "d"), (3600, "h"), (60, "m"), (1, "s")];
        let unit = units.into_iter().find(|(seconds, _)| length.abs() > SignedDuration::from_secs(*seconds));
        Ok(unit.map_or("0s".into(), |(seconds, name)| format!("{}{name}", length.abs().as_secs() / seconds).into()))
    }),
];

pub const METHODS: Table = &[
    function("Format", "ts", |it| charge(it, it.text(1)).map(|()| format(&time(it.any(0)), it.text(1)).into())),
    function("String", "t", |it| Ok(to_text(&time(it.any(0))).into())),
    function("UTC", "t", in_utc),
    function("Local", "t", in_utc),
    function("Unix", "t", |it| Ok(Value::Int64(time(it.any(0)).timestamp().as_second()))),
    function("UnixMilli", "t", |it| Ok(Value::Int64(time(it.any(0)).timestamp().as_millisecond()))),
    function("UnixNano", "t", |it| Ok(Value::Int64(time(it.any(0)).timestamp().as_nanosecond() as i64))),
    function("Year", "t", |it| Ok(Value::Int(time(it.any(0)).year().into()))),
    function("Month", "t", |it| Ok(format(&time(it.any(0)), "January").into())),
    function("Weekday", "t", |it| Ok(format(&time(it.any(0)), "Monday").into())),
    function("YearDay", "t", |it| Ok(Value::Int(time(it.any(0)).day_of_year().into()))),
    function("Day", "t", |it| Ok(Value::Int(time(it.any(0)).day().into()))),
    function("Hour", "t", |it| Ok(Value::Int(time(it.any(0)).hour().into()))),
    function("Minute", "t", |it| Ok(Value::Int(time(it.any(0)).minute().into()))),
    function("Second", "t", |it| Ok(Value::Int(time(it.any(0)).second().into()))),
    function("Nanosecond", "t", |it| Ok(Value::Int(time(it.any(0)).subsec_nanosecond().into()))),
    function("IsZero", "t", |it| Ok((time(it.any(0)) == at(ZERO)).into())),
    function("Before", "tt", |it| Ok((time(it.any(0)) < time(it.any(1))).into())),
    function("After", "tt", |it| Ok((time(it.any(0)) > time(it.any(1))).into())),
    function("Equal", "tt", |it| Ok((time(it.any(0)) == time(it.any(1))).into())),
    function("AddDate", "tiii", |it| {
        // Counted from the first, days that a month lacks run over into the next, as in Go.
        let (span, day) = (jiff::Span::new(), i64::from(time(it.any(0)).day()) - 1);
        let days = span.try_days(it.int(3).saturating_add(day));
        let spans = [span.try_days(-day), span.try_years(it.int(1)), span.try_months(it.int(2)), days];
        let sum = spans.into_iter().try_fold(time(it.any(0)), |time, span| time.checked_add(span?));
        sum.map(Value::from).map_err(|_| failure!("the date is out of range"))
    }),
];

fn in_utc(call: Call) -> Result {
    Ok(time(call.any(0)).with_time_zone(TimeZone::UTC).into())
}

fn at(second: i64) -> ZonedDateTime {
    Timestamp::from_second(second).unwrap_or_default().to_zoned_datetime(TimeZone::UTC)
}

pub fn now() -> ZonedDateTime {
    at(NOW)
}

fn time(value: &Value) -> ZonedDateTime {
    if let Value::Time(time) = value { ZonedDateTime::clone(time) } else { at(value.as_int().unwrap_or(NOW)) }
}

pub fn to_text(time: &ZonedDateTime) -> String {
    format(time, "2006-01-02 15:04:05.999999999 -0700 MST")
}

pub fn to_rfc_3339(time: &ZonedDateTime) -> String {
    format(time, "2006-01-02T15:04:05.999999999Z07:00")
}

fn charge(call: Call, layout: &str) -> Result<()> {
    call.budget().steps(64 + 16 * layout.len())
}

fn formatted(call: Call, layout: &str, value: &Value, zone: &str) -> Result {
    charge(call, layout)?;
    let zone = if zone == "UTC" { TimeZone::UTC } else { TimeZone::get(zone).unwrap_or(TimeZone::UTC) };
    Ok(format(&time(value).with_time_zone(zone), layout).into())
}

fn format(time: &ZonedDateTime, layout: &str) -> String {
    strtime::format(as_strftime(layout, time.offset().is_zero()), time).unwrap_or_default()
}

fn parsed(call: Call) -> Result<Option<ZonedDateTime>> {
    charge(call, call.text(0)).map(|()| parse(call.text(0), call.text(1)))
}

/// Go's `time.Parse`. It takes a fraction after any seconds, and ignores a zone's name that has no offset.
fn parse(layout: &str, text: &str) -> Option<ZonedDateTime> {
    let layout = as_strftime(layout, text.ends_with('Z')).replace("%Z", "%Q");
    let read = strtime::parse(layout.replace("%S%.f", "%S").replace("%S", "%S%.f"), text).ok()?;
    let date = jiff::civil::Date::new(read.year().unwrap_or(0), read.month().unwrap_or(1), read.day().unwrap_or(1));
    let zone = read.offset().map_or(TimeZone::UTC, TimeZone::fixed);
    date.ok()?.to_datetime(read.to_time().unwrap_or_default()).to_zoned_datetime(zone).ok()
}

/// A Go layout is its reference time, `2006-01-02T15:04:05Z07:00`, written in the wanted form.
/// `Z07` is `Z` if the time `is_utc`.
fn as_strftime(mut layout: &str, is_utc: bool) -> String {
    const PARTS: &str = "January %B Jan %b Monday %A Mon %a MST %Z 2006 %Y _2006 _%Y 002 %j 01 %m 02 %d 03 %I 04 %M 05 %S \
        06 %y 15 %H 1 %-m 2 %-d _2 %e 3 %-I 4 %-M 5 %-S PM %p pm %P -07:00:00 %::z -07:00 %:z -0700 %z -07 %:::z \
        Z07:00:00 %::z Z07:00 %:z Z0700 %z Z07 %:::z % %%";
    let parts: Vec<_> = PARTS.split(' ').collect();
    let mut out = String::new();
    while let Some(first) = layout.chars().next() {
        let digits =
            layout.strip_prefix('.').map_or("", |rest| &rest[..rest.bytes().take_while(u8::is_ascii_digit).count()]);
        let is_fraction = |digit| !digits.is_empty() && digits.bytes().all(|it| it == digit);
        let (length, part) = match parts.chunks(2).find(|part| layout.starts_with(part[0])) {
            Some(part) => (part[0].len(), if first == 'Z' && is_utc { "Z" } else { part[1] }.into()),
            None if is_fraction(b'0') => (1 + digits.len(), format!("%.{}f", digits.len().min(9))),
            None if is_fraction(b'9') => (1 + digits.len(), "%.f".into()),
            None => (first.len_utf8(), first.to_string()),
        };
        out.push_str(&part);
        layout = &layout[length..];
    }
    out
}

fn moved(call: Call) -> Option<Value> {
    time(call.any(1)).checked_add(duration(call.text(0))?).ok().map(Value::from)
}

/// Go's `time.ParseDuration`.
fn duration(text: &str) -> Option<SignedDuration> {
    const UNITS: [(&str, f64); 7] =
        [("ns", 1.0), ("us", 1e3), ("µs", 1e3), ("ms", 1e6), ("s", 1e9), ("m", 6e10), ("h", 3.6e12)];
    let (mut rest, mut nanoseconds) = (text.strip_prefix(['+', '-']).unwrap_or(text), 0.0);
    while rest != "0" || nanoseconds > 0.0 {
        let (number, unit) = rest.split_at(rest.find(|it: char| !it.is_ascii_digit() && it != '.')?);
        let (name, length) = UNITS.iter().find(|(name, _)| unit.starts_with(name))?;
        nanoseconds += number.parse::<f64>().ok()? * length;
        rest = &unit[name.len()..];
        if rest.is_empty() {
            break;
        }
    }
    Some(SignedDuration::from_nanos(if text.starts_with('-') { -nanoseconds } else { nanoseconds } as i64))
}
