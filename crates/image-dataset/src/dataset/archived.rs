//! Builds a data set from archives. They are read either as WebDataset [`shard`]s, or as the
//! [`folders`] that they would unpack to.

mod folders;
mod shard;

use std::collections::HashSet;
use std::fs;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::collector::Collector;
use super::files::{Files, Paths};
use super::members::{EntryId, Members};
use super::{ImageDataset, LabelKind, OnProblem, OnProgress, folder, has_image_extension};
use crate::archive::{Archive, OnPosition};
use crate::{ArchiveError, Error, Progress, threads};
use shard::Shard;

/// The unit in which indexing reports its progress.
const MEGABYTE: u64 = 1_000_000;

/// The user's settings for the labels.
pub(super) struct LabelSettings<'a> {
    pub(super) kind: Option<LabelKind>,
    pub(super) classes: Option<&'a [String]>,
    /// The collector that the settings call for, or `None` if the archives decide the kind of
    /// labels.
    pub(super) collector: Option<Collector>,
}

impl LabelSettings<'_> {
    const fn has_labels(&self) -> bool {
        self.kind.is_some() || self.classes.is_some()
    }
}

/// Opens the archives at `paths`, which must not be empty, as one data set.
pub(super) fn open(
    paths: &[PathBuf],
    settings: LabelSettings<'_>,
    passed_over: &mut Vec<PathBuf>,
    on_problem: OnProblem<'_>,
    progress: OnProgress<'_>,
) -> Result<ImageDataset, Error> {
    let prefers_text = settings.kind == Some(LabelKind::Text);
    let (archives, shards): (Vec<_>, Vec<_>) =
        index_all(paths, prefers_text, progress)?.into_iter().unzip();

    let (images, labels) = if are_shards(&archives, &shards, &settings)? {
        check_alike(&archives, &shards)?;
        shard::join(&archives, shards, settings, passed_over, on_problem)?
    } else {
        folders::join(&archives, settings, passed_over, on_problem)?
    };
    let root = paths[0].parent().unwrap_or(&paths[0]).to_owned();
    let files = Files::new(root, Paths::Archived(Members { archives, images }));
    Ok(ImageDataset { files, labels })
}

/// Decides whether to read the archives as shards, or as the folders that they would unpack to.
fn are_shards(
    archives: &[Archive],
    shards: &[Option<Shard>],
    settings: &LabelSettings<'_>,
) -> Result<bool, Error> {
    // Class folders with a caption beside each image look like a shard with `.txt` labels.
    for (archive, shard) in archives.iter().zip(shards) {
        if shard.as_ref().is_some_and(Shard::has_texts) && has_several_image_folders(archive) {
            // `tar` and `zip` store an entry for each folder, and WebDataset's writers store none.
            let is_packed_folder = || (0..archive.len()).any(|entry| archive.is_folder(entry));
            match (settings.kind, settings.classes) {
                (Some(LabelKind::Class), _) | (None, Some(_)) => return Ok(false),
                (None, None) if is_packed_folder() => {
                    let path = archive.path.clone();
                    return Err(Error::Archive { path, cause: ArchiveError::FoldersOrTexts });
                }
                _ => {}
            }
        }
    }
    // A shard whose only other members are `.json` has no labels. If labels were asked for, they
    // must come from its folder names.
    Ok(shards.iter().flatten().any(|shard| shard.has_labels() || !settings.has_labels()))
}

/// Whether the images are spread over two or more folders, with none at the top.
fn has_several_image_folders(archive: &Archive) -> bool {
    let names = (0..archive.len()).map(|entry| archive.name(entry));
    let images = names.filter(|name| has_image_extension(name) && !is_hidden(name));
    let folders: HashSet<_> = images.map(|name| Some(name.rsplit_once('/')?.0)).collect();
    folders.len() > 1 && !folders.contains(&None)
}

/// Fails unless all archives are shards with the same kind of labels.
fn check_alike(archives: &[Archive], shards: &[Option<Shard>]) -> Result<(), Error> {
    // A program that writes shards may leave an empty one at the end.
    let mut kinds = (archives.iter().zip(shards))
        .filter(|(archive, _)| archive.len() > 0)
        .map(|(archive, shard)| (&archive.path, shard.as_ref().map_or("not a shard", Shard::kind)));
    if let Some((first, first_kind)) = kinds.next()
        && let Some((other, other_kind)) = kinds.find(|&(_, kind)| kind != first_kind)
    {
        let (first, other) = (first.clone(), other.clone());
        return Err(Error::UnlikeArchives { first, first_kind, other, other_kind });
    }
    Ok(())
}

/// Indexes the archives on threads, and reads the labels of those that are shards.
fn index_all(
    paths: &[PathBuf],
    prefers_text: bool,
    progress: OnProgress<'_>,
) -> Result<Vec<(Archive, Option<Shard>)>, Error> {
    let total: u64 = paths.iter().flat_map(fs::metadata).map(|file| file.len()).sum();
    let done = AtomicU64::new(0);
    let should_stop = AtomicBool::new(false);
    let index_one = |(): &mut (), number: usize| {
        let mut reported = 0;
        let on_position: OnPosition<'_> = &mut |position| {
            if position >= reported + MEGABYTE {
                done.fetch_add(position - reported, Relaxed);
                reported = position;
            }
            if should_stop.load(Relaxed) {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        let archive = Archive::index(&paths[number], on_position)?;
        let shard = Shard::read(&archive, prefers_text, &should_stop)?;
        Ok((archive, shard))
    };

    let mut indexed = Vec::with_capacity(paths.len());
    let keep = |_, outcome: Result<_, Error>| {
        indexed.push(outcome.inspect_err(|_| should_stop.store(true, Relaxed))?);
        Ok(())
    };
    let report = |_| {
        let [done, total] = [done.load(Relaxed), total].map(|bytes| (bytes / MEGABYTE) as usize);
        let flow = progress(Progress { done, total });
        should_stop.fetch_or(flow.is_break(), Relaxed);
        flow
    };
    threads::for_each(paths.len(), None, index_one, keep, report)?;
    Ok(indexed)
}

/// Whether any component of `name` is hidden, as macOS's `._a.jpg` and `__MACOSX` are.
fn is_hidden(name: &str) -> bool {
    name.split('/').any(|part| folder::is_hidden(part.as_ref()))
}
