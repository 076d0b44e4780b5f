//! Collates arrays and numbers: finds their common element type and shape, then pads and stacks.

use ndarray::Array2;

use super::column::{Collator, Place};
use super::scanner::{Content, NumberRange, Scanner};
use super::{Collate, Sample, Stack};
use crate::{
    CollateError, DType, Difference, ElementType, Error, Failure, MAX_PADDED_BYTES, Number, Tensor,
};

/// One sample's contribution to a stacked array.
enum Row<R> {
    Array(R),
    Numbers(NumberRange),
}

/// The arrays and numbers that all the samples hold at one path.
struct Column<'a, N: Sample, B: Stack<N>> {
    rows: Vec<Row<B::Row>>,
    scanner: &'a Scanner<'a, N>,
    numbers_dtype: DType,
    place: &'a Place<'a, N>,
}

impl<B> Collator<'_, B> {
    /// Stacks a column in which every sample holds an array, a number or a list of numbers.
    pub(super) fn arrays<N: Sample>(
        &mut self,
        content: Vec<Content<N>>,
        scanner: &Scanner<'_, N>,
        place: &Place<'_, N>,
    ) -> Result<B::Node, N::Error>
    where
        B: Stack<N>,
    {
        let mut rows = Vec::with_capacity(content.len());
        for (sample, content) in content.into_iter().enumerate() {
            match content {
                Content::Numbers(block) => rows.push(Row::Numbers(block)),
                Content::Array(array) => {
                    let with_path = |error: N::Error| {
                        error.at(&format!("collate sample {sample}"), &place.to_string())
                    };
                    rows.push(Row::Array(self.builder.read(array).map_err(with_path)?));
                }
                _ => {} // `column` has handled every other kind.
            }
        }
        let mut column = Column::<N, B> { rows, scanner, numbers_dtype: scanner.dtype(), place };
        let (element_type, mut shape) = column.unify().map_err(Error::from)?;

        let Some(value) = self.pad_value(place).filter(|_| shape.len() > 1) else {
            // Shapes are compared by iterator because `!=` on slices calls `memcmp`, which is slow
            // on the dangling pointer of an empty slice, such as the shape of a number.
            let differs = |&sample: &usize| column.shape(sample).iter().ne(column.shape(0));
            let Some(other) = (1..shape[0]).find(differs) else {
                return column.build(self.builder, &shape, None);
            };
            self.needs_pad.get_or_insert_with(|| column.mismatch(Difference::Shape, [0, other]));
            return self.builder.list(Vec::new());
        };
        let path = place.to_string();
        self.unused.shift_remove(path.as_str());
        let fill = match element_type {
            ElementType::Known(dtype) => Tensor::from_numbers(dtype, &[value]).ok(),
            ElementType::Other(_) => None,
        };
        let Some(fill) = fill else {
            return Err(Error::from(CollateError::PadValue { path, value, element_type }).into());
        };
        let multiple = self.settings.multiple.unwrap_or(1);
        shape[1] = shape[1].checked_next_multiple_of(multiple).unwrap_or(usize::MAX);
        let dtype = fill.dtype();
        let bytes =
            shape.iter().fold(dtype.size() as u64, |all, &len| all.saturating_mul(len as u64));
        if bytes > MAX_PADDED_BYTES {
            return Err(Error::from(CollateError::PaddedTooLarge { path, dtype, shape }).into());
        }

        let length = |(sample, axis): (usize, usize)| column.shape(sample)[axis] as i64;
        let shapes = Array2::from_shape_fn((shape[0], shape.len() - 1), length);
        let data = column.build(self.builder, &shape, Some(fill))?;
        let shapes = self.builder.array(shapes.into())?;
        self.builder.padded(data, shapes)
    }

    /// Returns the value to pad with at `place`, or `None` if that field is not padded.
    pub(super) fn pad_value(&self, place: &impl ToString) -> Option<Number> {
        let Collate { pad, pad_all, .. } = self.settings;
        if pad.is_empty() { *pad_all } else { pad.get(&place.to_string()).copied().or(*pad_all) }
    }
}

