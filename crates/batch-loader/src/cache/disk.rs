//! The disk cache. Each image is one file, which is named after its key.
//!
//! Reading takes no lock. To add an entry, a process locks the file `usage`, which holds the total
//! size of all entries, so any number of processes respect one limit. If a process dies, the
//! operating system releases its lock.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use ndarray::ArrayView3;

use super::{entry, folder};
use crate::Error;

const EXTENSION: &str = "pixels";

/// The usual block size of a file system. Each file's size is rounded up to it when counting usage.
const BLOCK: u64 = 4096;

/// The resolution of file timestamps: on common local file systems it is this or finer.
const TICK: Duration = Duration::from_millis(10);

pub(super) struct DiskStore {
    /// The user's private subfolder of the cache directory.
    folder: PathBuf,
    /// The maximum total size in bytes. Without one, a tenth of the disk is left free.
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
        let file = folder::private_file().read(true).open(self.path(key)).ok()?;
        // The file's owner is checked, because another user could have recreated the folder since
        // it was opened.
        let metadata = file.metadata().ok().filter(folder::is_own)?;
        entry::read(file, metadata.len(), key, buffer)
    }

    /// Writes an entry for `pixels`, if there is room.
    pub(super) fn put(&self, key: u128, pixels: &ArrayView3<'_, u8>) -> io::Result<()> {
        if !folder::create_private(&self.folder)? {
            return Err(ErrorKind::PermissionDenied.into());
        }
        let path = self.path(key);
        // If the file exists, it is damaged or another process is still writing it. Its size is
        // already counted, so it is overwritten in place.
        let file = folder::private_file().write(true).open(&path).or_else(|_| {
            self.add_file(&path, entry::file_len(pixels.len()).next_multiple_of(BLOCK))
        })?;
        entry::write(file, key, pixels)
    }

    /// Creates an entry's file and adds its `bytes` to the usage, unless that would exceed the
    /// limit.
    fn add_file(&self, path: &Path, bytes: u64) -> io::Result<File> {
        let mut usage = Usage::lock(&self.folder)?;
        let total = usage.read().map_or_else(|| self.count(&mut usage), Ok)?.saturating_add(bytes);
        let has_room = match self.limit {
            // One disk block of the limit is reserved for the file `usage`.
            Some(limit) => total <= limit.saturating_sub(BLOCK),
            None => folder::leaves_a_tenth_free(&self.folder, bytes)?,
        };
        if !has_room {
            return Err(ErrorKind::StorageFull.into());
        }
        let file = folder::private_file().write(true).create_new(true).open(path)?;
        usage.write(total)?;
        Ok(file)
    }

    /// Recomputes the usage from the entries' sizes, for when the file `usage` is new or damaged.
    fn count(&self, usage: &mut Usage) -> io::Result<u64> {
        let files = fs::read_dir(&self.folder)?.flatten();
        let own = files.filter(|file| file.path().extension().is_some_and(|it| it == EXTENSION));
        let sizes =
            own.filter_map(|file| file.metadata().ok()?.len().checked_next_multiple_of(BLOCK));
        let total = sizes.fold(0, u64::saturating_add);
        usage.write(total).map(|()| total)
    }
}

/// The file `usage`, while this process has it locked. It holds the number of bytes in use,
/// followed by that number's bitwise complement to detect damage.
struct Usage(File);

impl Usage {
    fn lock(folder: &Path) -> io::Result<Self> {
        let path = folder.join("usage");
        let file = folder::private_file().read(true).write(true).create(true).open(path)?;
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
    /// Unlocks explicitly, because a child process forked in the meantime shares the file
    /// descriptor, and would keep the lock after this one is closed.
    fn drop(&mut self) {
        self.0.unlock().ok();
    }
}

/// Sleeps until the timestamp of the file at `path` is at least one clock tick old.
///
/// Cache keys include a file's timestamps, and two writes within one tick get the same timestamp.
/// Waiting before reading the file ensures that any later write changes its key.
pub(super) fn wait_for_next_tick(path: &Path) {
    let age = fs::metadata(path).ok().and_then(|file| folder::changed(&file)?.elapsed().ok());
    thread::sleep(age.map_or(Duration::ZERO, |age| TICK.saturating_sub(age)));
}
