//! WebDataset shards, in which the members of one key are one sample.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{Place, Wanted, is_clutter};
use crate::archive::Archive;
use crate::dataset::collector::Collector;
use crate::dataset::{AnyLabels, OnFault, Strings, has_image_extension};
use crate::error::brief;
use crate::{ArchiveError, Error};

const CLASS: &str = ".cls";
const TEXT: &str = ".txt";
const JSON: &str = ".json";

const MAX_LABEL_BYTES: u32 = 1 << 20;

#[derive(Default)]
pub(super) struct Shard {
    /// The extension of its labels, if it has any.
    extension: Option<&'static str>,
    /// The entries of the good samples' images, in the archive's order.
    images: Vec<u32>,
    labels: Strings,
    faults: Vec<Error>,
    /// The entries that belong to no sample.
    passed_over: Vec<u32>,
}

/// The members of one key.
struct Group<'a> {
    archive: &'a Archive,
    entries: &'a [u32],
}

impl Shard {
    /// Whether its labels are in `.cls` or `.txt` members.
    pub(super) const fn has_labels(&self) -> bool {
        self.extension.is_some()
    }

    /// Whether its labels are in `.txt` members.
    pub(super) fn has_texts(&self) -> bool {
        self.extension == Some(TEXT)
    }

    /// `None` unless an image of the `archive` has a `.cls`, a `.txt` or a `.json` of its key.
    pub(super) fn read(
        archive: &Archive,
        prefers_text: bool,
        is_over: &AtomicBool,
    ) -> Result<Option<Self>, Error> {
        let name = |entry: u32| archive.name(entry as usize);
        let files = (0..archive.len() as u32).filter(|&it| !archive.is_folder(it as usize));
        let (clutter, mut entries): (Vec<_>, _) = files.partition(|&it| is_clutter(name(it)));
        // `tar` packs a folder in any order, so a key's members need not be neighbours.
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
            if is_over.load(Relaxed) {
                return Err(Error::Stopped);
            }
            match shard.add(&group, &file) {
                Err(fault @ Error::Archive { .. }) => shard.faults.push(fault),
                other => other?,
            }
        }
        shard.passed_over.extend(clutter);
        Ok(Some(shard))
    }

    /// Completes "it is …".
    pub(super) fn kind(&self) -> &'static str {
        match self.extension {
            Some(CLASS) => "a shard with .cls labels",
            Some(_) => "a shard with .txt labels",
            None => "a shard without labels",
        }
    }

    fn add(&mut self, group: &Group<'_>, file: &File) -> Result<(), Error> {
        let Some(image) = group.only(group.images(), "image")? else {
            // A lone text may be a note, but a lone class has lost its image.
            if let Some(class) = group.with(CLASS).next() {
                return Err(group.fault(class, ArchiveError::Missing { what: "image" }));
            }
            self.passed_over.extend(group.entries);
            return Ok(());
        };
        if let Some(extension) = self.extension {
            let Some(label) = group.only(group.with(extension), extension)? else {
                return Err(group.fault(image, ArchiveError::Missing { what: extension }));
            };
            let bytes = group.archive.read(file, label as usize, MAX_LABEL_BYTES)?;
            let text = str::from_utf8(&bytes).ok().filter(|text| !text.contains('\0'));
            let text = text.ok_or_else(|| group.fault(label, ArchiveError::Encoding))?;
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

    /// The one of `entries`, if there is any. Two are an error.
    fn only(
        &self,
        mut entries: impl Iterator<Item = u32>,
        what: &'static str,
    ) -> Result<Option<u32>, Error> {
        match (entries.next(), entries.next()) {
            (Some(first), Some(second)) => {
                let other = brief(self.name(first));
                Err(self.fault(second, ArchiveError::RepeatedKey { other, what }))
            }
            (only, _) => Ok(only),
        }
    }

    fn fault(&self, entry: u32, cause: ArchiveError) -> Error {
        Error::Archive { path: self.archive.path_of(self.name(entry)), cause }
    }
}

/// Refuses `labels` that are far larger than their archive. All labels are kept in memory, so a zip
/// bomb, or a tar with many hard links to one label, could otherwise exhaust it.
fn check_total_size(archive: &Archive, labels: impl Iterator<Item = u32>) -> Result<(), Error> {
    let sizes = labels.map(|entry| archive.size(entry as usize));
    // A label over the limit for one is never read.
    let found = sizes.filter(|&size| size <= MAX_LABEL_BYTES).map(u64::from).sum();
    let limit = archive.file_len().saturating_mul(10).saturating_add(1 << 24);
    if found > limit {
        let cause = ArchiveError::LabelsTooLarge { found, limit };
        return Err(Error::Archive { path: archive.path.clone(), cause });
    }
    Ok(())
}

/// A member's key and its extension, which starts at the first dot of the file's name.
fn split_name(name: &str) -> (&str, &str) {
    let file = name.bytes().rposition(|byte| byte == b'/').map_or(0, |slash| slash + 1);
    let dot = name[file..].bytes().position(|byte| byte == b'.');
    name.split_at(dot.map_or(name.len(), |dot| file + dot))
}

/// Lays the `shards` of the `archives` end to end. All have the same kind of labels.
pub(super) fn join(
    archives: &[Archive],
    shards: Vec<Option<Shard>>,
    wanted: Wanted<'_>,
    passed_over: &mut Vec<PathBuf>,
    on_fault: OnFault<'_>,
) -> Result<(Vec<Place>, AnyLabels), Error> {
    let extension = shards.iter().flatten().find_map(|shard| shard.extension);
    if extension.is_none() && wanted.has_labels() {
        let path = archives[0].path.clone();
        return Err(Error::NoLabels { path, wanted: "labels in .cls or .txt members" });
    }
    let is_class = extension == Some(CLASS);
    // A `.cls` is an id, so given classes are the ids' names, unless they are numbers themselves.
    let are_names = |names: &&[String]| names.iter().all(|name| name.parse::<i64>().is_err());
    let names = wanted.classes.filter(|_| is_class).filter(are_names).unwrap_or_default();
    let by_default = if is_class { Collector::any_classes() } else { Collector::texts() };
    let mut labels = wanted.collector.unwrap_or(by_default);

    let mut images = Vec::with_capacity(shards.iter().flatten().map(|it| it.images.len()).sum());
    for ((number, archive), shard) in (0..).zip(archives).zip(shards) {
        let Some(shard) = shard else { continue };
        let path_of = |entry: u32| archive.path_of(archive.name(entry as usize));
        shard.faults.into_iter().try_for_each(&mut *on_fault)?;
        passed_over.extend(shard.passed_over.into_iter().map(path_of));
        let mut texts = shard.labels.iter();
        for entry in shard.images {
            let added = texts.next().map_or(Ok(()), |text| {
                let name = text.trim().parse().ok().and_then(|id: usize| names.get(id));
                labels.add(name.map_or(text, String::as_str))
            });
            match added {
                Ok(()) => images.push(Place { archive: number, entry }),
                Err(cause) => on_fault(Error::Label { path: path_of(entry), cause })?,
            }
        }
    }
    Ok((images, labels.finish()))
}
