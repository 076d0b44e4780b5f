//! What a convention says about one axis: which inputs make each output, and with what weights.

use std::ops::Range;

use crate::{Error, memory};

/// The taps of each output: a run of neighbouring inputs, and a weight for each.
#[derive(Debug, Clone)]
pub(crate) struct Table {
    runs: Vec<Range<usize>>,
    weights: Vec<f64>,
}

impl Table {
    pub(crate) fn with_capacity(outputs: usize, taps: usize) -> Result<Self, Error> {
        let runs = memory::with_capacity(&[outputs])?;
        Ok(Self { runs, weights: memory::with_capacity(&[outputs, taps])? })
    }

    /// Adds an output whose taps start at input `first`. Zero weights at either end are left out,
    /// though one tap always stays.
    pub(crate) fn push(&mut self, first: usize, weights: &[f64]) {
        let end = weights.iter().rposition(|&weight| weight != 0.0).map_or(1, |last| last + 1);
        let start = weights.iter().position(|&weight| weight != 0.0).unwrap_or(0);
        self.runs.push(first + start..first + end);
        self.weights.extend(weights.get(start..end).unwrap_or(&[0.0]));
    }

    /// The inputs that each output reads.
    pub(crate) fn runs(&self) -> &[Range<usize>] {
        &self.runs
    }

    /// The first input and the weights of each output.
    pub(crate) fn taps(&self) -> impl Iterator<Item = (usize, &[f64])> {
        let mut rest = self.weights.as_slice();
        self.runs.iter().map(move |run| {
            let weights;
            (weights, rest) = rest.split_at(run.len());
            (run.start, weights)
        })
    }

    pub(crate) fn most_taps(&self) -> usize {
        self.runs.iter().map(Range::len).max().unwrap_or(0)
    }

    /// Numbers the inputs from the first that is read, and gives the stretch that is.
    pub(crate) fn crop(&mut self) -> Range<usize> {
        let read = span(&self.runs);
        for run in &mut self.runs {
            *run = run.start - read.start..run.end - read.start;
        }
        read
    }

    /// Numbers only the inputs that are read, and gives the former number of each.
    pub(crate) fn compact(&mut self) -> Result<Vec<usize>, Error> {
        let read = self.crop();
        let mut is_read = memory::filled(&[read.len()], false)?;
        for run in &self.runs {
            is_read[run.clone()].fill(true);
        }
        let kept = memory::collect(read.len(), read.clone().filter(|it| is_read[it - read.start]))?;
        if kept.len() < read.len() {
            for run in &mut self.runs {
                let first = kept.partition_point(|&input| input < read.start + run.start);
                *run = first..first + run.len();
            }
        }
        Ok(kept)
    }

    pub(crate) fn into_runs(self) -> Vec<Range<usize>> {
        self.runs
    }
}

/// The least stretch that holds all of `runs`.
pub(crate) fn span(runs: &[Range<usize>]) -> Range<usize> {
    let merge =
        |all: Range<usize>, run: Range<usize>| all.start.min(run.start)..all.end.max(run.end);
    runs.iter().cloned().reduce(merge).unwrap_or_default()
}
