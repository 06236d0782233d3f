//! Text to a [`Template`], in one pass. This file reads text and control structures.

mod pipeline;

use ecow::{EcoString, eco_format};
use foldhash::HashMap;

use super::syntax::{Block, Body, Branch, Expression, Piece, Range, Statement, Template};
use super::{Dialect, Error, ErrorKind, Result, with_stack};
use crate::limits;

impl Template {
    /// The trace of an error names file 0.
    pub fn parse(source: &str, dialect: Dialect) -> Result<Self> {
        let (scope, definitions, statements, operands) = Default::default();
        let mut parser = Parser { source, at: 0, dialect, scope, depth: 0, definitions, statements, operands };
        let main = with_stack(|| parser.body(Ending::Source));
        let main = main.map_err(|error| error.at(parser.at as u32).leaving(source, Some(0)))?;
        Ok(Self { source: source.into(), main, definitions: parser.definitions.into_iter().collect() })
    }
}

struct Parser<'a> {
    source: &'a str,
    at: usize,
    dialect: Dialect,
    scope: Scope<'a>,
    depth: usize,
    definitions: HashMap<EcoString, Body>,
    /// Those of all open blocks and calls, so that each gets one allocation of the right size.
    statements: Vec<Statement>,
    operands: Vec<Expression>,
}

#[derive(Default)]
struct Scope<'a> {
    /// The variable of each slot after `$`, and whether it has a value here. Go's parser still knows one from an `if`
    /// in the `else`, where using it fails only at run time.
    variables: Vec<(&'a str, bool)>,
    slots: usize,
    loops: usize,
}

/// What ends a block.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    Source,
    End,
    /// The rest of its action is not yet read.
    Else,
}

fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

