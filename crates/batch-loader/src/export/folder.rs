//! An export's folder: the names of its files, and the check that they belong to this export.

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
    /// The export's settings, as `dataprep.json` stores them.
    job: Value,
    rank: usize,
    /// The names of the files that were in the folder when it was opened.
    names: Vec<String>,
    /// Whether the folder has a `dataprep.json` that matches `job`.
    is_claimed: bool,
}

impl Folder {
    pub(super) fn open(path: &Path, job: Value, rank: usize) -> Result<Self, Error> {
        let unwritable = |cause| Error::Write { path: path.to_owned(), cause };
        fs::create_dir_all(path).map_err(unwritable)?;
        let name = |entry: io::Result<fs::DirEntry>| Ok(entry?.file_name().display().to_string());
        let names = fs::read_dir(path).and_then(|entries| entries.map(name).collect());
        let names = names.map_err(unwritable)?;

        // The folder is listed before `dataprep.json` is read, because another rank may be starting
        // too. Ranks write that file first, so any batch file in the listing is already covered by
        // it.
        let mut folder = Self { path: path.to_owned(), job, rank, names, is_claimed: false };
        folder.is_claimed = folder.has_matching_settings()?;
        let is_ours = |name: &&String| *name == PREVIEW_FILE || parse_name(name).is_some();
        if !folder.is_claimed
            && let Some(name) = folder.names.iter().filter(is_ours).min()
        {
            return Err(Error::ForeignFile { file: folder.path.join(name) });
        }
        folder.remove_partial_files()?;
        Ok(folder)
    }

    /// Whether `dataprep.json` exists and matches this export. A mismatch is an error.
    fn has_matching_settings(&self) -> Result<bool, Error> {
        let file = self.path.join(JOB_FILE);
        let stored = match File::open(&file) {
            // Parsing while reading means that a huge unrelated file is rejected at its first bytes.
            Ok(stored) => serde_json::from_reader(BufReader::new(stored)),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(false),
            Err(cause) => return Err(Error::Write { path: file, cause }),
        };
        // Our settings are also serialised and parsed again, since that can change a float's last
        // digit.
        let ours = serde_json::from_str(&self.job.to_string());
        let (Ok(theirs), Ok(ours)) = (stored, ours) else {
            return Err(Error::ForeignFile { file });
        };
        match first_difference("", &theirs, &ours) {
            Some(difference) => Err(Error::OtherJob { folder: self.path.clone(), difference }),
            None => Ok(true),
        }
    }

    /// Deletes the temporary files that a killed run left behind.
    ///
    /// Other ranks may still be writing theirs. So this deletes only this rank's batch files, and a
    /// temporary copy of a shared file only once the real one exists.
    pub(super) fn remove_partial_files(&self) -> Result<(), Error> {
        let is_left_over = |name: &&String| {
            let final_name =
                name.strip_prefix('.').and_then(|it| it.strip_suffix(".partial")?.rsplit_once('.'));
            final_name.is_some_and(|(final_name, _)| match final_name {
                JOB_FILE | PREVIEW_FILE => self.path.join(final_name).exists(),
                _ => parse_name(final_name).is_some_and(|(_, rank, _)| rank == self.rank),
            })
        };
        self.names.iter().filter(is_left_over).try_for_each(|name| remove(&self.path.join(name)))
    }

    /// Writes a file that several ranks may write at once. If another rank wins, that is not an
    /// error. It shows either as the file already existing, or as our temporary file having been
    /// deleted.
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

    /// Writes `dataprep.json`, if it is missing. This is called only once a batch is ready, so that
    /// an export that fails immediately can be retried with other settings.
    pub(super) fn claim(&mut self) -> Result<(), Error> {
        if !self.is_claimed {
            self.write_shared(JOB_FILE, Existing::Refuse, |out| writeln!(out, "{:#}", self.job))?;
            self.is_claimed = self.has_matching_settings()?;
        }
        Ok(())
    }

    /// The (epoch, step) of each of this rank's batch files that existed when the folder was
    /// opened.
    pub(super) fn steps_found(&self) -> BTreeSet<(u64, usize)> {
        let files = self.names.iter().filter_map(|name| parse_name(name));
        let own = files.filter(|&(_, rank, _)| rank == self.rank);
        own.map(|(epoch, _, step)| (epoch, step)).collect()
    }

    /// Whether the batch's file is complete, has no skipped samples, and was made from images with
    /// this `stamp`.
    pub(super) fn is_up_to_date(&self, plan: &sampling::Batch, stamp: Stamp) -> bool {
        let rows = File::open(self.batch_file(plan)).ok().and_then(|file| count_rows(&file));
        rows == Some(plan.indices().len() as u64)
            && stamp.is_in(&self.stamps_file(plan), plan.step())
    }

    /// Records a batch's new `stamp`, just before the batch is saved. The old batch file is deleted
    /// first, so that a crash cannot leave it paired with the new stamp.
    pub(super) fn prepare_save(&self, plan: &sampling::Batch, stamp: Stamp) -> Result<(), Error> {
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

    /// Whether this rank should write the preview. Rank 0 always does, so the final preview is up
    /// to date and does not depend on which rank ran first. Other ranks write one only if there is
    /// none.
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

/// The inverse of [`batch_name`]: returns (epoch, rank, step).
fn parse_name(name: &str) -> Option<(u64, usize, usize)> {
    let mut numbers = name.split(['-', '.']).skip(1).step_by(2);
    let (epoch, rank, step) = (numbers.next()?, numbers.next()?, numbers.next()?);
    let (epoch, rank, step) = (epoch.parse().ok()?, rank.parse().ok()?, step.parse().ok()?);
    (name == batch_name(epoch, rank, step)).then_some((epoch, rank, step))
}

/// The number of samples in a safetensors batch file, or `None` if its length does not match its
/// header.
fn count_rows(mut file: &File) -> Option<u64> {
    let mut prefix = [0; 8];
    file.read_exact(&mut prefix).ok()?;
    let header_len = u64::from_le_bytes(prefix);
    let header: Value = serde_json::from_reader(BufReader::new(file.take(header_len))).ok()?;
    let ends = header.as_object()?.values().filter_map(|it| it["data_offsets"][1].as_u64());
    let len = ends.max()?.checked_add(header_len)?.checked_add(prefix.len() as u64)?;
    header["index"]["shape"][0].as_u64().filter(|_| file.metadata().is_ok_and(|it| it.len() == len))
}

/// Describes the first field in which the stored settings (`theirs`) differ from `ours`. `name` is
/// the key of the two values.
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
