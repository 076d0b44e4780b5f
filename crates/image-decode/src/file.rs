//! Reads image files, stopping early for a file that is not an image or has too many pixels.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use crate::error::{Error, Result};
use crate::format::Format;
use crate::header::Header;
use crate::{codec, memory};

/// The size of the first read, after which the format is checked. Small images need no second read.
const FIRST_READ: u64 = 1 << 16;

/// A file larger than this has its header checked before the rest is read.
const LARGE_FILE: u64 = 1 << 24;

/// The buffer size for reading only a header. Most headers fit in it.
const HEADER_READ: usize = 1 << 12;

/// Reusable memory for the bytes of one file at a time.
#[derive(Debug, Default)]
pub struct FileBuffer(Vec<u8>);

impl FileBuffer {
    /// Reads the whole file, unless it is large and `check` refuses its header.
    pub(crate) fn read(
        &mut self,
        path: &Path,
        check: impl FnOnce(Header) -> Result<()>,
    ) -> Result<&[u8], Error> {
        let bytes = &mut self.0;
        memory::release_if_huge(bytes);
        bytes.clear();
        bytes.reserve(FIRST_READ as usize);

        let io_error = Error::io(path);
        let mut file = File::open(path).map_err(io_error)?;
        if (&file).take(FIRST_READ).read_to_end(bytes).map_err(io_error)? as u64 == FIRST_READ {
            Format::detect(bytes).map_err(|cause| cause.in_file(path))?;
            if file.metadata().map_err(io_error)?.len() > LARGE_FILE {
                check(read_header(path)?).map_err(|cause| cause.in_file(path))?;
            }
            file.read_to_end(bytes).map_err(io_error)?;
        }
        Ok(bytes)
    }
}

pub(crate) fn read_header(path: &Path) -> Result<Header, Error> {
    let mut file = ErrorRecorder { file: File::open(path).map_err(Error::io(path))?, error: None };
    let header = codec::read_header(&mut BufReader::with_capacity(HEADER_READ, &mut file));
    match file.error {
        Some(cause) => Err(Error::io(path)(cause)),
        None => header.map_err(|cause| cause.in_file(path)),
    }
}

/// A file that records its I/O errors. Codecs report a failed read as a damaged image, and this
/// lets the caller report the real cause.
struct ErrorRecorder {
    file: File,
    error: Option<io::Error>,
}

impl Read for ErrorRecorder {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.file.read(buffer) {
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                Err(cause) => return Err(self.error.insert(cause).kind().into()),
                done => return done,
            }
        }
    }
}

impl Seek for ErrorRecorder {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}
