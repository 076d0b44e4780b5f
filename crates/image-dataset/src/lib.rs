//! Finds the images of a data set, and decodes them strictly: a damaged file is an error, never a
//! partly grey picture.
//!
//! ```
//! use image_dataset::{ImageDataset, ImageReader};
//!
//! # let photos = "../dataprep-cli/pictures";
//! let data = ImageDataset::from_class_folders(photos)?;
//! for (path, class) in data.paths().zip(data.labels().ids()) {
//!     let pixels = ImageReader::default().read(&path)?;
//!     println!("{:?} of class {class}", pixels.dim());
//! }
//! # Ok::<(), image_dataset::Error>(())
//! ```

mod check;
mod dataset;
mod decode;
mod error;
mod threads;

pub use check::{Check, LabelSummary, Problem, Report, Spread};
pub use dataset::{
    AnyLabels, Classes, DatasetBuilder, ImageDataset, LabelColumn, LabelKind, Labels, Texts, Title,
};
pub use decode::{Color, EncodedImage, FileBuffer, Format, Header, ImageReader, PixelBuffer};
pub use error::{DecodeError, Error, LineError};
pub use threads::Progress;
