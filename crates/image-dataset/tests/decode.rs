//! Decoding, against Pillow.

#[path = "../../../fixtures/cases.rs"]
mod cases;

use cases::{Case, check_each};
use image_dataset::{Color, DecodeError, ImageReader};
use ndarray::{Ix1, Ix3, s};

fn for_each_file(mut check: impl FnMut(&Case, &[u8]) -> Result<(), String>) {
    check_each("image-dataset/images.safetensors", |case| {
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
fn a_grey_image_may_keep_its_one_channel() {
    for_each_file(|case, file| {
        let pixels = ImageReader::default().keep_gray(true).decode(file).unwrap();
        let (height, width, channels) = pixels.dim();
        let name: String = case.get("name");
        ensure(channels == 1 || !(name.contains("grey") || name.contains("png L")), channels)?;
        case.expect(&pixels.broadcast((height, width, 3)).unwrap())
    });
}

#[test]
fn orientation_can_be_ignored() {
    for_each_file(|case, file| {
        let shape = ImageReader::default().exif(false).decode(file).unwrap().dim();
        ensure(!case.get::<String>("name").contains("turned") || shape == (6, 9, 3), shape)
    });
}

#[test]
fn a_file_that_is_cut_short_is_never_a_partial_picture() {
    for_each_file(|case, file| {
        (0..file.len()).try_for_each(|len| match ImageReader::default().decode(&file[..len]) {
            Ok(pixels) => {
                case.expect(&pixels).map_err(|failure| format!("cut at {len}: {failure}"))
            }
            Err(_) => Ok(()),
        })
    });
}

#[test]
fn a_file_that_is_cut_short_says_so() {
    for_each_file(|_, file| {
        let result = ImageReader::default().decode(&file[..file.len() * 2 / 3]).map(drop);
        ensure(result == Err(DecodeError::CutShort), result)
    });
}

#[test]
fn an_end_marker_does_not_hide_a_cut() {
    for_each_file(|_, file| {
        let mended = [&file[..file.len() * 2 / 3], b"\xff\xd9"].concat();
        ensure(ImageReader::default().decode(&mended).is_err(), "it decodes")
    });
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
fn errors_name_the_file_and_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let huge_jpeg =
        b"\xff\xd8\xff\xc0\0\x0b\x08\xff\xff\xff\xff\x01\x01\x11\0\xff\xda\0\x08\x01\x01\0\0\x3f\0";
    let files: [&[u8]; 5] =
        [b"", b"<html>", b"GIF89a\x01\0\x01\0", b"\x89PNG\r\n\x1a\n\0\0", huge_jpeg];
    let messages = files.map(|bytes| {
        let path = folder.path().join("a.jpg");
        std::fs::write(&path, bytes).unwrap();
        ImageReader::default()
            .read(&path)
            .unwrap_err()
            .to_string()
            .replace(&format!("{path:?}"), "FILE")
    });
    insta::assert_snapshot!(messages.join("\n"));
}
