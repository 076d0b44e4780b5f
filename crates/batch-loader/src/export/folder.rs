//! The files of an export: their names, and whose they are.

use std::collections::HashSet;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;
use std::{fs, path};

use batch_structure::{Existing, write_whole};
use serde_json::Value;

use super::{Export, Preview};
use crate::Error;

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
    pub(super) fn open(export: &Export, job: Value, rank: usize) -> Result<Self, Error> {
        let path = export.folder.clone();
        let unwritable = |cause| Error::Write { path: path.clone(), cause };
        if let Some(source_folder) = export.source_folder.clone()
            && is_inside(&resolve(&path).map_err(unwritable)?, &source_folder)
        {
            return Err(Error::InsideSource { folder: path, source_folder });
        }
        fs::create_dir_all(&path).map_err(unwritable)?;
        let name = |entry: io::Result<fs::DirEntry>| Ok(entry?.file_name().display().to_string());
        let names = fs::read_dir(&path).and_then(|entries| entries.map(name).collect());
        let names = names.map_err(unwritable)?;

        // Listing comes first, because another rank may be starting too: it claims, then writes.
        let mut folder = Self { path, job, rank, names, is_claimed: false };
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

    /// A kill leaves the file that was being written. Those of other ranks may still be growing.
    fn remove_partial_files(&self) -> Result<(), Error> {
        for name in &self.names {
            let meant =
                name.strip_prefix('.').and_then(|it| it.strip_suffix(".partial")?.rsplit_once('.'));
            if meant
                .and_then(|(meant, _)| parse_name(meant))
                .is_some_and(|(_, rank, _)| rank == self.rank)
            {
                let path = self.path.join(name);
                fs::remove_file(&path).map_err(|cause| Error::Write { path, cause })?;
            }
        }
        Ok(())
    }

    /// Marks the folder as this job's. That waits for the first batch, so that a job that fails at
    /// once leaves the folder free for a mended one.
    pub(super) fn claim(&mut self) -> Result<(), Error> {
        if self.is_claimed {
            return Ok(());
        }
        let path = self.path.join(JOB_FILE);
        match write_whole(&path, Existing::Refuse, |out| writeln!(out, "{:#}", self.job)) {
            Ok(()) => {}
            Err(cause)
                if cause.kind() == io::ErrorKind::AlreadyExists && self.holds_this_job()? => {}
            Err(cause) => return Err(Error::Write { path, cause }),
        }
        self.is_claimed = true;
        Ok(())
    }

    /// The epochs of which this rank has a file.
    pub(super) fn epochs_begun(&self) -> HashSet<u64> {
        let files = self.names.iter().filter_map(|name| parse_name(name));
        files.filter(|&(_, rank, _)| rank == self.rank).map(|(epoch, ..)| epoch).collect()
    }

    pub(super) fn written_at(&self, plan: &sampling::Batch) -> Option<SystemTime> {
        fs::metadata(self.batch_file(plan)).and_then(|metadata| metadata.modified()).ok()
    }

    pub(super) fn batch_file(&self, plan: &sampling::Batch) -> PathBuf {
        self.path.join(batch_name(plan.epoch(), self.rank, plan.step()))
    }

    pub(super) fn lacks_preview(&self) -> bool {
        !self.names.iter().any(|name| name == PREVIEW_FILE)
    }

    pub(super) fn write_preview(&self, preview: &Preview) -> Result<(), Error> {
        let path = self.path.join(PREVIEW_FILE);
        write_whole(&path, Existing::Replace, |out| preview.write_png(out))
            .map_err(|cause| Error::Write { path, cause })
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

/// Where `path` is or, once it is made, will be.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let mut resolved = PathBuf::new();
    for component in path::absolute(path)?.components() {
        match component {
            Component::ParentDir => drop(resolved.pop()),
            _ => resolved.push(component),
        }
        resolved = resolved.canonicalize().unwrap_or(resolved);
    }
    Ok(resolved)
}

/// Class folders are often links to somewhere else. A list file has nothing inside it.
fn is_inside(resolved: &Path, source: &Path) -> bool {
    let Ok(entries) = fs::read_dir(source) else { return false };
    let links = entries.flatten().filter(|it| it.file_type().is_ok_and(|kind| kind.is_symlink()));
    let mut places = links.map(|link| link.path()).chain([source.to_owned()]);
    places.any(|place| place.canonicalize().is_ok_and(|place| resolved.starts_with(place)))
}

fn first_difference(name: &str, theirs: &Value, ours: &Value) -> Option<String> {
    if let (Value::Object(their_fields), Value::Object(our_fields)) = (theirs, ours) {
        let mut keys = our_fields.keys().chain(their_fields.keys());
        return keys.find_map(|key| first_difference(key, &theirs[key], &ours[key]));
    }
    let [theirs, ours] = [theirs, ours].map(Value::to_string);
    (theirs != ours).then(|| format!("{name} {theirs:.200}, not {ours:.200}"))
}
