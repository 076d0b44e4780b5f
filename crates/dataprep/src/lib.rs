//! Prepares images for training and inference: it samples, decodes, augments and batches them. The
//! pixels match Pillow, OpenCV or PyTorch exactly, and a run can resume at any batch.
//!
//! ```
//! use dataprep::{Fit, FixedSize, IMAGENET, ImageDataset, Loader, Random, Transform};
//!
//! # let photos = "../dataprep-cli/pictures";
//! // `photos` holds one folder for each class, such as photos/cat/1.jpg.
//! let data = ImageDataset::from_class_folders(photos)?;
//! let sampler = FixedSize::new(Random::new(data.len()), 64).build()?;
//! let transform = Transform::new(224).fit(Fit::random_crop()).flip(0.5).normalize(IMAGENET);
//! let loader = Loader::new(data, sampler, transform)?;
//!
//! for batch in loader.epoch(0) {
//!     let batch = batch?;
//!     let (pixels, labels): (&[f32], &[i64]) = (batch.as_slice(), batch.labels());
//!     assert_eq!(batch.shape(), [labels.len(), 3, 224, 224]);
//! }
//! # Ok::<(), dataprep::Error>(())
//! ```
//!
//! An [`ImageDataset`] lists the images and their labels. A sampler such as [`FixedSize`] decides
//! which of them form each batch. A [`Transform`] turns one image into the model's input. A
//! [`Loader`] runs all three on a pool of threads.
//!
//! # Recipes
//!
//! ## Prepare one image for inference
//!
//! [`Transform::apply`] takes a path, a file's bytes or an array (see [`Image`]), and returns the
//! same pixels as a loader would.
//!
//! ```
//! use dataprep::{Fit, IMAGENET, Transform};
//!
//! # let path = "../dataprep-cli/pictures/color/coffee.jpg";
//! let transform = Transform::new(224).fit(Fit::center_crop(256)).normalize(IMAGENET);
//! let pixels = transform.apply(path)?;
//! assert_eq!(pixels.dim(), (3, 224, 224));
//!
//! // A server can write each upload into the same buffer.
//! let upload: Vec<u8> = std::fs::read(path)?;
//! let mut buffer = vec![0.0; 3 * 224 * 224];
//! transform.apply_into(&upload, &mut buffer)?;
//! assert_eq!(pixels.as_slice(), Some(&buffer[..]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! ## Choose the augmentation
//!
//! List the [`steps`] yourself, or start from a published [recipe](augment::RECIPES).
//!
//! ```
//! use dataprep::steps::{RandomHorizontalFlip, RandomResizedCrop};
//! use dataprep::{Layout, Transform};
//!
//! let steps = [RandomResizedCrop::default().into(), RandomHorizontalFlip::default().into()];
//! let own = Transform::new(224).steps(steps);
//!
//! // Store a transform's JSON with the model, so that serving can use the same settings.
//! let deit = Transform::recipe("deit")?;
//! assert_eq!(Transform::from_json(&deit.to_json()?)?, deit);
//!
//! // A size is one number or (height, width). This gives bytes with the channels last.
//! let bytes = Transform::new((48, 320)).layout(Layout::Hwc).dtype::<u8>();
//! assert_eq!(bytes.output_shape()?, [48, 320, 3]);
//! # Ok::<(), dataprep::Error>(())
//! ```
//!
//! ## Pass a batch to a tensor library
//!
//! Borrow the pixels with [`as_slice`](Batch::as_slice) and [`shape`](Batch::shape), or as an
//! [`ndarray`] view with [`images`](Batch::images), or take ownership of them:
//!
//! ```
//! # use dataprep::{FixedSize, ImageDataset, Loader, Sequential, Transform};
//! # let data = ImageDataset::from_class_folders("../dataprep-cli/pictures")?;
//! # let sampler = FixedSize::new(Sequential::new(data.len()), 64).build()?;
//! # let loader = Loader::new(data, sampler, Transform::new(32))?;
//! for batch in loader.epoch(0) {
//!     let batch = batch?;
//!     let labels: Vec<i64> = batch.labels().clone();
//!     let (pixels, shape): (Vec<f32>, [usize; 4]) = batch.into_vec_and_shape();
//!     assert_eq!(pixels.len(), shape.iter().product::<usize>());
//! }
//! # Ok::<(), dataprep::Error>(())
//! ```
//!
//! ## Save a checkpoint and resume
//!
//! A [`Checkpoint`] implements serde's traits. After resuming, the batches are the same as those
//! of a run that never stopped.
//!
//! ```
//! # use dataprep::{FixedSize, ImageDataset, Loader, Random, Transform};
//! # let data = ImageDataset::from_class_folders("../dataprep-cli/pictures")?;
//! # let sampler = FixedSize::new(Random::new(data.len()), 2).build()?;
//! # let loader = Loader::new(data, sampler, Transform::new(32))?;
//! let mut batches = loader.epochs(0..90);
//! let mut saved = String::new();
//! while let Some(batch) = batches.next() {
//!     let batch = batch?;
//!     saved = serde_json::to_string(&batches.checkpoint())?;
//!     if batch.plan().epoch() == 1 {
//!         break;
//!     }
//! }
//!
//! let mut batches = loader.epochs(0..90);
//! batches.resume(&serde_json::from_str(&saved)?)?;
//! assert_eq!(batches.next().unwrap()?.plan().step(), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! ## Train on several machines, cache images and skip bad files
//!
//! ```
//! use dataprep::{FixedSize, ImageDataset, Loader, OnError, Random, Shard, Transform};
//!
//! # let data = ImageDataset::from_class_folders("../dataprep-cli/pictures")?;
//! // The rank and the world size come from the launcher's environment, or use `Shard::new`.
//! let order = Random::new(data.len()).seed(7);
//! let sampler = FixedSize::new(order, 64).shard(Shard::from_env()?).build()?;
//! let loader = Loader::builder(data, sampler, Transform::new(224))
//!     .threads(8)
//!     .cache(1 << 30)
//!     .on_error(OnError::Skip)
//!     .build()?;
//! for batch in loader.epoch(0) {
//!     for skipped in batch?.skipped() {
//!         eprintln!("skipped sample {}: {}", skipped.index, skipped.reason);
//!     }
//! }
//! # Ok::<(), dataprep::Error>(())
//! ```
//!
//! ## Hold out a validation set
//!
//! ```
//! # let data = dataprep::ImageDataset::from_class_folders("../dataprep-cli/pictures")?;
//! // Each class keeps its share. The last argument is the seed.
//! let (train, validation) = data.split(0.2, 0)?;
//! assert_eq!(train.len() + validation.len(), data.len());
//! # Ok::<(), dataprep::Error>(())
//! ```
//!
//! # Cargo features
//!
//! | Feature | Default | Effect |
//! |---|---|---|
//! | `webp` | On | Decodes WebP with libwebp, which needs a C compiler. With `default-features = false` the crate is pure Rust, and a WebP file is an error |
//! | `image` | Off | [`Transform::apply`] also takes a `DynamicImage` of the `image` crate, version 0.25 |
//!
//! # Modules
//!
//! Each module is a crate that can also be used alone. The most common names are re-exported here.

