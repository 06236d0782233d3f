//! Executes parsed templates, as `text/template`'s `exec.go` does.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use ecow::{EcoString, eco_format};
use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

use super::derived::{self, DerivedText};
use super::error::failure;
use super::functions::{Call, Function};
use super::syntax::{Arguments, Body, Branch, Expression, Piece, Range, Statement, Template};
use super::{Budget, Dialect, Error, ErrorKind, Map, MissingKey, Result, Value, methods, print, with_stack};
use crate::go_regex::Alphabet;
use crate::limits;

const NO_VALUE: &str = "<no value>";

/// A set of templates that can call each other.
pub struct Executor<'a> {
    dialect: Dialect,
    pub(super) budget: &'a Budget,
    /// What a ResourceSet's `inputs` gives.
    pub inputs: Value,
    /// Without it, `lookup` finds nothing.
    pub lookup: Option<Lookup<'a>>,
    pub has_looked_up: Cell<bool>,
    /// If set, it collects a source map of the output. What another template gives stands at the call.
    pub marks: Option<RefCell<Vec<Mark>>>,
    pub derived: RefCell<Vec<DerivedText>>,
    named: HashMap<&'a str, Definition<'a>>,
    /// The texts that `tpl` has parsed.
    parsed: RefCell<HashMap<EcoString, Rc<Template>>>,
    /// The running `tpl` texts that have a `define`, which hides the chart's own until they return.
    overlays: RefCell<Vec<Rc<Template>>>,
    /// Maps that were given a collection, which may lead back to them.
    changed: RefCell<Vec<Map>>,
    /// The regular expressions whose compiling has been charged to the budget.
    pub(super) patterns: RefCell<HashSet<(EcoString, Alphabet)>>,
    calls: Cell<usize>,
}

/// Finds objects by their API version, kind, namespace and name.
pub type Lookup<'a> = &'a dyn Fn([&str; 4]) -> Value;

/// An entry of the source map: the offset at which some output starts, and that of its text or action.
pub struct Mark {
    pub output: usize,
    pub source: usize,
    pub is_copied: bool,
}

#[derive(Clone, Copy)]
struct Definition<'a> {
    source: &'a str,
    body: &'a Body,
    file: Option<usize>,
}

impl Drop for Executor<'_> {
    fn drop(&mut self) {
        // Reference counts alone would never free a map that holds itself.
        self.changed.get_mut().iter().for_each(|map| map.retain(|_| false));
    }
}

impl<'a> Executor<'a> {
    /// Maps that its templates change are emptied when it is dropped.
    pub fn new(dialect: Dialect, budget: &'a Budget) -> Self {
        Self {
            dialect,
            budget,
            inputs: Value::Missing,
            lookup: None,
            has_looked_up: Cell::default(),
            marks: None,
            derived: RefCell::default(),
            named: HashMap::default(),
            parsed: RefCell::default(),
            overlays: RefCell::default(),
            changed: RefCell::default(),
            patterns: RefCell::default(),
            calls: Cell::new(0),
        }
    }

    /// Adds a file. Its definitions replace earlier ones, and an error's trace names it by the number `file`.
    pub fn add(&mut self, name: &'a str, template: &'a Template, file: usize) {
        let definitions = template.definitions.iter().map(|(name, body)| (name.as_str(), body));
        for (name, body) in [(name, &template.main)].into_iter().chain(definitions) {
            if !body.is_blank || !self.named.contains_key(name) {
                self.named.insert(name, Definition { source: &template.source, body, file: Some(file) });
            }
        }
    }

    pub fn execute(&self, name: &str, dot: &Value, out: &mut String) -> Result<()> {
        self.budget.steps(4 + self.overlays.borrow().iter().map(|it| it.definitions.len()).sum::<usize>())?;
        let defines = |template: &Rc<Template>| {
            let index = template.definitions.iter().position(|it| it.0 == name && !it.1.is_blank)?;
            Some((template.clone(), index))
        };
        let overlay = self.overlays.borrow().iter().rev().find_map(defines);
        let definition = match &overlay {
            Some((it, index)) => Definition { source: &it.source, body: &it.definitions[*index].1, file: None },
            None => *self.named.get(name).ok_or_else(|| failure!("no template {name:?} is defined"))?,
        };
        self.run(definition, dot, out)
    }

