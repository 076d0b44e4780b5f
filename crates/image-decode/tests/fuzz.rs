//! Decodes seeded mutations of the fixtures, as images and as masks. Set `PROPTEST_CASES` for a
//! longer run.

#[path = "../../../fixtures/cases.rs"]
mod cases;

use std::sync::LazyLock;

use image_decode::{DecodeError, ImageReader, PixelBuffer};
use ndarray::Ix1;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

static ALL: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| fixtures("", 151));
static TIFFS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| fixtures("tiff", 47));

/// The TIFF tags that describe the size, the samples, the compression, and the strips or tiles.
#[rustfmt::skip]
const TAGS: &[u16] = &[
    256, 257, 258, 259, 262, 266, 273, 274, 277, 278, 279, 284, 292, 317, 320, 322, 323, 324, 325, 338,
    339, 347, 529, 530, 532,
];
const VALUES: &[u16] = &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 15, 16, 17, 64, 255, 32_773, 65_535];

/// Returns the files whose fixture name starts with `prefix`, of which there must be `count`.
fn fixtures(prefix: &str, count: usize) -> Vec<Vec<u8>> {
    let mut files = Vec::new();
    cases::check_each("image-decode/images.safetensors", |case| {
        if case.get::<String>("name").starts_with(prefix) {
            files.push(case.array::<u8, Ix1>("file").to_vec());
        }
        Ok(())
    });
    assert_eq!(files.len(), count);
    files
}

/// A change to one 12-byte entry of a TIFF's image file directory.
#[derive(Debug, Clone)]
struct EntryEdit {
    entry: Index,
    /// The offset within the entry: 0 for the tag, 2 for the type, 4 for the count, 8 for the value.
    field: usize,
    value: u16,
}

impl EntryEdit {
    fn any() -> impl Strategy<Value = Self> {
        let other_field = (select(&[2, 4, 6, 8, 8, 8, 8, 8, 10][..]), select(VALUES));
        (any::<Index>(), prop_oneof![1 => (Just(0), select(TAGS)), 4 => other_field])
            .prop_map(|(entry, (field, value))| Self { entry, field, value })
    }

    fn apply(&self, file: &mut [u8]) {
        let is_big_endian = file.starts_with(b"MM");
        let number = |bytes: &[u8]| {
            let append = |number: usize, &byte: &u8| number << 8 | usize::from(byte);
            if is_big_endian { bytes.iter().fold(0, append) } else { bytes.iter().rfold(0, append) }
        };
        let directory = number(&file[4..8]);
        let entry = directory + 2 + 12 * self.entry.index(number(&file[directory..][..2]));
        let value = if is_big_endian { self.value.to_be_bytes() } else { self.value.to_le_bytes() };
        file[entry + self.field..][..2].copy_from_slice(&value);
    }
}

fn change_bytes(file: &mut [u8], edits: &[(Index, u8)]) {
    for (offset, byte) in edits {
        file[offset.index(file.len())] = *byte;
    }
}

/// Asserts that `file` gives a plain error, or else an image of the size in its header, all of
/// whose pixels were written.
fn check(file: &[u8]) -> Result<(), TestCaseError> {
    let is_plain = |error: &DecodeError| {
        !matches!(error, DecodeError::OutOfMemory { .. }) && !error.to_string().contains("panicked")
    };
    let reader = ImageReader::default().max_pixels(1 << 16);
    let Ok(image) = reader.open_bytes(file) else { return Ok(()) };
    let (height, width) = (image.header().height(), image.header().width());
    match reader.decode_mask(file) {
        Ok(mask) => prop_assert_eq!(mask.dim(), (height, width)),
        Err(error) => prop_assert!(is_plain(&error), "{}", error),
    }
    match image.to_array() {
        Ok(pixels) => {
            // A pixel that the codec skips would keep the grey of this earlier image.
            let gray = [&b"P5 64 64 255\n"[..], &[77; 64 * 64]].concat();
            let mut used = PixelBuffer::default();
            reader.open_bytes(&gray)?.decode(&mut used)?;
            prop_assert_eq!(pixels.dim(), (height, width, 3));
            prop_assert!(image.decode(&mut used)? == pixels);
        }
        Err(error) => prop_assert!(is_plain(&error), "{}", error),
    }
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        cases: ProptestConfig::default().cases.saturating_mul(50),
        ..ProptestConfig::default()
    })]

    #[test]
    fn mutated_tiff_tags_give_a_whole_image_or_an_error(
        file: Index,
        entry_edits in vec(EntryEdit::any(), 0..4),
        byte_edits in vec(any::<(Index, u8)>(), 0..2),
    ) {
        let mut file = file.get(&TIFFS).clone();
        for edit in entry_edits {
            edit.apply(&mut file);
        }
        change_bytes(&mut file, &byte_edits);
        check(&file)?;
    }

    #[test]
    fn mutated_bytes_give_a_whole_image_or_an_error(
        file: Index,
        edits in vec(any::<(Index, u8)>(), 1..4),
    ) {
        let mut file = file.get(&ALL).clone();
        change_bytes(&mut file, &edits);
        check(&file)?;
    }

    #[test]
    fn any_pnm_gives_a_whole_image_or_an_error(
        header in "P[1-6](( |\n|\r\n| #c\n)(0|1|1|2|3|9|255|256|65535|65536|4294967295)){2,3}\n",
        samples in prop_oneof![
            vec(any::<u8>(), 0..200),
            "((0|1|1|7|255|256|65535)[ \n]){0,60}".prop_map(String::into_bytes),
        ],
    ) {
        check(&[header.as_bytes(), &samples].concat())?;
    }
}
