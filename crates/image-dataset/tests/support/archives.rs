//! Builds tar and zip archives in memory, and reads their members back.

use std::io::{Cursor, Write};

use image_dataset::{Error, ImageDataset, Location};
use zip::write::SimpleFileOptions;

/// The name and the content of each member.
pub(crate) type Members<'a> = &'a [(&'a str, &'a [u8])];

/// Packs `members` into a tar. A name that ends in `/` becomes a folder.
pub(crate) fn tar(members: Members<'_>) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for &(name, bytes) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        if name.ends_with('/') {
            header.set_entry_type(tar::EntryType::Directory);
        }
        archive.append_data(&mut header, name, bytes).unwrap();
    }
    archive.into_inner().unwrap()
}

pub(crate) fn zip(members: Members<'_>) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for &(name, bytes) in members {
        archive.start_file(name, SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Reads the image bytes of sample number `index`.
pub(crate) fn read(data: &ImageDataset, index: usize) -> Result<Vec<u8>, Error> {
    let Some(Location::Member(member)) = data.location(index) else { panic!("not in an archive") };
    member.read()
}
