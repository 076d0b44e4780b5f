//! Decoding, against Pillow.

#[path = "../../../fixtures/cases.rs"]
mod cases;

use cases::{Case, check_each};
use image_dataset::{Color, DecodeError, FileBuffer, ImageReader, PixelBuffer};
use ndarray::{Ix1, Ix3, s};
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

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
    for_each_file(|case, file| {
        // Only the first frame or page is read.
        let has_more =
            ["animated", "pages"].iter().any(|it| case.get::<String>("name").contains(it));
        let len = if has_more { file.len() / 4 } else { file.len() * 2 / 3 };
        let result = ImageReader::default().decode(&file[..len]).map(drop);
        ensure(result == Err(DecodeError::CutShort), result)
    });
}

#[test]
fn an_end_marker_hides_no_cut_in_a_jpeg() {
    for_each_file(|case, file| {
        let end = file.windows(2).rposition(|it| it == b"\xff\xd9");
        let end = end.filter(|_| case.get::<String>("name").starts_with("jpeg")).unwrap_or(0);
        (0..end).try_for_each(|len| {
            let mended = [&file[..len], b"\xff\xd9"].concat();
            ensure(ImageReader::default().decode(&mended).is_err(), (len, "of", end, "decode"))
        })
    });
}

#[test]
fn what_a_buffer_held_changes_no_pixel() {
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
fn damage_anywhere_gives_an_error_or_the_size_that_the_header_states() {
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let reader = ImageReader::default().max_pixels(1 << 16);
    for_each_file(|_, file| {
        (0..200).try_for_each(|_| {
            let mut file = file.to_vec();
            for _ in 0..random.random_range(1..4) {
                let at = random.random_range(0..file.len());
                file[at] = random.random();
            }
            let Ok(image) = reader.open_bytes(&file) else { return Ok(()) };
            let shape = (image.header().height(), image.header().width(), 3);
            match image.to_array() {
                Ok(pixels) => ensure(pixels.dim() == shape, pixels.dim()),
                Err(error) => ensure(!error.to_string().contains("panicked"), error),
            }
        })
    });
}

#[test]
fn a_strip_of_a_tiff_cannot_claim_more_than_the_whole() {
    for_each_file(|case, file| {
        if !case.get::<String>("name").starts_with("tiff jpeg") {
            return Ok(());
        }
        let mut file = file.to_vec();
        let frame = file.windows(2).position(|it| it == b"\xff\xc0").unwrap();
        file[frame + 5..frame + 9].fill(0x3f);
        ensure(ImageReader::default().decode(&file).is_err(), "it decodes")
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
