//! Boxes and masks: the labels of detection and segmentation.

pub(super) mod coco;
pub(super) mod masks;
pub(super) mod yolo;

use std::path::{Path, PathBuf};

use image_decode::{ImageReader, MaskNumbers};

use super::{AnyLabels, ImageDataset, Labels};
use crate::{AnnotationError, Error, Size};

/// Where the annotations of a data set's images are.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum AnnotationSource {
    /// Boxes in this JSON file, which also lists the images.
    Coco(PathBuf),
    /// Boxes in a `.txt` for each image, in the `labels` folder that matches its `images` folder.
    Yolo,
    /// A mask for each image in this folder, with the same stem and in the same subfolder.
    Masks(PathBuf),
}

/// A box around an object.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LabeledBox {
    /// Left, top, right and bottom, in pixels of the image as displayed.
    pub edges: [f32; 4],
    /// The object's class, from 0.
    pub label: u32,
}

/// The boxes or the mask of each sample.
#[derive(Debug, Clone, PartialEq)]
pub struct Annotations {
    /// The name of each class by id, if they have names.
    classes: Vec<String>,
    kind: Kind,
}

/// The edges of boxes are finite.
impl Eq for Annotations {}

#[derive(Debug, Clone, PartialEq)]
enum Kind {
    Coco(Vec<coco::Image>),
    /// Each sample's label file, which is read with its image.
    Yolo(Vec<PathBuf>),
    Masks(Vec<PathBuf>),
}

impl Annotations {
    /// The name of each class, by id. There are none unless the source or the caller gave them.
    pub fn class_names(&self) -> &[String] {
        &self.classes
    }

    /// The file that holds the annotations of sample number `index` alone, if there is one.
    pub fn file(&self, index: usize) -> Option<&Path> {
        match &self.kind {
            Kind::Coco(_) => None,
            Kind::Yolo(files) | Kind::Masks(files) => files.get(index).map(PathBuf::as_path),
        }
    }

    /// The boxes of sample number `index` if they are in memory, as a COCO file's are.
    pub fn stored_boxes(&self, index: usize) -> Option<&[LabeledBox]> {
        let Kind::Coco(images) = &self.kind else { return None };
        Some(&images.get(index)?.boxes)
    }

    /// Whether the annotations are masks, and not boxes.
    pub const fn are_masks(&self) -> bool {
        matches!(self.kind, Kind::Masks(_))
    }

    /// The annotations of the samples at `indices`, passing over any that is out of range.
    pub(super) fn subset(&self, indices: &[usize]) -> Self {
        fn select<T: Clone>(all: &[T], indices: &[usize]) -> Vec<T> {
            indices.iter().filter_map(|&index| all.get(index).cloned()).collect()
        }
        let kind = match &self.kind {
            Kind::Coco(images) => Kind::Coco(select(images, indices)),
            Kind::Yolo(files) => Kind::Yolo(select(files, indices)),
            Kind::Masks(files) => Kind::Masks(select(files, indices)),
        };
        Self { classes: self.classes.clone(), kind }
    }
}

impl<L: Labels> ImageDataset<L> {
    /// The boxes of sample number `index`, whose image is displayed at `size`, if the data set has
    /// boxes.
    ///
    /// # Errors
    /// If they are for an image of another size, or their file is unreadable or malformed.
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

    /// The mask of sample number `index`, whose image is displayed at `size`, if the data set has
    /// masks.
    ///
    /// # Errors
    /// If it cannot be decoded, is in colour, or has another size.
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

impl ImageDataset {
    /// Reads the images and boxes that a COCO `json` file lists, with paths relative to `root`.
    ///
    /// Categories are numbered from 0 in order of id. Crowd boxes are left out, and images without
    /// boxes are kept.
    ///
    /// # Errors
    /// If the file cannot be read or is malformed. The error names the place.
    pub fn from_coco(json: impl AsRef<Path>, root: impl AsRef<Path>) -> Result<Self, Error> {
        Self::builder(root).annotations(AnnotationSource::Coco(json.as_ref().to_owned())).open()
    }

    /// Finds the `images` in a folder or a list, with boxes in [YOLO's form](AnnotationSource::Yolo).
    /// An image without a label file has no boxes.
    ///
    /// # Errors
    /// If there are no images, or none has a label file.
    pub fn from_yolo(images: impl AsRef<Path>) -> Result<Self, Error> {
        Self::builder(images).annotations(AnnotationSource::Yolo).open()
    }

    /// Finds the `images` in a folder, each with the mask of the same stem in the folder `masks`.
    ///
    /// # Errors
    /// If there are no images, or one has no mask or several.
    pub fn from_masks(images: impl AsRef<Path>, masks: impl AsRef<Path>) -> Result<Self, Error> {
        let masks = AnnotationSource::Masks(masks.as_ref().to_owned());
        Self::builder(images).annotations(masks).open()
    }
}

impl From<Annotations> for AnyLabels {
    fn from(annotations: Annotations) -> Self {
        Self::Annotations(annotations)
    }
}
