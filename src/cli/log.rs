//! `-v`: why each root, source and owner was taken as it was.

use tracing_subscriber::field::MakeExt;
use tracing_subscriber::fmt::format::debug_fn;

use crate::report::printable;

pub fn start() {
    // Values come from the repository, and must not pass for a terminal's or a runner's commands.
    let fields = debug_fn(|writer, field, value| {
        let value = format!("{value:?}");
        match field.name() {
            "message" => write!(writer, "{}", printable(&value)),
            name => write!(writer, "{name}={}", printable(&value)),
        }
    });
    let format = tracing_subscriber::fmt().fmt_fields(fields.delimited(" ")).without_time().with_target(false);
    format.with_max_level(tracing::Level::DEBUG).with_writer(std::io::stderr).init();
}
