//! Stamps: hashes that change whenever a file or an archive member is modified. The disk cache and
//! exports use them to notice changed images.

use std::fs;
use std::path::Path;

use image_dataset::Member;
use xxhash_rust::xxh3::xxh3_64;

/// A hash of a file's inode, size and timestamps. The device number is left out, because it may
/// change each time the file system is mounted.
#[cfg(unix)]
pub(crate) fn file_stamp(path: &Path) -> Option<u64> {
    use std::os::unix::fs::MetadataExt;
    let file = fs::metadata(path).ok()?;
    let times = [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()];
    let identity = [file.ino(), file.size()].map(u64::to_le_bytes);
    Some(xxh3_64([&identity[..], &times.map(i64::to_le_bytes)].concat().as_flattened()))
}

/// A hash of a file's contents, since other systems have no inode number to identify it by.
#[cfg(not(unix))]
pub(crate) fn file_stamp(path: &Path) -> Option<u64> {
    fs::read(path).ok().map(|bytes| xxh3_64(&bytes))
}

/// A hash of the archive's stamp and of the member's offset in it.
#[cfg(unix)]
pub(crate) fn member_stamp(member: Member<'_>) -> Option<u64> {
    let words = [file_stamp(&member.archive())?, member.offset()];
    Some(xxh3_64(words.map(u64::to_le_bytes).as_flattened()))
}

#[cfg(not(unix))]
pub(crate) fn member_stamp(member: Member<'_>) -> Option<u64> {
    member.read().ok().map(|bytes| xxh3_64(&bytes))
}
