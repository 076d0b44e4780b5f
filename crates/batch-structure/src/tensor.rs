//! [`Tensor`]: an array whose element type is known only at run time.

mod bytes;
mod pages;
mod rows;
#[cfg(target_os = "linux")]
mod uninit;

use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, Write};

use bytemuck::NoUninit;
use bytemuck::checked::CheckedBitPattern;
use half::{bf16, f16};
use ndarray::{
    Array, ArrayBase, ArrayD, ArrayView, ArrayViewD, CowArray, CowRepr, Dimension, IxDyn,
};
use num_complex::{Complex32, Complex64};

use crate::Number;

/// The same type as `CowArray`. Writing out the last parameter makes it covariant in `'a`, so that
/// a `Tensor<'static>` can be used where a borrowed tensor is expected.
type Elements<'a, T> = ArrayBase<CowRepr<'a, T>, IxDyn, T>;

/// A type that a [`Tensor`] can hold.
pub trait Element: NoUninit + CheckedBitPattern + sealed::Stored {
    /// The run-time tag of this type.
    const DTYPE: DType;
}

mod sealed {
    use super::{CowArray, IxDyn, Tensor};

    pub trait Stored: Sized {
        fn wrap(array: CowArray<'_, Self, IxDyn>) -> Tensor<'_>;
        fn downcast_ref<'t, 'a>(tensor: &'t Tensor<'a>) -> Option<&'t CowArray<'a, Self, IxDyn>>;
        fn unwrap(tensor: Tensor<'_>) -> Result<CowArray<'_, Self, IxDyn>, Tensor<'_>>;
    }
}

macro_rules! element_types {
    ($($variant:ident($type:ty) $name:literal $($stored_as:ident)?,)*) => {
        /// The type of a [`Tensor`]'s elements. It prints as NumPy's name for it.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum DType {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        impl DType {
            const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// Returns the size of one element in bytes.
            pub const fn size(self) -> usize {
                match self {
                    $(Self::$variant => size_of::<$type>(),)*
                }
            }

            pub(crate) const fn stored_as(self) -> Option<safetensors::Dtype> {
                match self {
                    $($(Self::$variant => Some(safetensors::Dtype::$stored_as),)?)*
                    _ => None,
                }
            }

            pub(crate) const fn from_stored(stored: safetensors::Dtype) -> Option<Self> {
                match stored {
                    $($(safetensors::Dtype::$stored_as => Some(Self::$variant),)?)*
                    _ => None,
                }
            }
        }

        /// An array of any rank and element type, owned or borrowed.
        #[derive(Debug, Clone, PartialEq)]
        #[non_exhaustive]
        pub enum Tensor<'a> {
            $(#[doc = concat!("`", $name, "`")] $variant(Elements<'a, $type>),)*
        }

        impl Tensor<'_> {
            /// The type of the elements.
            pub const fn dtype(&self) -> DType {
                match self {
                    $(Self::$variant(_) => DType::$variant,)*
                }
            }

            /// The length of each axis.
            pub fn shape(&self) -> &[usize] {
                match self {
                    $(Self::$variant(array) => array.shape(),)*
                }
            }

            /// Returns a tensor that borrows this one's elements.
            pub fn borrowed(&self) -> Tensor<'_> {
                match self {
                    $(Self::$variant(array) => array.view().into(),)*
                }
            }

            /// Returns an owned tensor. The elements are copied only if they were borrowed.
            pub fn into_owned(self) -> Tensor<'static> {
                match self {
                    $(Self::$variant(array) => array.into_owned().into(),)*
                }
            }

            /// Writes the elements in row-major order.
            pub(crate) fn write_bytes(&self, out: &mut dyn Write) -> io::Result<()> {
                match self {
                    $(Self::$variant(array) => bytes::write(array, out),)*
                }
            }

            /// Reads elements in row-major order. It returns `None` if the shape overflows or an
            /// element is invalid, such as a `bool` that is neither 0 nor 1.
            pub(crate) fn read_bytes(
                dtype: DType,
                shape: &[usize],
                source: &mut BufReader<File>,
            ) -> io::Result<Option<Self>> {
                Ok(match dtype {
                    $(DType::$variant => bytes::read::<$type>(shape, source)?.map(Self::from),)*
                })
            }

