//! Reads WebDataset shards. A member's *key* is its path up to the first dot of its file name, and
//! the members with the same key, such as `7.jpg` and `7.cls`, make one sample.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{EntryId, LabelSettings, is_hidden};
use crate::archive::Archive;
use crate::dataset::collector::Collector;
use crate::dataset::{AnyLabels, OnProblem, Strings, has_image_extension};
use crate::error::abbreviate;
use crate::{ArchiveError, Error};

const CLASS: &str = ".cls";
const TEXT: &str = ".txt";
const JSON: &str = ".json";

const MAX_LABEL_BYTES: u32 = 1 << 20;

/// The samples of one shard, with their labels still as text.
#[derive(Default)]
pub(super) struct Shard {
    /// The extension of the members that hold the labels, if there are any.
    extension: Option<&'static str>,
    /// The entry index of each good sample's image, in the archive's order.
    images: Vec<u32>,
    labels: Strings,
    /// The errors of the bad samples. They are found on a worker thread, and reported later in
    /// order.
    errors: Vec<Error>,
    /// The entries that belong to no sample.
    passed_over: Vec<u32>,
}

/// The members that share one key.
struct Group<'a> {
    archive: &'a Archive,
    entries: &'a [u32],
}

impl Shard {
    /// Whether the shard's labels are in `.cls` or `.txt` members.
    pub(super) const fn has_labels(&self) -> bool {
        self.extension.is_some()
    }

    /// Whether the shard's labels are in `.txt` members.
    pub(super) fn has_texts(&self) -> bool {
        self.extension == Some(TEXT)
    }

    /// Groups the members of `archive` into samples, and reads their labels. Returns `None` if it
    /// is not a shard, which means that no image shares its key with a `.cls`, `.txt` or `.json`.
    pub(super) fn read(
        archive: &Archive,
        prefers_text: bool,
        should_stop: &AtomicBool,
    ) -> Result<Option<Self>, Error> {
        let name = |entry: u32| archive.name(entry as usize);
        let files = (0..archive.len() as u32).filter(|&it| !archive.is_folder(it as usize));
        let (hidden, mut entries): (Vec<_>, _) = files.partition(|&it| is_hidden(name(it)));
        // `tar` packs a folder's files in any order, so the members of a key need not be adjacent.
        let key = |entry: u32| split_name(name(entry)).0;
        entries.sort_by_key(|&entry| key(entry));
        let groups = entries.chunk_by(|&a, &b| key(a) == key(b));
        let mut groups: Vec<_> = groups.collect();
        groups.sort_unstable_by_key(|entries| entries[0]);
        let groups = || groups.iter().map(|&entries| Group { archive, entries });

        let has = |extension: &'static str| {
            groups().any(|it| it.with(extension).next().is_some() && it.images().next().is_some())
        };
        let choices = if prefers_text { [TEXT, CLASS] } else { [CLASS, TEXT] };
        let extension = choices.into_iter().find(|&extension| has(extension));
        if extension.is_none() && !has(JSON) {
            return Ok(None);
        }

        if let Some(extension) = extension {
            let labels = groups().filter_map(|group| group.with(extension).next());
            check_total_size(archive, labels)?;
        }

        let file = archive.open(Path::new(""))?;
        let mut shard = Self { extension, ..Self::default() };
        for group in groups() {
            if should_stop.load(Relaxed) {
                return Err(Error::Stopped);
            }
            match shard.add(&group, &file) {
                Err(error @ Error::Archive { .. }) => shard.errors.push(error),
                other => other?,
            }
        }
        shard.passed_over.extend(hidden);
        Ok(Some(shard))
    }

    /// Describes the shard's labels, for an error message about shards that differ.
    pub(super) fn kind(&self) -> &'static str {
        match self.extension {
            Some(CLASS) => "a shard with .cls labels",
            Some(_) => "a shard with .txt labels",
            None => "a shard without labels",
        }
    }

    fn add(&mut self, group: &Group<'_>, file: &File) -> Result<(), Error> {
        let Some(image) = group.only(group.images(), "image")? else {
            // A `.txt` without an image may be a README, but a `.cls` without one means a lost
            // image.
            if let Some(class) = group.with(CLASS).next() {
                return Err(group.error_at(class, ArchiveError::Missing { what: "image" }));
            }
            self.passed_over.extend(group.entries);
            return Ok(());
        };
        if let Some(extension) = self.extension {
            let Some(label) = group.only(group.with(extension), extension)? else {
                return Err(group.error_at(image, ArchiveError::Missing { what: extension }));
            };
            let bytes = group.archive.read(file, label as usize, MAX_LABEL_BYTES)?;
            let text = str::from_utf8(&bytes).ok().filter(|text| !text.contains('\0'));
            let text = text.ok_or_else(|| group.error_at(label, ArchiveError::Encoding))?;
            self.labels.push(text.trim_start_matches('\u{feff}'));
        }
        self.images.push(image);
        Ok(())
    }
}

