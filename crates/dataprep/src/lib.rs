//! Prepares data for training and inference: which samples, in which batch, at which size, as which
//! pixels.
//!
//! ```
//! use dataprep::{Fit, FixedSize, IMAGENET, ImageDataset, Loader, Random, Size, Transform};
//!
//! # let photos = "../dataprep-cli/pictures";
//! let data = ImageDataset::from_class_folders(photos)?;
//! let batches = FixedSize::new(Random::new(data.len()), 64).build()?;
//! let transform = Transform::new(Size::square(224)).fit(Fit::random_crop()).normalize(IMAGENET);
//! for batch in Loader::new(data, batches, transform)?.epoch(0) {
//!     let batch = batch?;
//!     println!("{:?} of classes {:?}", batch.images().dim(), batch.labels());
//! }
//! # Ok::<(), dataprep::Error>(())
//! ```
//!
//! Each module is a crate that can also be used alone. The names that the whole job needs are here
//! at the top too.

#[doc(inline)]
pub use {
    augment, batch_loader as loader, batch_structure as structure, image_dataset as dataset,
    image_decode as decode, resample_ops as resample, sampling,
};
pub use {half, ndarray};

#[doc(no_inline)]
pub use {
    augment::steps,
    batch_loader::{Fit, IMAGENET, Loader, Mix, Normalize, Recipe, Transform},
    batch_structure::{Tree, load, save, tree},
    image_dataset::ImageDataset,
    image_decode::{Alpha, Color},
    resample_ops::{Layout, Like, opencv, pillow, torch},
    sampling::{FixedSize, MultiScale, Random, Sequential, Shard, Size, Tail, TokenBudget},
};

/// Any module's error, so that `?` works across them all.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// From [`sampling`].
    #[error(transparent)]
    Sampling(#[from] sampling::Error),
    /// From [`structure`].
    #[error(transparent)]
    Structure(#[from] structure::Error),
    /// From [`resample`].
    #[error(transparent)]
    Resample(#[from] resample::Error),
    /// From [`dataset`].
    #[error(transparent)]
    Dataset(#[from] dataset::Error),
    /// From decoding bytes in [`decode`].
    #[error("cannot decode the image: {0}")]
    Decode(#[from] decode::DecodeError),
    /// From [`loader`].
    #[error(transparent)]
    Loader(#[from] loader::Error),
}

impl From<decode::Error> for Error {
    fn from(error: decode::Error) -> Self {
        Self::Dataset(error.into())
    }
}

impl From<loader::SettingError> for Error {
    fn from(error: loader::SettingError) -> Self {
        Self::Loader(error.into())
    }
}

impl From<augment::Error> for Error {
    fn from(error: augment::Error) -> Self {
        Self::Loader(error.into())
    }
}

impl From<augment::SettingError> for Error {
    fn from(error: augment::SettingError) -> Self {
        loader::SettingError::from(error).into()
    }
}
