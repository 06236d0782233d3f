//! Bounds the time and memory that one owner's templates may take.

use std::cell::{Cell, RefCell};

use ecow::eco_format;
use gotmpl::{Result, TemplateError, Value};

use super::Failure;
use crate::limits;
use crate::meter::{self, cost};

/// What one step, or one item of a collection, counts as in bytes.
pub const STEP: usize = 32;

// The library hands its functions nothing but their arguments.
thread_local! {
    static LEFT: Cell<usize> = const { Cell::new(0) };
    static DATA: RefCell<Value> = const { RefCell::new(Value::Nil) };
}

pub struct Budget(Cell<usize>);

impl Default for Budget {
    fn default() -> Self {
        Self(Cell::new(limits::TEMPLATE_BYTES))
    }
}

impl Budget {
    pub fn spend(&self, bytes: usize) -> std::result::Result<(), Failure> {
        meter::add(cost::conversion(bytes.min(self.0.get())));
        self.0.set(self.0.get().checked_sub(bytes).ok_or_else(Self::exceeded)?);
        Ok(())
    }

    pub fn spend_steps(&self, steps: usize) -> std::result::Result<(), Failure> {
        self.spend(steps.saturating_mul(STEP))
    }

    pub(super) fn exceeded() -> Failure {
        Failure::Invalid(eco_format!("its templates take more than the limit of {} MiB", limits::TEMPLATE_BYTES >> 20))
    }

    pub(super) fn run<T>(&self, data: &Value, run: impl FnOnce() -> T) -> T {
        LEFT.set(self.0.get());
        DATA.set(data.clone());
        let result = run();
        meter::add((self.0.replace(LEFT.get()) - LEFT.get()) / 2);
        result
    }
}

/// What the running template was given.
pub fn data() -> Value {
    DATA.with_borrow(Value::clone)
}

pub fn charge(bytes: usize) -> Result<()> {
    LEFT.set(LEFT.get().checked_sub(bytes).ok_or(TemplateError::RangeIterLimit)?);
    Ok(())
}

/// Charges for all of `value`, with each shared part as often as it occurs.
pub fn charge_for(value: &Value) -> Result<()> {
    fn walk(value: &Value, depth: usize) -> Result<()> {
        charge(STEP + value.as_str().map_or(0, str::len))?;
        match value {
            _ if depth > limits::YAML_DEPTH => Err(TemplateError::RecursionLimit),
            Value::List(items) => items.iter().try_for_each(|item| walk(item, depth + 1)),
            Value::Map(map) => map.iter().try_for_each(|(key, item)| charge(key.len()).and(walk(item, depth + 1))),
            _ => Ok(()),
        }
    }
    walk(value, 0)
}
