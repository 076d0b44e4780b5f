//! Collating arrays and numbers: one type, one shape, and any padding.

use ndarray::Array2;

use super::column::{Place, Run};
use super::survey::{Block, Held, Survey};
use super::{Collate, ElementType, MAX_PADDED_BYTES, Sample, Stack};
use crate::{CollateError, DType, Difference, Error, Failure, Number, Tensor};

enum Row<R> {
    Array(R),
    Numbers(Block),
}

/// The arrays and numbers that the samples hold at one place.
struct Column<'a, N: Sample, B: Stack<N>> {
    rows: Vec<Row<B::Row>>,
    survey: &'a Survey<'a, N>,
    numbers_dtype: DType,
    place: &'a Place<'a, N>,
}

impl<B> Run<'_, B> {
    /// Each sample holds an array or numbers.
    pub(super) fn arrays<N: Sample>(
        &mut self,
        held: Vec<Held<N>>,
        survey: &Survey<'_, N>,
        place: &Place<'_, N>,
    ) -> Result<B::Node, N::Error>
    where
        B: Stack<N>,
    {
        let mut rows = Vec::with_capacity(held.len());
        for (sample, held) in held.into_iter().enumerate() {
            match held {
                Held::Numbers(block) => rows.push(Row::Numbers(block)),
                Held::Array(array) => {
                    let located = |error: N::Error| {
                        error.at(&format!("collate sample {sample}"), &place.to_string())
                    };
                    rows.push(Row::Array(self.builder.read(array).map_err(located)?));
                }
                _ => {} // `column` has dealt with every other kind.
            }
        }
        let mut column = Column::<N, B> { rows, survey, numbers_dtype: survey.dtype(), place };
        let (element_type, mut shape) = column.settle().map_err(Error::from)?;

        let Some(value) = self.pad_value(place).filter(|_| shape.len() > 1) else {
            // `!=` on a number's empty shape calls `memcmp`, which is slow on a dangling slice.
            let differs = |&sample: &usize| column.shape(sample).iter().ne(column.shape(0));
            let Some(other) = (1..shape[0]).find(differs) else {
                return column.build(self.builder, &shape, None);
            };
            self.needs_pad.get_or_insert_with(|| column.unlike(Difference::Shape, [0, other]));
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

    /// An empty list has none of its own.
    fn element_type(&self, sample: usize) -> Option<ElementType> {
        match &self.rows[sample] {
            Row::Array(row) => Some(B::element_type(row)),
            Row::Numbers(block) if block.is_empty() => None,
            Row::Numbers(_) => Some(ElementType::Known(self.numbers_dtype)),
        }
    }

    /// Finds the one element type, and the shape that holds every row. Empty lists take both on.
    fn settle(&mut self) -> Result<(ElementType, Vec<usize>), CollateError> {
        let samples = 0..self.rows.len();
        let typed = samples.clone().find(|&it| self.element_type(it).is_some());
        let model = typed.or_else(|| samples.clone().max_by_key(|&it| self.shape(it).len()));
        let model = model.ok_or(CollateError::NoSamples)?;
        let element_type = self.element_type(model).unwrap_or(ElementType::Known(DType::I64));
        let mut shape = [&[samples.len()], self.shape(model)].concat();

        let rank = shape.len() - 1;
        for sample in samples {
            let (own_type, own) = (self.element_type(sample), self.shape(sample));
            if own.len() > rank || (own.len() < rank && own_type.is_some()) {
                return Err(self.unlike(Difference::Rank, [model, sample]));
            }
            if own_type.is_some_and(|it| it != element_type) {
                return Err(self.unlike(Difference::DType, [model, sample]));
            }
            shape[1..].iter_mut().zip(own).for_each(|(most, &len)| *most = len.max(*most));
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

    fn unlike(&self, difference: Difference, samples: [usize; 2]) -> CollateError {
        let describe = |sample| match (&self.rows[sample], self.element_type(sample)) {
            (_, None) => "an empty list".to_owned(),
            (Row::Numbers(Block { first, shape }), Some(dtype)) if shape.is_empty() => {
                format!("{} as {dtype}", self.survey.numbers[*first])
            }
            (row, Some(dtype)) => {
                let kind = if matches!(row, Row::Array(_)) { "an array" } else { "a list" };
                format!("{kind} of {dtype} with shape {:?}", self.shape(sample))
            }
        };
        CollateError::unlike(self.place, difference, samples.map(|it| (it, describe(it))))
    }

    /// Plain numbers are stacked here, since that is faster than handing `builder` each row.
    fn build(
        self,
        builder: &mut B,
        shape: &[usize],
        fill: Option<Tensor<'static>>,
    ) -> Result<B::Node, N::Error> {
        let Self { rows, survey, numbers_dtype: dtype, place } = self;
        let located = |error: N::Error| error.at("collate", &place.to_string());
        let too_large = || Error::TooLarge { path: place.to_string(), shape: shape.to_vec() };
        crate::tensor::element_count(shape).ok_or_else(too_large)?;

        let only_numbers = rows.iter().all(|row| matches!(row, Row::Numbers(_)));
        if only_numbers && fill.is_none() {
            return builder.array(survey.tensor(dtype, 0..shape[0], 0, shape)?).map_err(located);
        }
        let (mut arrays, mut tensors) = (Vec::with_capacity(shape[0]), Vec::new());
        for (sample, row) in rows.into_iter().enumerate() {
            match row {
                Row::Array(row) => arrays.push(row),
                Row::Numbers(Block { first, shape }) => {
                    let tensor = survey.tensor(dtype, sample..sample + 1, first, &shape)?;
                    if only_numbers {
                        tensors.push(tensor);
                    } else {
                        arrays.push(builder.adopt(tensor).map_err(located)?);
                    }
                }
            }
        }
        if only_numbers {
            let stacked = Tensor::stack(&tensors, shape, fill.as_ref()).ok_or_else(too_large)?;
            return builder.array(stacked).map_err(located);
        }
        builder.stack(&arrays, shape, fill).map_err(located)
    }
}
