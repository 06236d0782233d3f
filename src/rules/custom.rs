//! A repository's own rules, in CEL.

use cel::common::ast::{EntryExpr, Expr, operators};
use cel::{Context, Deadline, Env, ExecutionError, IdedExpr, RuntimeOptions, Value};
use ecow::EcoString;
use serde_json::json;

use super::change::manifest_place;
use super::prelude::*;
use crate::basics::did_you_mean;

const VARIABLES: [&str; 3] = ["change", "object", "owner"];
const CHANGE_FIELDS: [&str; 8] = ["cluster", "object", "group", "fate", "race", "owner", "stateful", "expected"];
/// CEL's own names for types, as in `type(x) == string`.
const TYPES: [&str; 10] = ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"];

#[derive(Clone)]
pub struct CustomRule {
    pub id: EcoString,
    pub severity: Severity,
    message: String,
    condition: IdedExpr,
    env: Arc<Env>,
}

impl CustomRule {
    /// An error says what is wrong with `when`.
    pub fn compile(id: &str, severity: Severity, message: &str, when: &str) -> Result<Self, String> {
        if when.len() > limits::CEL_BYTES {
            return Err(format!("it is longer than the limit of {} bytes", limits::CEL_BYTES));
        }
        let mut env = Env::stdlib();
        env.set_options(RuntimeOptions::default().with_max_iterations(limits::CEL_ITERATIONS));
        let parsed = env.parser().max_recursion_depth(limits::CEL_DEPTH).parse(when);
        let condition =
            parsed.map_err(|all| all.errors.into_iter().next().map(|first| first.msg).unwrap_or_default())?;
        let references = condition.references();
        let unknown =
            references.variables().into_iter().filter(|name| !VARIABLES.contains(name) && !TYPES.contains(name));
        if let Some(name) = unknown.min() {
            return Err(format!("there is no `{name}`, only `change`, `object` and `owner`"));
        }
        let mut parts = Vec::new();
        collect(&condition, &mut parts);
        parts.into_iter().try_for_each(validate)?;
        let message = message.trim().trim_end_matches('.').into();
        Ok(Self { id: id.into(), severity, message, condition, env: Arc::new(env) })
    }

    pub fn check(&self, cx: &ChangeContext) -> Vec<Violation> {
        let references = self.condition.references();
        let reads = ["object", "owner"].map(|name| references.has_variable(name));
        let (mut matched, mut failed, mut failure) = (Vec::new(), Vec::new(), None);
        for change in cx.changes() {
            // A condition that failed once may be as slow to fail again, so it is not tried further.
            match failure.map_or_else(|| self.holds_for(change, cx, reads), Err) {
                Ok(true) => matched.push(change),
                Ok(false) => {}
                Err(reason) => {
                    failure = Some(reason);
                    failed.push(change);
                }
            }
        }
        let report = |changes: &[&Change], message: String| {
            let wording = Wording::new(message, format!("`{}` applies to this change", self.id));
            Violation::new(place(changes[0]), cx.subjects(changes), |_| wording)
        };
        let groups = grouped(matched, |change| place(change));
        let found = groups.iter().map(|changes| report(changes, self.message.clone()));
        let unjudged = failure
            .map(|reason| report(&failed, format!("The condition of `{}` cannot be evaluated: {reason}", self.id)));
        found.chain(unjudged).collect()
    }

