//! Readers that make seeking free, since archives' parsers seek at every entry.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

/// The `tar` crate reads a long name into memory, whatever size it claims.
const MAX_HEADER_BYTES: usize = 1 << 24;

/// Reads a file from a `position` on, with one system call for each read.
pub(super) struct ReadAt<'a> {
    pub(super) file: &'a File,
    pub(super) position: u64,
}

impl Read for ReadAt<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // The system refuses such a position, which only a damaged header gives.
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
    pub(super) has_met_end: bool,
}

impl<'a> HeaderReader<'a> {
    pub(super) fn new(file: &'a File, len: u64) -> Self {
        let inner = BufReader::new(ReadAt { file, position: 0 });
        Self { inner, len, read_since_seek: 0, has_met_end: false }
    }
}

impl Read for HeaderReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.read_since_seek > MAX_HEADER_BYTES {
            return Err(io::Error::other("a header is longer than 16 MiB"));
        }
        let count = self.inner.read(buffer)?;
        self.read_since_seek += count;
        self.has_met_end |= count == 0 && !buffer.is_empty();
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
