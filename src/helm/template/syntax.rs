//! A parsed template. Functions and variables are resolved, and text and names stay in the source.

use ecow::EcoString;

use super::Mark;
use super::functions::Function;

pub struct Template {
    pub(super) source: Box<str>,
    pub(super) main: Body,
    pub(super) definitions: Vec<(EcoString, Body)>,
}

pub(super) struct Body {
    pub statements: Block,
    /// Slots for its variables, of which `$` is the first.
    pub slots: usize,
    /// Nothing but white space, so it replaces no other definition.
    pub is_blank: bool,
}

pub(super) type Block = Box<[Statement]>;

/// A range of bytes in the source.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub start: u32,
    pub end: u32,
}

impl Piece {
    #[inline]
    pub fn of(self, source: &str) -> &str {
        &source[self.start as usize..self.end as usize]
    }
}

pub(super) enum Statement {
    Text(Piece),
    /// An action. It prints its value unless it sets a variable.
    Action(u32, Expression),
    /// An `if` or a `with`, and each `else` that follows it.
    Choice(Box<[Branch]>),
    Range(Box<Range>),
    Template(Box<(u32, EcoString, Option<Expression>)>),
    Break,
    Continue,
}

pub(super) struct Branch {
    pub condition: Expression,
    pub sets_dot: bool,
    pub block: Block,
}

pub(super) struct Range {
    pub offset: u32,
    pub collection: Expression,
    pub key: Option<usize>,
    pub item: Option<usize>,
    pub block: Block,
    pub otherwise: Block,
}

pub(super) enum Expression {
    Nil,
    Bool(bool),
    Int(i64),
    Float(f64),
    String(EcoString),
    Dot,
    Variable(usize),
    /// `a.b` in `.a.b` or `$x.a.b`, where the slot is that of the variable.
    Fields(Option<usize>, Piece),
    /// Fields of anything else, or with arguments for the last, which is then a method.
    Chain(Box<Chain>),
    Call(&'static Function, Piece, Arguments),
    /// `or` stops at the first argument that is true, and `and` at the first that is false.
    Logic(bool, Arguments),
    /// A pipeline in parentheses, or one that is passed on.
    Group(Box<Expression>),
    Assign(usize, Box<Expression>),
    /// Go parses it, and fails with this message only if it is executed.
    Invalid(Piece, &'static str),
}

pub(super) struct Chain {
    pub receiver: Expression,
    pub fields: Piece,
    pub arguments: Arguments,
}

#[derive(Default)]
pub(super) struct Arguments {
    pub list: Box<[Expression]>,
    /// The last comes through a pipe, and so is evaluated first.
    pub is_piped: bool,
}

impl Template {
    pub fn source(&self) -> &str {
        &self.source
    }

    /// For each line of its output, the line of its source, counted from 0.
    pub fn lines_of(&self, output: &str, marks: &[Mark]) -> Vec<u32> {
        let line_ends: Vec<_> = memchr::memchr_iter(b'\n', self.source.as_bytes()).collect();
        let line = |at: usize| {
            let mark = &marks[marks.partition_point(|mark| mark.output <= at).checked_sub(1)?];
            let source = mark.source + if mark.is_copied { at - mark.output } else { 0 };
            Some(line_ends.partition_point(|end| *end < source) as u32)
        };
        let starts = std::iter::once(0).chain(memchr::memchr_iter(b'\n', output.as_bytes()).map(|end| end + 1));
        starts.map(|at| line(at).unwrap_or(0)).collect()
    }

    /// The chains of keys that it looks up from `.` or `$`, as far as they are spelt out.
    pub fn references(&self) -> Vec<Vec<EcoString>> {
        let mut found = Vec::new();
        for body in self.definitions.iter().map(|(_, body)| body).chain([&self.main]) {
            visit_block(&body.statements, &mut |it| found.extend(self.keys(it).filter(|keys| !keys.is_empty())));
        }
        found
    }

    fn keys(&self, expression: &Expression) -> Option<Vec<EcoString>> {
        match expression {
            Expression::Dot | Expression::Variable(0) => Some(Vec::new()),
            Expression::Fields(None | Some(0), path) => {
                Some(path.of(&self.source).split('.').map(Into::into).collect())
            }
            Expression::Call(_, name, arguments) if matches!(name.of(&self.source), "index" | "get") => {
                let (map, rest) = arguments.list.split_first()?;
                let literal = |it: &Expression| if let Expression::String(key) = it { Some(key.clone()) } else { None };
                self.keys(map)?.into_iter().map(Some).chain(rest.iter().map(literal)).collect()
            }
            _ => None,
        }
    }
}

fn visit_block(block: &Block, visit: &mut impl FnMut(&Expression)) {
    for statement in block {
        match statement {
            Statement::Action(_, expression) => expression.visit(visit),
            Statement::Template(call) => call.2.iter().for_each(|expression| expression.visit(visit)),
            Statement::Choice(branches) => branches.iter().for_each(|branch| {
                branch.condition.visit(visit);
                visit_block(&branch.block, visit);
            }),
            Statement::Range(range) => {
                range.collection.visit(visit);
                visit_block(&range.block, visit);
                visit_block(&range.otherwise, visit);
            }
            Statement::Text(_) | Statement::Break | Statement::Continue => {}
        }
    }
}

impl Expression {
    fn visit(&self, visit: &mut impl FnMut(&Self)) {
        visit(self);
        match self {
            Self::Chain(chain) => chain.arguments.list.iter().chain([&chain.receiver]).for_each(|it| it.visit(visit)),
            Self::Call(_, _, arguments) | Self::Logic(_, arguments) => {
                arguments.list.iter().for_each(|it| it.visit(visit));
            }
            Self::Group(inner) | Self::Assign(_, inner) => inner.visit(visit),
            _ => {}
        }
    }
}