#[cold]
fn syntax<T>(message: impl Into<EcoString>) -> Result<T> {
    Err(Error::new(ErrorKind::Syntax, message))
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.source.as_bytes()[self.at..]
    }

    fn peek(&self) -> u8 {
        self.source.as_bytes().get(self.at).copied().unwrap_or(0)
    }

    fn take(&mut self, text: &str) -> bool {
        let is_next = self.rest().starts_with(text.as_bytes());
        self.at += if is_next { text.len() } else { 0 };
        is_next
    }

    fn skip_spaces(&mut self) {
        while is_space(self.peek()) {
            self.at += 1;
        }
    }

    fn piece_from(&self, start: usize) -> Piece {
        Piece { start: start as u32, end: self.at as u32 }
    }

    fn word(&mut self) -> &'a str {
        let start = self.at;
        loop {
            self.at += match self.peek() {
                byte if byte.is_ascii_alphanumeric() || byte == b'_' => 1,
                0x80.. => match self.source[self.at..].chars().next() {
                    Some(letter) if letter.is_alphanumeric() => letter.len_utf8(),
                    _ => break,
                },
                _ => break,
            };
        }
        &self.source[start..self.at]
    }

    fn deepen(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth <= limits::TEMPLATE_NESTING {
            return Ok(());
        }
        let message = eco_format!("the template nests deeper than the limit of {} levels", limits::TEMPLATE_NESTING);
        Err(Error::new(ErrorKind::Limit, message))
    }

    /// Whether the action ends here, with or without a `-` that trims what follows.
    fn is_at_close(&self) -> bool {
        let (rest, close) = (self.rest(), self.dialect.delimiters[1].as_bytes());
        match rest {
            [b'-', rest @ ..] => is_space(self.source.as_bytes()[self.at - 1]) && rest.starts_with(close),
            _ => rest.first() == close.first() && rest.starts_with(close),
        }
    }

    fn close(&mut self) -> Result<()> {
        self.skip_spaces();
        if !self.is_at_close() {
            return self.unexpected();
        }
        let trims = self.take("-");
        self.at += self.dialect.delimiters[1].len();
        if trims {
            self.skip_spaces();
        }
        Ok(())
    }

    fn unexpected<T>(&self) -> Result<T> {
        match self.source[self.at..].chars().next() {
            Some(character) => syntax(eco_format!("unexpected {character:?} in an action")),
            None => syntax("unclosed action"),
        }
    }

    fn body(&mut self, ending: Ending) -> Result<Body> {
        let outer = std::mem::take(&mut self.scope);
        let statements = self.block_until(ending)?;
        let is_blank =
            statements.iter().all(|it| matches!(it, Statement::Text(text) if text.of(self.source).trim().is_empty()));
        Ok(Body { statements, is_blank, slots: 1 + std::mem::replace(&mut self.scope, outer).slots })
    }

    fn block_until(&mut self, expected: Ending) -> Result<Block> {
        match self.block()? {
            (block, ending) if ending == expected => Ok(block),
            (_, Ending::Source) => syntax("unexpected EOF"),
            (_, Ending::End) => syntax("unexpected {{end}}"),
            (_, Ending::Else) => syntax("unexpected {{else}}"),
        }
    }

    fn block(&mut self) -> Result<(Block, Ending)> {
        self.deepen()?;
        let first = self.statements.len();
        let ending = loop {
            if !self.text() {
                break Ending::Source;
            }
            if self.rest().starts_with(b"/*") {
                self.comment()?;
                continue;
            }
            self.skip_spaces();
            let start = self.at;
            let statement = match self.word() {
                "end" => break self.close().map(|()| Ending::End)?,
                "else" => break Ending::Else,
                keyword @ ("if" | "with") => self.choice(keyword)?,
                "range" => self.range()?,
                "define" if self.depth == 1 => {
                    let name = self.name()?;
                    self.close()?;
                    self.define(name)?;
                    continue;
                }
                keyword @ ("template" | "block") => self.template(keyword == "block")?,
                keyword @ ("break" | "continue") if self.scope.loops > 0 => {
                    self.close()?;
                    if keyword == "break" { Statement::Break } else { Statement::Continue }
                }
                keyword @ ("define" | "break" | "continue") => {
                    return syntax(eco_format!("unexpected {{{{{keyword}}}}}"));
                }
                _ => {
                    self.at = start;
                    Statement::Action(start as u32, self.closed_pipeline()?)
                }
            };
            self.statements.push(statement);
        };
        self.depth -= 1;
        Ok((self.statements.drain(first..).collect(), ending))
    }

    /// Reads up to the inside of the next action, and says whether there is one.
    fn text(&mut self) -> bool {
        let (rest, open) = (self.rest(), self.dialect.delimiters[0].as_bytes());
        let found = memchr::memchr_iter(open[0], rest).find(|at| rest[*at..].starts_with(open));
        let (start, mut length) = (self.at, found.unwrap_or(rest.len()));
        self.at += found.map_or(length, |at| at + open.len());
        if matches!(self.rest(), [b'-', next, ..] if is_space(*next)) {
            self.at += 2;
            length = rest[..length].iter().rposition(|byte| !is_space(*byte)).map_or(0, |last| last + 1);
        }
        if length > 0 {
            self.statements.push(Statement::Text(Piece { start: start as u32, end: (start + length) as u32 }));
        }
        found.is_some()
    }

    fn comment(&mut self) -> Result<()> {
        let rest = &self.rest()[2..];
        let Some(length) = memchr::memchr_iter(b'*', rest).find(|at| rest.get(at + 1) == Some(&b'/')) else {
            return syntax("unclosed comment");
        };
        self.at += length + 4;
        self.at += usize::from(matches!(self.rest(), [space, b'-', ..] if is_space(*space)));
        if self.is_at_close() { self.close() } else { syntax("comment ends before closing delimiter") }
    }

    fn closed_pipeline(&mut self) -> Result<Expression> {
        let pipeline = self.pipeline()?;
        self.close().map(|()| pipeline)
    }

    /// A block, and whether an `else` follows it. Its variables have no value there.
    fn branch(&mut self) -> Result<(Block, bool)> {
        let first = self.scope.variables.len();
        let (block, ending) = self.block()?;
        self.scope.variables[first..].iter_mut().for_each(|(_, has_value)| *has_value = false);
        if ending == Ending::Source { syntax("unexpected EOF") } else { Ok((block, ending == Ending::Else)) }
    }

    fn choice(&mut self, keyword: &str) -> Result<Statement> {
        let (outer, mut branches) = (self.scope.variables.len(), Vec::with_capacity(1));
        loop {
            let condition = self.closed_pipeline()?;
            let (block, has_else) = self.branch()?;
            branches.push(Branch { condition, sets_dot: keyword == "with", block });
            if !has_else {
                break;
            }
            self.skip_spaces();
            let start = self.at;
            if self.word() != keyword {
                self.at = start;
                self.close()?;
                let block = self.block_until(Ending::End)?;
                branches.push(Branch { condition: Expression::Bool(true), sets_dot: false, block });
                break;
            }
        }
        self.scope.variables.truncate(outer);
        Ok(Statement::Choice(branches.into()))
    }

    fn range(&mut self) -> Result<Statement> {
        let (outer, offset) = (self.scope.variables.len(), self.at as u32);
        let (collection, key, item) = self.range_pipeline()?;
        self.close()?;
        self.scope.loops += 1;
        let (block, has_else) = self.branch()?;
        self.scope.loops -= 1;
        let otherwise = if has_else { self.close().and_then(|()| self.block_until(Ending::End))? } else { [].into() };
        self.scope.variables.truncate(outer);
        Ok(Statement::Range(Box::new(Range { offset, collection, key, item, block, otherwise })))
    }

    fn name(&mut self) -> Result<EcoString> {
        self.skip_spaces();
        if matches!(self.peek(), b'"' | b'`') { self.string() } else { syntax("a template's name must be a string") }
    }

    fn template(&mut self, is_block: bool) -> Result<Statement> {
        let (offset, name) = (self.at as u32, self.name()?);
        self.skip_spaces();
        let dot = if self.is_at_close() && !is_block { None } else { Some(self.pipeline()?) };
        self.close()?;
        if is_block {
            self.define(name.clone())?;
        }
        Ok(Statement::Template(Box::new((offset, name, dot))))
    }

    fn define(&mut self, name: EcoString) -> Result<()> {
        let body = self.body(Ending::End)?;
        if self.definitions.get(&name).is_none_or(|old| old.is_blank) {
            self.definitions.insert(name, body);
        } else if !body.is_blank {
            return syntax(eco_format!("multiple definition of template {name:?}"));
        }
        Ok(())
    }
}
