//! The crate's error types.

use std::collections::BTreeSet;
use std::fmt::Display;

use crate::{MAX_DEPTH, MAX_PIXELS, MAX_STEPS, Size};

/// The error that a [`Function`](crate::steps::Function) returns, which may be of any type.
pub type FunctionError = Box<dyn std::error::Error + Send + Sync>;

/// Why an image could not be augmented.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error(transparent)]
    Setting(#[from] SettingError),

    #[error(
        "the image has shape {shape:?}, but it must not be empty, and must be grey or have the \
         {channels} channel(s) of its color"
    )]
    ImageShape { shape: [usize; 3], channels: usize },

    #[error(
        "resize_to {resize_to} makes this image {resized}, which does not cover the size {size}"
    )]
    NotCovered { resize_to: usize, resized: Size, size: Size },

    #[error(
        "RandomCrop needs {crop} pixels, but the image has only {image}: resize it first, or set \
         pad_if_needed"
    )]
    CropTooLarge { crop: Size, image: Size },

    #[error("a negative padding leaves nothing of an image of size {image}")]
    NothingLeft { image: Size },

    #[error("a step would make this image {size}, which is over the limit of {MAX_PIXELS} pixels")]
    TooLarge { size: Size },

    #[error("there is no memory for an image of size {size}")]
    OutOfMemory { size: Size },

    #[error(transparent)]
    Resample(#[from] resample_ops::Error),

    #[error("boxes and masks cannot follow {step}: remove it, or set targets to false")]
    CannotMoveTargets { step: &'static str },

    #[error(transparent)]
    Text(#[from] TextError),

    /// The error that the function of a [`Lambda`](crate::steps::Lambda) returned.
    #[error(transparent)]
    Function(FunctionError),

    #[error(
        "a Lambda returned shape {shape:?}, but it must not be empty, and must be grey or have \
         {channels} channel(s)"
    )]
    LambdaShape { shape: [usize; 3], channels: usize },

    #[error(
        "the steps gave {found} instead of {expected}: a Lambda must keep the size, unless a step \
         after it sets one"
    )]
    LambdaSize { found: Size, expected: Size },

    #[error(
        "a Lambda turned {before} into {found}, but it must keep the size, since boxes and masks \
         cannot follow it"
    )]
    LambdaLosesTargets { before: Size, found: Size },

    #[error("box {number} is {edges:?}, but boxes must be left, top, right and bottom")]
    BadBox { number: usize, edges: [f64; 4] },

    #[error("there are {boxes} boxes, but {labels} box_labels")]
    BoxLabels { boxes: usize, labels: usize },

    #[error("the mask is {mask}, but its image is displayed at {image}")]
    MaskSize { mask: Size, image: Size },

    #[error(
        "the samples of a batch must all have, or all lack, each of boxes, box_labels and mask"
    )]
    UnlikeTargets,
}

/// Why a step's settings, or a list of steps, are invalid.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum SettingError {
    #[error("{setting} must be {expected}, not {found}")]
    OutOfRange { setting: &'static str, expected: String, found: String },

    #[error("{step}: {cause}")]
    InStep { step: &'static str, cause: Box<SettingError> },

    #[error("there is no size: give the transform one, or use a multi-scale sampler")]
    NoSize,

    #[error("{first} and {second} cannot both be given")]
    Conflict { first: &'static str, second: &'static str },

    #[error("{step} follows {last}, which works on normalised pixels and so must be the last step")]
    NotLast { last: &'static str, step: &'static str },

    #[error("{step} uses other samples of a batch, so it runs only in a loader")]
    NeedsPartners { step: &'static str },

    #[error("{step} uses other samples, so it cannot be nested, or follow another step that does")]
    MisplacedPartners { step: &'static str },

    #[error("steps are nested more than {MAX_DEPTH} deep, which is the limit")]
    TooDeep,

    #[error("there are more than {MAX_STEPS} steps, which is the limit")]
    TooManySteps,

    #[error(
        "the output size of the steps {steps:?} depends on the image or is random, but a batch \
         needs one size: end them with a crop, or a Resize to (height, width)"
    )]
    UnknownSize { steps: Vec<&'static str> },

    #[error(
        "the requested size is {requested}, but after {step} the image is {found}: end with a resize \
         or crop that has no size of its own, so that it uses the requested one"
    )]
    OtherSize { requested: Size, found: Size, step: &'static str },
}

impl SettingError {
    pub(crate) fn out_of_range(
        setting: &'static str,
        expected: impl Display,
        found: impl Display,
    ) -> Self {
        Self::OutOfRange { setting, expected: expected.to_string(), found: found.to_string() }
    }

    /// Adds the name of the step that caused the error, unless a nested step has already added its
    /// own.
    pub(crate) fn in_step(self, step: &'static str) -> Self {
        match self {
            // Users give the shorthand's settings to the transform itself, and never see this
            // step's name.
            _ if step == "Shorthand" => self,
            Self::OutOfRange { .. } | Self::NoSize | Self::Conflict { .. } => {
                Self::InStep { step, cause: self.into() }
            }
            _ => self,
        }
    }
}

/// Returns an out-of-range error for `setting` unless `is_valid` is true.
pub(crate) fn check(
    is_valid: bool,
    setting: &'static str,
    expected: impl Display,
    found: impl Display,
) -> Result<(), SettingError> {
    if is_valid { Ok(()) } else { Err(SettingError::out_of_range(setting, expected, found)) }
}

/// Why a label could not be encoded, or ids decoded.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum TextError {
    #[error("the label has {length} characters, but the encoder's max_length has room for {most}")]
    TooLong { length: usize, most: usize },

    #[error("the label has {}, which the dictionary lacks", describe(.characters))]
    UnknownCharacters { characters: BTreeSet<char> },

    #[error("the id {id} is out of range for an encoding with {count} classes")]
    BadId { id: i64, count: usize },

    #[error("the label is not a text, which joining and encoding need")]
    NoText,
}

/// Lists characters with their code points, which distinguish look-alikes.
fn describe(characters: &BTreeSet<char>) -> String {
    let names = characters.iter().map(|&it| format!("{it:?} (U+{:04X})", u32::from(it)));
    names.collect::<Vec<_>>().join(", ")
}
