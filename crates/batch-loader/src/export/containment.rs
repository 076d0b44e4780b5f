//! Checks that an export's folder is not inside the folder that its images come from.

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

/// Makes `path` absolute and resolves its symbolic links. Unlike `canonicalize`, this also works if
/// it does not exist yet.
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

/// Whether `resolved` is inside `source`, or inside the target of a symbolic link directly in
/// `source`. Class folders are often such links.
fn is_inside(resolved: &Path, source: &Path) -> bool {
    let Ok(entries) = fs::read_dir(source) else { return false };
    let links = entries.flatten().filter(|it| it.file_type().is_ok_and(|kind| kind.is_symlink()));
    let mut places = links.map(|link| link.path()).chain([source.to_owned()]);
    places.any(|place| place.canonicalize().is_ok_and(|place| resolved.starts_with(place)))
}
