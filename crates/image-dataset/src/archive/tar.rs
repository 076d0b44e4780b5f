//! Builds the index of a tar archive from its headers.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;

use tar::EntryType;

use super::listing::{Entry, Kind, Listing, push_normalized, saturate};
use super::reader::{HeaderReader, ReadAt};
use super::{OnPosition, RawError};
use crate::ArchiveError;
use crate::error::escape_bytes;

/// A tar is made of blocks of this many bytes.
const BLOCK: u64 = 512;

/// The magic bytes of each compression format, and the program that decompresses it.
const COMPRESSORS: [(&[u8], &str); 4] =
    [(b"\x1f\x8b", "gzip"), (b"BZh", "bzip2"), (b"\xfd7zXZ", "xz"), (b"\x28\xb5\x2f\xfd", "zstd")];

pub(super) fn list(
    file: &File,
    len: u64,
    on_position: OnPosition<'_>,
) -> Result<Listing, RawError> {
    let mut reader = HeaderReader::new(file, len);
    let mut listing = Listing::default();
    let outcome = read_headers(&mut reader, len, &mut listing, on_position);
    if let Err(RawError::Archive(_)) = outcome {
        if listing.entries.is_empty() {
            refuse_compressed(file)?;
        }
        if reader.reached_end {
            return Err(ArchiveError::CutShort.into());
        }
    }
    outcome?;
    listing.shrink_to_fit();
    Ok(listing)
}

fn read_headers(
    reader: &mut HeaderReader<'_>,
    len: u64,
    listing: &mut Listing,
    on_position: OnPosition<'_>,
) -> Result<(), RawError> {
    let mut archive = tar::Archive::new(reader);
    // By default, parsing stops at the first block of zeros. That would lose the members after a
    // zeroed header, or those of all but the first of several concatenated tars.
    archive.set_ignore_zeros(true);
    let mut hard_links = Vec::new();
    let mut end = 0;
    for member in archive.entries_with_seek()? {
        let member = member?;
        let (offset, size) = (member.raw_file_position(), member.size());
        let kind = match member.header().entry_type() {
            EntryType::Regular | EntryType::Continuous => Kind::TarFile,
            EntryType::Directory => Kind::Folder,
            EntryType::Link | EntryType::Symlink => Kind::Link,
            _ => Kind::Unsupported,
        };
        // A sparse file occupies fewer bytes in the archive than its size.
        let is_sparse = member.header().entry_type().is_gnu_sparse();
        end = offset.saturating_add(if is_sparse { member.header().entry_size()? } else { size });
        if end > len {
            return Err(ArchiveError::CutShort.into());
        }
        if on_position(end).is_break() {
            return Err(RawError::Stopped);
        }
        if member.header().entry_type().is_hard_link() {
            let mut target = String::new();
            let given = member.link_name_bytes().unwrap_or_default();
            push_normalized(&mut target, &escape_bytes(&given));
            hard_links.push((listing.entries.len(), target));
        }
        let entry = Entry { offset, size: saturate(size), kind };
        listing.push(&escape_bytes(&member.path_bytes()), entry)?;
    }
    // A tar ends with two blocks of zeros. Without them, it may have been truncated between
    // members.
    if len < end.next_multiple_of(BLOCK) + 2 * BLOCK {
        return Err(ArchiveError::CutShort.into());
    }
    resolve(&hard_links, listing);
    Ok(())
}

/// Points each hard link at the data of its target. `tar` stores a file with several names once,
/// and its other names as links to the first. `hard_links` holds each link's index and its target's
/// name.
fn resolve(hard_links: &[(usize, String)], listing: &mut Listing) {
    let mut targets: HashMap<_, _> = hard_links.iter().map(|(_, name)| (&**name, None)).collect();
    let mut hard_links = hard_links.iter().peekable();
    for index in 0..listing.entries.len() {
        let Some((link, target)) = hard_links.peek() else { return };
        if *link == index {
            listing.entries[index] = targets[&**target].unwrap_or(listing.entries[index]);
            hard_links.next();
        }
        if let Some(target) = targets.get_mut(listing.name(index)) {
            *target = Some(listing.entries[index]);
        }
    }
}

/// Fails with advice on unpacking if the file starts like a compressed stream.
fn refuse_compressed(file: &File) -> Result<(), RawError> {
    let mut start = Vec::new();
    ReadAt { file, position: 0 }.take(8).read_to_end(&mut start)?;
    match COMPRESSORS.iter().find(|(magic, _)| start.starts_with(magic)) {
        Some(&(_, program)) => Err(ArchiveError::Compressed { program }.into()),
        None => Ok(()),
    }
}