#[doc(inline)]
pub use {
    augment, batch_loader as loader, batch_structure as structure, image_dataset as dataset,
    image_decode as decode, resample_ops as resample, sampling,
};
pub use {half, ndarray};

#[doc(no_inline)]
pub use {
    augment::steps,
    batch_loader::{
        Batch, Fit, IMAGENET, Image, Loader, Mix, Normalize, OnError, Recipe, Transform,
    },
    batch_structure::{Tree, load, save, tree},
    image_dataset::ImageDataset,
    image_decode::{Alpha, Color},
    resample_ops::{Layout, Like, opencv, pillow, torch},
    sampling::{
        Checkpoint, FixedSize, Generator, MultiScale, Random, Sequential, Shard, Size, Tail,
        TokenBudget,
    },
};

/// An error from any of the modules. Each module's own error converts into it with `?`.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An error from the [`sampling`] module.
    #[error(transparent)]
    Sampling(#[from] sampling::Error),
    /// An error from the [`structure`] module.
    #[error(transparent)]
    Structure(#[from] structure::Error),
    /// An error from the [`resample`] module.
    #[error(transparent)]
    Resample(#[from] resample::Error),
    /// An error from the [`dataset`] module.
    #[error(transparent)]
    Dataset(#[from] dataset::Error),
    /// An error from decoding bytes with the [`decode`] module.
    #[error("cannot decode the image: {0}")]
    Decode(#[from] decode::DecodeError),
    /// An error from the [`loader`] module.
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
