//! Reads YOLO label files. Each line has a class number and then a box or a polygon, whose
//! coordinates are fractions of the image's width and height.

use std::io::ErrorKind;
use std::path::{self, Path, PathBuf};

use super::{Annotations, Kind, LabeledBox};
use crate::dataset::ImageDataset;
use crate::dataset::lines;
use crate::error::abbreviate;
use crate::{Error, LineError, Size};

/// How far a box may extend past the image, as a fraction of its side. The documented limit is
/// 0.01, and the rest allows for rounding error.
const OVERHANG: f64 = 0.010_001;

/// Works out the path of each image's label file. The files are read later, along with the images.
pub(in crate::dataset) fn find(
    images: ImageDataset,
    classes: Vec<String>,
) -> Result<ImageDataset, Error> {
    let files: Vec<_> = images.paths().map(|image| label_file(&image)).collect();
    if let Some(first) = files.first()
        && !files.iter().any(|file| file.exists())
    {
        return Err(Error::NoLabelFiles { first: first.clone() });
    }
    Ok(ImageDataset { labels: Annotations { classes, kind: Kind::Yolo(files) }.into(), ..images })
}

/// The path of an image's label file. The last folder named `images` is replaced by `labels`. If
/// there is no such folder, the file is beside the image.
fn label_file(image: &Path) -> PathBuf {
    let file = path::absolute(image).as_deref().unwrap_or(image).with_extension("txt");
    let moved = file.ancestors().find(|folder| folder.ends_with("images")).and_then(|folder| {
        Some(folder.with_file_name("labels").join(file.strip_prefix(folder).ok()?))
    });
    moved.unwrap_or(file)
}

/// Reads the boxes for an image of `size`. `classes` is the number of classes, or 0 if it is
/// unknown.
pub(super) fn read(path: &Path, size: Size, classes: usize) -> Result<Vec<LabeledBox>, Error> {
    let lines = match lines::read(path) {
        // A missing file means no boxes, but a dangling link means that its boxes were lost.
        Err(Error::Io { cause, .. })
            if cause.kind() == ErrorKind::NotFound && !path.is_symlink() =>
        {
            return Ok(Vec::new());
        }
        lines => lines?,
    };
    let mut boxes = Vec::new();
    for line in lines {
        let lines::Line { number, text } = line?;
        let parsed = text.and_then(|text| parse(&text, size, classes));
        let at_line = |cause| Error::Line { path: path.to_owned(), line: number, cause };
        boxes.extend(parsed.map_err(at_line)?);
    }
    Ok(boxes)
}

/// Parses one line into a box. Returns `None` for a blank line.
fn parse(line: &str, size: Size, classes: usize) -> Result<Option<LabeledBox>, LineError> {
    let number = |text: &str| {
        let finite = text.parse().ok().filter(|number: &f64| number.is_finite());
        finite.ok_or_else(|| LineError::FieldNotANumber { text: abbreviate(text) })
    };
    let numbers = line.split_whitespace().map(number).collect::<Result<Vec<_>, _>>()?;
    let Some((&class, coordinates)) = numbers.split_first() else { return Ok(None) };

    let label = class as u32;
    if f64::from(label) != class {
        return Err(LineError::NotAClass { text: abbreviate(&class.to_string()) });
    }
    if classes > 0 && label as usize >= classes {
        return Err(LineError::ClassOutOfRange { class: label, classes });
    }
    let fractions = match (coordinates, coordinates.as_chunks()) {
        (&[_, _, width, height], _) if width < 0.0 || height < 0.0 => {
            return Err(LineError::NegativeSide);
        }
        (&[x, y, width, height], _) => {
            [x - width / 2.0, y - height / 2.0, x + width / 2.0, y + height / 2.0]
        }
        (_, (points @ [_, _, _, ..], [])) => bounding_box(points),
        _ => return Err(LineError::NotABox { found: numbers.len() }),
    };
    if let Some(edge) = fractions.iter().find(|edge| !(-OVERHANG..=1.0 + OVERHANG).contains(edge)) {
        return Err(LineError::BoxOutside { edge: abbreviate(&(*edge as f32).to_string()) });
    }
    let sides = [size.width, size.height];
    let edge = |it: usize| (fractions[it].clamp(0.0, 1.0) * sides[it % 2] as f64) as f32;
    Ok(Some(LabeledBox { edges: std::array::from_fn(edge), label }))
}

/// The left, top, right and bottom of the smallest box that contains all the `points`.
fn bounding_box(points: &[[f64; 2]]) -> [f64; 4] {
    let nothing = [f64::MAX, f64::MAX, f64::MIN, f64::MIN];
    points.iter().fold(nothing, |[left, top, right, bottom], &[x, y]| {
        [left.min(x), top.min(y), right.max(x), bottom.max(y)]
    })
}
