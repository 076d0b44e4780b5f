//! [`Plan`], a resize whose tables are built and which is ready to run.

pub(crate) mod recent;

use std::fmt::Debug;
use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::cast_slice;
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

/// The part of a [`Plan`] that does not depend on the Rust element type.
#[derive(Debug)]
pub(crate) struct Prepared {
    pub(crate) source_shape: IxDyn,
    pub(crate) target_shape: IxDyn,
    pub(crate) work: Work,
    pub(crate) parallel: bool,
    /// Whether channels-first arrays must be viewed channels-last for the engine, as premultiplying
    /// alpha requires.
    pub(crate) interleave: bool,
    /// The ranges of outputs that lie outside the source, each with its axis. They are filled with
    /// `extrapolation_value`.
    pub(crate) outside: Vec<(usize, Range<usize>)>,
    pub(crate) extrapolation_value: f64,
}

#[derive(Debug)]
pub(crate) enum Work {
    /// There is nothing to compute, because the target is empty.
    Nothing,
    Whole(Engine),
    /// One axis is so long that its tables would be larger than the arrays, so they are built and
    /// used one tile at a time.
    Tiled(Box<dyn Tiles>),
}

/// A resize that is split into tiles along one axis.
pub(crate) trait Tiles: Debug + Send + Sync {
    /// Returns the axis that is split, and the number of outputs in a tile.
    fn cut(&self) -> (usize, usize);

    fn engine(&self, wanted: Range<usize>) -> Result<Engine, Error>;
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
    /// If `source` does not have the shape that was planned for, or memory runs out.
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
    /// If either array does not have the shape that was planned for, or memory runs out.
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
            let outside = target.slice_axis_mut(Axis(axis), Slice::from(outputs));
            packed::with_long_rows(outside)
                .rows_mut()
                .into_iter()
                .for_each(|mut row| row.fill(value));
        }
        Ok(())
    }

    fn resize<D: Dimension>(
        &mut self,
        source: &ArrayRef<T, D>,
        target: &mut ArrayRef<T, D>,
    ) -> Result<(), Error> {
        let (scratch, parallel) = (&mut self.scratch, self.prepared.parallel);
        let mut run = |engine: &Engine, source: Rows<'_>, target: &mut ArrayRef<T, D>| {
            packed::write(target, |target| engine.run(source, target, scratch, parallel))
        };
        match &self.prepared.work {
            Work::Nothing => Ok(()),
            Work::Whole(engine) => {
                if !source.is_standard_layout()
                    && let source = packed::with_long_rows(source.view())
                    && let Some(rows) = packed::pieces(&source, engine.source_row_len())
                {
                    return run(engine, Rows::Listed(&rows), target);
                }
                run(engine, Rows::Packed(cast_slice(&packed::read(source)?)), target)
            }
            Work::Tiled(tiles) => {
                let (source, (axis, len)) = (packed::read(source)?, tiles.cut());
                for (number, mut tile) in target.axis_chunks_iter_mut(Axis(axis), len).enumerate() {
                    let engine =
                        tiles.engine(number * len..number * len + tile.len_of(Axis(axis)))?;
                    run(&engine, Rows::Packed(cast_slice(&source)), &mut tile)?;
                }
                Ok(())
            }
        }
    }
}
