use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

/// Has `write` fill a file that appears at `file` whole or not at all, even if the process is
/// killed, the disk fills or the power fails.
///
/// Until then it is a hidden file beside `file`, named `.NAME.XXXXXX.partial`, which only a kill
/// can leave behind.
///
/// # Errors
/// Those of `write` and of the file system. Whatever stood at `file` is then untouched.
pub fn write_whole(
    file: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let (Some(folder), Some(name)) = (file.parent(), file.file_name()) else {
        return Err(io::ErrorKind::IsADirectory.into());
    };
    // A name may already be as long as the file system allows.
    let name = name.to_string_lossy();
    let prefix = format!(".{}.", &name[..name.floor_char_boundary(100)]);
    // Unlike `tempfile`'s own way to create it, this gives the usual permissions.
    let create = |path: &Path| File::create_new(path);
    let partial =
        tempfile::Builder::new().prefix(&prefix).suffix(".partial").make_in(folder, create)?;

    let mut buffered = BufWriter::new(partial.as_file());
    write(&mut buffered)?;
    buffered.into_inner()?.sync_data()?;
    partial.persist(file)?;
    Ok(())
}
