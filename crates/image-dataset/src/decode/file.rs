//! Reading no more of a file than the job needs.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use super::{Format, Header, buffers};
use crate::Error;

/// A file is refused after this much if it is no image. Small images need no second read.
const FIRST_READ: u64 = 1 << 16;

/// A larger file is worth a look at its header before it is read.
const LARGE_FILE: u64 = 1 << 24;

/// Most headers end within one page.
const HEADER_READ: usize = 1 << 12;

/// Memory for the bytes of one file after another.
#[derive(Debug, Default)]
pub struct FileBuffer(Vec<u8>);

impl FileBuffer {
    pub(super) fn read(&mut self, path: &Path, max_pixels: usize) -> Result<&[u8], Error> {
        let (bytes, unreadable) = (&mut self.0, Error::unreadable(path));
        buffers::release_if_huge(bytes);
        bytes.clear();
        bytes.reserve(FIRST_READ as usize);

        let mut file = File::open(path).map_err(unreadable)?;
        if (&file).take(FIRST_READ).read_to_end(bytes).map_err(unreadable)? as u64 == FIRST_READ {
            Format::of(bytes).map_err(|cause| cause.in_file(path))?;
            if file.metadata().map_err(unreadable)?.len() > LARGE_FILE {
                read_header(path)?.check_pixels(max_pixels).map_err(|it| it.in_file(path))?;
            }
            file.read_to_end(bytes).map_err(unreadable)?;
        }
        Ok(bytes)
    }
}

pub(super) fn read_header(path: &Path) -> Result<Header, Error> {
    let unreadable = Error::unreadable(path);
    let mut file = Watched { file: File::open(path).map_err(unreadable)?, failure: None };
    let header = Header::read(&mut BufReader::with_capacity(HEADER_READ, &mut file));
    match file.failure {
        Some(cause) => Err(unreadable(cause)),
        None => header.map_err(|cause| cause.in_file(path)),
    }
}

/// Keeps a failure of the disk apart from damage to the image, which codecs mix up.
struct Watched {
    file: File,
    failure: Option<io::Error>,
}

impl Read for Watched {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.file.read(buffer) {
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                Err(cause) => return Err(self.failure.insert(cause).kind().into()),
                done => return done,
            }
        }
    }
}

impl Seek for Watched {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}
