//! Colour and width, and a page of text that respects them.

use std::io::{IsTerminal, stdout};

use anstyle::{AnsiColor, Style};

use super::prelude::*;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = PLAIN.bold();
pub const DIM: Style = PLAIN.dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();

#[derive(Clone, Copy, Debug)]
pub struct Terminal {
    pub colour: bool,
    pub width: usize,
}

impl Terminal {
    /// What a file or a pipe gets.
    pub const PLAIN: Self = Self { colour: false, width: 80 };

    /// That of standard output, going by `NO_COLOR` and `CLICOLOR_FORCE` too.
    pub fn detect() -> Self {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let is_forced = variable("CLICOLOR_FORCE").is_some_and(|value| value != "0");
        let is_capable = stdout().is_terminal() && variable("TERM").is_none_or(|name| name != "dumb");
        let width = terminal_size::terminal_size_of(stdout()).map_or(Self::PLAIN.width, |(width, _)| width.0.into());
        Self { colour: variable("NO_COLOR").is_none() && (is_forced || is_capable), width }
    }
}

/// The mark that a Terraform plan would give the fate, and its colour.
pub fn mark(fate: Fate) -> (&'static str, Style) {
    match fate {
        Fate::Added => ("+", GREEN),
        Fate::Changed | Fate::Rotated => ("~", YELLOW),
        Fate::Moved => (">", YELLOW),
        Fate::Orphaned => ("?", YELLOW),
        Fate::Recreated => ("±", RED),
        Fate::Deferred | Fate::Deleted => ("-", RED),
    }
}

/// Text for a terminal. All that is written through its methods is made printable.
pub struct Page {
    pub terminal: Terminal,
    pub text: String,
}

impl Page {
    pub fn new(terminal: Terminal) -> Self {
        // Prose is hard to read in a very wide window.
        Self { terminal: Terminal { width: terminal.width.clamp(40, 120), ..terminal }, text: String::new() }
    }

    /// One line, never wrapped.
    pub fn line(&mut self, parts: &[(Style, &str)]) {
        for (style, text) in parts.iter().filter(|(_, text)| !text.is_empty()) {
            let style = if self.terminal.colour { *style } else { PLAIN };
            _ = write!(self.text, "{style}{}{style:#}", printable(text));
        }
        self.text.push('\n');
    }

    /// `lead` and then `body`, wrapped between words, with later lines indented by `indent`.
    pub fn paragraph(&mut self, lead: (Style, &str), body: (Style, &str), indent: usize) {
        let (first, later) = (" ".repeat(lead.1.chars().count()), " ".repeat(indent));
        let options = textwrap::Options::new(self.terminal.width)
            .initial_indent(&first)
            .subsequent_indent(&later)
            .break_words(false)
            .word_separator(textwrap::WordSeparator::AsciiSpace)
            .word_splitter(textwrap::WordSplitter::NoHyphenation)
            .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);
        for (index, line) in textwrap::wrap(&glued(&printable(body.1)), options).iter().enumerate() {
            let lead = if index == 0 { lead } else { (PLAIN, &*later) };
            self.line(&[lead, (body.0, &line.trim_start().replace(GLUE, " "))]);
        }
    }

    /// A plain paragraph, with an indent for its first line and one for the others.
    pub fn indented(&mut self, first: usize, text: &str, later: usize) {
        self.paragraph((PLAIN, &" ".repeat(first)), (PLAIN, text), later);
    }

    /// An indented line of a diff, which has the style `context` unless it is added or removed.
    pub fn diff_line(&mut self, line: &str, context: Style) {
        let style = [('-', RED), ('+', GREEN)].into_iter().find(|(mark, _)| line.starts_with(*mark));
        self.line(&[(PLAIN, "  "), (style.map_or(context, |(_, style)| style), line)]);
    }

    /// An empty line, unless there is one already.
    pub fn blank_line(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }
}

/// Stands for a space at which no line may end. It takes one column, like a space.
const GLUE: &str = "\u{a0}";

/// Keeps each short piece of code on one line, so that it can be copied.
fn glued(text: &str) -> String {
    let glue = |(index, part): (usize, &str)| match index % 2 == 1 && part.len() <= 60 {
        true => part.replace(' ', GLUE),
        false => part.into(),
    };
    text.split('`').enumerate().map(glue).collect::<Vec<_>>().join("`")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrapped_line_cannot_start_a_workflow_command() {
        let mut page = Page::new(Terminal { colour: false, width: 40 });
        page.paragraph((BOLD, "note: "), (PLAIN, &format!("{} ::error::forged", "x".repeat(30))), 2);
        assert_eq!(page.text.lines().nth(1), Some("  \\::error::forged"));
    }
}
