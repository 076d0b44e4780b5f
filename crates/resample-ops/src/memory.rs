//! Allocation that fails with an error, so that an absurd size cannot abort the process.

use ndarray::{Array, ArrayRef, ArrayViewMut, CowArray, Dimension};

use crate::Error;

fn refused(shape: &[usize]) -> Error {
    Error::OutOfMemory { shape: shape.to_vec() }
}

/// An empty vector with room for an array of `shape`.
pub(crate) fn with_capacity<T>(shape: &[usize]) -> Result<Vec<T>, Error> {
    let mut items = Vec::new();
    items.try_reserve_exact(element_count(shape)?).map_err(|_| refused(shape))?;
    Ok(items)
}

/// Collects `items`, of which there are at most `most`.
pub(crate) fn collect<T>(most: usize, items: impl IntoIterator<Item = T>) -> Result<Vec<T>, Error> {
    let mut collected = with_capacity(&[most])?;
    collected.extend(items);
    Ok(collected)
}

/// The elements of an array of `shape`, all equal to `filler`.
pub(crate) fn filled<T: Clone>(shape: &[usize], filler: T) -> Result<Vec<T>, Error> {
    let mut items = Vec::new();
    grow(&mut items, shape, filler)?;
    Ok(items)
}

/// Lengthens `items`, if need be, to hold an array of `shape`, and gives that part of it.
pub(crate) fn grow<'a, T: Clone>(
    items: &'a mut Vec<T>,
    shape: &[usize],
    filler: T,
) -> Result<&'a mut [T], Error> {
    let len = element_count(shape)?;
    if let Some(missing @ 1..) = len.checked_sub(items.len()) {
        items.try_reserve_exact(missing).map_err(|_| refused(shape))?;
        items.resize(len, filler);
    }
    Ok(&mut items[..len])
}

fn element_count(shape: &[usize]) -> Result<usize, Error> {
    shape
        .iter()
        .try_fold(1_usize, |count, &len| count.checked_mul(len))
        .ok_or_else(|| refused(shape))
}

pub(crate) fn zeros<T: Clone + Default, D: Dimension>(shape: &D) -> Result<Array<T, D>, Error> {
    let items = filled(shape.slice(), T::default())?;
    Array::from_shape_vec(shape.clone(), items).map_err(|_| refused(shape.slice()))
}

/// A copy in row-major order.
pub(crate) fn packed_copy<T: Clone + Default, D: Dimension>(
    array: &ArrayRef<T, D>,
) -> Result<Array<T, D>, Error> {
    let mut copy = zeros(&array.raw_dim())?;
    copy.assign(array);
    Ok(copy)
}

/// `array` itself if it `fits`, or else a copy in row-major order.
pub(crate) fn readable<T: Clone + Default, D: Dimension>(
    array: &ArrayRef<T, D>,
    fits: bool,
) -> Result<CowArray<'_, T, D>, Error> {
    Ok(if fits { array.view().into() } else { packed_copy(array)?.into() })
}

/// Has `write` fill `array`: directly if it `fits`, or else by way of one in row-major order.
pub(crate) fn write_through<T: Clone + Default, D: Dimension>(
    array: &mut ArrayRef<T, D>,
    fits: bool,
    write: impl FnOnce(ArrayViewMut<'_, T, D>) -> Result<(), Error>,
) -> Result<(), Error> {
    if fits {
        return write(array.view_mut());
    }
    let mut packed = zeros(&array.raw_dim())?;
    write(packed.view_mut())?;
    array.assign(&packed);
    Ok(())
}

/// The elements of an array that is known to be in row-major order.
pub(crate) fn elements<T, D: Dimension>(array: &ArrayRef<T, D>) -> &[T] {
    array.as_slice().expect("the caller packs the array")
}

/// The elements of an array that is known to be in row-major order.
pub(crate) fn elements_mut<T, D: Dimension>(array: &mut ArrayRef<T, D>) -> &mut [T] {
    array.as_slice_mut().expect("the caller packs the array")
}
