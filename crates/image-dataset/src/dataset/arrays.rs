//! Builds a data set from an array of decoded images.

use std::path::PathBuf;

use super::files::{Files, Paths};
use super::{AnyLabels, Classes, ImageArray, ImageDataset, LabelColumn, Strings, Texts};
use crate::Error;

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
    /// If the array is empty or has neither 1 nor 3 channels, or there is not one label for each
    /// image.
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
