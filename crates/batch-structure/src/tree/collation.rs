//! Collation and uncollation of [`Tree`]s.

use ndarray::{Array2, ArrayView1, ArrayView2, Axis, Ix2};

use super::walks::Builder;
use crate::{
    Collate, ElementType, Error, MAX_BATCH_SIZE, Number, Padded, Sample, Scalar, Split, Stack,
    Tensor, Tree, UncollateError, Value,
};

impl Collate {
    /// Collates `samples` into a batch. Reordering the samples changes only the order of the rows
    /// and of the keys, never an element type or a shape.
    ///
    /// # Errors
    /// [`Error::Collate`] if there are no samples or too many, their structures differ, or the
    /// padding settings do not fit them. [`Error::TooDeep`] if they are nested more than
    /// [`MAX_DEPTH`](crate::MAX_DEPTH) levels deep.
    pub fn run<'a, 'b: 'a>(
        &self,
        samples: impl IntoIterator<Item = &'a Tree<Tensor<'b>>>,
    ) -> Result<Tree, Error> {
        let samples: Vec<&Tree<Tensor<'_>>> =
            samples.into_iter().take(MAX_BATCH_SIZE + 1).collect();
        self.run_with(&mut Builder::new(), &samples)
    }
}

impl Tree<Tensor<'_>> {
    /// Splits a batch into its samples, undoing [`Collate::run`](crate::Collate::run). Arrays are
    /// views without their padding. Numbers and lists of numbers come back as arrays, which collate
    /// to an equal batch.
    ///
    /// # Errors
    /// [`Error::Uncollate`] unless every field has the same number of rows or entries.
    pub fn uncollate(&self) -> Result<Vec<Tree<Tensor<'_>>>, Error> {
        crate::uncollate(&mut Builder::new(), &self)
    }

    /// Returns each sample's unpadded length along its first axis, for the [`Padded`] field at
    /// `path`.
    ///
    /// # Errors
    /// If there is no padded field at `path`, or its shapes do not match its data.
    pub fn lengths(&self, path: &str) -> Result<ArrayView1<'_, i64>, Error> {
        Ok(self.padding(path)?.0.index_axis_move(Axis(1), 0))
    }

    /// Returns a `(samples, padded length)` mask for the [`Padded`] field at `path`. It is true for
    /// real positions along each sample's first axis, and false for padding.
    ///
    /// # Errors
    /// As [`lengths`](Self::lengths).
    pub fn mask(&self, path: &str) -> Result<Array2<bool>, Error> {
        let (shapes, width) = self.padding(path)?;
        let shape = [shapes.nrows(), width];
        let too_large = || Error::TooLarge { path: path.to_owned(), shape: shape.to_vec() };
        let mut mask = Vec::new();
        mask.try_reserve_exact(shape[0] * width).map_err(|_| too_large())?;
        for &len in shapes.column(0) {
            mask.extend((0..width as i64).map(|place| place < len));
        }
        Array2::from_shape_vec(shape, mask).map_err(|_| too_large())
    }

    /// A padded field's shapes, and the length that its first axis is padded to.
    fn padding(&self, path: &str) -> Result<(ArrayView2<'_, i64>, usize), Error> {
        let Some(Self::Padded(padded)) = self.get(path) else {
            return Err(Error::NotPadded { path: path.to_owned() });
        };
        let (Self::Array(data), Self::Array(shapes)) = (&padded.data, &padded.shapes) else {
            return Err(Error::NotPadded { path: path.to_owned() });
        };
        match (data.shape(), shapes.view().and_then(|it| it.into_dimensionality::<Ix2>().ok())) {
            (&[rows, width, ref rest @ ..], Some(shapes))
                if shapes.dim() == (rows, 1 + rest.len()) =>
            {
                Ok((shapes, width))
            }
            (data, _) => {
                Err(UncollateError::Shapes { path: path.to_owned(), data: data.to_vec() }.into())
            }
        }
    }
}

impl<A> Sample for &Tree<A> {
    fn scalar(&self) -> Option<Scalar> {
        let number = match **self {
            Tree::Value(Value::Bool(number)) => number.into(),
            Tree::Value(Value::Int(number)) => number.into(),
            Tree::Value(Value::BigInt(_)) => Number::Huge,
            Tree::Value(Value::Float(number)) => number.into(),
            _ => return None,
        };
        Some(Scalar { number, dtype: None })
    }
}

impl<'a> Stack<&'a Tree<Tensor<'_>>> for Builder<Tensor<'static>> {
    type Row = Tensor<'a>;

    fn read(&mut self, array: &'a Tensor<'_>) -> Result<Tensor<'a>, Error> {
        Ok(array.borrowed())
    }

    fn row_from_numbers(&mut self, numbers: Tensor<'static>) -> Result<Tensor<'a>, Error> {
        Ok(numbers)
    }

    fn element_type(row: &Tensor<'a>) -> ElementType {
        ElementType::Known(row.dtype())
    }

    fn shape<'r>(row: &'r Tensor<'a>) -> &'r [usize] {
        row.shape()
    }

    fn stack(
        &mut self,
        rows: &[Tensor<'a>],
        shape: &[usize],
        fill: Option<Tensor<'static>>,
    ) -> Result<Tree, Error> {
        let stacked = Tensor::stack(rows, shape, fill.as_ref()).map(Tree::Array);
        stacked.ok_or_else(|| Error::TooLarge { path: String::new(), shape: shape.to_vec() })
    }

    fn array(&mut self, tensor: Tensor<'static>) -> Result<Tree, Error> {
        Ok(Tree::Array(tensor))
    }

    fn list(&mut self, entries: Vec<Tree>) -> Result<Tree, Error> {
        Ok(Tree::List(entries))
    }

    fn padded(&mut self, data: Tree, shapes: Tree) -> Result<Tree, Error> {
        Ok(Padded { data, shapes }.into())
    }
}

impl<'a> Split<&'a Tree<Tensor<'_>>> for Builder<Tensor<'a>> {
    fn shape(&mut self, array: &&'a Tensor<'_>) -> Result<Vec<usize>, Error> {
        Ok(array.shape().to_vec())
    }

    fn lengths(&mut self, array: &&'a Tensor<'_>) -> Result<Option<Vec<usize>>, Error> {
        let view = array.view::<i64>();
        Ok(view.and_then(|view| view.iter().map(|&len| len.try_into().ok()).collect()))
    }

    fn row(
        &mut self,
        array: &&'a Tensor<'_>,
        index: usize,
        shape: &[usize],
    ) -> Result<Tree<Tensor<'a>>, Error> {
        let row = array.row(index, shape).map(Tree::Array);
        row.ok_or(Error::NoArray { path: String::new() })
    }
}
