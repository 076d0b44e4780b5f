//! Finds the images and labels of a data set, in folders, lists or archives, and checks them. The
//! decoder of [`image_decode`] is re-exported.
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

mod archive;
mod check;
mod dataset;
mod decoder;
mod error;
mod location;
mod portable_path;
mod threads;

pub use archive::Member;
pub use check::{Check, LabelSummary, Problem, Report, Spread};
#[doc(hidden)]
pub use dataset::PaddleOcrList;
pub use dataset::{
    AnnotationSource, Annotations, AnyLabels, ClassSets, Classes, DatasetBuilder, Floats,
    ImageArray, ImageDataset, LabelColumn, LabelKind, LabeledBox, Labels, Texts, Title,
};
#[doc(hidden)]
pub use decoder::SampleDecoder;
pub use error::{AnnotationError, ArchiveError, Error, LineError};
pub use image_decode::{
    Alpha, Color, DecodeError, EncodedImage, FileBuffer, Format, Header, ImageReader, MaskNumbers,
    PixelBuffer,
};
pub use image_size::Size;
pub use location::Location;
#[doc(hidden)]
pub use portable_path::portable_bytes;
pub use threads::Progress;