    /// CEL's errors quote values, which may be a Secret's, so only their nature is passed on.
    fn holds_for(&self, change: &Change, cx: &ChangeContext, reads: [bool; 2]) -> Result<bool, &'static str> {
        let owned = change.owned();
        let facts = json!({
            "cluster": change.cluster, "object": change.id.to_string(), "group": change.id.group,
            "fate": change.fate.as_str(), "race": change.race, "owner": owned.owner.key.id.to_string(),
            "stateful": cx.holds(change).is_some(), "expected": change.is_expected,
        });
        let deadline = Deadline::after(limits::CEL_TIME);
        let mut context = Context::with_env(self.env.clone());
        context.set_interrupt(&deadline);
        let manifests = [("object", &owned.applied.object), ("owner", &owned.owner.manifest)];
        let unrepresentable = |_| "the object holds a value that CEL cannot represent";
        context.add_variable("change", facts).map_err(unrepresentable)?;
        for ((name, object), _) in manifests.into_iter().zip(reads).filter(|(_, is_read)| *is_read) {
            context.add_variable(name, Signed(&object.node)).map_err(unrepresentable)?;
        }
        match context.resolve(&self.condition) {
            Ok(Value::Bool(holds)) => Ok(holds),
            Ok(_) => Err("it gives neither true nor false"),
            Err(ExecutionError::NoSuchKey(_) | ExecutionError::IndexOutOfBounds(_)) => Ok(false),
            Err(ExecutionError::IterationBudgetExceeded { .. } | ExecutionError::Interrupted) => {
                Err("its loops run past the limit")
            }
            Err(ExecutionError::UndeclaredReference(_)) => Err("it calls a function that does not exist"),
            Err(_) => Err("it applies an operator or a function to a value that does not suit it"),
        }
    }
}

/// A node whose whole numbers are all of CEL's type `int`, as in Kubernetes' own expressions.
struct Signed<'a>(&'a Node);

impl serde::Serialize for Signed<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let node = self.0;
        match node.as_scalar().map(|scalar| scalar.as_int()) {
            Some(Some(int)) => serializer.serialize_i64(int.clamp(i64::MIN.into(), i64::MAX.into()) as i64),
            Some(None) => node.serialize(serializer),
            None if node.is_seq() => serializer.collect_seq(node.items().iter().map(Signed)),
            None => serializer.collect_map(node.fields().iter().map(|field| (&field.key, Signed(&field.node)))),
        }
    }
}

fn place(change: &Change) -> Place {
    change.cause.as_ref().map_or_else(|| manifest_place(change), |cause| cause.place)
}

/// `expression` and all that is in it.
fn collect<'a>(expression: &'a IdedExpr, parts: &mut Vec<&'a Expr>) {
    parts.push(&expression.expr);
    let children: Vec<&IdedExpr> = match &expression.expr {
        Expr::Call(call) => call.target.as_deref().into_iter().chain(&call.args).collect(),
        Expr::Comprehension(it) => vec![&it.iter_range, &it.loop_step],
        Expr::List(list) => list.elements.iter().collect(),
        Expr::Select(select) => vec![&select.operand],
        Expr::Map(map) => (map.entries.iter())
            .flat_map(|entry| match &entry.expr {
                EntryExpr::MapEntry(entry) => vec![&entry.key, &entry.value],
                EntryExpr::StructField(field) => vec![&field.value],
            })
            .collect(),
        _ => Vec::new(),
    };
    children.into_iter().for_each(|child| collect(child, parts));
}

/// Refuses what would never match, and what could grow without bound.
fn validate(part: &Expr) -> Result<(), String> {
    match part {
        Expr::Select(select) if select.operand.expr == Expr::Ident("change".into()) => match select.field.as_str() {
            field if CHANGE_FIELDS.contains(&field) => Ok(()),
            field => Err(format!("`change` has no field `{field}`{}", did_you_mean(field, CHANGE_FIELDS))),
        },
        // Loops over what other loops or `+` have built could double a value at every level.
        Expr::Comprehension(comprehension) => {
            let mut range = Vec::new();
            collect(&comprehension.iter_range, &mut range);
            let builds = |part: &&Expr| match part {
                Expr::Call(call) => call.func_name == operators::ADD,
                Expr::List(list) => list.elements.iter().any(|item| !matches!(item.expr, Expr::Literal(_))),
                other => matches!(other, Expr::Comprehension(_) | Expr::Map(_)),
            };
            let complaint = "a loop may only run over a field or a list of constants";
            if range.iter().any(builds) { Err(complaint.into()) } else { Ok(()) }
        }
        _ => Ok(()),
    }
}
