//! The functions that templates call, each with the types that Go checks its arguments against.

mod builtin;
mod case;
mod conversions;
mod crypto;
pub(super) mod dates;
mod dicts;
mod general;
mod helm;
mod lists;
mod numbers;
mod paths;
mod random;
pub(super) mod regexes;
mod strings;

use std::sync::LazyLock;

use foldhash::HashMap;

pub use self::paths::clean_segments;
use super::error::failure;
use super::{Budget, Executor, ListType, Map, MapType, Result, Value, encoding, print};
use crate::budget::STEP_BYTES;

pub struct Function {
    /// Its name and aliases, separated by spaces.
    pub(super) names: &'static str,
    /// A letter for each parameter: `a`ny, `b`ool, `f`loat, `i`nt, `m`ap, `s`tring, `t`ime or `v`ersion. `x` is a
    /// string that is read as bytes, and `p` one that is parsed, at a step for each byte. A final `*` repeats the last.
    signature: &'static [u8],
    pub(super) call: fn(Call) -> Result,
    /// Its result is a part of its text argument, or another encoding of it.
    pub(super) derives: bool,
}

pub type Table = &'static [Function];

pub const fn function(names: &'static str, signature: &'static str, call: fn(Call) -> Result) -> Function {
    Function { names, signature: signature.as_bytes(), call, derives: false }
}

const fn deriving(names: &'static str, signature: &'static str, call: fn(Call) -> Result) -> Function {
    Function { derives: true, ..function(names, signature, call) }
}

pub struct Library(HashMap<&'static str, &'static Function>);

impl Library {
    /// Go's own functions and Sprig's, without the random ones and the clock. Each of `more` adds or replaces some.
    pub fn new(more: &[Table]) -> Self {
        let sprig = [
            builtin::FUNCTIONS,
            general::FUNCTIONS,
            strings::FUNCTIONS,
            case::FUNCTIONS,
            regexes::FUNCTIONS,
            paths::FUNCTIONS,
            numbers::FUNCTIONS,
            lists::FUNCTIONS,
            dicts::FUNCTIONS,
            conversions::FUNCTIONS,
            crypto::FUNCTIONS,
            dates::FUNCTIONS,
        ];
        let mut library = HashMap::with_capacity_and_hasher(256, Default::default());
        for function in sprig.iter().chain(more).copied().flatten() {
            library.extend(function.names.split(' ').map(|name| (name, function)));
        }
        Self(library)
    }

    pub fn of_helm() -> &'static Self {
        static LIBRARY: LazyLock<Library> = LazyLock::new(|| Library::new(&[random::FUNCTIONS, helm::FUNCTIONS]));
        &LIBRARY
    }

    pub(super) fn get(&self, name: &str) -> Option<&'static Function> {
        self.0.get(name).copied()
    }
}

impl Function {
    #[inline]
    pub(super) fn parameter(&self, position: usize) -> u8 {
        match self.signature {
            [fixed @ .., last, b'*'] => *fixed.get(position).unwrap_or(last),
            all => *all.get(position).unwrap_or(&b'a'),
        }
    }

    /// Checks the arguments as Go does, and returns the bytes to charge for them.
    #[inline]
    pub(super) fn check_arguments(&self, name: &str, arguments: &mut [Value]) -> Result<usize> {
        let is_variadic = self.signature.ends_with(b"*");
        let (least, given) = (self.signature.len() - 2 * usize::from(is_variadic), arguments.len());
        if given < least || (given > least && !is_variadic) {
            return Err(failure!("wrong number of args for {name}: want {least} got {given}"));
        }
        let mut bytes = 0;
        for (position, argument) in arguments.iter_mut().enumerate() {
            let letter = self.parameter(position);
            let weight = if letter == b'p' { STEP_BYTES } else { 1 };
            match (letter, &*argument) {
                (b'a' | b'm', Value::Missing) => *argument = Value::Nil,
                (b's' | b'x' | b'p', Value::String(text)) => bytes += weight * text.len(),
                (b'x', Value::Binary(raw)) => bytes += raw.len(),
                (b's' | b'p', Value::Binary(raw)) => {
                    bytes += weight * raw.len();
                    *argument = String::from_utf8_lossy(raw).into();
                }
                (b'a', _) | (b'b', Value::Bool(_)) | (b'f', Value::Float(_)) | (b'i', Value::Int(_)) => {}
                (b'm', Value::Map(MapType::Any | MapType::Values, _))
                | (b't', Value::Time(_))
                | (b'v', Value::Version(_)) => {}
                _ => return Err(wrong_type(name, letter, argument)),
            }
        }
        Ok(bytes)
    }
}

