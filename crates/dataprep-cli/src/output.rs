//! What reaches the terminal, which the control codes in anyone's names and labels must not.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Write};
use std::ops::ControlFlow;

use dataprep::dataset::Progress;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::Value;

/// What a command has to say at its end.
pub(crate) trait Report: Display {
    fn to_json(&self) -> Value;

    /// Whether the command ran, but found the data at fault.
    fn is_bad(&self) -> bool {
        false
    }
}

pub(crate) fn print(report: &dyn Report, as_json: bool) -> io::Result<()> {
    let text = if as_json { report.to_json().to_string() } else { report.to_string() };
    writeln!(io::stdout(), "{}", printable(&text))
}

/// If standard error cannot be written to, there is nowhere to say so.
pub(crate) fn complain(message: impl Display) {
    writeln!(io::stderr(), "{}", printable(message.to_string().trim_end())).ok();
}

/// The escapes are JSON's, which by itself lets the codes from 127 to 159 through.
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

/// It shows only on a terminal.
pub(crate) fn progress_bar(unit: &str) -> ProgressBar {
    let template = format!("{{wide_bar}} {{human_pos}}/{{human_len}} {unit}, {{eta}} left");
    let style = ProgressStyle::with_template(&template).expect("the template is valid");
    ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear)
}

/// Moves `bar` along with work on a data set.
pub(crate) fn follow(bar: ProgressBar) -> impl FnMut(Progress) -> ControlFlow<()> {
    move |Progress { done, total, .. }| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
        ControlFlow::Continue(())
    }
}

/// Shows how far the indexing of archives or of a COCO file has come, if standard error is a terminal.
pub fn follow_indexing() -> impl FnMut(Progress) -> ControlFlow<()> {
    follow(progress_bar("MB indexed"))
}

/// As in "1 step" and "2 steps".
pub(crate) fn count(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}
