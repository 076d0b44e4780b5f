//! The files of an export: their names, and whose they are.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use batch_structure::{Existing, write_whole};
use serde_json::Value;

use super::Stamp;
use crate::{Error, Preview};

const JOB_FILE: &str = "dataprep.json";
const PREVIEW_FILE: &str = "preview.png";

pub(super) struct Folder {
    path: PathBuf,
    job: Value,
    rank: usize,
    /// The names that were in it at the start.
    names: Vec<String>,
    is_claimed: bool,
}

impl Folder {
    pub(super) fn open(path: &Path, job: Value, rank: usize) -> Result<Self, Error> {
        let unwritable = |cause| Error::Write { path: path.to_owned(), cause };
        fs::create_dir_all(path).map_err(unwritable)?;
        let name = |entry: io::Result<fs::DirEntry>| Ok(entry?.file_name().display().to_string());
        let names = fs::read_dir(path).and_then(|entries| entries.map(name).collect());
        let names = names.map_err(unwritable)?;

        // Listing comes first, because another rank may be starting too: it claims, then writes.
        let mut folder = Self { path: path.to_owned(), job, rank, names, is_claimed: false };
        folder.is_claimed = folder.holds_this_job()?;
        let is_ours = |name: &&String| *name == PREVIEW_FILE || parse_name(name).is_some();
        if !folder.is_claimed
            && let Some(name) = folder.names.iter().filter(is_ours).min()
        {
            return Err(Error::ForeignFile { file: folder.path.join(name) });
        }
        folder.remove_partial_files()?;
        Ok(folder)
    }

    /// False if it describes no job yet, and an error if another.
    fn holds_this_job(&self) -> Result<bool, Error> {
        let file = self.path.join(JOB_FILE);
        let text = match fs::read(&file) {
            Ok(text) => text,
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(false),
            Err(cause) => return Err(Error::Write { path: file, cause }),
        };
        // Both go through text, which can change a float's last digit.
        let ours = serde_json::from_str(&self.job.to_string());
        let (Ok(theirs), Ok(ours)) = (serde_json::from_slice(&text), ours) else {
            return Err(Error::ForeignFile { file });
        };
        match first_difference("", &theirs, &ours) {
            Some(difference) => Err(Error::OtherJob { folder: self.path.clone(), difference }),
            None => Ok(true),
        }
    }

    /// A kill leaves the file that was being written. Those of other ranks may still be growing, so
    /// one that any rank may write goes only once it has been finished.
    pub(super) fn remove_partial_files(&self) -> Result<(), Error> {
        let is_left_over = |name: &&String| {
            let meant =
                name.strip_prefix('.').and_then(|it| it.strip_suffix(".partial")?.rsplit_once('.'));
            meant.is_some_and(|(meant, _)| match meant {
                JOB_FILE | PREVIEW_FILE => self.path.join(meant).exists(),
                _ => parse_name(meant).is_some_and(|(_, rank, _)| rank == self.rank),
            })
        };
        self.names.iter().filter(is_left_over).try_for_each(|name| remove(&self.path.join(name)))
    }