#[cold]
fn wrong_type(name: &str, letter: u8, argument: &Value) -> Box<super::Error> {
    let types = ["bool", "float64", "int", "map[string]interface {}", "time.Time", "version"];
    let expected = types.into_iter().find(|it| it.as_bytes()[0] == letter).unwrap_or("string");
    failure!("wrong type for value of {name}; expected {expected}; got {}", argument.type_name())
}

/// A call whose arguments fit the function's signature.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub executor: &'a Executor<'a>,
    pub arguments: &'a [Value],
}

impl<'a> Call<'a> {
    pub fn budget(self) -> &'a Budget {
        self.executor.budget
    }

    pub fn any(self, position: usize) -> &'a Value {
        &self.arguments[position]
    }

    pub fn rest(self, position: usize) -> &'a [Value] {
        &self.arguments[position..]
    }

    pub fn text(self, position: usize) -> &'a str {
        self.any(position).as_str().unwrap_or_default()
    }

    fn bytes(self, position: usize) -> &'a [u8] {
        self.any(position).as_bytes().unwrap_or_default()
    }

    fn int(self, position: usize) -> i64 {
        self.any(position).as_int().unwrap_or_default()
    }

    fn count(self, position: usize) -> Result<usize> {
        self.int(position).try_into().map_err(|_| failure!("negative count"))
    }

    /// An empty one for nil.
    pub(super) fn map(self, position: usize) -> Map {
        self.any(position).as_map().cloned().unwrap_or_default()
    }

    pub(super) fn list(self, position: usize) -> Result<&'a [Value]> {
        let value = self.any(position);
        value.as_list().ok_or_else(|| failure!("expected a list; got {}", value.type_name()))
    }

    /// Sprig's `strval`.
    fn text_of(self, value: &Value) -> Result<ecow::EcoString> {
        match value {
            Value::String(text) => self.budget().bytes(text.len()).map(|()| text.clone()),
            Value::Bytes(raw) => self.budget().bytes(raw.len()).map(|()| (*String::from_utf8_lossy(raw)).into()),
            _ => {
                let mut text = String::new();
                print::write_value(&mut text, value, self.budget()).map(|()| text.into())
            }
        }
    }

    pub(super) fn printed(self, position: usize) -> Result<ecow::EcoString> {
        self.text_of(self.any(position))
    }

    /// With no line break at its end.
    pub fn yaml(self, position: usize) -> Result<String> {
        encoding::to_yaml(self.any(position), encoding::YamlStyle::Kubernetes, self.budget())
    }

    /// Charges for the items before it allocates room for them.
    fn collect(self, list_type: ListType, items: impl IntoIterator<Item = Value>) -> Result {
        let items = items.into_iter();
        self.budget().steps(items.size_hint().0)?;
        let mut list = Vec::with_capacity(items.size_hint().0);
        for item in items {
            self.budget().steps(1)?;
            list.push(item);
        }
        Ok(Value::list(list_type, list))
    }

    pub(super) fn strings<'t>(self, texts: impl IntoIterator<Item = &'t str>) -> Result {
        self.collect(ListType::Strings, texts.into_iter().map(Value::from))
    }
}
