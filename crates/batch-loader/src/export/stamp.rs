//! Records which version of its images each batch file was made from.
//!
//! Stamps depend on file timestamps, so they are stored in a separate text file for each epoch,
//! which keeps the batch files reproducible. Each step has a line at a fixed offset, so that file
//! does not depend on the order of writing.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use xxhash_rust::xxh3::Xxh3;

/// The length of a line: sixteen hexadecimal digits and a newline.
const LINE_LEN: usize = 17;

/// A hash of the stamps of a batch's samples.
#[derive(Debug, Clone, Copy)]
pub(super) struct Stamp(u64);

impl Stamp {
    pub(super) fn of(samples: impl IntoIterator<Item = Option<u64>>) -> Self {
        let mut hasher = Xxh3::new();
        for stamp in samples {
            hasher.update(&stamp.unwrap_or(0).to_le_bytes());
        }
        Self(hasher.digest())
    }

    /// Whether the stamps file at `path` has this stamp for `step`.
    pub(super) fn is_in(self, path: &Path, step: usize) -> bool {
        let mut line = [0; LINE_LEN];
        let read = File::open(path).and_then(|file| at_step(file, step)?.read_exact(&mut line));
        read.is_ok() && line == self.line().as_bytes()
    }

    pub(super) fn write(self, path: &Path, step: usize) -> io::Result<()> {
        let file = File::options().write(true).create(true).truncate(false).open(path)?;
        at_step(file, step)?.write_all(self.line().as_bytes())
    }

    fn line(self) -> String {
        format!("{:016x}\n", self.0)
    }
}

fn at_step(mut file: File, step: usize) -> io::Result<File> {
    file.seek(SeekFrom::Start(step as u64 * LINE_LEN as u64))?;
    Ok(file)
}
