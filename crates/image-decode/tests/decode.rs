//! Tests decoding against pixels that Pillow produced.

#[path = "../../../fixtures/cases.rs"]
mod cases;

use cases::{Case, check_each};
use image_decode::{Alpha, Color, DecodeError, FileBuffer, ImageReader, MaskNumbers, PixelBuffer};
use ndarray::{Ix1, Ix3, array, s};

fn for_each_file(mut check: impl FnMut(&Case, &[u8]) -> Result<(), String>) {
    check_each("image-decode/images.safetensors", |case| {
        check(case, &case.array::<u8, Ix1>("file").to_vec())
    });
}

fn ensure(holds: bool, failure: impl std::fmt::Debug) -> Result<(), String> {
    if holds { Ok(()) } else { Err(format!("{failure:?}")) }
}

#[test]
fn gives_pillows_pixels_in_every_color() {
    for_each_file(|case, file| {
        let decode =
            |color| ImageReader::default().color(color).decode(file).map_err(|it| it.to_string());
        case.expect(&decode(Color::Rgb)?)?;
        case.expect(&decode(Color::Bgr)?.slice(s![.., .., ..;-1]))?;
        ensure(decode(Color::Gray)? == case.array::<u8, Ix3>("gray"), "the grey differs")
    });
}

#[test]
fn transparency_may_be_laid_over_black_or_dropped() {
    let mut count = 0;
    for_each_file(|case, file| {
        if !case.get::<bool>("has_modes") {
            return Ok(());
        }
        count += 1;
        [(Alpha::Black, "black"), (Alpha::Drop, "drop")].into_iter().try_for_each(
            |(alpha, name)| {
                let pixels = ImageReader::default().alpha(alpha).decode(file).unwrap();
                ensure(pixels == case.array::<u8, Ix3>(name), name)
            },
        )
    });
    assert_eq!(count, 19);
}

#[test]
fn a_grey_image_may_keep_its_one_channel() {
    let mut count = 0;
    for_each_file(|case, file| {
        let pixels = ImageReader::default().keep_gray(true).decode(file).unwrap();
        let (height, width, channels) = pixels.dim();
        let name: String = case.get("name");
        let is_gray = name.contains("grey") || name.contains("png L");
        count += usize::from(is_gray);
        ensure(channels == 1 || !is_gray, channels)?;
        case.expect(&pixels.broadcast((height, width, 3)).unwrap())
    });
    assert_eq!(count, 9);
}

#[test]
fn orientation_can_be_ignored() {
    let mut count = 0;
    for_each_file(|case, file| {
        let shape = ImageReader::default().exif(false).decode(file).unwrap().dim();
        let is_rotated = case.get::<String>("name").contains("turned");
        count += usize::from(is_rotated);
        ensure(!is_rotated || shape == (6, 9, 3), shape)
    });
    assert_eq!(count, 36);
}

#[test]
fn a_truncated_file_never_gives_a_partial_image() {
    // A truncated PNG may lose a trailing EXIF chunk undetectably, so ignore orientation here.
    let reader = ImageReader::default().exif(false);
    for_each_file(|_, file| {
        let whole = reader.decode(file).unwrap();
        (0..file.len()).try_for_each(|len| {
            ensure(!reader.decode(&file[..len]).is_ok_and(|it| it != whole), ("cut at", len))
        })
    });
}

#[test]
fn a_file_that_is_cut_short_says_so() {
    for_each_file(|case, file| {
        // These files have more data after the first image's pixels, so they must be cut earlier.
        let name: String = case.get("name");
        let has_more =
            ["animated", "pages", "late exif", "nothing"].iter().any(|it| name.contains(it));
        let len = if has_more { file.len() / 4 } else { file.len() * 2 / 3 };
        let result = ImageReader::default().decode(&file[..len]).map(drop);
        // The `image` crate has its own message for a truncated text PNM.
        let is_text = matches!(&result, Err(it) if it.to_string().contains("Not enough data"));
        ensure(result == Err(DecodeError::CutShort) || is_text, result)
    });
}