            /// Converts `numbers` to a 1-d array. The error is the index of the first number that
            /// `dtype` cannot hold.
            pub(crate) fn from_numbers(dtype: DType, numbers: &[Number]) -> Result<Self, usize> {
                match dtype {
                    $(DType::$variant => rows::from_numbers::<$type>(numbers).map(Self::from),)*
                }
            }

            pub(crate) fn reshaped(self, shape: &[usize]) -> Option<Self> {
                match self {
                    $(Self::$variant(array) => {
                        array.into_shape_with_order(shape).ok().map(Self::$variant)
                    })*
                }
            }

            /// Stacks and pads `rows` as [`Stack::stack`](crate::Stack::stack) describes. It
            /// returns `None` if the result does not fit in memory.
            pub(crate) fn stack(
                rows: &[Tensor<'_>],
                shape: &[usize],
                fill: Option<&Tensor<'_>>,
            ) -> Option<Self> {
                match rows.first()?.dtype() {
                    $(DType::$variant => rows::stack::<$type>(rows, shape, fill).map(Self::from),)*
                }
            }

            /// Returns a view of the row at `index`, with its leading axes truncated to `shape`.
            pub(crate) fn row(&self, index: usize, shape: &[usize]) -> Option<Tensor<'_>> {
                match self {
                    $(Self::$variant(it) => rows::row(it.view(), index, shape).map(Tensor::from),)*
                }
            }
        }

        $(
            impl Element for $type {
                const DTYPE: DType = DType::$variant;
            }

            impl sealed::Stored for $type {
                fn wrap(array: CowArray<'_, Self, IxDyn>) -> Tensor<'_> {
                    Tensor::$variant(array)
                }

                fn downcast_ref<'t, 'a>(
                    tensor: &'t Tensor<'a>,
                ) -> Option<&'t CowArray<'a, Self, IxDyn>> {
                    if let Tensor::$variant(array) = tensor { Some(array) } else { None }
                }

                fn unwrap(tensor: Tensor<'_>) -> Result<CowArray<'_, Self, IxDyn>, Tensor<'_>> {
                    if let Tensor::$variant(array) = tensor { Ok(array) } else { Err(tensor) }
                }
            }
        )*
    };
}

element_types! {
    Bool(bool) "bool" BOOL,
    U8(u8) "uint8" U8,
    I8(i8) "int8" I8,
    U16(u16) "uint16" U16,
    I16(i16) "int16" I16,
    U32(u32) "uint32" U32,
    I32(i32) "int32" I32,
    U64(u64) "uint64" U64,
    I64(i64) "int64" I64,
    F16(f16) "float16" F16,
    Bf16(bf16) "bfloat16" BF16,
    F32(f32) "float32" F32,
    F64(f64) "float64" F64,
    C64(Complex32) "complex64" C64,
    C128(Complex64) "complex128",
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Tensor<'_> {
    /// A view of the elements, if they are of type `T`.
    pub fn view<T: Element>(&self) -> Option<ArrayViewD<'_, T>> {
        T::downcast_ref(self).map(|array| array.view())
    }

    /// Converts the tensor to a typed array. The elements are copied only if they were borrowed.
    ///
    /// # Errors
    /// The tensor itself, if its elements are not of type `T`.
    pub fn into_array<T: Element>(self) -> Result<ArrayD<T>, Self> {
        T::unwrap(self).map(CowArray::into_owned)
    }
}

impl<T: Element, D: Dimension> From<Array<T, D>> for Tensor<'_> {
    fn from(array: Array<T, D>) -> Self {
        T::wrap(array.into_dyn().into())
    }
}

impl<'a, T: Element, D: Dimension> From<ArrayView<'a, T, D>> for Tensor<'a> {
    fn from(view: ArrayView<'a, T, D>) -> Self {
        T::wrap(view.into_dyn().into())
    }
}

/// Returns the number of elements in an array of `shape`, or `None` if that overflows. As in
/// `ndarray`, the product of the non-zero axes must fit in `isize` even if the array is empty.
pub(crate) fn element_count(shape: &[usize]) -> Option<usize> {
    let span = shape.iter().try_fold(1_usize, |span, &len| span.checked_mul(len.max(1)))?;
    isize::try_from(span).is_ok().then(|| shape.iter().product())
}
