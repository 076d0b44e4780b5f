//! Atomic file writes, by way of a temporary file and a rename.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

/// What [`write_whole`] does about a file that is already there.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Existing {
    /// Replaces the file and keeps its permissions. A symbolic link is followed.
    Replace,
    /// Fails with [`io::ErrorKind::AlreadyExists`], even if the file was created during the write.
    Refuse,
}

/// Writes `file` atomically, with the contents that `write` produces. The file appears complete or
/// not at all, even if the process is killed, the disk fills up or the power fails.
///
/// The data first goes to a temporary file in the same directory, named `.NAME.XXXXXX.partial`.
/// That file is left behind only if the process is killed.
///
/// # Errors
/// If `write` or the file system fails, or if `file` is a directory, a pipe or a device. Any
/// existing file is then unchanged.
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

    // The name is truncated because it may already be as long as the file system allows.
    let name = name.to_string_lossy();
    let prefix = format!(".{}.", &name[..name.floor_char_boundary(100)]);
    // `File::create_new` follows the umask, whereas `tempfile` would make the file owner-only.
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

/// Follows any symbolic links at `file`. Unlike `canonicalize`, it works when the target does not
/// exist yet.
fn link_target(file: &Path) -> io::Result<PathBuf> {
    // This exceeds every operating system's own limit, which the caller's `fs::metadata` has
    // already enforced. It is reached only if links are changed concurrently.
    const MAX_LINKS: usize = 64;
    let mut file = file.to_owned();
    for _ in 0..MAX_LINKS {
        if !file.is_symlink() {
            return Ok(file);
        }
        let target = file.read_link()?;
        file.pop();
        file.push(target);
    }
    Err(super::not_a_file())
}
