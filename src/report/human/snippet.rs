//! The offending line, drawn by miette.

use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic, MietteError, MietteSpanContents, SourceCode,
    SourceSpan, SpanContents, ThemeStyles,
};

use crate::report::excerpt::Excerpt;
use crate::report::prelude::*;

/// Columns that miette takes for line numbers and for the arrow to a label.
const GUTTER: usize = 9;
const ARROW: usize = 5;

/// `None` if the line cannot be shown.
pub fn snippet(masked: &MaskedReport, finding: &Finding, terminal: Terminal) -> Option<String> {
    let width = terminal.width - GUTTER;
    let Excerpt { first, lines, focus } = Excerpt::at(masked, finding.place, width)?;
    let label = clipped(&printable(&finding.label), width - ARROW).into_owned();

    // The label hangs from the middle of the underline, so that is cut short where the label would not fit.
    let line = &lines[focus];
    let budget = width - ARROW - label.chars().count();
    let indent = (line.len() - line.trim_start_matches(' ').len()).min(budget);
    let underlined: usize = line[indent..].chars().take(2 * (budget - indent) + 1).map(char::len_utf8).sum();
    let offset = lines[..focus].iter().map(|line| line.len() + 1).sum::<usize>() + indent;
    let span = LabeledSpan::new(Some(label).filter(|label| !label.is_empty()), offset, underlined);

    let name = printable(&format!("{}{}", finding.place.span, side_remark(finding.place.side))).into_owned();
    let source = SnippetSource { name, skipped: first - 1, text: lines.join("\n") + "\n" };
    let diagnostic = miette::Report::new(MietteDiagnostic::new("").with_label(span)).with_source_code(source);
    let styles = if terminal.colour { ThemeStyles::ansi() } else { ThemeStyles::none() };
    let handler = GraphicalReportHandler::new_themed(GraphicalTheme { styles, ..GraphicalTheme::unicode() });
    let mut drawn = String::new();
    let handler = handler.without_primary_span_start().with_context_lines(lines.len());
    handler.render_report(&mut drawn, diagnostic.as_ref()).ok()?;
    // The first line is for a message, and the caller has written its own.
    Some(drawn.lines().skip(1).flat_map(|line| [line.trim_end(), "\n"]).collect())
}

/// A few lines from the middle of a file.
struct SnippetSource {
    name: String,
    skipped: usize,
    text: String,
}

type Contents<'a> = Box<dyn SpanContents<'a> + 'a>;

impl SourceCode for SnippetSource {
    fn read_span<'a>(&'a self, span: &SourceSpan, before: usize, after: usize) -> Result<Contents<'a>, MietteError> {
        let part = self.text.read_span(span, before, after)?;
        let (name, line, count) = (self.name.clone(), part.line() + self.skipped, part.line_count());
        Ok(Box::new(MietteSpanContents::new_named(name, part.data(), *part.span(), line, part.column(), count)))
    }
}
