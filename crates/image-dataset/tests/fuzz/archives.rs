//! Fuzzes tar and zip headers, the layout of an archive's members, and shard patterns.

use std::collections::BTreeSet;
use std::fs;

use image_dataset::{AnyLabels, Error, ImageDataset, LabelKind, Labels};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::assert_is_data_error;
use crate::support::archives::{Members, read, tar, zip};
use crate::support::folder_with;

const IMAGE: &[u8] = b"the bytes of an image";
const SHARD: Members<'_> = &[("a.png", IMAGE), ("a.cls", b"7"), ("b.png", IMAGE), ("b.cls", b"8")];
const FOLDERS: Members<'_> = &[("all/", b""), ("all/cat/a.png", IMAGE), ("all/dog/b.png", IMAGE)];

/// The offsets of a tar header's name, size, type, link target, magic and name prefix, and of the
/// sparse map in a GNU header.
const TAR_FIELDS: &[usize] = &[0, 3, 124, 131, 156, 157, 257, 345, 386, 398, 482, 483];

#[rustfmt::skip]
const TAR_VALUES: &[&[u8]] = &[
    b"\0", b"0", b"1", b"2", b"5", b"L", b"K", b"S", b"x", b"g", b"/", b"../", b"a.png\0", b"\x1b\xff",
    b"00000001000\0", b"77777777777\0", &[0xff; 12], b"\x80\0\0\0\x7f\xff\xff\xff\xff\xff\xff\xff",
    b"29 size=18446744073709551615\n", b"9 size=0\n", b"16 path=c/\0.png\n", b"ustar\x0000",
];

#[rustfmt::skip]
const ZIP_VALUES: &[&[u8]] = &[
    &[0], &[1], &[8], &[0xff], &[0; 4], &[0xff; 2], &[0xff; 4], &[0xff, 0xff, 0xff, 0x7f],
    // Pairs of 16-bit numbers, since the end record states its count of members twice.
    &[1, 0, 1, 0], &[2, 0, 2, 0], &[9, 0, 9, 0],
];

fn overwrite(bytes: &mut [u8], offset: usize, value: &[u8]) {
    bytes.iter_mut().skip(offset).zip(value).for_each(|(byte, &new)| *byte = new);
}

/// A tar with a PAX header, a GNU long name and a hard link, as well as plain `members`.
fn tar_with_extensions(members: Members<'_>) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    archive.append_pax_extensions([("mtime", &b"1700000000.123456789012"[..])]).unwrap();
    let mut header = tar::Header::new_gnu();
    header.set_size(0);
    archive.append_data(&mut header, format!("all/cat/{}.md", "é".repeat(60)), &b""[..]).unwrap();
    header.set_entry_type(tar::EntryType::Link);
    archive.append_link(&mut header, "all/cat/link.md", "a.png").unwrap();
    [archive.get_ref().clone(), tar(members)].concat()
}

/// Recomputes each header's checksum, without which the parser would stop at the first mutation.
fn fix_tar_checksums(archive: &mut [u8]) {
    for block in archive.chunks_exact_mut(512).filter(|block| &block[257..262] == b"ustar") {
        let mut header = tar::Header::from_byte_slice(block).clone();
        header.set_cksum();
        block.copy_from_slice(header.as_bytes());
    }
}

/// The offsets of all bytes in a zip's fixed-size records. Names are left out, because a member
/// with another name is a valid member, but may no longer be an image.
fn zip_record_bytes(archive: &[u8]) -> Vec<usize> {
    let record_len = |signature: &[u8]| match signature {
        b"PK\x03\x04" => 30,
        b"PK\x01\x02" => 46,
        b"PK\x05\x06" => 22,
        _ => 0,
    };
    archive.windows(4).enumerate().flat_map(|(start, it)| start..start + record_len(it)).collect()
}

