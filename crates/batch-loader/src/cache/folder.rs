//! What the store in files needs of the operating system: privacy, and the disk's free space.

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

    use rustix::process::geteuid;

    /// Each user has a folder of their own, so that several can be given the same place.
    pub(crate) fn own_name() -> String {
        format!("dataprep-cache-{}", geteuid().as_raw())
    }

    pub(crate) fn is_own(metadata: &Metadata) -> bool {
        metadata.uid() == geteuid().as_raw()
    }

    /// Makes `folder` if it is missing, and tells whether only this user can change what it holds.
    pub(crate) fn create_private(folder: &Path) -> io::Result<bool> {
        let metadata = fs::symlink_metadata(folder).or_else(|_| {
            DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
            fs::symlink_metadata(folder)
        })?;
        Ok(metadata.is_dir() && is_own(&metadata) && metadata.mode() & 0o022 == 0)
    }

    pub(crate) fn private_file() -> OpenOptions {
        let mut options = File::options();
        options.write(true).mode(0o600);
        options
    }

    /// As `df` does, this leaves out the blocks that only the superuser may take.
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

/// Other systems leave privacy to the folder that was given, and only a limit bounds the cache.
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
        let mut options = File::options();
        options.write(true);
        options
    }

    pub(crate) fn leaves_a_tenth_free(_: &Path, _: u64) -> io::Result<bool> {
        Ok(true)
    }

    /// A file's key is a hash of its bytes here, so its times do not matter.
    pub(crate) fn changed(_: &Metadata) -> Option<SystemTime> {
        None
    }
}
