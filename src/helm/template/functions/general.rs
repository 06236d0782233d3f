//! Sprig's defaults, reflection and versions.

use std::rc::Rc;

use super::{Call, Table, function};
use crate::helm::template::error::failure;
use crate::helm::template::{Result, Value};
use crate::helm::version::{Range, Version};

pub const FUNCTIONS: Table = &[
    function("hello", "", |_| Ok("Hello!".into())),
    function("default", "aa*", |it| {
        Ok(it.arguments.get(1).filter(|given| given.is_true()).unwrap_or(it.any(0)).clone())
    }),
    function("empty", "a", |it| Ok((!it.any(0).is_true()).into())),
    function("coalesce", "a*", |it| Ok(it.arguments.iter().find(|value| value.is_true()).cloned().unwrap_or_default())),
    function("all", "a*", |it| Ok(it.arguments.iter().all(Value::is_true).into())),
    function("any", "a*", |it| Ok(it.arguments.iter().any(Value::is_true).into())),
    function("ternary", "aab", |it| Ok(it.any(usize::from(!it.any(2).is_true())).clone())),
    function("fail", "s", |it| Err(failure!("{}", it.text(0)))),
    function("typeOf", "a", |it| Ok(it.any(0).type_name().into())),
    function("typeIs", "sa", |it| Ok((it.any(1).type_name() == it.text(0)).into())),
    function("typeIsLike", "sa", |it| {
        let name = it.any(1).type_name();
        Ok((name == it.text(0) || name.strip_prefix('*') == Some(it.text(0))).into())
    }),
    function("kindOf", "a", |it| Ok(it.any(0).kind().into())),
    function("kindIs", "sa", |it| Ok((it.any(1).kind() == it.text(0)).into())),
    function("deepEqual", "aa", |it| it.any(0).equals(it.any(1), it.budget(), 0).map(Value::Bool)),
    function("deepCopy mustDeepCopy", "a", |it| match it.any(0).clone() {
        Value::Nil => Err(failure!("cannot copy nil")),
        mut copy => copy.unshare(it.budget(), 0).map(|()| copy),
    }),
    function("semver", "p", |it| Ok(Value::Version(Rc::new((version(it, 0)?, it.text(0).into()))))),
    function("semverCompare", "pp", |it| {
        let range = Range::parse(it.text(0)).ok_or_else(|| failure!("improper constraint"))?;
        Ok(range.contains(&version(it, 1)?).into())
    }),
];

fn version(call: Call, position: usize) -> Result<Version> {
    Version::parse(call.text(position)).ok_or_else(|| failure!("invalid semantic version"))
}
