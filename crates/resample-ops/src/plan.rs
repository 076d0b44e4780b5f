//! A resize that is ready to run.

pub(crate) mod recent;

use std::marker::PhantomData;
use std::ops::Range;

use ndarray::{Array, ArrayRef, Axis, Dimension, IxDyn, Slice};

use crate::engine::{Engine, Rows};
use crate::{Element, Error, Layout, memory, packed};

/// A [`Resize`](crate::Resize) or an [`ImageResize`](crate::ImageResize), prepared for sources of
/// one shape and type. It owns the tables and the scratch space.
#[derive(Debug)]
pub struct Plan<T> {
    prepared: Prepared,
    scratch: Vec<u8>,
    element: PhantomData<T>,
}

#[derive(Debug)]
pub(crate) struct Prepared {
    pub(crate) source_shape: IxDyn,
    pub(crate) target_shape: IxDyn,
    /// `None` if the target is empty.
    pub(crate) engine: Option<Engine>,
    pub(crate) parallel: bool,
    /// Whether the engine wants the third axis from the end to come last.
    pub(crate) interleave: bool,
    /// Outputs whose points lie outside the source, each on the axis that it names.
    pub(crate) outside: Vec<(usize, Range<usize>)>,
    pub(crate) extrapolation_value: f64,
}

impl<T: Element> Plan<T> {
    pub(crate) fn new(prepared: Prepared) -> Self {
        Self { prepared, scratch: Vec::new(), element: PhantomData }
    }

    /// The shape of the results.
    pub fn result_shape(&self) -> &[usize] {
        self.prepared.target_shape.slice()
    }

    /// Resizes `source` into a new array.
    ///
    /// # Errors
    /// If it has another shape than the plan is for, or there is no memory.
    pub fn run<D: Dimension>(&mut self, source: &ArrayRef<T, D>) -> Result<Array<T, D>, Error> {
        Error::check_shape("source", self.prepared.source_shape.slice(), source.shape())?;
        let mut shape = source.raw_dim();
        shape.slice_mut().copy_from_slice(self.result_shape());
        let mut target = memory::zeros(shape)?;
        self.run_into(source, &mut target)?;
        Ok(target)
    }

    /// Resizes `source` into `target`.
    ///
    /// # Errors
    /// If either has another shape than the plan is for, or there is no memory for scratch space.
    pub fn run_into<D: Dimension>(
        &mut self,
        source: &ArrayRef<T, D>,
        target: &mut ArrayRef<T, D>,
    ) -> Result<(), Error> {
        Error::check_shape("source", self.prepared.source_shape.slice(), source.shape())?;
        Error::check_shape("output", self.result_shape(), target.shape())?;
        if self.prepared.interleave {
            let source = Layout::channels_last(source.view());
            return self.resize(&source, &mut Layout::channels_last(target.view_mut()));
        }
        self.resize(source, target)?;
        for (axis, outputs) in self.prepared.outside.iter().cloned() {
            let value = T::nearest_to(self.prepared.extrapolation_value);
            target.slice_axis_mut(Axis(axis), Slice::from(outputs)).fill(value);
        }
        Ok(())
    }

    fn resize<D: Dimension>(
        &mut self,
        source: &ArrayRef<T, D>,
        target: &mut ArrayRef<T, D>,
    ) -> Result<(), Error> {
        let Prepared { engine: Some(ref engine), parallel, .. } = self.prepared else {
            return Ok(());
        };
        let mut run = |source: Rows<'_>| {
            packed::write(target, |target| engine.run(source, target, &mut self.scratch, parallel))
        };
        if !source.is_standard_layout()
            && let source = packed::with_long_rows(source.view())
            && let Some(rows) = packed::pieces(&source, engine.source_row_len())
        {
            return run(Rows::Listed(&rows));
        }
        run(Rows::Packed(bytemuck::cast_slice(&packed::read(source)?)))
    }
}
