use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

/// What [`write_whole`] does about a file that is already there.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Existing {
    /// Replaces it, following a link and keeping its permissions.
    Replace,
    /// Fails with [`io::ErrorKind::AlreadyExists`], even if it has only just appeared.
    Refuse,
}

/// Has `write` fill a file that appears at `file` whole or not at all, even if the process is
/// killed, the disk fills or the power fails.
///
/// Until then it is a hidden file beside `file`, named `.NAME.XXXXXX.partial`, which only a kill
/// can leave behind.
///
/// # Errors
/// Those of `write` and of the file system, or if `file` is a folder, a pipe or a device. Whatever
/// stood at `file` is then untouched.
pub fn write_whole(
    file: &Path,
    existing: Existing,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let old = match fs::metadata(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        found => Some(found?),
    };
    let file = if existing == Existing::Replace { &link_target(file)? } else { file };
    let place = file.parent().zip(file.file_name());
    let Some((folder, name)) = place.filter(|_| old.as_ref().is_none_or(fs::Metadata::is_file))
    else {
        return Err(super::not_a_file());
    };

    // A name may already be as long as the file system allows.
    let name = name.to_string_lossy();
    let prefix = format!(".{}.", &name[..name.floor_char_boundary(100)]);
    // Unlike `tempfile`'s own way to create it, this gives the usual permissions.
    let create = |path: &Path| File::create_new(path);
    let partial =
        tempfile::Builder::new().prefix(&prefix).suffix(".partial").make_in(folder, create)?;
    if let Some(old) = old {
        partial.as_file().set_permissions(old.permissions())?;
    }

    let mut buffered = BufWriter::new(partial.as_file());
    write(&mut buffered)?;
    buffered.into_inner()?.sync_data()?;
    match existing {
        Existing::Replace => partial.persist(file)?,
        Existing::Refuse => partial.persist_noclobber(file)?,
    };
    Ok(())
}

/// Where any links at `file` lead. Unlike `canonicalize`, it needs no file to be there yet.
fn link_target(file: &Path) -> io::Result<PathBuf> {
    // More than any system follows, so only links that change meanwhile can reach it.
    const MOST_LINKS: usize = 64;
    let mut file = file.to_owned();
    for _ in 0..MOST_LINKS {
        if !file.is_symlink() {
            return Ok(file);
        }
        let target = file.read_link()?;
        file.pop();
        file.push(target);
    }
    Err(super::not_a_file())
}
