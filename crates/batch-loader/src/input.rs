//! The forms in which an image can be passed to a transform, and the conversions into them.

#[cfg(feature = "image")]
pub(crate) mod dynamic;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use image_dataset::Member;
use ndarray::{Array3, ArrayBase, ArrayRef3, ArrayView3, CowArray, Data, Ix3};

/// An input image. [`Transform::apply`](crate::Transform::apply) converts its argument into this.
///
/// | Argument | Treated as |
/// |---|---|
/// | `&str`, `&Path`, `PathBuf`, `&PathBuf` | The path of a file |
/// | `&[u8]`, `Vec<u8>`, `&Vec<u8>` | The contents of a file |
/// | `Array3<u8>`, `&Array3<u8>`, `ArrayView3<u8>` | Decoded [pixels](Self::Pixels) |
/// | `&DynamicImage`, `&RgbImage` | An image of the `image` crate, with the feature `image` |
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Image<'a> {
    /// A file to read and decode.
    File(Cow<'a, Path>),
    /// A member of an archive, to read and decode.
    Member(Member<'a>),
    /// The contents of an image file, to decode.
    Encoded(Cow<'a, [u8]>),
    /// Decoded pixels as (height, width, channels). They are used as they are, so they must be grey
    /// or already in the transform's channel order.
    Pixels(CowArray<'a, u8, Ix3>),
    /// An image that the `image` crate has decoded. Its colour, alpha and 16-bit samples are
    /// converted as a file's are. It carries no EXIF orientation, so none is applied.
    #[cfg(feature = "image")]
    Dynamic(Cow<'a, image::DynamicImage>),
}

impl Image<'_> {
    /// The path of the file or of the archive member, or `None` for an image in memory.
    pub fn path(&self) -> Option<Cow<'_, Path>> {
        match self {
            Self::File(path) => Some(Cow::Borrowed(path)),
            Self::Member(member) => Some(member.path().into()),
            _ => None,
        }
    }
}

/// Implements `From<$source> for Image<'a>` for each line.
macro_rules! conversions {
    ($($source:ty => |$value:ident| $image:expr;)*) => {$(
        #[allow(clippy::elidable_lifetime_names, reason = "only the borrowed sources name it")]
        impl<'a> From<$source> for Image<'a> {
            fn from($value: $source) -> Self {
                $image
            }
        }
    )*};
}

conversions! {
    &'a str => |path| Path::new(path).into();
    &'a String => |path| Path::new(path).into();
    String => |path| PathBuf::from(path).into();
    &'a Path => |path| Self::File(path.into());
    &'a PathBuf => |path| Self::File(path.into());
    PathBuf => |path| Self::File(path.into());
    Cow<'a, Path> => |path| Self::File(path);
    &'a Cow<'_, Path> => |path| Self::File(Cow::Borrowed(path));

    &'a [u8] => |bytes| Self::Encoded(bytes.into());
    &'a Vec<u8> => |bytes| Self::Encoded(bytes.into());
    Vec<u8> => |bytes| Self::Encoded(bytes.into());

    Array3<u8> => |pixels| Self::Pixels(pixels.into());
    ArrayView3<'a, u8> => |pixels| Self::Pixels(pixels.into());
    &'a ArrayRef3<u8> => |pixels| pixels.view().into();
}

#[cfg(feature = "image")]
conversions! {
    &'a image::DynamicImage => |image| Self::Dynamic(Cow::Borrowed(image));
    image::DynamicImage => |image| Self::Dynamic(Cow::Owned(image));
}

/// Copies an `RgbImage` or another of the `image` crate's buffers into a `DynamicImage`.
#[cfg(feature = "image")]
impl<P: image::Pixel> From<&Buffer<P>> for Image<'_>
where
    Buffer<P>: Into<image::DynamicImage>,
{
    fn from(buffer: &Buffer<P>) -> Self {
        Self::Dynamic(Cow::Owned(buffer.clone().into()))
    }
}

#[cfg(feature = "image")]
type Buffer<P> = image::ImageBuffer<P, Vec<<P as image::Pixel>::Subpixel>>;

/// Accepts a reference to a byte array, which is what `include_bytes!` returns.
impl<'a, const N: usize> From<&'a [u8; N]> for Image<'a> {
    fn from(bytes: &'a [u8; N]) -> Self {
        bytes.as_slice().into()
    }
}

impl<'a, S: Data<Elem = u8>> From<&'a ArrayBase<S, Ix3>> for Image<'a> {
    fn from(pixels: &'a ArrayBase<S, Ix3>) -> Self {
        pixels.view().into()
    }
}
