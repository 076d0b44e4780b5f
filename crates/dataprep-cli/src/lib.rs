//! The `dataprep` command, as a function that both the binary and the Python package call.
//!
//! It has no data-processing logic of its own. It translates flags into the library's settings, and
//! results into text and an exit status.
//!
//! ```
//! assert_eq!(dataprep_cli::run(["dataprep", "check", "pictures", "--json"]), 0);
//! ```

mod batches;
mod built_in;
mod check;
mod flags;
mod inspect;
mod output;

#[doc(hidden)]
pub use output::follow_indexing;

use std::ffi::OsString;

use clap::{Parser, Subcommand};

use output::{Report, print_to_stderr};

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
    /// Also writes preview.png, which shows the images of the first batches. If the job is
    /// interrupted, run the same command again: it keeps the finished files and writes the rest.
    ///
    /// For example: dataprep batches photos --out val --size 224 --resize-to 256 --no-shuffle
    Batches(Box<batches::Batches>),

    /// Decode every image of a data set, and list every problem found
    ///
    /// Also summarises its formats, sizes and labels. The exit status is 1 if any line or file is
    /// bad.
    Check(Box<check::Check>),

    /// Print a saved batch as an outline, with shapes and dtypes
    Inspect(inspect::Inspect),
}

impl Command {
    fn run(&self) -> Result<Box<dyn Report>, dataprep::Error> {
        Ok(match self {
            Self::Batches(batches) => Box::new(batches.run()?),
            Self::Check(check) => Box::new(check.run()?),
            Self::Inspect(inspect) => Box::new(inspect.run()?),
        })
    }
}

/// Runs the command with `arguments`, of which the first is the program's name. Returns the exit
/// status: 0 for success, 2 for a usage error and 1 for any other failure.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> u8 {
    let Arguments { command, json } = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments,
        Err(error) if error.use_stderr() => {
            print_to_stderr(error);
            return 2;
        }
        Err(help) => {
            help.print().ok();
            return 0;
        }
    };
    let (status, error) = match command.run() {
        Ok(report) => match output::print(&*report, json) {
            Ok(()) => return report.found_problems().into(),
            Err(error) => (1, format!("cannot print the report: {error}")),
        },
        Err(error) => (if is_usage_error(&error) { 2 } else { 1 }, error.to_string()),
    };
    print_to_stderr(format_args!("error: {error}"));
    status
}

/// Whether the error is caused by the arguments, rather than by the data or the machine.
fn is_usage_error(error: &dataprep::Error) -> bool {
    use dataprep::dataset::Error::{
        ClassesForText, FolderAmongLists, RepeatedClass, RootForFolder,
    };
    use dataprep::{Error, loader};
    matches!(
        error,
        Error::Sampling(_)
            | Error::Dataset(
                RootForFolder { .. }
                    | FolderAmongLists { .. }
                    | RepeatedClass { .. }
                    | ClassesForText
            )
            | Error::Loader(loader::Error::Setting(_) | loader::Error::InsideSource { .. })
    )
}
