//! Reads boxes and masks, which are the labels for object detection and segmentation.

pub(super) mod coco;
pub(super) mod masks;
pub(super) mod yolo;

use std::path::PathBuf;

use image_decode::{ImageReader, MaskNumbers};

use super::labels::annotations::Kind;
use super::{Annotations, ImageDataset, LabeledBox, Labels};
use crate::{AnnotationError, Error, Size};

/// Where the annotations of a data set's images are.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum AnnotationSource {
    /// Boxes in this JSON file, which also lists the images.
    Coco(PathBuf),
    /// Boxes in a `.txt` file for each image. Its path is the image's, with the folder `images`
    /// replaced by `labels`.
    Yolo,
    /// A mask for each image in this folder, with the same stem and in the same subfolder.
    Masks(PathBuf),
}

impl<L: Labels> ImageDataset<L> {
    /// Returns the boxes of sample number `index`, or `None` if the data set has no boxes. `size`
    /// is the size of the sample's image as displayed.
    ///
    /// # Errors
    /// If the boxes are for an image of another size, or their file is unreadable or malformed.
    pub fn boxes(&self, index: usize, size: Size) -> Result<Option<Vec<LabeledBox>>, Error> {
        let Some(Annotations { classes, kind }) = self.labels.annotations() else {
            return Ok(None);
        };
        let of_image = |cause| {
            let path = self.path(index).unwrap_or_default().into_owned();
            Error::Annotation { path, cause }
        };
        let boxes = match kind {
            Kind::Coco(images) => images.get(index).map(|it| it.boxes_at(size).map_err(of_image)),
            Kind::Yolo(files) => files.get(index).map(|it| yolo::read(it, size, classes.len())),
            Kind::Masks(_) => None,
        };
        boxes.transpose()
    }

    /// Returns the mask of sample number `index`, or `None` if the data set has no masks. `size` is
    /// the size of the sample's image as displayed.
    ///
    /// # Errors
    /// If the mask cannot be decoded, is in colour, or has another size than the image.
    pub fn mask(
        &self,
        index: usize,
        size: Size,
        reader: &ImageReader,
    ) -> Result<Option<MaskNumbers>, Error> {
        let masks = self.labels.annotations().filter(|annotations| annotations.are_masks());
        let Some(path) = masks.and_then(|masks| masks.file(index)) else { return Ok(None) };
        let mask = reader.read_mask(path)?;
        if Size::from(mask.dim()) != size {
            let cause = AnnotationError::MaskSize { mask: mask.dim().into(), image: size };
            return Err(Error::Annotation { path: path.to_owned(), cause });
        }
        Ok(Some(mask))
    }
}
