//! Lists a tar archive.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;

use tar::EntryType;

use super::listing::{Entry, Kind, Listing, push_normalized, saturate};
use super::reader::{HeaderReader, ReadAt};
use super::{Fault, OnPosition};
use crate::ArchiveError;
use crate::error::legible_bytes;

const BLOCK: u64 = 512;

/// How each compressed format starts, and the program that unpacks it.
const COMPRESSORS: [(&[u8], &str); 4] =
    [(b"\x1f\x8b", "gzip"), (b"BZh", "bzip2"), (b"\xfd7zXZ", "xz"), (b"\x28\xb5\x2f\xfd", "zstd")];

pub(super) fn list(file: &File, len: u64, on_position: OnPosition<'_>) -> Result<Listing, Fault> {
    let mut reader = HeaderReader::new(file, len);
    let mut listing = Listing::default();
    let outcome = read_headers(&mut reader, len, &mut listing, on_position);
    if let Err(Fault::Archive(_)) = outcome {
        if listing.entries.is_empty() {
            refuse_compressed(file)?;
        }
        if reader.has_met_end {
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
) -> Result<(), Fault> {
    let mut archive = tar::Archive::new(reader);
    // Otherwise the rest would vanish after a header that is zeroed, or where tars were joined.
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
        // A sparse file takes less room than its size.
        let is_sparse = member.header().entry_type().is_gnu_sparse();
        end = offset.saturating_add(if is_sparse { member.header().entry_size()? } else { size });
        if end > len {
            return Err(ArchiveError::CutShort.into());
        }
        if on_position(end).is_break() {
            return Err(Fault::Stopped);
        }
        if member.header().entry_type().is_hard_link() {
            let mut target = String::new();
            let given = member.link_name_bytes().unwrap_or_default();
            push_normalized(&mut target, &legible_bytes(&given));
            hard_links.push((listing.entries.len(), target));
        }
        let entry = Entry { offset, size: saturate(size), kind };
        listing.push(&legible_bytes(&member.path_bytes()), entry)?;
    }
    // Only its two end blocks show that a tar was not cut between two members.
    if len < end.next_multiple_of(BLOCK) + 2 * BLOCK {
        return Err(ArchiveError::CutShort.into());
    }
    resolve(&hard_links, listing);
    Ok(())
}

/// `tar` stores a file with several names once, and its other names as hard links to the first.
fn resolve(hard_links: &[(usize, String)], listing: &mut Listing) {
    let mut targets: HashMap<_, _> = hard_links.iter().map(|(_, name)| (&**name, None)).collect();
    let mut hard_links = hard_links.iter().peekable();
    for place in 0..listing.entries.len() {
        let Some((link, target)) = hard_links.peek() else { return };
        if *link == place {
            listing.entries[place] = targets[&**target].unwrap_or(listing.entries[place]);
            hard_links.next();
        }
        if let Some(target) = targets.get_mut(listing.name(place)) {
            *target = Some(listing.entries[place]);
        }
    }
}

fn refuse_compressed(file: &File) -> Result<(), Fault> {
    let mut start = Vec::new();
    ReadAt { file, position: 0 }.take(8).read_to_end(&mut start)?;
    match COMPRESSORS.iter().find(|(magic, _)| start.starts_with(magic)) {
        Some(&(_, program)) => Err(ArchiveError::Compressed { program }.into()),
        None => Ok(()),
    }
}
