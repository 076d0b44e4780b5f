//! Numeric labels, for regression.

use std::hash::{Hash, Hasher};

use ndarray::{Array1, Array2, ArrayD, ArrayViewD, Axis};

use super::Labels;

/// A number for each sample, or a row of numbers. Equality and hashing use the numbers' bit
/// patterns.
#[derive(Debug, Clone)]
pub struct Floats(ArrayD<f32>);

impl Floats {
    /// The numbers, with the shape (samples) or (samples, columns).
    pub fn view(&self) -> ArrayViewD<'_, f32> {
        self.0.view()
    }

    /// Like [`view`](Self::view), but returns an owned array.
    pub fn into_array(self) -> ArrayD<f32> {
        self.0
    }

    /// Shapes `values` into rows of `columns` numbers. With `None`, each sample has a single
    /// number.
    pub(crate) fn from_rows(values: Vec<f32>, columns: Option<usize>) -> Self {
        let Some(columns) = columns else { return Array1::from(values).into() };
        let rows = Array2::from_shape_vec((values.len() / columns, columns), values);
        rows.expect("the rows are whole").into()
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len_of(Axis(0))
    }

    fn bits(&self) -> impl Iterator<Item = u32> {
        self.0.iter().map(|value| value.to_bits())
    }
}

impl Labels for Floats {
    type Column = Self;

    fn select(&self, indices: &[usize]) -> Self {
        let rows: Vec<_> = indices.iter().copied().filter(|&index| index < self.len()).collect();
        Self(self.0.select(Axis(0), &rows).as_standard_layout().into_owned())
    }

    fn subset(&self, indices: &[usize]) -> Self {
        self.select(indices)
    }
}

impl From<Array1<f32>> for Floats {
    fn from(numbers: Array1<f32>) -> Self {
        Self(numbers.into_dyn())
    }
}

impl From<Array2<f32>> for Floats {
    fn from(rows: Array2<f32>) -> Self {
        Self(rows.into_dyn())
    }
}

impl PartialEq for Floats {
    fn eq(&self, other: &Self) -> bool {
        self.0.shape() == other.0.shape() && self.bits().eq(other.bits())
    }
}

impl Eq for Floats {}

impl Hash for Floats {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.bits().for_each(|bits| bits.hash(state));
    }
}
