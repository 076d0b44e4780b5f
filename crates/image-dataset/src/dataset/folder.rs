use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{AnyLabels, Classes, ImageDataset, Paths, has_image_extension};
use crate::Error;

pub(super) fn scan(root: &Path) -> Result<ImageDataset, Error> {
    let (mut loose, mut nested) = (Vec::new(), Vec::new());
    let walk = WalkDir::new(root).min_depth(1).follow_links(true).into_iter();
    for entry in walk.filter_entry(|entry| !is_clutter(entry.file_name())) {
        match entry {
            Ok(entry) if entry.file_type().is_file() && has_image_extension(entry.path()) => {
                if entry.depth() == 1 { &mut loose } else { &mut nested }.push(entry.into_path());
            }
            Ok(_) => {}
            Err(error) if error.depth() > 0 && error.path().is_some_and(is_harmless_link) => {}
            Err(error) => return Err(walk_error(root, error)),
        }
    }

    loose.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    let (paths, labels) = match (loose.first(), nested.iter().min()) {
        (None, None) => return Err(Error::NoSamples { path: root.to_owned() }),
        (Some(loose), Some(nested)) => {
            return Err(Error::MixedFolder { loose: loose.clone(), nested: nested.clone() });
        }
        (Some(_), None) => (loose, AnyLabels::None),
        (None, Some(_)) => classify(root, &nested),
    };
    Ok(ImageDataset { root: root.to_owned(), paths: Paths::Found(paths), labels })
}

fn is_clutter(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") || name == "__MACOSX"
}

/// A link that dangles never reaches the filter. It matters if it may stand for an image or a
/// folder.
fn is_harmless_link(path: &Path) -> bool {
    let is_other_file = path.extension().is_some() && !has_image_extension(path) && !path.exists();
    is_other_file || path.file_name().is_some_and(is_clutter)
}

fn walk_error(root: &Path, error: walkdir::Error) -> Error {
    let path = error.path().unwrap_or(root).to_owned();
    match error.loop_ancestor().map(Path::to_owned) {
        Some(ancestor) => Error::LinkLoop { link: path, ancestor },
        None => Error::Io {
            path,
            cause: error.into_io_error().unwrap_or_else(|| std::io::ErrorKind::Other.into()),
        },
    }
}

/// Torchvision sorts the classes by name, their folders by the whole path as text, and then the
/// files.
fn classify(root: &Path, images: &[PathBuf]) -> (Vec<PathBuf>, AnyLabels) {
    let keys = images.iter().map(|path| {
        let class = path.strip_prefix(root).ok().and_then(|below| below.iter().next());
        (class.unwrap_or_default(), path.parent().map(Path::as_os_str), path.as_os_str())
    });
    let mut keys: Vec<_> = keys.collect();
    keys.sort_unstable();

    let mut classes = Classes { names: Vec::new(), ids: Vec::with_capacity(keys.len()) };
    for (id, members) in (0..).zip(keys.chunk_by(|a, b| a.0 == b.0)) {
        classes.names.push(members[0].0.display().to_string());
        classes.ids.extend(members.iter().map(|_| id));
    }
    (keys.iter().map(|&(_, _, path)| path.into()).collect(), AnyLabels::Classes(classes))
}
