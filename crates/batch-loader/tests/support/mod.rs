//! Sources, transforms and image files that the tests share.

#![allow(dead_code, reason = "each test uses its own share of it")]

use std::sync::atomic::{AtomicUsize, Ordering};

use augment::{Boxes, TargetKinds, Targets};
use batch_loader::{Error, Fit, Image, Interrupted, Source, SourceError, Transform};
use image_dataset::ImageReader;
use ndarray::{Array3, Axis};
use sampling::{Batches, FixedSize, Sequential, Size};
use tempfile::{TempDir, tempdir};

/// A source of generated images of many sizes, a third of them grey. Each is labelled with its
/// index. The optional fields make the sample with that index fail in different ways.
#[derive(Debug, Default)]
pub(crate) struct Patterns {
    pub(crate) len: usize,
    pub(crate) damaged: Option<usize>,
    pub(crate) panicking: Option<usize>,
    /// Which call to `fetch`, counting from 0, is interrupted.
    pub(crate) interrupted: Option<usize>,
    pub(crate) missing: Option<usize>,
    /// Whether each sample has two boxes and a mask.
    pub(crate) has_targets: bool,
    pub(crate) fetched: AtomicUsize,
}

impl Patterns {
    pub(crate) fn new(len: usize) -> Self {
        Self { len, ..Self::default() }
    }

    pub(crate) fn picture(index: usize) -> Array3<u8> {
        let shape =
            (20 + index % 7, 15 + 5 * (index % 11), if index.is_multiple_of(3) { 1 } else { 3 });
        Array3::from_shape_fn(shape, |(y, x, c)| (index + y * y + x * (3 + 20 * c)) as u8)
    }
}

impl Source for Patterns {
    type Record = usize;
    type Labels = Vec<i64>;

    fn len(&self) -> usize {
        self.len
    }

    fn fetch(&self, index: usize) -> Result<usize, SourceError> {
        if Some(self.fetched.fetch_add(1, Ordering::Relaxed)) == self.interrupted {
            return Err(Interrupted("Ctrl-C".into()).into());
        }
        if Some(index) == self.missing { Err("it is missing".into()) } else { Ok(index) }
    }

    fn read(&self, &index: &usize) -> Result<Image<'_>, SourceError> {
        assert!(Some(index) != self.panicking, "a bug");
        Ok(if Some(index) == self.damaged {
            b"junk"[..].into()
        } else {
            Self::picture(index).into()
        })
    }

    fn class(&self, &index: &usize) -> Option<i64> {
        Some(index as i64)
    }

    fn targets(&self, &index: &usize, size: Size, _: &ImageReader) -> Result<Targets, Error> {
        if !self.has_targets {
            return Ok(Targets::default());
        }
        let edges = vec![[1.0, 2.0, 9.5, 12.0], [6.0, 5.0, size.width as f64, size.height as f64]];
        let boxes = Boxes::new(edges, Some(vec![index as i64, 100 + index as i64]))?;
        let mask = Self::picture(index).index_axis_move(Axis(2), 0).into();
        Ok(Targets { boxes: Some(boxes), mask: Some(mask) })
    }

    fn target_kinds(&self) -> TargetKinds {
        let all = self.has_targets;
        TargetKinds { boxes: all, box_labels: all, mask: all }
    }

    fn labels(&self, records: Vec<usize>) -> Result<Vec<i64>, SourceError> {
        Ok(records.into_iter().map(|index| index as i64).collect())
    }
}

/// A transform with a random crop, rotation and flip.
pub(crate) fn augmenting() -> Transform {
    Transform::new(Size { height: 8, width: 12 }).fit(Fit::random_crop()).rotate(10.0).flip(0.5)
}

pub(crate) fn in_order(len: usize, batch_size: usize) -> Batches {
    FixedSize::new(Sequential::new(len), batch_size).build().unwrap()
}

/// The decoded size in bytes of each of the [`photos`].
pub(crate) const PHOTO_BYTES: usize = 40 * 50 * 3;

/// Creates a temporary folder of `count` images, named `00.png`, `01.png` and so on.
pub(crate) fn photos(count: u32) -> TempDir {
    let folder = tempdir().unwrap();
    for number in 0..count {
        let pixel = |x, y| image::Rgb([x * y, x * number, y + 9 * number].map(|it| it as u8));
        let file = folder.path().join(format!("{number:02}.png"));
        image::RgbImage::from_fn(50, 40, pixel).save(file).unwrap();
    }
    folder
}