/// Calls `check` on each JPEG with Huffman coding, without its end marker.
fn for_each_unended_jpeg(mut check: impl FnMut(&Case, &[u8]) -> Result<(), String>) {
    let mut count = 0;
    for_each_file(|case, file| {
        let name: String = case.get("name");
        if !name.starts_with("jpeg") || name.contains("arithmetic") {
            return Ok(());
        }
        count += 1;
        check(case, &file[..file.windows(2).rposition(|it| it == b"\xff\xd9").unwrap()])
    });
    assert_eq!(count, 31);
}

#[test]
fn a_jpeg_may_lack_its_end_marker() {
    for_each_unended_jpeg(|case, file| {
        [&b""[..], b"\xff", &[0; 100]].into_iter().try_for_each(|ending| {
            let pixels = ImageReader::default().decode(&[file, ending].concat());
            case.expect(&pixels.map_err(|error| format!("with {ending:?}: {error}"))?)
        })
    });
}

#[test]
fn a_truncated_jpeg_is_detected_despite_an_end_marker_or_zeros() {
    for_each_unended_jpeg(|case, file| {
        (0..file.len()).try_for_each(|len| {
            let decode = |ending| ImageReader::default().decode(&[&file[..len], ending].concat());
            ensure(decode(b"\xff\xd9").is_err(), ("ended at", len))?;
            let padded = decode(&[0; 4000]).map_or(Ok(()), |pixels| case.expect(&pixels));
            padded.map_err(|failure| format!("padded at {len}: {failure}"))
        })
    });
}

#[test]
fn a_png_may_lack_all_that_follows_its_pixels() {
    let mut count = 0;
    for_each_file(|case, file| {
        let name: String = case.get("name");
        if !name.starts_with("png") || name.contains("late exif") {
            return Ok(());
        }
        count += 1;
        // The end chunk has 12 bytes, and two checksums of 4 come before it.
        let end = file.len();
        let mut files: Vec<_> = (end - 20..end).map(|len| file[..len].to_vec()).collect();
        files.push([&file[..end - 4], b"oops"].concat());
        files.push([&file[..end - 12], &[0; 50]].concat());
        files.iter().try_for_each(|file| {
            let pixels = ImageReader::default().decode(file);
            case.expect(&pixels.map_err(|error| format!("{} of {end}: {error}", file.len()))?)
        })
    });
    assert_eq!(count, 37);
}

#[test]
fn reusing_a_buffer_changes_no_pixel() {
    let mut buffer = PixelBuffer::default();
    for_each_file(|_, file| {
        [Color::Rgb, Color::Bgr, Color::Gray].into_iter().try_for_each(|color| {
            let image = ImageReader::default().color(color).open_bytes(file).unwrap();
            ensure(image.decode(&mut buffer).unwrap() == image.to_array().unwrap(), color)
        })
    });
}

#[test]
fn a_header_gives_the_displayed_size_from_a_disk_and_from_memory() {
    let (folder, mut buffer) = (tempfile::tempdir().unwrap(), FileBuffer::default());
    let (path, reader) = (folder.path().join("image"), ImageReader::default());
    for_each_file(|case, file| {
        std::fs::write(&path, file).unwrap();
        let header = reader.read_header(&path).unwrap();
        let (height, width, _) = case.array::<u8, Ix3>("expected").dim();
        let format = header.format().to_string().to_lowercase();
        ensure((header.height(), header.width()) == (height, width), header)?;
        ensure(case.get::<String>("name").starts_with(&format), header)?;
        ensure(reader.open(&path, &mut buffer).unwrap().header() == header, "the headers differ")
    });
}

#[test]
fn a_strip_of_a_tiff_cannot_claim_more_than_the_whole() {
    let mut count = 0;
    for_each_file(|case, file| {
        if !case.get::<String>("name").starts_with("tiff jpeg") {
            return Ok(());
        }
        count += 1;
        let mut file = file.to_vec();
        let frame = file.windows(2).position(|it| it == b"\xff\xc0").unwrap();
        file[frame + 5..frame + 9].fill(0x3f);
        ensure(ImageReader::default().decode(&file).is_err(), "it decodes")
    });
    assert_eq!(count, 2);
}

