//! Drives rsjsonnet through one program. This runs in the worker.

use foldhash::HashMap;
use rsjsonnet_lang::arena::Arena;
use rsjsonnet_lang::interner::InternedStr;
use rsjsonnet_lang::program::{
    Callbacks, EvalError, EvalErrorKind, EvalStackTraceItem, ImportError, NativeError, Program, Thunk, Value,
};
use rsjsonnet_lang::span::{SpanContextId, SpanId};

use super::Variable;
use super::messages::{eval_error, load_error};
use super::protocol::{Import, Job, Problem};
use crate::limits;

/// go-jsonnet allows 500 calls. rsjsonnet also counts the fields and variables between them.
const STACK_FRAMES: usize = 10_000;
const MESSAGE_CHARACTERS: usize = 300;

type Bindings<'p> = Vec<(InternedStr<'p>, Thunk<'p>)>;

struct Session<'a, 'p> {
    fetch: Import<'a>,
    /// The path and the text of each file that was parsed.
    files: HashMap<SpanContextId, (String, Vec<u8>)>,
    by_path: HashMap<String, Thunk<'p>>,
    by_import: HashMap<SpanId, Thunk<'p>>,
    /// What an [`ImportError`] stands for.
    failed_import: Option<Problem>,
}

pub fn evaluate(job: &Job, fetch: Import) -> Result<String, Problem> {
    let arena = Arena::new();
    let program = &mut Program::new(&arena);
    program.set_max_stack(STACK_FRAMES);
    let (files, by_path, by_import) = Default::default();
    let mut session = Session { fetch, files, by_path, by_import, failed_import: None };
    for (name, thunk) in session.variables(program, &job.ext_vars)? {
        program.add_ext_var(name, &thunk);
    }
    let arguments = session.variables(program, &job.tlas)?;
    let root = session.load(program, &job.program.path, job.program.bytes())?;
    let value = program.eval_value(&root, &mut session).and_then(|value| {
        if value.is_function() { program.eval_call(&root, &[], &arguments, &mut session) } else { Ok(value) }
    });
    let json = value.and_then(|value| program.manifest_json(&value, false));
    let json = json.map_err(|error| session.explain(program, error))?;
    if json.len() as u64 > limits::FILE_BYTES {
        let message = format!("it gives more than the limit of {} MiB", limits::FILE_BYTES >> 20);
        return Err(Problem { message, is_past_a_limit: true, ..Problem::default() });
    }
    Ok(json)
}

impl<'p> Session<'_, 'p> {
    /// Of two with one name, the later counts.
    fn variables(&mut self, program: &mut Program<'p>, variables: &[Variable]) -> Result<Bindings<'p>, Problem> {
        let by_name: std::collections::BTreeMap<_, _> = variables.iter().map(|it| (&it.name, it)).collect();
        let bind = |Variable { name, value, is_code }: &Variable| {
            let thunk = if *is_code {
                let (context, _) = program.span_manager_mut().insert_source_context(value.len());
                program.load_source(context, value.as_bytes(), true, name).map_err(|error| {
                    let message = format!("{} in the value of `{name}`", load_error(error).1);
                    Problem { message, ..Problem::default() }
                })?
            } else {
                program.value_to_thunk(&Value::string(value))
            };
            Ok((program.intern_str(name), thunk))
        };
        by_name.into_values().map(bind).collect()
    }

    fn load(&mut self, program: &mut Program<'p>, path: &str, text: Vec<u8>) -> Result<Thunk<'p>, Problem> {
        if let Some(thunk) = self.by_path.get(path) {
            return Ok(thunk.clone());
        }
        let (context, _) = program.span_manager_mut().insert_source_context(text.len());
        let loaded = program.load_source(context, &text, true, path);
        self.files.insert(context, (path.into(), text));
        let thunk = loaded.map_err(|error| {
            let (span, message) = load_error(error);
            Problem { place: self.place(program, span), message, ..Problem::default() }
        })?;
        self.by_path.insert(path.into(), thunk.clone());
        Ok(thunk)
    }

    /// The path and the bytes of what the import at `from` names.
    fn read(&mut self, program: &Program, from: SpanId, wanted: &str) -> Result<(String, Vec<u8>), ImportError> {
        let importer = self.files.get(&program.span_manager().get_span(from).0).map_or("", |(path, _)| path);
        match (self.fetch)(importer, wanted) {
            Ok(file) => Ok((file.path.clone(), file.bytes())),
            Err(message) => Err(self.fail(Problem { place: self.place(program, from), message, ..Problem::default() })),
        }
    }

    fn fail(&mut self, problem: Problem) -> ImportError {
        self.failed_import = Some(problem);
        ImportError
    }

    /// `None` in the standard library and in a variable's code.
    fn place(&self, program: &Program, span: SpanId) -> Option<(String, u32)> {
        let (context, start, _) = program.span_manager().get_span(span);
        let (path, text) = self.files.get(&context)?;
        let before = &text[..start.min(text.trim_ascii_end().len())];
        Some((path.clone(), 1 + memchr::memchr_iter(b'\n', before).count() as u32))
    }

    fn explain(&mut self, program: &Program, EvalError { kind, stack_trace }: EvalError) -> Problem {
        use EvalErrorKind::UnknownExtVar;
        use EvalStackTraceItem::{Call, Expr, Import, ObjectField, Variable};
        self.failed_import.take().unwrap_or_else(|| {
            let (own_span, message) = eval_error(&kind);
            let callers = stack_trace.iter().rev().filter_map(|item| match item {
                Expr { span } | Variable { span, .. } | Import { span } => Some(*span),
                Call { span, .. } | ObjectField { span, .. } | EvalStackTraceItem::ArrayItem { span, .. } => *span,
                _ => None,
            });
            Problem {
                place: own_span.into_iter().chain(callers).find_map(|span| self.place(program, span)),
                message: message.chars().take(MESSAGE_CHARACTERS).collect(),
                is_past_a_limit: false,
                unknown_variable: if let UnknownExtVar { name } = kind { Some(name.into()) } else { None },
            }
        })
    }
}

impl<'p> Callbacks<'p> for Session<'_, 'p> {
    fn import(&mut self, program: &mut Program<'p>, from: SpanId, wanted: &str) -> Result<Thunk<'p>, ImportError> {
        if let Some(thunk) = self.by_import.get(&from) {
            return Ok(thunk.clone());
        }
        let (path, text) = self.read(program, from, wanted)?;
        let thunk = self.load(program, &path, text).map_err(|problem| self.fail(problem))?;
        self.by_import.insert(from, thunk.clone());
        Ok(thunk)
    }

    fn import_str(&mut self, program: &mut Program<'p>, from: SpanId, wanted: &str) -> Result<String, ImportError> {
        Ok(String::from_utf8_lossy(&self.read(program, from, wanted)?.1).into_owned())
    }

    fn import_bin(&mut self, program: &mut Program<'p>, from: SpanId, wanted: &str) -> Result<Vec<u8>, ImportError> {
        Ok(self.read(program, from, wanted)?.1)
    }

    fn trace(&mut self, _: &mut Program<'p>, _: &str, _: &[EvalStackTraceItem]) {}

    /// Argo CD registers no native function.
    fn native_call(
        &mut self,
        _: &mut Program<'p>,
        _: InternedStr<'p>,
        _: &[Value<'p>],
    ) -> Result<Value<'p>, NativeError> {
        Err(NativeError)
    }
}
