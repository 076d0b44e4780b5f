//! File readers that seek without a system call, because archive parsers seek at every entry.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

/// The most bytes that may be read between two seeks. The `tar` crate reads a long name into memory
/// whatever size it claims, so this bounds its memory.
const MAX_HEADER_BYTES: usize = 1 << 24;

/// Reads a file from `position` on with `pread`, which needs no separate seek.
pub(super) struct ReadAt<'a> {
    pub(super) file: &'a File,
    pub(super) position: u64,
}

impl Read for ReadAt<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // Only a damaged header gives so large an offset. The OS would reject it as invalid, so
        // report the end of the file instead.
        if self.position > i64::MAX as u64 / 2 {
            return Ok(0);
        }
        #[cfg(unix)]
        let count = std::os::unix::fs::FileExt::read_at(self.file, buffer, self.position)?;
        #[cfg(windows)]
        let count = std::os::windows::fs::FileExt::seek_read(self.file, buffer, self.position)?;
        self.position += count as u64;
        Ok(count)
    }
}

/// A buffered reader for an archive's headers, which keeps its buffer when it seeks.
pub(super) struct HeaderReader<'a> {
    inner: BufReader<ReadAt<'a>>,
    len: u64,
    read_since_seek: usize,
    /// Whether any read reached the end of the file.
    pub(super) reached_end: bool,
}

impl<'a> HeaderReader<'a> {
    pub(super) fn new(file: &'a File, len: u64) -> Self {
        let inner = BufReader::new(ReadAt { file, position: 0 });
        Self { inner, len, read_since_seek: 0, reached_end: false }
    }
}

impl Read for HeaderReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.read_since_seek > MAX_HEADER_BYTES {
            return Err(io::Error::other("a header is longer than 16 MiB"));
        }
        let count = self.inner.read(buffer)?;
        self.read_since_seek += count;
        self.reached_end |= count == 0 && !buffer.is_empty();
        Ok(count)
    }
}

impl Seek for HeaderReader<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let buffered = self.inner.buffer().len();
        let here = self.inner.get_ref().position - buffered as u64;
        let target = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(distance) => here.checked_add_signed(distance),
            SeekFrom::End(distance) => self.len.checked_add_signed(distance),
        };
        let target = target.ok_or(io::ErrorKind::UnexpectedEof)?;
        match target.checked_sub(here) {
            Some(ahead) if ahead <= buffered as u64 => self.inner.consume(ahead as usize),
            _ => {
                self.inner.consume(buffered);
                self.inner.get_mut().position = target;
            }
        }
        self.read_since_seek = 0;
        Ok(target)
    }
}
