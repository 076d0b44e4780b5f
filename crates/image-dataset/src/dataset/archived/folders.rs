//! Reads archives as the single folder that unpacking them all would give.
//!
//! Archives often have a *wrapper*: one top folder, such as `train/`, that contains everything
//! else. Wrappers are stripped, so that the folders inside them become the classes.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::{EntryId, LabelSettings, is_hidden};
use crate::archive::Archive;
use crate::dataset::folder::{self, Folder};
use crate::dataset::{AnyLabels, OnProblem, has_image_extension};
use crate::{ArchiveError, Error};

/// The folder structure of one archive.
struct Tree<'a> {
    /// Each folder's path, and the entry indices of the images directly in it.
    folders: BTreeMap<&'a str, Vec<u32>>,
    /// The length in bytes of the wrappers at the start of each folder's path, with the final
    /// slash.
    wrapper_len: usize,
}

/// Merges the folders of all the `archives`, and returns their images in order, with the labels.
pub(super) fn join(
    archives: &[Archive],
    settings: LabelSettings<'_>,
    passed_over: &mut Vec<PathBuf>,
    on_problem: OnProblem<'_>,
) -> Result<(Vec<EntryId>, AnyLabels), Error> {
    let trees = archives.iter().map(|archive| Tree::of(archive, passed_over, on_problem));
    let mut trees = trees.collect::<Result<Vec<_>, _>>()?;
    if !trees.iter().any(Tree::has_images) {
        return Err(Error::NoSamples { path: archives[0].path.clone() });
    }
    strip_wrappers(&mut trees, &settings)?;

    let root =
        Folder { path: archives[0].path.clone(), relative: PathBuf::new(), images: Vec::new() };
    let mut merged = BTreeMap::from([("", root)]);
    for ((number, archive), tree) in (0..).zip(archives).zip(trees) {
        for (name, entries) in tree.folders {
            let relative = name.get(tree.wrapper_len..).unwrap_or_default();
            let folder = merged.entry(relative).or_insert_with(|| Folder {
                path: archive.path_of(name),
                relative: relative.into(),
                images: Vec::new(),
            });
            folder
                .images
                .extend(entries.into_iter().map(|entry| EntryId { archive: number, entry }));
        }
    }
    let path_of = |&EntryId { archive, entry }: &EntryId| {
        let archive = &archives[archive as usize];
        archive.path_of(archive.name(entry as usize))
    };
    let folders = merged.into_values().collect();
    folder::sort_and_label(folders, path_of, settings.has_labels(), settings.collector, on_problem)
}

/// Strips wrappers from all the `trees` together, one level at a time. At least one must have
/// images.
fn strip_wrappers(trees: &mut [Tree<'_>], settings: &LabelSettings<'_>) -> Result<(), Error> {
    let mut trees: Vec<_> = trees.iter_mut().filter(|tree| tree.has_images()).collect();
    while let Some(wrappers) = trees.iter().map(|tree| tree.wrapper()).collect::<Option<Vec<_>>>() {
        // A folder that directly holds all the images is a class, as in `photos/cat`, or `cat`
        // beside another archive's `dog`. The exception is a top folder that all archives share,
        // when no labels were asked for.
        let is_flat = trees.iter().zip(&wrappers).any(|(tree, it)| tree.has_all_images_in(it));
        let is_lone = trees[0].wrapper_len == 0 && wrappers.iter().all(|&it| it == wrappers[0]);
        if is_flat && (settings.has_labels() || !is_lone)
            || are_classes(&wrappers, settings.classes)?
        {
            break;
        }
        for (tree, wrapper) in trees.iter_mut().zip(wrappers) {
            tree.wrapper_len = wrapper.len() + 1;
        }
    }
    Ok(())
}

/// Decides whether `folders`, one from each archive, are classes (as in `cat/images`) or wrappers.
/// Given `classes` decide. Otherwise they are wrappers if their names differ only in digits, as
/// `part1` and `part2` do, and any other names are an error.
fn are_classes(folders: &[&str], classes: Option<&[String]>) -> Result<bool, Error> {
    let names: Vec<_> = folders.iter().filter_map(|folder| folder.rsplit('/').next()).collect();
    if let Some(classes) = classes {
        let names: HashSet<_> = names.into_iter().collect();
        return Ok(classes.iter().any(|class| names.contains(class.as_str())));
    }
    let letters = |name: &str| name.replace(char::is_numeric, "");
    match names.iter().find(|name| letters(name) != letters(names[0])) {
        Some(&other) => Err(Error::UnclearWrappers { first: names[0].into(), other: other.into() }),
        None => Ok(false),
    }
}

impl<'a> Tree<'a> {
    fn of(
        archive: &'a Archive,
        passed_over: &mut Vec<PathBuf>,
        on_problem: OnProblem<'_>,
    ) -> Result<Self, Error> {
        let mut folders = BTreeMap::<_, Vec<_>>::new();
        for entry in 0..archive.len() {
            let name = archive.name(entry);
            let parent = name.rsplit_once('/').map_or("", |(parent, _)| parent);
            match (archive.is_folder(entry), is_hidden(name)) {
                (true, true) => {}
                (true, false) => drop(folders.entry(name).or_default()),
                (false, false) if has_image_extension(name) => {
                    folders.entry(parent).or_default().push(entry as u32);
                }
                // A link without an extension may point to a class folder, which must not be lost.
                (false, false)
                    if archive.is_link(entry) && Path::new(name).extension().is_none() =>
                {
                    let path = archive.path_of(name);
                    on_problem(Error::Archive { path, cause: ArchiveError::Link })?;
                }
                (false, _) => {
                    passed_over.push(archive.path_of(name));
                    // Many archives have no entries for folders, so this file may be the only sign
                    // of an empty class.
                    if !is_hidden(parent) {
                        folders.entry(parent).or_default();
                    }
                }
            }
        }
        // If two members have the same name, keep the later one, as unpacking would.
        let name = |entry: &u32| archive.name(*entry as usize);
        for images in folders.values_mut() {
            images.sort_unstable_by(|a, b| name(a).cmp(name(b)).then(b.cmp(a)));
            images.dedup_by_key(|entry| name(entry));
        }
        Ok(Self { folders, wrapper_len: 0 })
    }

    /// The next wrapper: the folder one level down that contains all images and all other folders.
    fn wrapper(&self) -> Option<&'a str> {
        let mut wrapper = None;
        for (&name, images) in &self.folders {
            if name.len() <= self.wrapper_len {
                if images.is_empty() {
                    continue;
                }
                return None;
            }
            let slash = name[self.wrapper_len..].find('/');
            let top = slash.map_or(name, |slash| &name[..self.wrapper_len + slash]);
            if *wrapper.get_or_insert(top) != top {
                return None;
            }
        }
        wrapper
    }

    fn has_images(&self) -> bool {
        self.folders.values().any(|images| !images.is_empty())
    }

    fn has_all_images_in(&self, folder: &str) -> bool {
        self.folders.iter().all(|(&name, images)| name == folder || images.is_empty())
    }
}
