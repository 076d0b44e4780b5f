//! Tests files that are unusual, exceed a limit, or are not images.

mod support;

use std::io::Cursor;

use image_decode::{Color, DecodeError, ImageReader};
use support::{jpeg, png};
use tiff::tags::Tag;

#[test]
fn neither_side_has_a_limit_of_its_own() {
    let reader = ImageReader::default().color(Color::Gray);
    for (width, height) in [(1, 60_000), (60_000, 1)] {
        let shape = (usize::from(height), usize::from(width), 1);
        let counting = reader.decode(&png(width.into(), height.into())).unwrap();
        assert!(counting.dim() == shape && counting.into_iter().eq((0..60_000).map(|it| it as u8)));
        for progressive in [false, true] {
            let flat = reader.decode(&jpeg(width, height, 7500, progressive)).unwrap();
            assert!(flat.dim() == shape && flat.iter().all(|&level| level == 128));
        }
    }
}

#[test]
fn a_small_file_that_claims_a_huge_image_is_refused() {
    let decode = |file: &[u8]| ImageReader::default().decode(file).map(drop).unwrap_err();
    assert_eq!(decode(&jpeg(16_000, 16_000, 8, true)), DecodeError::CutShort);
    assert_eq!(decode(&jpeg(16_000, 16_000, 8, false)), DecodeError::CutShort);

    let mut file = Vec::new();
    let mut writer = png::Encoder::new(&mut file, 1 << 28, 1).write_header().unwrap();
    writer.write_chunk(png::chunk::IDAT, b"\x78\x9c").unwrap();
    drop(writer);
    assert_eq!(decode(&file), DecodeError::CutShort);
}

#[test]
fn a_pngs_orientation_is_found_after_any_number_of_chunks() {
    let rotated = b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    for (chunks, comment) in (0..9).flat_map(|chunks| [(chunks, 0), (chunks, 500)]) {
        let mut file = Vec::new();
        let mut writer = png::Encoder::new(&mut file, 3, 2).write_header().unwrap();
        (0..chunks).for_each(|_| writer.write_chunk(png::chunk::IDAT, &[0; 60]).unwrap());
        writer.write_chunk(png::chunk::IDAT, &[0; 7]).unwrap();
        writer.write_chunk(png::chunk::eXIf, rotated).unwrap();
        writer.write_chunk(png::chunk::tEXt, &vec![b'a'; comment]).unwrap();
        drop(writer);
        let header = ImageReader::default().open_bytes(&file).unwrap().header();
        assert_eq!((header.width(), header.height()), (2, 3), "after {chunks} chunks");
    }
}

/// These files are sparse, and larger than any memory.
#[cfg(target_os = "linux")]
#[test]
fn a_huge_file_is_refused_before_it_is_read() {
    use std::fs::File;

    use image_decode::Error;

    let folder =
        support::folder_with(&[("film", b"<html>"), ("map", &jpeg(65_535, 65_535, 8, false))]);
    let [film, map] = ["film", "map"].map(|name| {
        let path = folder.path().join(name);
        File::options().append(true).open(&path).unwrap().set_len(1 << 40).unwrap();
        ImageReader::default().read(path).unwrap_err()
    });
    assert!(matches!(film, Error::Image { cause: DecodeError::UnknownFormat, .. }), "{film}");
    assert!(matches!(map, Error::Image { cause: DecodeError::TooManyPixels { .. }, .. }), "{map}");
}

/// Makes a palette TIFF of two pixels, red and blue. Each has a second sample, whose meaning
/// `extra` gives.
fn palette_tiff(extra: u16, compression: u16) -> Vec<u8> {
    let (mut file, mut levels) = (Cursor::new(Vec::new()), [0_u16; 768]);
    (levels[0], levels[513]) = (u16::MAX, u16::MAX);
    let mut encoder = tiff::encoder::TiffEncoder::new(&mut file).unwrap();
    let mut page = encoder.image_directory().unwrap();
    let start = page.write_data(&[0_u8, 255, 1, 51][..]).unwrap() as u16;
    let tags: [(_, &[u16]); _] = [
        (Tag::ImageWidth, &[2]),
        (Tag::ImageLength, &[1]),
        (Tag::BitsPerSample, &[8, 8]),
        (Tag::Compression, &[compression]),
        (Tag::PhotometricInterpretation, &[3]),
        (Tag::StripOffsets, &[start]),
        (Tag::SamplesPerPixel, &[2]),
        (Tag::StripByteCounts, &[4]),
        (Tag::ColorMap, &levels),
        (Tag::ExtraSamples, &[extra]),
    ];
    for (tag, values) in tags {
        page.write_tag(tag, values).unwrap();
    }
    page.finish().unwrap();
    file.into_inner()
}

