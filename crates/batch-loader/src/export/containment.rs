//! Whether one folder lies inside another.

use std::path::{self, Component, Path, PathBuf};
use std::{fs, io};

use crate::Error;

pub(super) fn check_outside(folder: &Path, source: &Path) -> Result<(), Error> {
    let resolved = resolve(folder).map_err(|cause| Error::Write { path: folder.into(), cause })?;
    if is_inside(&resolved, source) {
        return Err(Error::InsideSource { folder: folder.into(), source_folder: source.into() });
    }
    Ok(())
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

/// Class folders are often links to somewhere else.
fn is_inside(resolved: &Path, source: &Path) -> bool {
    let Ok(entries) = fs::read_dir(source) else { return false };
    let links = entries.flatten().filter(|it| it.file_type().is_ok_and(|kind| kind.is_symlink()));
    let mut places = links.map(|link| link.path()).chain([source.to_owned()]);
    places.any(|place| place.canonicalize().is_ok_and(|place| resolved.starts_with(place)))
}