/// Opens an archive and reads each sample's image. Returns `None` if opening fails.
fn read_all(name: &str, archive: &[u8]) -> Option<Vec<Result<Vec<u8>, Error>>> {
    let folder = folder_with(&[(name, archive)]);
    let data =
        ImageDataset::open(folder.path().join(name)).inspect_err(assert_is_data_error).ok()?;
    Some(
        (0..data.len()).map(|index| read(&data, index).inspect_err(assert_is_data_error)).collect(),
    )
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn mutated_tar_headers_give_samples_or_a_data_error(
        members in select(&[SHARD, FOLDERS][..]),
        edits in vec((any::<Index>(), select(TAR_FIELDS), select(TAR_VALUES)), 1..5),
    ) {
        let mut archive = tar_with_extensions(members);
        for (block, field, value) in edits {
            let offset = 512 * block.index(archive.len() / 512 - 2) + field;
            overwrite(&mut archive, offset, value);
        }
        fix_tar_checksums(&mut archive);
        for image in read_all("a.tar", &archive).into_iter().flatten().flatten() {
            prop_assert!(image.len() < archive.len());
        }
    }

    #[test]
    fn mutated_zip_records_neither_lose_nor_change_an_image(
        members in select(&[SHARD, FOLDERS][..]),
        edits in vec((any::<Index>(), select(ZIP_VALUES)), 1..3),
    ) {
        let mut archive = zip(members);
        let offsets = zip_record_bytes(&archive);
        for (offset, value) in edits {
            let offset = *offset.get(&offsets);
            let in_record = (offset..).take_while(|it| offsets.contains(it)).take(value.len()).count();
            overwrite(&mut archive, offset, &value[..in_record]);
        }
        if let Some(images) = read_all("a.zip", &archive) {
            prop_assert_eq!(images.len(), 2);
            prop_assert!(images.into_iter().flatten().all(|image| image == IMAGE));
        }
    }

    /// The members are chosen before packing, so all checksums are right. Each contains its name.
    #[test]
    fn every_image_of_any_layout_is_one_sample_with_its_own_label(
        names in vec("((a|b|é|\\.h|a\\.1|c\\x00d)/){0,3}[xy]\\.(png|png|JPG|cls|txt|json|s\\.png)", 1..7),
        kind in select(&[None, Some(LabelKind::Text), Some(LabelKind::Class)][..]),
    ) {
        let names: BTreeSet<_> = names.iter().map(String::as_str).collect();
        let members: Vec<_> = names.iter().rev().map(|name| (*name, name.as_bytes())).collect();
        let folder = folder_with(&[("a.zip", &zip(&members))]);
        let builder = ImageDataset::builder(folder.path().join("a.zip"));
        let builder = kind.into_iter().fold(builder, image_dataset::DatasetBuilder::labels);
        let Ok(data) = builder.open().inspect_err(assert_is_data_error) else { return Ok(()) };

        let mut found = Vec::new();
        for index in 0..data.len() {
            let name = String::from_utf8(read(&data, index)?)?;
            let label = match data.labels() {
                AnyLabels::Texts(texts) => texts.get(index),
                AnyLabels::Classes(classes) => {
                    classes.class_names().map(|names| &*names[classes.ids()[index] as usize])
                }
                _ => None,
            };
            if let Some(label) = label {
                let is_own_folder = name.split('/').any(|folder| folder == label);
                let key = label.strip_suffix("txt").or(label.strip_suffix("cls"));
                prop_assert!(is_own_folder || key.is_some_and(|key| name.starts_with(key)));
            }
            found.push(name);
        }
        found.sort_unstable();
        let is_image = |name: &&str| ["png", "JPG"].iter().any(|it| name.ends_with(it));
        let expected = names.into_iter().filter(is_image).filter(|name| !name.contains(".h/"));
        prop_assert_eq!(found, expected.collect::<Vec<_>>());
    }

    #[test]
    fn any_pattern_gives_existing_archives_or_an_error(
        pattern in "(\\{|\\}|\\{0\\.\\.1\\}|\\{0,1\\}|,|0|1|1\\.\\.0|0\\.\\.9{20}|\\*|\\?|\\[|\\]|!|-|é){0,8}",
    ) {
        let shard = tar(&[("a.png", IMAGE)]);
        let folder = folder_with(&["s0.tar", "s1.tar", "s01.tar"].map(|name| (name, &shard[..])));
        match ImageDataset::open(folder.path().join(format!("s{pattern}.tar"))) {
            Ok(data) => {
                prop_assert!(data.paths().all(|path| fs::exists(path.parent().unwrap()).unwrap()));
            }
            Err(error) => prop_assert!(matches!(error, Error::Io { .. }), "{}", error),
        }
    }
}
