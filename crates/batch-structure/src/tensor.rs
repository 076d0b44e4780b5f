use std::fmt;
use std::io::{self, Write};

use bytemuck::NoUninit;
use bytemuck::checked::{self, CheckedBitPattern};
use half::{bf16, f16};
use ndarray::{
    Array, ArrayBase, ArrayD, ArrayRefD, ArrayView, ArrayViewD, Axis, CowArray, CowRepr, Dimension,
    IxDyn,
};
use num_complex::Complex32;

const _: () = assert!(cfg!(target_endian = "little"), "files hold elements as they lie in memory");

/// A `CowArray`. Spelling out its last parameter lets an owned tensor stand in for a borrowed one.
type Elements<'a, T> = ArrayBase<CowRepr<'a, T>, IxDyn, T>;

/// A type that a [`Tensor`] can hold.
pub trait Element: NoUninit + CheckedBitPattern + sealed::Stored {
    /// Its name at run time.
    const DTYPE: DType;
}

mod sealed {
    use super::{CowArray, IxDyn, Tensor};

    pub trait Stored: Sized {
        fn wrap(array: CowArray<'_, Self, IxDyn>) -> Tensor<'_>;
        fn peek<'t, 'a>(tensor: &'t Tensor<'a>) -> Option<&'t CowArray<'a, Self, IxDyn>>;
        fn unwrap(tensor: Tensor<'_>) -> Result<CowArray<'_, Self, IxDyn>, Tensor<'_>>;
    }
}

macro_rules! element_types {
    ($($variant:ident($type:ty) $name:literal $stored_as:ident,)*) => {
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

            pub(crate) const fn stored_as(self) -> safetensors::Dtype {
                match self {
                    $(Self::$variant => safetensors::Dtype::$stored_as,)*
                }
            }

            pub(crate) const fn from_stored(stored: safetensors::Dtype) -> Option<Self> {
                match stored {
                    $(safetensors::Dtype::$stored_as => Some(Self::$variant),)*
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

            /// Writes the elements in row-major order.
            pub(crate) fn write_bytes(&self, out: &mut dyn Write) -> io::Result<()> {
                match self {
                    $(Self::$variant(array) => write_bytes(array, out),)*
                }
            }

            /// `None` unless `bytes` are valid elements, and as many as `shape` needs.
            pub(crate) fn from_bytes(dtype: DType, shape: &[usize], bytes: &[u8]) -> Option<Self> {
                match dtype {
                    $(DType::$variant => from_bytes::<$type>(shape, bytes).map(Self::from),)*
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

                fn peek<'t, 'a>(tensor: &'t Tensor<'a>) -> Option<&'t CowArray<'a, Self, IxDyn>> {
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
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Tensor<'_> {
    /// A view of the elements, if they are of type `T`.
    pub fn view<T: Element>(&self) -> Option<ArrayViewD<'_, T>> {
        T::peek(self).map(|array| array.view())
    }

    /// The array, copied only if it was borrowed.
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

/// A strided array goes a piece at a time: a broadcast one can be far larger than memory.
fn write_bytes<T: Element>(array: &ArrayRefD<T>, out: &mut dyn Write) -> io::Result<()> {
    const PIECE: usize = 1 << 16;
    if array.is_standard_layout() || array.len() <= PIECE {
        let packed = array.as_standard_layout();
        return out.write_all(bytemuck::cast_slice(packed.as_slice().unwrap_or_default()));
    }
    match PIECE / (array.len() / array.len_of(Axis(0))) {
        0 => array.outer_iter().try_for_each(|part| write_bytes(&part, out)),
        rows => array.axis_chunks_iter(Axis(0), rows).try_for_each(|part| write_bytes(&part, out)),
    }
}

fn from_bytes<T: Element>(shape: &[usize], bytes: &[u8]) -> Option<ArrayD<T>> {
    let elements = if let Ok(aligned) = checked::try_cast_slice(bytes) {
        aligned.to_vec()
    } else {
        let unaligned = bytes.chunks(size_of::<T>()).map(checked::try_pod_read_unaligned);
        unaligned.collect::<Result<_, _>>().ok()?
    };
    Array::from_shape_vec(shape, elements).ok()
}
