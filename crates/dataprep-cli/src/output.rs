//! Prints reports, messages and progress bars.
//!
//! File names and labels may contain terminal control codes, so all text is escaped here.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Write};
use std::ops::ControlFlow;

use dataprep::dataset::Progress;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::Value;

/// The result of a subcommand, which is printed as text or as JSON.
pub(crate) trait Report: Display {
    fn to_json(&self) -> Value;

    /// Whether the command found problems in the data, which makes its exit status 1.
    fn found_problems(&self) -> bool {
        false
    }
}

pub(crate) fn print(report: &dyn Report, as_json: bool) -> io::Result<()> {
    let text = if as_json { report.to_json().to_string() } else { report.to_string() };
    writeln!(io::stdout(), "{}", printable(&text))
}

/// Prints an error, a warning or a note. A failure to write is ignored, since there is nowhere left
/// to report it.
pub(crate) fn print_to_stderr(message: impl Display) {
    writeln!(io::stderr(), "{}", printable(message.to_string().trim_end())).ok();
}

/// Escapes every control character but the line break. It uses JSON's `\u` syntax, so that it can
/// be applied to JSON too, whose own escaping leaves the codes from 127 to 159 alone.
fn printable(text: &str) -> Cow<'_, str> {
    let is_code = |letter: char| letter.is_control() && letter != '\n';
    if !text.contains(is_code) {
        return text.into();
    }
    let escape = |letter| match letter {
        _ if is_code(letter) => format!("\\u{:04x}", u32::from(letter)),
        _ => letter.to_string(),
    };
    text.chars().map(escape).collect()
}

/// A progress bar that counts in `unit`. It is shown only if standard error is a terminal.
pub(crate) fn progress_bar(unit: &str) -> ProgressBar {
    let template = format!("{{wide_bar}} {{human_pos}}/{{human_len}} {unit}, {{eta}} left");
    let style = ProgressStyle::with_template(&template).expect("the template is valid");
    ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear)
}

/// A callback that shows the progress of a data set operation on `bar`.
pub(crate) fn progress_callback(bar: ProgressBar) -> impl FnMut(Progress) -> ControlFlow<()> {
    move |Progress { done, total, .. }| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
        ControlFlow::Continue(())
    }
}

/// A callback that shows the progress of indexing archives or a COCO file, if standard error is a
/// terminal. The Python package uses it too.
pub fn follow_indexing() -> impl FnMut(Progress) -> ControlFlow<()> {
    progress_callback(progress_bar("MB indexed"))
}

/// Formats a count with its noun in the singular or the plural: "1 step", "2 steps".
pub(crate) fn count(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}