#[test]
fn the_pixel_limit_is_exact() {
    for_each_file(|case, file| {
        let (height, width, _) = case.array::<u8, Ix3>("expected").dim();
        let decode = |limit| ImageReader::default().max_pixels(limit).decode(file).map(drop);
        let results = (decode(height * width), decode(height * width - 1));
        ensure(matches!(results, (Ok(()), Err(DecodeError::TooManyPixels { .. }))), results)
    });
}

#[test]
fn exif_is_found_after_any_number_of_pixel_chunks() {
    let exif = b"MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    let levels: Vec<_> = (0..=255).collect();
    let mut whole = Vec::new();
    png::Encoder::new(&mut whole, 32, 8).write_header().unwrap().write_image_data(&levels).unwrap();
    // Extract the compressed pixels. The signature, `IHDR` and a chunk header come before them, and
    // a checksum and `IEND` after.
    let pixels = &whole[41..whole.len() - 16];
    for chunk_len in 1..=pixels.len() {
        let mut file = Vec::new();
        let mut writer = png::Encoder::new(&mut file, 32, 8).write_header().unwrap();
        for chunk in pixels.chunks(chunk_len) {
            writer.write_chunk(png::chunk::IDAT, chunk).unwrap();
        }
        writer.write_chunk(png::chunk::eXIf, exif).unwrap();
        drop(writer);
        let shape = ImageReader::default().decode(&file).unwrap().dim();
        assert_eq!(shape, (32, 8, 3), "chunks of {chunk_len}");
    }
}

#[test]
fn a_pnm_with_any_maxval_has_pillows_levels() {
    // The expected levels are those of Pillow 13, or for 16-bit grey their high bytes.
    let cases: [(&[u8], [u8; 3]); _] = [
        (b"P5 3 1 6\n\x01\x03\x07", [42, 128, 255]),
        (b"P2 3 1 10\n3 7 10\n", [76, 178, 255]),
        (b"P6 1 1 1000\n\x00\x02\x01\x2c\x03\xe6", [1, 76, 254]),
        (b"P6 1 1 65535\n\x00\xff\xff\x00\x80\x00", [1, 254, 128]),
        (b"P5 3 1 1023\n\x00\x03\x00\x04\x03\xfc", [0, 1, 255]),
    ];
    for (file, expected) in cases {
        let pixels = ImageReader::default().keep_gray(true).decode(file).unwrap();
        assert_eq!(pixels.as_slice().unwrap(), expected, "{}", file.escape_ascii());
    }
}

#[test]
fn a_pnm_mask_keeps_its_numbers() {
    let decode = |file: &[u8]| ImageReader::default().decode_mask(file).unwrap();
    assert_eq!(decode(b"P5 3 1 20\n\x00\x07\xff"), MaskNumbers::U8(array![[0, 7, 255]]));
    assert_eq!(decode(b"P1 2 1\n1 0\n"), MaskNumbers::U8(array![[0, 1]]));
    let samples = (0..65_535).flat_map(u16::to_be_bytes);
    let file: Vec<_> = b"P5 65535 1 65534\n".iter().copied().chain(samples).collect();
    assert!(matches!(decode(&file), MaskNumbers::U16(mask) if mask.iter().copied().eq(0..65_535)));
}

#[test]
fn a_webp_with_damaged_alpha_is_not_a_lack_of_memory() {
    let mut count = 0;
    for_each_file(|_, file| {
        let Some(chunk) = file.windows(4).position(|it| it == b"ALPH") else { return Ok(()) };
        count += 1;
        // The first byte of the chunk's data has reserved bits, which must be zero.
        let mut file = file.to_vec();
        file[chunk + 8] = 0xff;
        let result = ImageReader::default().decode(&file).map(drop);
        ensure(matches!(result, Err(DecodeError::Damaged(_))), result)
    });
    assert_eq!(count, 2);
}
