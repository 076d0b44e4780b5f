//! Detection and segmentation targets: boxes and masks, which every [`Motion`] transforms along
//! with the image.

mod boxes;
mod mask;

pub use boxes::Boxes;
pub use mask::Mask;

use crate::{Error, Motion, Size};

/// The ground truth of an image for detection or segmentation.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Targets {
    /// A box around each object.
    pub boxes: Option<Boxes>,
    /// The class of each pixel.
    pub mask: Option<Mask>,
}

/// Which kinds of [`Targets`] are present. It is the same for all samples of a batch.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names are self-explanatory")]
pub struct TargetKinds {
    pub boxes: bool,
    pub box_labels: bool,
    pub mask: bool,
}

impl TargetKinds {
    /// Whether there are targets at all.
    pub const fn any(self) -> bool {
        self.boxes || self.mask
    }
}

impl Targets {
    /// Returns which kinds of targets are present.
    pub fn kinds(&self) -> TargetKinds {
        TargetKinds {
            boxes: self.boxes.is_some(),
            box_labels: self.boxes.as_ref().is_some_and(|boxes| boxes.labels().is_some()),
            mask: self.mask.is_some(),
        }
    }

    /// Clips the boxes to an image of this `size`, and checks that the mask has that size.
    pub(crate) fn fit(&mut self, size: Size) -> Result<(), Error> {
        if let Some(boxes) = &mut self.boxes {
            boxes.clip(size);
        }
        match &self.mask {
            Some(mask) if mask.size() != size => {
                Err(Error::MaskSize { mask: mask.size(), image: size })
            }
            _ => Ok(()),
        }
    }

    /// Drops boxes that are less than one pixel wide or high. Call this after the last operation.
    pub(crate) fn drop_slivers(&mut self) {
        if let Some(boxes) = &mut self.boxes {
            boxes.drop_slivers();
        }
    }

    /// Applies `motion` to the targets of an image whose size is `before`.
    pub(crate) fn follow(&mut self, motion: Motion, before: Size) -> Result<(), Error> {
        if let Some(boxes) = &mut self.boxes {
            boxes.follow(motion, before);
        }
        self.mask.as_mut().map_or(Ok(()), |mask| mask.follow(motion))
    }
}
