//! Converts between arrays with arbitrary strides and the contiguous row-major bytes that the
//! kernels work on.

mod transpose;

use std::borrow::Cow;

use bytemuck::cast_slice;
use ndarray::{ArrayBase, ArrayRef, Axis, Dimension, RawData, Zip};

use crate::{Element, Error, memory};

/// Returns the elements in row-major order. They are copied only if the array is stored otherwise.
pub(crate) fn read<T: Element, D: Dimension>(
    array: &ArrayRef<T, D>,
) -> Result<Cow<'_, [T]>, Error> {
    if let Some(elements) = array.as_slice() {
        return Ok(elements.into());
    }
    let mut packed = memory::zeros(array.raw_dim())?;
    if let (Some(sides), Some(source), Some(target)) =
        (transpose::sides(array), array.as_slice_memory_order(), packed.as_slice_mut())
    {
        T::overwrite(target, |target| {
            transpose::run(size_of::<T>(), sides, cast_slice(source), target)
        })?;
    } else {
        assign(&mut packed, array);
    }
    Ok(packed.into_raw_vec_and_offset().0.into())
}

/// Calls `make` to fill `array`: in place if it is row-major, and otherwise through a temporary
/// buffer.
pub(crate) fn write<T: Element, D: Dimension>(
    array: &mut ArrayRef<T, D>,
    make: impl FnOnce(&mut [u8]) -> Result<(), Error>,
) -> Result<(), Error> {
    if let Some(elements) = array.as_slice_mut() {
        return T::overwrite(elements, make);
    }
    let mut elements: Vec<T> = memory::zeroed(array.shape())?;
    T::overwrite(&mut elements, make)?;
    if let (Some([rows, columns]), Some(target)) =
        (transpose::sides(array), array.as_slice_memory_order_mut())
    {
        let source = cast_slice(&elements);
        return T::overwrite(target, |it| {
            transpose::run(size_of::<T>(), [columns, rows], source, it)
        });
    }
    assign(array, &memory::shaped(array.raw_dim(), elements)?);
    Ok(())
}

/// Copies `source` to `target`, with a long axis as the inner loop. `ndarray`'s `assign` always
/// uses the last axis, which is slow if that holds 3 channels.
fn assign<T: Copy, D: Dimension>(target: &mut ArrayRef<T, D>, source: &ArrayRef<T, D>) {
    const WORTH_A_LOOP: usize = 16;
    let (mut target, mut source) = (target.view_mut(), source.view());
    // The rows of a crop are contiguous, so they are copied whole.
    if let Some(width) = source.ndim().checked_sub(2) {
        let mut merged = source.clone();
        let (width, channels) = (Axis(width), Axis(width + 1));
        if merged.merge_axes(width, channels) && target.merge_axes(width, channels) {
            source = merged;
        }
    }
    let lengths = source.shape().iter().enumerate();
    let (axis, _) = lengths.max_by_key(|&(_, &len)| len.min(WORTH_A_LOOP)).unwrap_or((0, &0));
    Zip::from(target.lanes_mut(Axis(axis)))
        .and(source.lanes(Axis(axis)))
        .for_each(|mut target, source| target.assign(&source));
}

/// Merges as many trailing axes of `view` as possible into its last axis.
pub(crate) fn with_long_rows<S: RawData, D: Dimension>(
    mut view: ArrayBase<S, D>,
) -> ArrayBase<S, D> {
    let last = view.ndim() - 1;
    for axis in (0..last).rev() {
        if !view.merge_axes(Axis(axis), Axis(last)) {
            break;
        }
    }
    view
}

/// Splits `array` into slices of `len` bytes without copying. Returns `None` unless each is
/// contiguous in memory, as the rows of a crop are.
pub(crate) fn pieces<T: Element, D: Dimension>(
    array: &ArrayRef<T, D>,
    len: usize,
) -> Option<Vec<&[u8]>> {
    let mut pieces =
        memory::with_capacity(&[array.len().checked_mul(size_of::<T>())? / len]).ok()?;
    for row in array.rows() {
        let row: &[u8] = cast_slice(row.to_slice()?);
        if !row.len().is_multiple_of(len) {
            return None;
        }
        pieces.extend(row.chunks_exact(len));
    }
    Some(pieces)
}
