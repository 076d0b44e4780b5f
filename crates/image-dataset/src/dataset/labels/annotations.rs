//! Stores the boxes or masks of a data set, or the paths of the files that hold them.

use std::path::{Path, PathBuf};

use super::AnyLabels;
use crate::{AnnotationError, Size};

/// A box around an object.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LabeledBox {
    /// The box's left, top, right and bottom, in pixels of the image as displayed.
    pub edges: [f32; 4],
    /// The object's class, from 0.
    pub label: u32,
}

/// The boxes or the mask of each sample.
#[derive(Debug, Clone, PartialEq)]
pub struct Annotations {
    /// The name of each class by id, if they have names.
    pub(in crate::dataset) classes: Vec<String>,
    pub(in crate::dataset) kind: Kind,
}

/// Equality is reflexive here, because the edges of boxes are never NaN.
impl Eq for Annotations {}

#[derive(Debug, Clone, PartialEq)]
pub(in crate::dataset) enum Kind {
    Coco(Vec<CocoImage>),
    /// Each sample's label file, which is read with its image.
    Yolo(Vec<PathBuf>),
    Masks(Vec<PathBuf>),
}

impl Annotations {
    /// The name of each class, by id. It is empty unless the source or the caller gave names.
    pub fn class_names(&self) -> &[String] {
        &self.classes
    }

    /// The YOLO label file or the mask of sample number `index`. COCO samples have no file of their
    /// own.
    pub fn file(&self, index: usize) -> Option<&Path> {
        match &self.kind {
            Kind::Coco(_) => None,
            Kind::Yolo(files) | Kind::Masks(files) => files.get(index).map(PathBuf::as_path),
        }
    }

    /// The boxes of sample number `index` if they are in memory, as a COCO file's are.
    #[doc(hidden)]
    pub fn stored_boxes(&self, index: usize) -> Option<&[LabeledBox]> {
        let Kind::Coco(images) = &self.kind else { return None };
        Some(&images.get(index)?.boxes)
    }

    /// Whether the annotations are masks, and not boxes.
    pub const fn are_masks(&self) -> bool {
        matches!(self.kind, Kind::Masks(_))
    }

    /// The annotations of the samples at `indices`, skipping any index that is out of range.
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

/// The boxes that a COCO file gives for one image.
#[derive(Debug, Clone, PartialEq)]
pub(in crate::dataset) struct CocoImage {
    /// The size that the boxes are for, if the file states it.
    pub(in crate::dataset) size: Option<Size>,
    pub(in crate::dataset) boxes: Vec<LabeledBox>,
}

impl CocoImage {
    /// Returns the boxes, unless they were drawn on an image of another size than `displayed`.
    pub(in crate::dataset) fn boxes_at(
        &self,
        displayed: Size,
    ) -> Result<Vec<LabeledBox>, AnnotationError> {
        match self.size {
            Some(stated) if stated != displayed => {
                Err(AnnotationError::StatedSize { stated, displayed })
            }
            _ => Ok(self.boxes.clone()),
        }
    }
}

impl From<Annotations> for AnyLabels {
    fn from(annotations: Annotations) -> Self {
        Self::Annotations(annotations)
    }
}
