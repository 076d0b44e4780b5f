//! Archives that are read as the one folder that unpacking them all would give.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::{Place, Wanted, is_clutter};
use crate::archive::Archive;
use crate::dataset::folder::{self, Folder};
use crate::dataset::{AnyLabels, OnFault, has_image_extension};
use crate::{ArchiveError, Error};

/// The folders of one archive, each with the entries of the images that lie directly in it.
struct Tree<'a> {
    folders: BTreeMap<&'a str, Vec<u32>>,
    /// How many bytes of each folder's name belong to the folders that wrap all the rest.
    wrapper_len: usize,
}

pub(super) fn join(
    archives: &[Archive],
    wanted: Wanted<'_>,
    passed_over: &mut Vec<PathBuf>,
    on_fault: OnFault<'_>,
) -> Result<(Vec<Place>, AnyLabels), Error> {
    let trees = archives.iter().map(|archive| Tree::of(archive, passed_over, on_fault));
    let mut trees = trees.collect::<Result<Vec<_>, _>>()?;
    if !trees.iter().any(Tree::has_images) {
        return Err(Error::NoSamples { path: archives[0].path.clone() });
    }
    unwrap(&mut trees, &wanted)?;

    let root =
        Folder { path: archives[0].path.clone(), within: PathBuf::new(), images: Vec::new() };
    let mut merged = BTreeMap::from([("", root)]);
    for ((number, archive), tree) in (0..).zip(archives).zip(trees) {
        for (name, entries) in tree.folders {
            let within = name.get(tree.wrapper_len..).unwrap_or_default();
            let folder = merged.entry(within).or_insert_with(|| Folder {
                path: archive.path_of(name),
                within: within.into(),
                images: Vec::new(),
            });
            folder.images.extend(entries.into_iter().map(|entry| Place { archive: number, entry }));
        }
    }
    let path_of = |&Place { archive, entry }: &Place| {
        let archive = &archives[archive as usize];
        archive.path_of(archive.name(entry as usize))
    };
    let folders = merged.into_values().collect();
    folder::arrange(folders, path_of, wanted.has_labels(), wanted.collector, on_fault)
}

/// Steps into the folders that wrap all the rest of their archives. Some archive has images.
fn unwrap(trees: &mut [Tree<'_>], wanted: &Wanted<'_>) -> Result<(), Error> {
    let mut trees: Vec<_> = trees.iter_mut().filter(|tree| tree.has_images()).collect();
    while let Some(wrappers) = trees.iter().map(|tree| tree.wrapper()).collect::<Option<Vec<_>>>() {
        // A folder of nothing but images is a class, as in `photos/cat`, or in `cat` beside another
        // archive's `dog`. Only a lone one at the top may be a mere wrapper.
        let is_flat = trees.iter().zip(&wrappers).any(|(tree, it)| tree.has_all_images_in(it));
        let is_lone = trees[0].wrapper_len == 0 && wrappers.iter().all(|&it| it == wrappers[0]);
        if is_flat && (wanted.has_labels() || !is_lone) || are_classes(&wrappers, wanted.classes)? {
            break;
        }
        for (tree, wrapper) in trees.iter_mut().zip(wrappers) {
            tree.wrapper_len = wrapper.len() + 1;
        }
    }
    Ok(())
}

/// Whether folders that each hold all of an archive are classes, as `cat` is in `cat/images`. Names
/// that differ only in their digits, as `part1` and `part2` do, are not.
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
        on_fault: OnFault<'_>,
    ) -> Result<Self, Error> {
        let mut folders = BTreeMap::<_, Vec<_>>::new();
        for entry in 0..archive.len() {
            let name = archive.name(entry);
            let parent = name.rsplit_once('/').map_or("", |(parent, _)| parent);
            match (archive.is_folder(entry), is_clutter(name)) {
                (true, true) => {}
                (true, false) => drop(folders.entry(name).or_default()),
                (false, false) if has_image_extension(name) => {
                    folders.entry(parent).or_default().push(entry as u32);
                }
                // It may stand for a class folder.
                (false, false)
                    if archive.is_link(entry) && Path::new(name).extension().is_none() =>
                {
                    let path = archive.path_of(name);
                    on_fault(Error::Archive { path, cause: ArchiveError::Link })?;
                }
                (false, _) => {
                    passed_over.push(archive.path_of(name));
                    // Many archives have no entries for folders, so only this file may show one.
                    if !is_clutter(parent) {
                        folders.entry(parent).or_default();
                    }
                }
            }
        }
        // Of two members with one name, unpacking keeps the later.
        let name = |entry: &u32| archive.name(*entry as usize);
        for images in folders.values_mut() {
            images.sort_unstable_by(|a, b| name(a).cmp(name(b)).then(b.cmp(a)));
            images.dedup_by_key(|entry| name(entry));
        }
        Ok(Self { folders, wrapper_len: 0 })
    }

    /// The next folder down that holds every image and every other folder, if there is one.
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