    /// Writes a file that any rank may write. Losing the race for it is no failure, whether that
    /// shows as a file in the way or as a partial one that was removed.
    fn write_shared(
        &self,
        name: &str,
        existing: Existing,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Error> {
        use io::ErrorKind::{AlreadyExists, NotFound};
        let path = self.path.join(name);
        match write_whole(&path, existing, write) {
            Err(cause) if matches!(cause.kind(), AlreadyExists | NotFound) && path.exists() => {
                Ok(())
            }
            written => written.map_err(|cause| Error::Write { path, cause }),
        }
    }

    /// Marks the folder as this job's. That waits for the first batch, so that a job that fails at
    /// once leaves the folder free for a mended one.
    pub(super) fn claim(&mut self) -> Result<(), Error> {
        if !self.is_claimed {
            self.write_shared(JOB_FILE, Existing::Refuse, |out| writeln!(out, "{:#}", self.job))?;
            self.is_claimed = self.holds_this_job()?;
        }
        Ok(())
    }

    /// The epoch and the step of each batch file that this rank had at the start.
    pub(super) fn steps_found(&self) -> BTreeSet<(u64, usize)> {
        let files = self.names.iter().filter_map(|name| parse_name(name));
        let own = files.filter(|&(_, rank, _)| rank == self.rank);
        own.map(|(epoch, _, step)| (epoch, step)).collect()
    }

    /// Whether the batch's file is whole, has all its samples, and is of the images of `stamp`.
    pub(super) fn holds(&self, plan: &sampling::Batch, stamp: Stamp) -> bool {
        let rows = File::open(self.batch_file(plan)).ok().and_then(|file| count_rows(&file));
        rows == Some(plan.indices().len() as u64)
            && stamp.is_in(&self.stamps_file(plan), plan.step())
    }

    /// Comes just before the batch is saved. Any old file goes first, so that no kill can leave it
    /// under the new stamp.
    pub(super) fn restamp(&self, plan: &sampling::Batch, stamp: Stamp) -> Result<(), Error> {
        remove(&self.batch_file(plan))?;
        let path = self.stamps_file(plan);
        stamp.write(&path, plan.step()).map_err(|cause| Error::Write { path, cause })
    }

    fn stamps_file(&self, plan: &sampling::Batch) -> PathBuf {
        self.path.join(format!("stamps-epoch-{:04}-rank-{:04}.txt", plan.epoch(), self.rank))
    }

    pub(super) fn batch_file(&self, plan: &sampling::Batch) -> PathBuf {
        self.path.join(batch_name(plan.epoch(), self.rank, plan.step()))
    }

    /// Rank 0 always draws it, so that it is the same whichever rank came first and whatever was
    /// mended since. The others draw one only for a folder that has none.
    pub(super) fn wants_preview(&self) -> bool {
        self.rank == 0 || !self.names.iter().any(|name| name == PREVIEW_FILE)
    }

    pub(super) fn write_preview(&self, preview: &Preview) -> Result<(), Error> {
        let existing = if self.rank == 0 { Existing::Replace } else { Existing::Refuse };
        self.write_shared(PREVIEW_FILE, existing, |out| preview.write_png(out))
    }
}

fn remove(path: &Path) -> Result<(), Error> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
            Err(Error::Write { path: path.to_owned(), cause })
        }
        _ => Ok(()),
    }
}

fn batch_name(epoch: u64, rank: usize, step: usize) -> String {
    format!("epoch-{epoch:04}-rank-{rank:04}-step-{step:07}.safetensors")
}

fn parse_name(name: &str) -> Option<(u64, usize, usize)> {
    let mut numbers = name.split(['-', '.']).skip(1).step_by(2);
    let (epoch, rank, step) = (numbers.next()?, numbers.next()?, numbers.next()?);
    let (epoch, rank, step) = (epoch.parse().ok()?, rank.parse().ok()?, step.parse().ok()?);
    (name == batch_name(epoch, rank, step)).then_some((epoch, rank, step))
}

/// How many samples a batch file holds, if it is just as long as its header says.
fn count_rows(mut file: &File) -> Option<u64> {
    let mut prefix = [0; 8];
    file.read_exact(&mut prefix).ok()?;
    let header_len = u64::from_le_bytes(prefix);
    let header: Value = serde_json::from_reader(BufReader::new(file.take(header_len))).ok()?;
    let ends = header.as_object()?.values().filter_map(|it| it["data_offsets"][1].as_u64());
    let len = ends.max()?.checked_add(header_len)?.checked_add(prefix.len() as u64)?;
    header["index"]["shape"][0].as_u64().filter(|_| file.metadata().is_ok_and(|it| it.len() == len))
}

fn first_difference(name: &str, theirs: &Value, ours: &Value) -> Option<String> {
    if let (Value::Object(their_fields), Value::Object(our_fields)) = (theirs, ours) {
        let mut keys = our_fields.keys().chain(their_fields.keys());
        return keys.find_map(|key| first_difference(key, &theirs[key], &ours[key]));
    }
    if let (Value::Array(theirs), Value::Array(ours)) = (theirs, ours)
        && theirs.len() == ours.len()
        && ours.iter().all(Value::is_object)
    {
        return theirs
            .iter()
            .zip(ours)
            .find_map(|(theirs, ours)| first_difference(name, theirs, ours));
    }
    let [theirs, ours] = [theirs, ours].map(Value::to_string);
    (theirs != ours).then(|| format!("{} {theirs:.200}, not {ours:.200}", name.escape_debug()))
}