    /// Helm removes the `<no value>` that Go prints for nil.
    pub fn without_no_value(text: String) -> String {
        let is_there = memchr::memmem::find(text.as_bytes(), NO_VALUE.as_bytes()).is_some();
        if is_there { text.replace(NO_VALUE, "") } else { text }
    }

    pub(super) fn tpl(&self, text: &EcoString, dot: &Value) -> Result {
        if !text.contains(['{', '<']) {
            return Ok(text.clone().into());
        }
        let known = self.parsed.borrow().get(text).cloned();
        let template = known.map_or_else(|| self.parse_for_tpl(text), Ok)?;
        let outer = self.overlays.borrow().len();
        if !template.definitions.is_empty() {
            self.overlays.borrow_mut().push(template.clone());
        }
        let mut out = String::with_capacity(text.len());
        let result = self.run(Definition { source: text, body: &template.main, file: None }, dot, &mut out);
        self.overlays.borrow_mut().truncate(outer);
        result.map(|()| Self::without_no_value(out).into())
    }

    fn parse_for_tpl(&self, text: &EcoString) -> Result<Rc<Template>> {
        self.budget.steps(32 + text.len())?;
        let template = Template::parse(text, self.dialect).map_err(|error| {
            let kind = if error.kind == ErrorKind::Limit { ErrorKind::Limit } else { ErrorKind::Execution };
            Error::new(kind, eco_format!("the text given to `tpl` does not parse: {}", error.message))
        })?;
        Ok(self.parsed.borrow_mut().entry(text.clone()).or_insert(Rc::new(template)).clone())
    }

    /// Sets a key, and remembers a map that may now contain itself.
    pub(super) fn set(&self, map: &Map, key: &EcoString, value: Value) -> Result<()> {
        self.budget.steps(2 + map.len() / 64)?;
        let mut changed = self.changed.borrow_mut();
        if matches!(value, Value::Map(..) | Value::List(..)) && !changed.last().is_some_and(|it| it.is(map)) {
            changed.push(map.clone());
        }
        map.set(key, value);
        Ok(())
    }

    fn run(&self, Definition { source, body, file }: Definition, dot: &Value, out: &mut String) -> Result<()> {
        if self.calls.get() == limits::TEMPLATE_CALLS {
            let message = eco_format!("templates call each other deeper than the limit of {}", limits::TEMPLATE_CALLS);
            return Err(Error::new(ErrorKind::Limit, message));
        }
        self.budget.steps(body.slots)?;
        let dot = nil_as_missing(dot.clone());
        let mut frame = Frame { executor: self, source, slots: SmallVec::with_capacity(body.slots) };
        frame.slots.push(dot.clone());
        frame.slots.resize(body.slots, Value::Missing);
        self.calls.set(self.calls.get() + 1);
        let result = with_stack(|| frame.block(&body.statements, &dot, out));
        self.calls.set(self.calls.get() - 1);
        result.map(|_| ()).map_err(|error| error.leaving(source, file))
    }
}

/// Go's `evalPipeline` unwraps an interface, which turns a nil into the invalid `reflect.Value`.
#[inline]
fn nil_as_missing(value: Value) -> Value {
    if matches!(value, Value::Nil) { Value::Missing } else { value }
}

/// One call of a template.
struct Frame<'a> {
    executor: &'a Executor<'a>,
    source: &'a str,
    slots: SmallVec<[Value; 8]>,
}

type Values = SmallVec<[Value; 4]>;

#[derive(PartialEq, Eq)]
enum Flow {
    Next,
    Break,
    Continue,
}

