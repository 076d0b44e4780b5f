//! The platform-specific parts of the disk cache: permissions, free space and timestamps.

#[cfg(not(unix))]
pub(super) use other::*;
#[cfg(unix)]
pub(super) use unix::*;

#[cfg(unix)]
mod unix {
    use std::fs::{self, DirBuilder, File, Metadata, OpenOptions};
    use std::io;
    use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
    use std::path::Path;
    use std::time::{Duration, SystemTime};

    use rustix::fs::OFlags;
    use rustix::process::geteuid;

    /// The name of this user's subfolder. It contains the user id, so that several users can share
    /// one cache directory.
    pub(crate) fn own_name() -> String {
        format!("dataprep-cache-{}", geteuid().as_raw())
    }

    pub(crate) fn is_own(metadata: &Metadata) -> bool {
        metadata.uid() == geteuid().as_raw()
    }

    /// Creates `folder` if it is missing, and returns whether only this user can write to it.
    pub(crate) fn create_private(folder: &Path) -> io::Result<bool> {
        let metadata = fs::symlink_metadata(folder).or_else(|_| {
            DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
            fs::symlink_metadata(folder)
        })?;
        Ok(metadata.is_dir() && is_own(&metadata) && metadata.mode() & 0o022 == 0)
    }

    /// The options for opening any file of the cache. Symbolic links are not followed, since writing
    /// through one would overwrite an unrelated file, and a named pipe does not block.
    pub(crate) fn private_file() -> OpenOptions {
        let mut options = File::options();
        options.mode(0o600).custom_flags((OFlags::NOFOLLOW | OFlags::NONBLOCK).bits() as i32);
        options
    }

    /// Whether a tenth of the disk stays free after writing `bytes` more. Like `df`, this ignores
    /// the blocks that are reserved for root.
    pub(crate) fn leaves_a_tenth_free(folder: &Path, bytes: u64) -> io::Result<bool> {
        let disk = rustix::fs::statvfs(folder)?;
        let usable = disk.f_blocks.saturating_sub(disk.f_bfree).saturating_add(disk.f_bavail);
        Ok(disk.f_bavail.saturating_sub(usable / 10).saturating_mul(disk.f_frsize) >= bytes)
    }

    pub(crate) fn changed(file: &Metadata) -> Option<SystemTime> {
        let seconds = Duration::from_secs(file.ctime().try_into().ok()?);
        let nanoseconds = Duration::from_nanos(file.ctime_nsec().try_into().ok()?);
        SystemTime::UNIX_EPOCH.checked_add(seconds.checked_add(nanoseconds)?)
    }
}

/// On other systems, the cache inherits the permissions of its directory, and free space is not
/// checked.
#[cfg(not(unix))]
mod other {
    use std::fs::{self, File, Metadata, OpenOptions};
    use std::io;
    use std::path::Path;
    use std::time::SystemTime;

    pub(crate) fn own_name() -> String {
        "dataprep-cache".to_owned()
    }

    pub(crate) fn is_own(_: &Metadata) -> bool {
        true
    }

    pub(crate) fn create_private(folder: &Path) -> io::Result<bool> {
        fs::create_dir_all(folder).map(|()| true)
    }

    pub(crate) fn private_file() -> OpenOptions {
        File::options()
    }

    #[expect(clippy::unnecessary_wraps, reason = "the Unix version can fail")]
    pub(crate) fn leaves_a_tenth_free(_: &Path, _: u64) -> io::Result<bool> {
        Ok(true)
    }

    /// Timestamps are not needed on these systems, where a file's cache key is a hash of its
    /// contents.
    pub(crate) fn changed(_: &Metadata) -> Option<SystemTime> {
        None
    }
}
