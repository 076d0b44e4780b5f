//! Loads image files into training batches, on several threads and reproducibly.
//!
//! ```
//! use batch_loader::{Fit, IMAGENET, Loader, Transform};
//! use image_dataset::ImageDataset;
//! use sampling::{FixedSize, Random, Size};
//!
//! # let photos = "../dataprep-cli/pictures";
//! let data = ImageDataset::from_class_folders(photos)?;
//! let batches = FixedSize::new(Random::new(data.len()), 64).build()?;
//! let transform = Transform::new(Size::square(224)).fit(Fit::random_crop()).normalize(IMAGENET);
//! for batch in Loader::new(data, batches, transform)?.epoch(0) {
//!     let batch = batch?;
//!     println!("{:?} of classes {:?}", batch.images().dim(), batch.labels());
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Loader`] takes indices from a batch sampler, gets those images from a [`Source`], and runs a
//! [`Transform`] on each. An [`Export`] writes a loader's batches to a folder.

mod batch;
mod cache;
mod decoder;
mod error;
mod export;
mod file_stamp;
mod images;
mod input;
mod limits;
mod loader;
mod preview;
mod source;
mod targets;
mod text;
mod transform;

pub use augment::Mix;
pub use augment::steps::Fit;
pub use batch::{Batch, Skipped};
#[doc(hidden)]
pub use error::is_fault_of_file;
pub use error::{Error, ErrorKind, Interrupted, SettingError, SourceError};
pub use export::{Export, Progress};
pub use images::{IMAGENET, Images, Normalize, PerChannel, Pixel};
pub use input::Image;
pub use limits::{MAX_BAD_RUN, MAX_BATCH_BYTES, MAX_JSON_BYTES, MAX_VIEWS};
pub use loader::{Epoch, Epochs, Loader, LoaderBuilder, OnError};
pub use preview::Preview;
pub use source::Source;
pub use targets::read_mask;
pub use text::{MAX_DICTIONARY_BYTES, read_dictionary};
pub use transform::{
    AnyPixel, AnyTransform, Recipe, Transform, TransformSettings, Transformed, Views,
};
#[doc(hidden)]
pub use transform::{Prepared, recycle};
