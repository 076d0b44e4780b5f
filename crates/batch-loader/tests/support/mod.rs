//! A source that needs no files.

#![allow(dead_code, reason = "each test uses its own share of it")]

use std::sync::atomic::{AtomicUsize, Ordering};

use batch_loader::{Fit, Image, Source, SourceError, Transform};
use ndarray::Array3;
use sampling::Size;

/// Patterned pictures of many sizes, a third of them grey, each labelled with its index.
#[derive(Debug, Default)]
pub(crate) struct Patterns {
    pub(crate) len: usize,
    pub(crate) damaged: Option<usize>,
    pub(crate) panicking: Option<usize>,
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
        self.fetched.fetch_add(1, Ordering::Relaxed);
        Ok(index)
    }

    fn read(&self, &index: &usize) -> Result<Image<'_>, SourceError> {
        assert_ne!(Some(index), self.panicking);
        Ok(if Some(index) == self.damaged {
            b"junk"[..].into()
        } else {
            Self::picture(index).into()
        })
    }

    fn labels(&self, records: Vec<usize>) -> Result<Vec<i64>, SourceError> {
        Ok(records.into_iter().map(|index| index as i64).collect())
    }
}

/// Makes every kind of random choice.
pub(crate) fn augmenting() -> Transform {
    Transform::new(Size { height: 8, width: 12 }).fit(Fit::random_crop()).rotate(10.0).flip(0.5)
}
