//! Reads one member of an archive.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use flate2::Crc;
use flate2::read::DeflateDecoder;

use super::listing::{Entry, Kind};
use super::reader::ReadAt;
use super::{Archive, RawError};
use crate::{ArchiveError, DecodeError, Error, Format, Header, ImageReader};

/// The largest uncompressed size that an image in an archive may have.
const MAX_IMAGE_BYTES: u32 = 1 << 30;

/// A member larger than this has its image header checked before the rest is read.
const LARGE_IMAGE_BYTES: u32 = 1 << 24;

/// How many bytes are read to parse an image's header. Nearly all headers fit.
const START_BYTES: u64 = 1 << 14;

/// An image in an archive.
#[derive(Debug, Clone, Copy)]
pub struct Member<'a> {
    pub(crate) archive: &'a Archive,
    pub(crate) entry: usize,
    pub(crate) working_directory: &'a Path,
}

impl Member<'_> {
    /// The path that the member would have if its archive were a folder, as in `a.zip/cat/1.jpg`.
    /// It is for messages only, and does not exist on disk.
    pub fn path(&self) -> PathBuf {
        self.working_directory.join(self.archive.path_of(self.archive.name(self.entry)))
    }

    /// The path of the archive that holds the member.
    pub fn archive(&self) -> PathBuf {
        self.working_directory.join(&self.archive.path)
    }

    /// The member's offset in its archive, which distinguishes it from others with the same name.
    #[doc(hidden)]
    pub fn offset(&self) -> u64 {
        self.entry().offset
    }

    /// Reads the member's bytes, decompressing them if need be.
    ///
    /// # Errors
    /// If the archive cannot be read or has changed, or the member is damaged or over 1 GiB.
    pub fn read(&self) -> Result<Vec<u8>, Error> {
        let file = self.archive.open(self.working_directory)?;
        self.entry().read(&file, MAX_IMAGE_BYTES).map_err(|error| error.at(self.path()))
    }

    /// Like [`read`](Self::read), but fails without reading all of a large member if its first
    /// bytes show that `reader` cannot decode it.
    ///
    /// # Errors
    /// As for [`read`](Self::read), or [`Error::Image`].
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

    /// Parses the image's header, without applying any limit on its pixels.
    pub(crate) fn header(&self) -> Result<Header, Error> {
        let reader = ImageReader::default().max_pixels(usize::MAX);
        let start = self.read_start()?;
        // A JPEG's EXIF orientation precedes its pixels. Other formats may store it at the end.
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
        start.map_err(|error| error.at(self.path()))
    }

    fn entry(&self) -> Entry {
        self.archive.listing.entries[self.entry]
    }
}

impl Entry {
    /// Reads the entry and verifies its size and any checksum. Fails if it claims over `limit`
    /// bytes.
    pub(super) fn read(self, file: &File, limit: u32) -> Result<Vec<u8>, RawError> {
        // Asking for one extra byte detects a member that inflates to more than its stated size.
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

    /// Reads the entry's first `count` bytes. Fails if the whole entry claims over `limit` bytes.
    fn read_up_to(self, file: &File, limit: u32, count: u64) -> Result<Vec<u8>, RawError> {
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

/// Moves `input` past a zip member's local header. That has 30 bytes, ending in the lengths of the
/// name and the extra field that follow. These lengths may differ from those in the central
/// directory.
fn skip_local_header(input: &mut ReadAt<'_>) -> Result<(), RawError> {
    let mut header = [0; 30];
    input.read_exact(&mut header)?;
    if !header.starts_with(b"PK\x03\x04") {
        return Err(ArchiveError::damaged("its local header is missing").into());
    }
    let length = |at: usize| u64::from(u16::from_le_bytes([header[at], header[at + 1]]));
    input.position += length(26) + length(28);
    Ok(())
}
