//! Nearest-neighbour resampling of elements that are not numbers, by resampling their indices.

use ndarray::{Array, ArrayRef, Dimension};

use crate::{Error, memory};

/// Stands for one element of the array that [`select`] was given.
#[derive(Debug, Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Place(u64);

impl Place {
    /// The fill value, which stands for no element. Real places count from 1.
    pub(crate) const NONE: Self = Self(0);
}

/// Applies an operation in a nearest mode to elements of any type, such as strings.
///
/// `operation` is given an array of the elements' indices to resample. Wherever it produces a fill
/// value, the result holds `T::default()`.
///
/// ```
/// use ndarray::array;
/// use resample_ops::{Resize, select};
///
/// let doubled = select(&array!["sky", "sea"], |places| Resize::by([2.0]).run(places))?;
/// assert_eq!(doubled, array!["sky", "sky", "sea", "sea"]);
/// # Ok::<(), resample_ops::Error>(())
/// ```
///
/// # Errors
/// Those of `operation`, which include a mode that would blend elements.
pub fn select<T: Clone + Default, D: Dimension>(
    source: &ArrayRef<T, D>,
    operation: impl FnOnce(&ArrayRef<Place, D>) -> Result<Array<Place, D>, Error>,
) -> Result<Array<T, D>, Error> {
    let places = memory::collect(source.len(), (1..=source.len() as u64).map(Place))?;
    let chosen = operation(&memory::shaped(source.raw_dim(), places)?)?;

    let elements = memory::collect(source.len(), source)?;
    let clone = |&Place(place): &Place| {
        elements.get((place as usize).wrapping_sub(1)).map_or_else(T::default, |&it| it.clone())
    };
    memory::shaped(chosen.raw_dim(), memory::collect(chosen.len(), chosen.iter().map(clone))?)
}
