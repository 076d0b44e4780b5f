//! The store in files: one for each picture, named by its key.
//!
//! Reading takes no lock. Adding a file locks `usage`, which holds the size of them all, so that
//! any number of processes keep to one limit. The system frees the lock of a process that dies.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use ndarray::ArrayView3;

use super::{entry, folder};
use crate::Error;

const EXTENSION: &str = "pixels";

/// A file takes whole blocks of the disk, and this is their usual size.
const BLOCK: u64 = 4096;

/// The clock behind a file's times ticks at least this often on the usual local file systems.
const TICK: Duration = Duration::from_millis(10);

pub(super) struct DiskStore {
    /// A folder of this user's alone, inside the one that was given.
    folder: PathBuf,
    limit: Option<u64>,
}

impl DiskStore {
    pub(super) fn open(parent: &Path, limit: Option<usize>) -> Result<Self, Error> {
        let cannot_write = |cause| Error::Write { path: parent.to_owned(), cause };
        let folder = std::path::absolute(parent).map_err(cannot_write)?.join(folder::own_name());
        match folder::create_private(&folder) {
            Ok(true) => {}
            Ok(false) => return Err(Error::CacheNotPrivate { folder }),
            Err(cause)
                if matches!(cause.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded) => {}
            Err(cause) => return Err(cannot_write(cause)),
        }
        Ok(Self { folder, limit: limit.map(|bytes| bytes as u64) })
    }

    fn path(&self, key: u128) -> PathBuf {
        self.folder.join(format!("{key:032x}.{EXTENSION}"))
    }

    pub(super) fn get<'a>(&self, key: u128, buffer: &'a mut Vec<u8>) -> Option<ArrayView3<'a, u8>> {
        let file = File::open(self.path(key)).ok()?;
        // The folder may have been deleted, and made again by someone else.
        let metadata = file.metadata().ok().filter(folder::is_own)?;
        entry::read(file, metadata.len(), key, buffer)
    }

    /// Keeps `pixels` if there is room.
    pub(super) fn put(&self, key: u128, pixels: &ArrayView3<'_, u8>) -> io::Result<()> {
        if !folder::create_private(&self.folder)? {
            return Err(ErrorKind::PermissionDenied.into());
        }
        let path = self.path(key);
        // A file that is there is damaged or still being written, and has been counted.
        let file = File::options().write(true).open(&path).or_else(|_| {
            self.add_file(&path, entry::file_len(pixels.len()).next_multiple_of(BLOCK))
        })?;
        entry::write(file, key, pixels)
    }

    /// Makes a new file, and counts the `bytes` that it will take.
    fn add_file(&self, path: &Path, bytes: u64) -> io::Result<File> {
        let mut usage = Usage::lock(&self.folder)?;
        let total = usage.read().map_or_else(|| self.count(&mut usage), Ok)?.saturating_add(bytes);
        let has_room = match self.limit {
            // The file `usage` takes a block too.
            Some(limit) => total <= limit.saturating_sub(BLOCK),
            None => folder::leaves_a_tenth_free(&self.folder, bytes)?,
        };
        if !has_room {
            return Err(ErrorKind::StorageFull.into());
        }
        let file = folder::private_file().create_new(true).open(path)?;
        usage.write(total)?;
        Ok(file)
    }

    /// Adds up the files, when `usage` is new or damaged.
    fn count(&self, usage: &mut Usage) -> io::Result<u64> {
        let files = fs::read_dir(&self.folder)?.flatten();
        let own = files.filter(|file| file.path().extension().is_some_and(|it| it == EXTENSION));
        let sizes =
            own.filter_map(|file| file.metadata().ok()?.len().checked_next_multiple_of(BLOCK));
        let total = sizes.fold(0, u64::saturating_add);
        usage.write(total).map(|()| total)
    }
}

/// The locked file that holds the bytes in use, followed by their complement as a check.
struct Usage(File);

impl Usage {
    fn lock(folder: &Path) -> io::Result<Self> {
        let file = folder::private_file().read(true).create(true).open(folder.join("usage"))?;
        file.lock().map(|()| Self(file))
    }

    fn read(&mut self) -> Option<u64> {
        let mut words = [0_u64; 2];
        self.0.read_exact(bytemuck::bytes_of_mut(&mut words)).ok()?;
        (words[0] == !words[1]).then_some(words[0])
    }

    fn write(&mut self, bytes: u64) -> io::Result<()> {
        self.0.rewind()?;
        self.0.write_all(bytemuck::bytes_of(&[bytes, !bytes]))
    }
}

impl Drop for Usage {
    /// Closing alone would leave the lock with any child that has been forked meanwhile.
    fn drop(&mut self) {
        self.0.unlock().ok();
    }
}

/// Two writes within one tick of the clock leave a file with the same times. So a file that has
/// only just been written is not read until any further write would change its key.
pub(super) fn wait_for_next_tick(path: &Path) {
    let age = fs::metadata(path).ok().and_then(|file| folder::changed(&file)?.elapsed().ok());
    thread::sleep(age.map_or(Duration::ZERO, |age| TICK.saturating_sub(age)));
}
