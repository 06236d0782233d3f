//! What stands inside an action: variables, commands and their operands.

use ecow::{EcoString, eco_format};

use super::{Parser, is_space, syntax};
use crate::helm::template::functions::Function;
use crate::helm::template::syntax::{Arguments, Chain, Expression, Piece};
use crate::helm::template::{Error, ErrorKind, Result, literal};

const UNDEFINED: &str = "undefined variable";

/// The variables before a `:=` or a `=`.
#[derive(Default)]
struct Targets {
    names: [Option<Piece>; 2],
    are_new: bool,
}

impl Parser<'_> {
    pub(super) fn pipeline(&mut self) -> Result<Expression> {
        let targets = self.targets()?;
        if targets.names[1].is_some() {
            return syntax("too many declarations");
        }
        let (value, slots) = self.bound(targets)?;
        Ok(if let [Some(slot), _] = slots { Expression::Assign(slot, Box::new(value)) } else { value })
    }

    /// With the slots for the key and the item.
    pub(super) fn range_pipeline(&mut self) -> Result<(Expression, Option<usize>, Option<usize>)> {
        let targets = self.targets()?;
        Ok(match self.bound(targets)? {
            (collection, [item, None]) => (collection, None, item),
            (collection, [key, item]) => (collection, key, item),
        })
    }

    fn targets(&mut self) -> Result<Targets> {
        self.skip_spaces();
        let (start, mut names) = (self.at, [None; 2]);
        for name in &mut names {
            let at = self.at;
            if !self.take("$") {
                break;
            }
            self.word();
            *name = Some(self.piece_from(at));
            // Go's lexer takes no `=` straight after a name.
            let may_assign = is_space(self.peek());
            self.skip_spaces();
            let are_new = self.take(":=");
            if are_new || (may_assign && self.take("=")) {
                return Ok(Targets { names, are_new });
            }
            if !self.take(",") {
                break;
            }
            self.skip_spaces();
        }
        self.at = start;
        Ok(Targets::default())
    }

    /// The commands of a pipeline, and the slots of its targets.
    fn bound(&mut self, Targets { names, are_new }: Targets) -> Result<(Expression, [Option<usize>; 2])> {
        let first = self.scope.variables.len();
        let source = self.source;
        self.scope.variables.extend(names.iter().flatten().map(|name| (name.of(source), false)));
        self.scope.slots = self.scope.slots.max(self.scope.variables.len());
        let mut value = self.commands()?;
        let mut slots = [None; 2];
        for (position, name) in names.into_iter().flatten().enumerate() {
            self.scope.variables[first + position].1 = are_new;
            slots[position] = self.slot(name.of(source));
            if slots[position].is_none() {
                value = Expression::Invalid(name, UNDEFINED);
            }
        }
        Ok((value, slots))
    }

    fn slot(&self, name: &str) -> Option<usize> {
        let position = self.scope.variables.iter().rposition(|variable| *variable == (name, true));
        position.map(|position| position + 1).or((name == "$").then_some(0))
    }

    fn is_at_end_of_pipeline(&mut self) -> bool {
        self.skip_spaces();
        self.peek() == b')' || self.is_at_close()
    }

    fn commands(&mut self) -> Result<Expression> {
        let (depth, mut value) = (self.depth, None);
        while !self.is_at_end_of_pipeline() {
            self.deepen()?;
            value = Some(self.command(value)?);
            self.take("|");
        }
        self.depth = depth;
        value.map_or_else(|| syntax("missing value for command"), Ok)
    }

    fn command(&mut self, piped: Option<Expression>) -> Result<Expression> {
        let (start, first) = (self.at, self.operands.len());
        let head = self.operand()?;
        let piece = self.piece_from(start);
        loop {
            let is_apart = is_space(self.peek());
            if self.is_at_end_of_pipeline() || self.peek() == b'|' {
                break;
            }
            let operand = if is_apart { self.operand()? } else { self.unexpected()? };
            self.operands.push(operand);
        }
        let is_piped = piped.is_some();
        if let Expression::Call(function, ..) = head {
            fit_numbers(function, &mut self.operands[first..]);
        }
        self.operands.extend(piped.map(grouped));
        let arguments = Arguments { list: self.operands.drain(first..).collect(), is_piped };
        let chain = |receiver, fields, arguments| Expression::Chain(Box::new(Chain { receiver, fields, arguments }));
        Ok(match head {
            Expression::Nil if !is_piped => Expression::Invalid(piece, "nil is not a command"),
            head if arguments.list.is_empty() => head,
            Expression::Call(function, name, _) => Expression::Call(function, name, arguments),
            Expression::Invalid(name, _) if matches!(name.of(self.source), "and" | "or") => {
                Expression::Logic(name.of(self.source) == "or", arguments)
            }
            Expression::Fields(slot, fields) => {
                chain(slot.map_or(Expression::Dot, Expression::Variable), fields, arguments)
            }
            Expression::Chain(old) => chain(old.receiver, old.fields, arguments),
            Expression::Invalid(..) => head,
            _ if is_piped && !matches!(head, Expression::Variable(_) | Expression::Group(_)) => {
                return syntax("non executable command in pipeline");
            }
            _ => Expression::Invalid(piece, "can't give argument to non-function"),
        })
    }

    fn operand(&mut self) -> Result<Expression> {
        let start = self.at;
        let term = match self.rest() {
            [b'.', b'0'..=b'9', ..] | [b'0'..=b'9' | b'+' | b'-', ..] => return self.number(),
            [b'"' | b'`', ..] => return self.string().map(Expression::String),
            [b'\'', ..] => return self.character(),
            [b'.', ..] => Expression::Dot,
            [b'$', ..] => self.variable()?,
            [b'(', ..] => {
                self.at += 1;
                let inner = self.pipeline()?;
                if !self.take(")") {
                    return syntax("unclosed left paren");
                }
                Expression::Group(Box::new(inner))
            }
            _ => match self.word() {
                "" => return self.unexpected(),
                "nil" => return Ok(Expression::Nil),
                word @ ("true" | "false") => return Ok(Expression::Bool(word == "true")),
                "and" | "or" => Expression::Invalid(self.piece_from(start), "wrong number of args"),
                name => match self.dialect.library.get(name) {
                    Some(function) => Expression::Call(function, self.piece_from(start), Arguments::default()),
                    None => {
                        let message = eco_format!("function {name:?} not defined");
                        return Err(Error::new(ErrorKind::UnknownFunction(name.into()), message));
                    }
                },
            },
        };
        let first_dot = self.at;
        while self.peek() == b'.' {
            self.at += 1;
            if self.peek().is_ascii_digit() || self.word().is_empty() {
                return if self.at == start + 1 { Ok(Expression::Dot) } else { syntax("unexpected . in operand") };
            }
        }
        let fields = self.piece_from(first_dot + 1);
        Ok(match term {
            _ if self.at == first_dot => term,
            Expression::Dot => Expression::Fields(None, fields),
            Expression::Variable(slot) => Expression::Fields(Some(slot), fields),
            receiver => Expression::Chain(Box::new(Chain { receiver, fields, arguments: Arguments::default() })),
        })
    }

    fn variable(&mut self) -> Result<Expression> {
        let start = self.at;
        self.at += 1;
        self.word();
        let name = &self.source[start..self.at];
        match self.slot(name) {
            Some(slot) => Ok(Expression::Variable(slot)),
            None if self.scope.variables.contains(&(name, false)) => {
                Ok(Expression::Invalid(self.piece_from(start), UNDEFINED))
            }
            None => syntax(eco_format!("{UNDEFINED} {name:?}")),
        }
    }

    fn number(&mut self) -> Result<Expression> {
        let (start, rest) = (self.at, self.rest());
        let is_inside = |at: &usize| match rest[*at] {
            b'+' | b'-' => matches!(rest[at - 1], b'e' | b'E' | b'p' | b'P'),
            byte => byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_'),
        };
        self.at += 1 + (1..rest.len()).take_while(is_inside).count();
        let text = &self.source[start..self.at];
        // Go parses an imaginary number, or one too large for an `int`, and no function takes either.
        let is_useless =
            text.parse::<u64>().is_ok() || text.strip_suffix('i').is_some_and(|it| it.parse::<f64>().is_ok());
        let number =
            literal::integer(text).map(Expression::Int).or_else(|| literal::float(text).map(Expression::Float));
        let number = number.or(is_useless.then(|| Expression::Invalid(self.piece_from(start), "unusable number")));
        number.map_or_else(|| syntax(eco_format!("bad number syntax: {text:?}")), Ok)
    }

    fn character(&mut self) -> Result<Expression> {
        match self.string()?.parse::<char>() {
            Ok(character) => Ok(Expression::Int(u32::from(character).into())),
            Err(_) => syntax("malformed character constant"),
        }
    }

    /// Text between quotes of any kind.
    pub(super) fn string(&mut self) -> Result<EcoString> {
        let (quote, rest) = (self.peek(), self.rest());
        let mut end = 1;
        loop {
            end += match rest.get(end) {
                Some(byte) if *byte == quote => break,
                Some(b'\\') if quote != b'`' => 2,
                Some(byte) if *byte != b'\n' || quote == b'`' => 1,
                _ => return syntax("unterminated quoted string"),
            };
        }
        let text = &self.source[self.at + 1..self.at + end];
        self.at += end + 1;
        let text = if quote == b'`' { Some(text.replace('\r', "").into()) } else { literal::unescaped(text, quote) };
        text.map_or_else(|| syntax("invalid escape in a string"), Ok)
    }
}

/// A call's result needs no group, since it is never [`super::super::Value::Nil`].
fn grouped(expression: Expression) -> Expression {
    match expression {
        Expression::Dot | Expression::Variable(_) | Expression::Fields(..) | Expression::Chain(_) => {
            Expression::Group(Box::new(expression))
        }
        _ => expression,
    }
}

/// A constant takes the type of its parameter.
fn fit_numbers(function: &Function, arguments: &mut [Expression]) {
    for (position, argument) in arguments.iter_mut().enumerate() {
        match (&*argument, function.parameter(position)) {
            (Expression::Int(number), b'f') => *argument = Expression::Float(*number as f64),
            (Expression::Float(number), b'i') if number.fract() == 0.0 => *argument = Expression::Int(*number as i64),
            (Expression::Nil, b'm') => *argument = Expression::Group(Box::new(Expression::Nil)),
            _ => {}
        }
    }
}
