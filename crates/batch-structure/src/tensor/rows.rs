//! Stacks arrays as the rows of a larger array, and slices rows back out.

use ndarray::{Array, Array1, ArrayD, ArrayRefD, ArrayViewD, Axis, Slice};

use crate::number::FromNumber;
use crate::{Element, Number, Tensor};

/// Converts `numbers` to a 1-d array. The error is the index of the first that `T` cannot hold.
pub(super) fn from_numbers<T: FromNumber>(numbers: &[Number]) -> Result<Array1<T>, usize> {
    let mut elements = Vec::with_capacity(numbers.len());
    for (position, &number) in numbers.iter().enumerate() {
        elements.push(T::from_number(number).ok_or(position)?);
    }
    Ok(elements.into())
}

/// Stacks `rows` into an array of `shape`, padded with `fill`. It returns `None` if the result does
/// not fit in memory.
pub(super) fn stack<T: Element + Default>(
    rows: &[Tensor<'_>],
    shape: &[usize],
    fill: Option<&Tensor<'_>>,
) -> Option<ArrayD<T>> {
    let fill = fill.and_then(|fill| T::downcast_ref(fill)?.first().copied()).unwrap_or_default();
    let (mut elements, len) = (Vec::new(), super::element_count(shape)?);
    elements.try_reserve_exact(len).ok()?;
    super::pages::prefer_huge(&mut elements);
    if len > 0 {
        for row in rows {
            append(&mut elements, T::downcast_ref(row)?, shape.get(1..)?, fill);
        }
    }
    Array::from_shape_vec(shape, elements).ok()
}

/// Appends `array`, padded to `shape`, so that each element is written once.
fn append<T: Copy>(elements: &mut Vec<T>, array: &ArrayRefD<T>, shape: &[usize], fill: T) {
    let end = elements.len() + shape.iter().product::<usize>();
    if let (Some(own), Some(inner)) = (array.shape().get(1..), shape.get(1..))
        && own != inner
    {
        array.outer_iter().for_each(|part| append(elements, &part, inner, fill));
    } else if let Some(packed) = array.as_slice() {
        elements.extend_from_slice(packed);
    } else {
        for lane in array.rows() {
            elements.extend((0..lane.len()).map(|position| lane[position]));
        }
    }
    elements.resize(end, fill);
}

/// Returns the row at `index`, with its leading axes truncated to `shape`, or `None` if the index
/// or the shape is out of bounds.
pub(super) fn row<'a, T>(
    array: ArrayViewD<'a, T>,
    index: usize,
    shape: &[usize],
) -> Option<ArrayViewD<'a, T>> {
    let mut row =
        (index < *array.shape().first()?).then(|| array.index_axis_move(Axis(0), index))?;
    for (axis, &len) in shape.iter().enumerate() {
        (len <= *row.shape().get(axis)?)
            .then(|| row.slice_axis_inplace(Axis(axis), Slice::from(..len)))?;
    }
    Some(row)
}
