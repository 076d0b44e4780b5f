//! Errors in boxes and masks.

use std::path::PathBuf;

use crate::Size;

/// What is wrong with an image's boxes or mask.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum AnnotationError {
    #[error("it is not a valid COCO file: {cause}")]
    Json { cause: String },

    /// A bad entry in one of a COCO file's lists. `number` is its index in that list.
    #[error("{list}[{number}]: {cause}")]
    Entry { list: &'static str, number: usize, cause: String },

    #[error("its mask is missing: found no image named {stem:?} with any extension")]
    NoMask { stem: PathBuf },

    #[error("its mask may be {first:?} or {second:?}: remove one")]
    SeveralMasks { first: PathBuf, second: PathBuf },

    #[error(
        "the mask is {mask}, but its image is displayed at {image}{}",
        exif_hint(*.mask, *.image)
    )]
    MaskSize { mask: Size, image: Size },

    #[error(
        "its boxes are for an image of {stated}, but it is displayed at {displayed}{}",
        exif_hint(*.stated, *.displayed)
    )]
    StatedSize { stated: Size, displayed: Size },

    #[error(
        "the box {edges} (left, top, right, bottom) is wholly outside the image, which is {} wide \
         and {} high",
        .image.width, .image.height
    )]
    BoxOutside { edges: String, image: Size },
}

/// Suggests `exif=False` if the two sizes have swapped sides. That happens when an annotation tool
/// ignored the image's EXIF orientation.
fn exif_hint(annotated: Size, displayed: Size) -> &'static str {
    if (annotated.width, annotated.height) == (displayed.height, displayed.width) {
        ": if it was annotated without its EXIF orientation, set exif=False (the command's --no-exif)"
    } else {
        ""
    }
}