impl<N: Sample, B: Stack<N>> Column<'_, N, B> {
    fn shape(&self, sample: usize) -> &[usize] {
        match &self.rows[sample] {
            Row::Array(row) => B::shape(row),
            Row::Numbers(block) => &block.shape,
        }
    }

    /// Returns a sample's element type, or `None` for an empty list, which fits any type.
    fn element_type(&self, sample: usize) -> Option<ElementType> {
        match &self.rows[sample] {
            Row::Array(row) => Some(B::element_type(row)),
            Row::Numbers(block) if block.is_empty() => None,
            Row::Numbers(_) => Some(ElementType::Known(self.numbers_dtype)),
        }
    }

    /// Finds the element type that all rows share, and the smallest batch shape that holds every
    /// row. Empty lists are given that type and the trailing axes of that shape.
    fn unify(&mut self) -> Result<(ElementType, Vec<usize>), CollateError> {
        let samples = 0..self.rows.len();
        let typed = samples.clone().find(|&it| self.element_type(it).is_some());
        let reference = typed.or_else(|| samples.clone().max_by_key(|&it| self.shape(it).len()));
        let reference = reference.ok_or(CollateError::NoSamples)?;
        let element_type = self.element_type(reference).unwrap_or(ElementType::Known(DType::I64));
        let mut shape = [&[samples.len()], self.shape(reference)].concat();

        let rank = shape.len() - 1;
        for sample in samples {
            let (own_type, own) = (self.element_type(sample), self.shape(sample));
            if own.len() > rank || (own.len() < rank && own_type.is_some()) {
                return Err(self.mismatch(Difference::Rank, [reference, sample]));
            }
            if own_type.is_some_and(|it| it != element_type) {
                return Err(self.mismatch(Difference::DType, [reference, sample]));
            }
            shape[1..]
                .iter_mut()
                .zip(own)
                .for_each(|(padded_len, &len)| *padded_len = len.max(*padded_len));
        }
        for row in &mut self.rows {
            if let Row::Numbers(block) = row {
                block.shape.extend(&shape[1 + block.shape.len()..]);
            }
        }
        if let ElementType::Known(dtype) = element_type {
            self.numbers_dtype = dtype;
        }
        Ok((element_type, shape))
    }

    /// Builds the error for two samples that differ, describing what each one holds.
    fn mismatch(&self, difference: Difference, samples: [usize; 2]) -> CollateError {
        let describe = |sample| match (&self.rows[sample], self.element_type(sample)) {
            (_, None) => "an empty list".to_owned(),
            (Row::Numbers(NumberRange { first, shape }), Some(dtype)) if shape.is_empty() => {
                format!("{} as {dtype}", self.scanner.numbers[*first])
            }
            (row, Some(dtype)) => {
                let kind = if matches!(row, Row::Array(_)) { "an array" } else { "a list" };
                format!("{kind} of {dtype} with shape {:?}", self.shape(sample))
            }
        };
        CollateError::mismatch(self.place, difference, samples.map(|it| (it, describe(it))))
    }

    /// Stacks the rows into one array of `shape`. A column of only numbers is stacked here rather
    /// than by `builder`, which is faster than converting each row for it.
    fn build(
        self,
        builder: &mut B,
        shape: &[usize],
        fill: Option<Tensor<'static>>,
    ) -> Result<B::Node, N::Error> {
        let Self { rows, scanner, numbers_dtype: dtype, place } = self;
        let with_path = |error: N::Error| error.at("collate", &place.to_string());
        let too_large = || Error::TooLarge { path: place.to_string(), shape: shape.to_vec() };
        crate::tensor::element_count(shape).ok_or_else(too_large)?;

        let only_numbers = rows.iter().all(|row| matches!(row, Row::Numbers(_)));
        if only_numbers && fill.is_none() {
            return builder.array(scanner.tensor(dtype, 0..shape[0], 0, shape)?).map_err(with_path);
        }
        let (mut arrays, mut tensors) = (Vec::with_capacity(shape[0]), Vec::new());
        for (sample, row) in rows.into_iter().enumerate() {
            match row {
                Row::Array(row) => arrays.push(row),
                Row::Numbers(NumberRange { first, shape }) => {
                    let tensor = scanner.tensor(dtype, sample..sample + 1, first, &shape)?;
                    if only_numbers {
                        tensors.push(tensor);
                    } else {
                        arrays.push(builder.row_from_numbers(tensor).map_err(with_path)?);
                    }
                }
            }
        }
        if only_numbers {
            let stacked = Tensor::stack(&tensors, shape, fill.as_ref()).ok_or_else(too_large)?;
            return builder.array(stacked).map_err(with_path);
        }
        builder.stack(&arrays, shape, fill).map_err(with_path)
    }
}