impl Frame<'_> {
    fn block(&mut self, statements: &[Statement], dot: &Value, out: &mut String) -> Result<Flow> {
        let budget = self.executor.budget;
        for statement in statements {
            let flow = match statement {
                Statement::Text(text) => {
                    budget.bytes((text.end - text.start) as usize).map_err(|error| error.at(text.start))?;
                    self.mark(out, text.start, true);
                    out.push_str(text.of(self.source));
                    continue;
                }
                Statement::Action(offset, expression) => {
                    self.action(*offset, expression, dot, out).map_err(|error| error.at(*offset))?;
                    continue;
                }
                Statement::Template(call) => {
                    let (offset, name, argument) = &**call;
                    self.mark(out, *offset, false);
                    let dot = argument.as_ref().map_or(Ok(Value::Missing), |it| self.evaluate(it, dot));
                    dot.and_then(|dot| self.executor.execute(name, &dot, out)).map_err(|error| error.at(*offset))?;
                    continue;
                }
                Statement::Choice(branches) => self.first_true(branches, dot, out)?,
                Statement::Range(range) => self.range(range, dot, out).map_err(|error| error.at(range.offset))?,
                Statement::Break => Flow::Break,
                Statement::Continue => Flow::Continue,
            };
            if flow != Flow::Next {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    #[inline]
    fn mark(&self, out: &str, source: u32, is_copied: bool) {
        if let Some(marks) = self.executor.marks.as_ref().filter(|_| self.executor.calls.get() == 1) {
            marks.borrow_mut().push(Mark { output: out.len(), source: source as usize, is_copied });
        }
    }

    fn first_true(&mut self, branches: &[Branch], dot: &Value, out: &mut String) -> Result<Flow> {
        for branch in branches {
            let value = self.evaluate(&branch.condition, dot)?;
            if value.is_true() {
                return self.block(&branch.block, if branch.sets_dot { &value } else { dot }, out);
            }
        }
        Ok(Flow::Next)
    }

    fn action(&mut self, offset: u32, expression: &Expression, dot: &Value, out: &mut String) -> Result<()> {
        let value = self.evaluate(expression, dot)?;
        if matches!(expression, Expression::Assign(..)) {
            return Ok(());
        }
        self.mark(out, offset, false);
        print::write_value(out, &if value.is_nil() { NO_VALUE.into() } else { value }, self.executor.budget)
    }

    fn range(&mut self, range: &Range, dot: &Value, out: &mut String) -> Result<Flow> {
        let collection = nil_as_missing(self.evaluate(&range.collection, dot)?);
        // Go takes a sorted copy of a map's entries first, so the block may change the map.
        let keys = collection.as_map().map(|map| map.entries().clone()).unwrap_or_default();
        self.executor.budget.steps(keys.len())?;
        let count = match &collection {
            Value::Missing => 0,
            Value::Int(count) | Value::Int64(count) if range.key.is_none() => (*count).try_into().unwrap_or(0),
            Value::List(..) | Value::Map(..) | Value::Bytes(_) => collection.length().unwrap_or(0),
            other => return Err(failure!("range can't iterate over {}", other.type_name())),
        };
        for index in 0..count {
            self.executor.budget.steps(2)?;
            let item = match &collection {
                Value::List(_, items) => items[index].clone(),
                Value::Map(..) => keys[index].1.clone(),
                Value::Bytes(bytes) => Value::Int(bytes[index].into()),
                Value::Int64(_) => Value::Int64(index as i64),
                _ => Value::Int(index as i64),
            };
            if let Some(slot) = range.key {
                self.slots[slot] = keys.get(index).map_or(Value::Int(index as i64), |entry| entry.0.clone().into());
            }
            if let Some(slot) = range.item {
                self.slots[slot] = item.clone();
            }
            if self.block(&range.block, &item, out)? == Flow::Break {
                break;
            }
        }
        if count > 0 {
            return Ok(Flow::Next);
        }
        range.key.into_iter().chain(range.item).for_each(|slot| self.slots[slot] = collection.clone());
        // In Go, a `break` in the `else` ends only this `range`, though it was meant for an outer one.
        self.block(&range.otherwise, dot, out).map(|flow| if flow == Flow::Break { Flow::Next } else { flow })
    }

    fn evaluate(&mut self, expression: &Expression, dot: &Value) -> Result {
        self.executor.budget.steps(1)?;
        Ok(match expression {
            Expression::Nil => Value::Nil,
            Expression::Bool(flag) => Value::Bool(*flag),
            Expression::Int(number) => Value::Int(*number),
            Expression::Float(number) => Value::Float(*number),
            Expression::String(text) => Value::String(text.clone()),
            Expression::Dot => dot.clone(),
            Expression::Variable(slot) => self.slots[*slot].clone(),
            Expression::Fields(slot, path) => self.fields(slot.map_or(dot, |slot| &self.slots[slot]), *path, &[])?,
            Expression::Chain(chain) => {
                let mut arguments = Values::new();
                self.arguments(&chain.arguments, dot, &mut arguments)?;
                let receiver = self.evaluate(&chain.receiver, dot)?;
                self.fields(&receiver, chain.fields, &arguments)?
            }
            Expression::Call(function, name, arguments) => {
                let mut values = Values::new();
                self.arguments(arguments, dot, &mut values)?;
                self.call(function, name.of(self.source), &mut values).map_err(|error| error.at(name.start))?
            }
            Expression::Logic(stops_at, arguments) => self.logic(*stops_at, arguments, dot)?,
            Expression::Group(inner) => nil_as_missing(self.evaluate(inner, dot)?),
            Expression::Assign(slot, inner) => {
                self.slots[*slot] = nil_as_missing(self.evaluate(inner, dot)?);
                self.slots[*slot].clone()
            }
            Expression::Invalid(piece, why) => return Err(failure!("{why}: {}", piece.of(self.source)).at(piece.start)),
        })
    }

    /// The value that comes through the pipe, and the arguments that are written out.
    #[inline]
    fn piped<'e>(&mut self, arguments: &'e Arguments, dot: &Value) -> Result<(Option<Value>, &'e [Expression])> {
        match arguments.list.split_last() {
            Some((last, written)) if arguments.is_piped => Ok((Some(self.evaluate(last, dot)?), written)),
            _ => Ok((None, &arguments.list)),
        }
    }

    #[inline]
    fn arguments(&mut self, arguments: &Arguments, dot: &Value, values: &mut Values) -> Result<()> {
        let (piped, written) = self.piped(arguments, dot)?;
        for argument in written {
            values.push(self.evaluate(argument, dot)?);
        }
        values.extend(piped);
        Ok(())
    }

    fn logic(&mut self, stops_at: bool, arguments: &Arguments, dot: &Value) -> Result {
        let (piped, written) = self.piped(arguments, dot)?;
        let mut value = Value::Missing;
        for argument in written {
            value = nil_as_missing(self.evaluate(argument, dot)?);
            if value.is_true() == stops_at {
                return Ok(value);
            }
        }
        Ok(piped.unwrap_or(value))
    }

    /// Every function and method is called here.
    fn call(&self, function: &Function, name: &str, arguments: &mut [Value]) -> Result {
        let bytes = function.check_arguments(name, arguments)?;
        self.executor.budget.bytes(bytes + 32)?;
        let result = (function.call)(Call { executor: self.executor, arguments })?;
        if function.derives {
            derived::record(function.names, arguments, &result, &mut self.executor.derived.borrow_mut());
        }
        Ok(nil_as_missing(result))
    }

    fn fields(&self, receiver: &Value, path: Piece, arguments: &[Value]) -> Result {
        let (mut rest, mut held) = (path.of(self.source), None);
        self.executor.budget.bytes(2 * rest.len())?;
        loop {
            let receiver = held.as_ref().unwrap_or(receiver);
            let dot = rest.bytes().position(|byte| byte == b'.');
            let (name, arguments) = dot.map_or((rest, arguments), |dot| (&rest[..dot], &[]));
            let found = self.field(receiver, name, arguments).map_err(|error| self.in_fields(error, path))?;
            let Some(dot) = dot else { return Ok(found) };
            (rest, held) = (&rest[dot + 1..], Some(found));
        }
    }

    #[cold]
    fn in_fields(&self, mut error: Box<Error>, path: Piece) -> Box<Error> {
        if error.kind == ErrorKind::Execution {
            error.message = eco_format!("at <.{}>: {}", path.of(self.source), error.message);
        }
        error.at(path.start)
    }

    #[inline]
    fn field(&self, receiver: &Value, name: &str, arguments: &[Value]) -> Result {
        let missing_key = self.executor.dialect.missing_key;
        if let Some(method) = methods::find(receiver, name) {
            return self.call(method, name, &mut [receiver].into_iter().chain(arguments).cloned().collect::<Values>());
        }
        let found = match receiver {
            Value::Missing if missing_key != MissingKey::Error => return Ok(Value::Missing),
            Value::Missing | Value::Nil => return Err(failure!("nil pointer evaluating interface {{}}.{name}")),
            Value::Map(..) | Value::Struct(_) if !arguments.is_empty() => {
                return Err(failure!("{name} is not a method but has arguments"));
            }
            Value::Map(map_type, map) => match (map.get(name), missing_key) {
                (Some(value), _) => Some(value),
                (None, MissingKey::Invalid) => Some(Value::Missing),
                (None, MissingKey::Zero) => Some(map_type.zero()),
                (None, MissingKey::Error) => return Err(failure!("map has no entry for key {name:?}")),
            },
            Value::Struct(it) => it.fields.iter().find(|field| field.0[0] == name).map(|field| field.1.clone()),
            _ => None,
        };
        found.ok_or_else(|| failure!("can't evaluate field {name} in type {}", receiver.type_name()))
    }
}
