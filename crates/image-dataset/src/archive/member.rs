//! Reads one member of an archive.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use flate2::Crc;
use flate2::read::DeflateDecoder;

use super::listing::{Entry, Kind};
use super::reader::ReadAt;
use super::{Archive, Fault};
use crate::{ArchiveError, DecodeError, Error, Format, Header, ImageReader};

/// The most that an image may take once it is inflated.
const MAX_IMAGE_BYTES: u32 = 1 << 30;

/// A larger member has its header checked before the rest is read.
const LARGE_IMAGE_BYTES: u32 = 1 << 24;

/// The start of an image, which nearly always holds its header.
const START_BYTES: u64 = 1 << 14;

/// An image in an archive.
#[derive(Debug, Clone, Copy)]
pub struct Member<'a> {
    pub(crate) archive: &'a Archive,
    pub(crate) entry: usize,
    pub(crate) working_directory: &'a Path,
}

impl Member<'_> {
    /// The path that it would have if its archive were a folder, as in `a.zip/cat/1.jpg`. This
    /// names it in messages, and leads to no file.
    pub fn path(&self) -> PathBuf {
        self.working_directory.join(self.archive.path_of(self.archive.name(self.entry)))
    }

    /// The file of its archive.
    pub fn archive(&self) -> PathBuf {
        self.working_directory.join(&self.archive.path)
    }

    /// Where it starts in its archive, which tells it from another of the same name.
    #[doc(hidden)]
    pub fn offset(&self) -> u64 {
        self.entry().offset
    }

    /// Reads its bytes.
    ///
    /// # Errors
    /// If the archive cannot be read or has changed, or the member is damaged or over 1 GiB.
    pub fn read(&self) -> Result<Vec<u8>, Error> {
        let file = self.archive.open(self.working_directory)?;
        self.entry().read(&file, MAX_IMAGE_BYTES).map_err(|fault| fault.at(self.path()))
    }

    /// As [`read`](Self::read), but a large member is refused early if its start shows that
    /// `reader` would refuse it.
    ///
    /// # Errors
    /// As there, or [`Error::Image`].
    #[doc(hidden)]
    pub fn read_for(&self, reader: &ImageReader) -> Result<Vec<u8>, Error> {
        if self.entry().size > LARGE_IMAGE_BYTES
            && let Err(cause @ (DecodeError::UnknownFormat | DecodeError::TooManyPixels { .. })) =
                reader.open_bytes(&self.read_start()?)
        {
            return Err(cause.in_file(self.path()).into());
        }
        self.read()
    }

    /// The header, however many pixels it states.
    pub(crate) fn header(&self) -> Result<Header, Error> {
        let reader = ImageReader::default().max_pixels(usize::MAX);
        let start = self.read_start()?;
        // Other formats may keep their orientation after their pixels.
        if let Ok(image) = reader.open_bytes(&start)
            && image.header().format() == Format::Jpeg
        {
            return Ok(image.header());
        }
        let header = reader.open_bytes(&self.read_for(&reader)?).map(|image| image.header());
        Ok(header.map_err(|cause| cause.in_file(self.path()))?)
    }

    fn read_start(&self) -> Result<Vec<u8>, Error> {
        let file = self.archive.open(self.working_directory)?;
        let start = self.entry().read_up_to(&file, MAX_IMAGE_BYTES, START_BYTES);
        start.map_err(|fault| fault.at(self.path()))
    }

    fn entry(&self) -> Entry {
        self.archive.listing.entries[self.entry]
    }
}

impl Entry {
    /// Reads all its bytes, unless it claims more than `limit`.
    pub(super) fn read(self, file: &File, limit: u32) -> Result<Vec<u8>, Fault> {
        // One byte more shows a member that inflates past its size.
        let bytes = self.read_up_to(file, limit, u64::from(self.size) + 1)?;
        if bytes.len() != self.size as usize {
            return Err(ArchiveError::damaged("its size is not the one in its header").into());
        }
        if let Kind::ZipFile { checksum, .. } = self.kind {
            let mut found = Crc::new();
            found.update(&bytes);
            if found.sum() != checksum {
                return Err(ArchiveError::damaged("its checksum is wrong").into());
            }
        }
        Ok(bytes)
    }

    fn read_up_to(self, file: &File, limit: u32, count: u64) -> Result<Vec<u8>, Fault> {
        if self.size > limit {
            return Err(ArchiveError::TooLarge { limit }.into());
        }
        let mut input = ReadAt { file, position: self.offset };
        let size = count.min(self.size.into());
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(size as usize).map_err(io::Error::from)?;
        match self.kind {
            Kind::Link => return Err(ArchiveError::Link.into()),
            Kind::Encrypted => return Err(ArchiveError::Encrypted.into()),
            Kind::Folder | Kind::Unsupported => return Err(ArchiveError::Unsupported.into()),
            Kind::ZipFile { is_deflated: true, packed_size, .. } => {
                skip_local_header(&mut input)?;
                let inflated = DeflateDecoder::new(input.take(packed_size.into()));
                inflated.take(count).read_to_end(&mut bytes)?;
            }
            Kind::ZipFile { is_deflated: false, packed_size, .. } => {
                skip_local_header(&mut input)?;
                bytes.resize(size.min(packed_size.into()) as usize, 0);
                input.read_exact(&mut bytes)?;
            }
            Kind::TarFile => {
                bytes.resize(size as usize, 0);
                input.read_exact(&mut bytes)?;
            }
        }
        Ok(bytes)
    }
}

/// A zip member's local header has 30 bytes, which end in the lengths of a name and an extra field
/// that follow. These may differ from the central directory's.
fn skip_local_header(input: &mut ReadAt<'_>) -> Result<(), Fault> {
    let mut header = [0; 30];
    input.read_exact(&mut header)?;
    if !header.starts_with(b"PK\x03\x04") {
        return Err(ArchiveError::damaged("its local header is missing").into());
    }
    let length = |at: usize| u64::from(u16::from_le_bytes([header[at], header[at + 1]]));
    input.position += length(26) + length(28);
    Ok(())
}