#[test]
fn a_tiffs_palette_may_come_with_plain_alpha() {
    let decode = |extra| ImageReader::default().decode(&palette_tiff(extra, 1));
    assert_eq!(decode(2).unwrap(), ndarray::array![[[255, 0, 0], [204, 204, 255]]]);
    assert!(decode(1).unwrap_err().to_string().contains("RGBPalette with 2 samples"));
}

/// Makes a black 16×16 TIFF with the given extra `tags`. Its data starts at byte 8.
fn tiff_with(tags: &[(Tag, u32)]) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    let mut encoder = tiff::encoder::TiffEncoder::new(&mut file).unwrap();
    let mut page = encoder.image_directory().unwrap();
    assert_eq!(page.write_data(&[0_u8; 4096][..]).unwrap(), 8);
    let usual = [(Tag::ImageWidth, 16), (Tag::ImageLength, 16), (Tag::BitsPerSample, 8)];
    for (tag, value) in [&usual, &[(Tag::PhotometricInterpretation, 1)][..], tags].concat() {
        page.write_tag(tag, value).unwrap();
    }
    page.finish().unwrap();
    file.into_inner()
}

#[test]
fn a_tiffs_tile_may_exceed_the_image_up_to_a_limit() {
    let decode = |side| {
        let size = [(Tag::TileWidth, side), (Tag::TileLength, side)];
        let place = [(Tag::TileOffsets, 8), (Tag::TileByteCounts, 4096)];
        ImageReader::default().decode(&tiff_with(&[size, place].concat()))
    };
    assert_eq!(decode(64).unwrap(), ndarray::Array3::<u8>::zeros((16, 16, 3)));
    assert!(decode(65_520).unwrap_err().to_string().contains("far larger than the image"));
}

#[test]
fn a_tiff_cannot_have_huge_jpeg_tables_parsed_for_each_of_many_strips() {
    let mut file = Cursor::new(Vec::new());
    let mut encoder = tiff::encoder::TiffEncoder::new(&mut file).unwrap();
    let mut page = encoder.image_directory().unwrap();
    let tags: [(_, &[u16]); _] = [
        (Tag::ImageWidth, &[1]),
        (Tag::ImageLength, &[2000]),
        (Tag::BitsPerSample, &[8]),
        (Tag::Compression, &[7]),
        (Tag::PhotometricInterpretation, &[1]),
        (Tag::RowsPerStrip, &[1]),
        (Tag::StripOffsets, &[8; 2000]),
        (Tag::StripByteCounts, &[4; 2000]),
    ];
    for (tag, values) in tags {
        page.write_tag(tag, values).unwrap();
    }
    page.write_tag(Tag::JPEGTables, &vec![0_u8; 1 << 16][..]).unwrap();
    page.finish().unwrap();
    let error = ImageReader::default().decode(file.get_ref()).unwrap_err();
    assert!(error.to_string().contains("far larger than"), "{error}");
}

/// With overflow checks on, as in tests, the `tiff` crate panics while it counts this file's
/// strips.
#[test]
fn a_file_that_makes_a_codec_panic_is_only_a_bad_file() {
    let file = tiff_with(&[
        (Tag::ImageLength, u32::MAX),
        (Tag::RowsPerStrip, 1),
        (Tag::SamplesPerPixel, 3),
        (Tag::PlanarConfiguration, 2),
        (Tag::StripOffsets, 8),
        (Tag::StripByteCounts, 16),
    ]);
    let error = ImageReader::default().decode(&file).unwrap_err().to_string();
    assert!(error.contains("decoder panicked") || error.contains("inconsistent"), "{error}");
}

#[test]
fn other_compressions_of_a_tiff_are_refused() {
    // Old JPEG, JPEG 2000, LZMA, Zstandard and WebP.
    for compression in [6, 34_712, 34_925, 50_000, 50_001] {
        let error = ImageReader::default().decode(&palette_tiff(2, compression)).unwrap_err();
        assert!(error.to_string().to_lowercase().contains("compression"), "{error}");
    }
}

#[cfg(unix)]
#[test]
fn errors_name_the_file_and_the_cause() {
    let mut floats = Cursor::new(Vec::new());
    let mut encoder = tiff::encoder::TiffEncoder::new(&mut floats).unwrap();
    encoder.write_image::<tiff::encoder::colortype::Gray32Float>(1, 1, &[0.5]).unwrap();
    let files: [&[u8]; _] = [
        b"",
        b"BMW and other cars, as a list",
        b"\0\0\0\x18ftypheic",
        b"\0\0\0\x1cftypavif",
        b"\x89PNG\r\n\x1a\n\0\0",
        floats.get_ref(),
        &jpeg(0, 8, 1, false),
        &jpeg(65_535, 65_535, 8, false),
    ];
    let messages = files.map(|bytes| {
        let folder = support::folder_with(&[("a\x1b.jpg", bytes)]);
        let error = ImageReader::default().read(folder.path().join("a\x1b.jpg")).unwrap_err();
        support::without_folder(&folder, &error)
    });
    insta::assert_snapshot!(messages.join("\n"));
}
