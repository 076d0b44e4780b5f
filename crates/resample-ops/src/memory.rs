//! Fallible allocation: an absurd size gives an [`Error`] instead of aborting the process.

use bytemuck::Zeroable;
use ndarray::{Array, Dimension};

use crate::Error;

fn refused(shape: &[usize]) -> Error {
    Error::OutOfMemory { shape: shape.to_vec() }
}

/// Returns an empty vector with capacity for an array of `shape`.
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

/// Appends `count` copies of `item`, and returns the new elements.
#[inline(always)]
pub(crate) fn append<T: Clone>(
    items: &mut Vec<T>,
    count: usize,
    item: T,
) -> Result<&mut [T], Error> {
    let len = items.len();
    items.try_reserve(count).map_err(|_| refused(&[len + count]))?;
    items.resize(len + count, item);
    Ok(&mut items[len..])
}

/// Returns the elements of an array of `shape`, all equal to `filler`.
pub(crate) fn filled<T: Clone>(shape: &[usize], filler: T) -> Result<Vec<T>, Error> {
    let mut items = with_capacity(shape)?;
    items.resize(element_count(shape)?, filler);
    Ok(items)
}

/// Like [`filled`] with zeros, but faster for large arrays, whose pages the OS has already zeroed.
pub(crate) fn zeroed<T: Zeroable>(shape: &[usize]) -> Result<Vec<T>, Error> {
    bytemuck::try_zeroed_vec(element_count(shape)?).map_err(|()| refused(shape))
}

pub(crate) fn zeros<T: Zeroable, D: Dimension>(shape: D) -> Result<Array<T, D>, Error> {
    let items = zeroed(shape.slice())?;
    shaped(shape, items)
}

pub(crate) fn shaped<T, D: Dimension>(shape: D, items: Vec<T>) -> Result<Array<T, D>, Error> {
    let error = shape.clone();
    Array::from_shape_vec(shape, items).map_err(|_| refused(error.slice()))
}

/// Rejects a shape that is too large for any machine, so that later size arithmetic cannot
/// overflow.
pub(crate) fn check_possible(shape: &[usize]) -> Result<(), Error> {
    const MAX_ELEMENTS: usize = usize::MAX >> if usize::BITS > 32 { 16 } else { 4 };
    if shape.contains(&0) || element_count(shape)? <= MAX_ELEMENTS {
        Ok(())
    } else {
        Err(refused(shape))
    }
}

fn element_count(shape: &[usize]) -> Result<usize, Error> {
    shape
        .iter()
        .try_fold(1_usize, |count, &len| count.checked_mul(len))
        .ok_or_else(|| refused(shape))
}
