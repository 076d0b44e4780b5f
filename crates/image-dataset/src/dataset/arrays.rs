//! Data sets whose pixels are in memory.

use std::fmt::Debug;
use std::panic::RefUnwindSafe;
use std::path::PathBuf;

use ndarray::{Array3, Array4, ArrayView4, Axis};

use super::files::{Files, Paths};
use super::{AnyLabels, Classes, ImageDataset, LabelColumn, Strings, Texts};
use crate::Error;

/// Images of one size. Implement it for memory that something else owns, such as a mapped file.
pub trait ImageArray: Debug + RefUnwindSafe + Send + Sync + 'static {
    /// The pixels as (samples, height, width, channels), with the same shape at each call.
    fn images(&self) -> ArrayView4<'_, u8>;
}

impl ImageArray for Array4<u8> {
    fn images(&self) -> ArrayView4<'_, u8> {
        self.view()
    }
}

/// Grey images may lack an axis for their channel.
impl ImageArray for Array3<u8> {
    fn images(&self) -> ArrayView4<'_, u8> {
        self.view().insert_axis(Axis(3))
    }
}

impl ImageDataset {
    /// Makes samples of `images` that are already decoded, and reads them in place. `labels` are
    /// class ids, texts, [`Floats`](super::Floats) or [`LabelColumn::None`].
    ///
    /// ```
    /// use image_dataset::ImageDataset;
    /// use ndarray::Array4;
    ///
    /// let data = ImageDataset::from_arrays(Array4::zeros((3, 32, 32, 3)), vec![7, 0, 7])?;
    /// assert_eq!(data.len(), 3);
    /// # Ok::<(), image_dataset::Error>(())
    /// ```
    ///
    /// # Errors
    /// Unless there are pixels, with 1 or 3 channels, and one label for each image.
    pub fn from_arrays(
        images: impl ImageArray,
        labels: impl Into<LabelColumn>,
    ) -> Result<Self, Error> {
        let shape: [usize; 4] = images.images().dim().into();
        let [samples, .., channels] = shape;
        if shape.contains(&0) || !matches!(channels, 1 | 3) {
            return Err(Error::ArrayShape { shape });
        }
        let (count, labels) = match labels.into() {
            LabelColumn::None => (samples, AnyLabels::None),
            LabelColumn::Classes(ids) => {
                (ids.len(), AnyLabels::Classes(Classes { names: Vec::new(), ids }))
            }
            LabelColumn::Texts(texts) => {
                if let Some(index) = texts.iter().position(|text| text.contains('\0')) {
                    return Err(Error::NulInLabel { index });
                }
                let strings: Strings = texts.iter().map(String::as_str).collect();
                (texts.len(), AnyLabels::Texts(Texts(strings)))
            }
            LabelColumn::Floats(floats) => (floats.len(), AnyLabels::Floats(floats)),
        };
        if count != samples {
            return Err(Error::LabelCount { images: samples, labels: count });
        }
        Ok(Self { files: Files::new(PathBuf::new(), Paths::InMemory(Box::new(images))), labels })
    }
}
