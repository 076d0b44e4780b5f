//! Boxes and masks, which follow every [`Motion`] of their picture.

mod boxes;
mod mask;

pub use boxes::Boxes;
pub use mask::Mask;

use crate::{Error, Motion, Size};

/// What a model is to find in a picture, and where.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Targets {
    /// A box around each object.
    pub boxes: Option<Boxes>,
    /// The class of each pixel.
    pub mask: Option<Mask>,
}

/// Which parts some [`Targets`] have. All the samples of a batch have the same.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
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
    /// Which parts these have.
    pub fn kinds(&self) -> TargetKinds {
        TargetKinds {
            boxes: self.boxes.is_some(),
            box_labels: self.boxes.as_ref().is_some_and(|boxes| boxes.labels().is_some()),
            mask: self.mask.is_some(),
        }
    }

    /// Readies the targets of a picture of this `size` for their first motion.
    pub(crate) fn fit(&mut self, size: Size) -> Result<(), Error> {
        if let Some(boxes) = &mut self.boxes {
            boxes.cut(size);
        }
        match &self.mask {
            Some(mask) if mask.size() != size => {
                Err(Error::MaskSize { mask: mask.size(), image: size })
            }
            _ => Ok(()),
        }
    }

    /// Moves the targets as `motion` moves a picture of the size `before`.
    pub(crate) fn follow(&mut self, motion: Motion, before: Size) -> Result<(), Error> {
        if let Some(boxes) = &mut self.boxes {
            boxes.follow(motion, before);
        }
        self.mask.as_mut().map_or(Ok(()), |mask| mask.follow(motion))
    }
}