impl Group<'_> {
    fn name(&self, entry: u32) -> &str {
        self.archive.name(entry as usize)
    }

    fn images(&self) -> impl Iterator<Item = u32> {
        self.entries.iter().copied().filter(|&entry| has_image_extension(self.name(entry)))
    }

    fn with(&self, extension: &'static str) -> impl Iterator<Item = u32> {
        let has_it = move |&it: &u32| split_name(self.name(it)).1.eq_ignore_ascii_case(extension);
        self.entries.iter().copied().filter(has_it)
    }

    /// Returns the only one of `entries`, or `None` if there are none. Two or more are an error.
    fn only(
        &self,
        mut entries: impl Iterator<Item = u32>,
        what: &'static str,
    ) -> Result<Option<u32>, Error> {
        match (entries.next(), entries.next()) {
            (Some(first), Some(second)) => {
                let other = abbreviate(self.name(first));
                Err(self.error_at(second, ArchiveError::RepeatedKey { other, what }))
            }
            (only, _) => Ok(only),
        }
    }

    fn error_at(&self, entry: u32, cause: ArchiveError) -> Error {
        Error::Archive { path: self.archive.path_of(self.name(entry)), cause }
    }
}

/// Refuses `labels` that are far larger than their archive. All labels are kept in memory, so a zip
/// bomb, or a tar with many hard links to one label, could otherwise exhaust it.
fn check_total_size(archive: &Archive, labels: impl Iterator<Item = u32>) -> Result<(), Error> {
    let sizes = labels.map(|entry| archive.size(entry as usize));
    // A label over `MAX_LABEL_BYTES` is never read, so it does not count towards the total.
    let found = sizes.filter(|&size| size <= MAX_LABEL_BYTES).map(u64::from).sum();
    let limit = archive.file_len().saturating_mul(10).saturating_add(1 << 24);
    if found > limit {
        let cause = ArchiveError::LabelsTooLarge { found, limit };
        return Err(Error::Archive { path: archive.path.clone(), cause });
    }
    Ok(())
}

/// Splits a member's name into its key and its extension, at the first dot of the file name.
fn split_name(name: &str) -> (&str, &str) {
    let file = name.bytes().rposition(|byte| byte == b'/').map_or(0, |slash| slash + 1);
    let dot = name[file..].bytes().position(|byte| byte == b'.');
    name.split_at(dot.map_or(name.len(), |dot| file + dot))
}

/// Concatenates the samples of the `shards`, which must all have the same kind of labels.
pub(super) fn join(
    archives: &[Archive],
    shards: Vec<Option<Shard>>,
    settings: LabelSettings<'_>,
    passed_over: &mut Vec<PathBuf>,
    on_problem: OnProblem<'_>,
) -> Result<(Vec<EntryId>, AnyLabels), Error> {
    let extension = shards.iter().flatten().find_map(|shard| shard.extension);
    if extension.is_none() && settings.has_labels() {
        let path = archives[0].path.clone();
        return Err(Error::NoLabels { path, wanted: "labels in .cls or .txt members" });
    }
    let is_class = extension == Some(CLASS);
    // A `.cls` holds a class id, so the user's `classes` name those ids. But if any class is itself
    // an integer, the classes list the values that a `.cls` may hold instead.
    let are_names = |names: &&[String]| names.iter().all(|name| name.parse::<i64>().is_err());
    let names = settings.classes.filter(|_| is_class).filter(are_names).unwrap_or_default();
    let by_default = if is_class { Collector::any_classes() } else { Collector::texts() };
    let mut labels = settings.collector.unwrap_or(by_default);

    let mut images = Vec::with_capacity(shards.iter().flatten().map(|it| it.images.len()).sum());
    for ((number, archive), shard) in (0..).zip(archives).zip(shards) {
        let Some(shard) = shard else { continue };
        let path_of = |entry: u32| archive.path_of(archive.name(entry as usize));
        shard.errors.into_iter().try_for_each(&mut *on_problem)?;
        passed_over.extend(shard.passed_over.into_iter().map(path_of));
        let mut texts = shard.labels.iter();
        for entry in shard.images {
            let added = texts.next().map_or(Ok(()), |text| {
                let name = text.trim().parse().ok().and_then(|id: usize| names.get(id));
                labels.add(name.map_or(text, String::as_str))
            });
            match added {
                Ok(()) => images.push(EntryId { archive: number, entry }),
                Err(cause) => on_problem(Error::Label { path: path_of(entry), cause })?,
            }
        }
    }
    Ok((images, labels.finish()))
}
