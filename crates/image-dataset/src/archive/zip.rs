//! Builds the index of a zip archive from its central directory.

use std::borrow::Cow;
use std::fs::File;
use std::io::{Read, Seek};

use zip::CompressionMethod;
use zip::read::{Config, ZipFileEntry};
use zip::result::ZipError;
use zip::unstable::read::ZipIterable;

use super::listing::{Entry, Kind, Listing, saturate};
use super::reader::HeaderReader;
use super::{OnPosition, RawError};
use crate::ArchiveError;

pub(super) fn list(
    file: &File,
    len: u64,
    on_position: OnPosition<'_>,
) -> Result<Listing, RawError> {
    // `ZipIterable` streams the entries, where `ZipArchive` would keep hundreds of bytes for each.
    let mut reader = HeaderReader::new(file, len);
    let mut archive = ZipIterable::try_new(&mut reader, Config::default())?;
    let mut listing = Listing::default();
    let mut packed = 0_u64;
    for member in archive.files()? {
        let member = member?;
        // In some zip bombs, many members share the same compressed bytes. Their sizes then add up
        // to more than the file's.
        packed = packed.saturating_add(member.compressed_size());
        if packed > len {
            return Err(ArchiveError::damaged("its members claim more bytes than it has").into());
        }
        if on_position(packed).is_break() {
            return Err(RawError::Stopped);
        }
        // Many programs write UTF-8 names without setting the flag for it, and some on Windows use
        // backslashes.
        let name = str::from_utf8(member.name_raw()).map(Cow::from).or_else(|_| member.name())?;
        let size = saturate(member.size());
        let entry = Entry { offset: member.header_start(), size, kind: kind_of(&member) };
        listing.push(&name.replace('\\', "/"), entry)?;
    }
    // The loop trusts the stated number of members, which wraps around at 65,536 in programs
    // without Zip64. An end record must follow the last one, or else samples would go missing
    // unnoticed.
    if listing.entries.is_empty() {
        // An empty zip is nothing but its end record.
        reader.rewind()?;
    }
    let mut signature = [0; 4];
    reader.read_exact(&mut signature)?;
    if !matches!(&signature, b"PK\x05\x05" | b"PK\x05\x06" | b"PK\x06\x06") {
        return Err(ArchiveError::Miscounted { stated: listing.entries.len() }.into());
    }
    listing.shrink_to_fit();
    Ok(listing)
}

fn kind_of(member: &ZipFileEntry<'_>) -> Kind {
    let is_deflated = member.compression() == CompressionMethod::DEFLATE;
    if member.is_dir() {
        Kind::Folder
    } else if member.is_symlink() {
        Kind::Link
    } else if member.encrypted() {
        Kind::Encrypted
    } else if is_deflated || member.compression() == CompressionMethod::STORE {
        let packed_size = saturate(member.compressed_size());
        Kind::ZipFile { is_deflated, packed_size, checksum: member.crc32() }
    } else {
        Kind::Unsupported
    }
}

impl From<ZipError> for RawError {
    fn from(error: ZipError) -> Self {
        match error {
            ZipError::Io(cause) => cause.into(),
            other => ArchiveError::damaged(other).into(),
        }
    }
}
