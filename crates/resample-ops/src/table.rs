//! The resampling table of one axis: which inputs each output reads, and with what weights.
//!
//! A stream of random crops needs new tables for every image, so building them must be cheap. They
//! are therefore stored as a structure of arrays, and every loop over outputs auto-vectorises.

mod draft;

use std::ops::Range;

use fearless_simd::Level;

pub(crate) use draft::Draft;

use crate::simd::dispatch;
use crate::{Error, memory};

/// The taps of each output: a *run* of consecutive inputs, and a weight for each.
#[derive(Debug, Clone)]
pub(crate) struct Table {
    level: Level,
    /// The first input of each output's run.
    starts: Vec<i32>,
    /// The length of each output's run, which is at least 1.
    lens: Vec<i32>,
    /// The weight of every output's first tap, then of every output's second tap, and so on. A
    /// weight past the end of its output's run is 0.
    weights: Vec<f64>,
    /// The smallest range that contains all the runs.
    read: Range<usize>,
}

impl Table {
    pub(crate) fn level(&self) -> Level {
        self.level
    }

    /// Returns one more than the last input that is read.
    pub(crate) fn inputs(&self) -> usize {
        self.read.end
    }

    pub(crate) fn outputs(&self) -> usize {
        self.starts.len()
    }

    pub(crate) fn max_taps(&self) -> usize {
        self.weights.len() / self.outputs()
    }

    /// Returns the first input that each output reads.
    pub(crate) fn starts(&self) -> &[i32] {
        &self.starts
    }

    /// Returns the inputs that each output reads.
    pub(crate) fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        let run = |(&start, &len): (&i32, &i32)| start as usize..(start + len) as usize;
        self.starts.iter().zip(&self.lens).map(run)
    }

    /// Returns all the weights. That of an output's tap is at `tap * self.outputs() + output`.
    pub(crate) fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// Returns the greatest absolute value of any weight.
    pub(crate) fn greatest_weight(&self) -> f64 {
        // Positive floats are ordered like their bits, and only an integer maximum vectorises.
        let magnitudes = self.weights.iter().map(|weight| weight.abs().to_bits());
        f64::from_bits(dispatch!(self.level, _ => magnitudes.fold(0, u64::max)))
    }

    /// Renumbers the inputs so that the first one read is 0. Returns the range read, in the old
    /// numbering.
    pub(crate) fn crop(&mut self) -> Range<usize> {
        let read = self.read.clone();
        self.read = 0..read.len();
        for start in &mut self.starts {
            *start -= read.start as i32;
        }
        read
    }

    /// Renumbers the inputs in the order in which outputs read them, skipping those that none
    /// reads. If that changes anything, returns the old index of each new input.
    #[expect(clippy::needless_bitwise_bool, reason = "branches prevent auto-vectorisation")]
    pub(crate) fn compact(&mut self) -> Result<Option<Vec<usize>>, Error> {
        let steps = self.starts[1..].iter().zip(&self.starts).zip(&self.lens);
        if !steps.fold(false, |jumps, ((next, start), &len)| {
            jumps | (next < start) | (next - start > len)
        }) {
            return Ok(None);
        }
        let mut kept = memory::with_capacity(&[self.weights.len()])?;
        // The last inputs in `kept` are this range of consecutive old ones.
        let mut recent = 0..0;
        for (start, &len) in self.starts.iter_mut().zip(&self.lens) {
            if !(recent.start..=recent.end).contains(start) {
                recent = *start..*start;
            }
            while recent.end < *start + len {
                kept.push(recent.end as usize);
                recent.end += 1;
            }
            *start += kept.len() as i32 - recent.end;
        }
        self.read = 0..kept.len();
        Ok(Some(kept))
    }

    /// Moves the start of each run back to `new_start(start)`, by adding taps of zero weight.
    pub(crate) fn pad_front(&mut self, new_start: impl Fn(i32) -> i32) -> Result<(), Error> {
        let outputs = self.outputs();
        for output in 0..outputs {
            let added = (self.starts[output] - new_start(self.starts[output])) as usize;
            if added == 0 {
                continue;
            }
            let len = self.lens[output] as usize + added;
            let missing = (len * outputs).saturating_sub(self.weights.len());
            memory::append(&mut self.weights, missing, 0.0)?;
            for tap in (0..len).rev() {
                let moved = tap.checked_sub(added).map(|tap| self.weights[tap * outputs + output]);
                self.weights[tap * outputs + output] = moved.unwrap_or(0.0);
            }
            self.starts[output] -= added as i32;
            self.lens[output] = len as i32;
        }
        Ok(())
    }

    /// Returns the memory used by the table, in bytes.
    pub(crate) fn footprint(&self) -> usize {
        2 * size_of_val(&*self.starts) + size_of_val(&*self.weights)
    }
}

/// Returns the smallest range that contains all of `runs`.
pub(crate) fn span(runs: &[Range<usize>]) -> Range<usize> {
    let merge =
        |all: Range<usize>, run: Range<usize>| all.start.min(run.start)..all.end.max(run.end);
    runs.iter().cloned().reduce(merge).unwrap_or_default()
}
