//! The `dataprep` command, as a function. It only translates: flags into the library's settings,
//! and results into text and an exit status.

mod batches;
mod built_in;
mod flags;

use std::ffi::OsString;
use std::io::{self, Write};

use clap::{Parser, Subcommand};

/// Prepares data for training and inference.
#[derive(Parser)]
#[command(name = "dataprep", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,

    /// Print the report as JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Turn image files into training batches, one safetensors file for each
    ///
    /// Also writes preview.png, a contact sheet of the first batches. Run again after a crash, it
    /// keeps the finished files and writes the rest.
    Batches(batches::Batches),
}

/// Runs the command with `arguments`, of which the first is its name, and gives the exit status: 0
/// for success, 2 for a wrong call and 1 for any other failure.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> u8 {
    // If the terminal itself cannot be written to, there is nowhere to say so.
    let arguments = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments,
        Err(help_or_error) => {
            help_or_error.print().ok();
            return if help_or_error.use_stderr() { 2 } else { 0 };
        }
    };
    let Command::Batches(batches) = arguments.command;
    let (status, error) = match batches.run() {
        Ok(report) => {
            let text = if arguments.json { report.to_json() } else { report.to_string() };
            match writeln!(io::stdout(), "{text}") {
                Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                    (1, format!("cannot print the report: {error}"))
                }
                _ => return 0,
            }
        }
        Err(error) => (if is_wrong_call(&error) { 2 } else { 1 }, error.to_string()),
    };
    writeln!(io::stderr(), "error: {error}").ok();
    status
}

fn is_wrong_call(error: &dataprep::Error) -> bool {
    use dataprep::{Error, dataset, loader};
    matches!(
        error,
        Error::Sampling(_)
            | Error::Dataset(dataset::Error::RootForFolder { .. })
            | Error::Loader(loader::Error::Setting(_) | loader::Error::InsideSource { .. })
    )
}
