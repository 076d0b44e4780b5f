//! What a convention says about one axis: which inputs make each output, and with what weights.

use std::ops::Range;

use crate::{Error, memory};

/// The taps of each output: a run of neighbouring inputs, and a weight for each.
#[derive(Debug, Clone)]
pub(crate) struct Table {
    runs: Vec<Range<usize>>,
    weights: Vec<f64>,
    most_taps: usize,
}

impl Table {
    /// A table for the `wanted` outputs. For each, `taps` adds up to `most_taps` weights to an empty
    /// list, and says which input the first belongs to. The weight of a tap outside the `inputs` is
    /// added to the nearest edge's.
    pub(crate) fn new(
        inputs: usize,
        wanted: Range<usize>,
        most_taps: usize,
        mut taps: impl FnMut(usize, &mut Vec<f64>) -> i64,
    ) -> Result<Self, Error> {
        let mut table = Self {
            runs: memory::with_capacity(&[wanted.len()])?,
            weights: memory::with_capacity(&[wanted.len(), most_taps.min(inputs)])?,
            most_taps: 0,
        };
        let mut weights = memory::with_capacity(&[most_taps])?;
        for output in wanted {
            weights.clear();
            let first = taps(output, &mut weights);
            let (first, weights) = fold(first, &mut weights, inputs as i64 - 1);
            table.push(first, weights);
        }
        Ok(table)
    }

    /// A table whose outputs each copy the input that `pick` names, or the nearest edge.
    pub(crate) fn of_picks(
        inputs: usize,
        wanted: Range<usize>,
        mut pick: impl FnMut(usize) -> i64,
    ) -> Result<Self, Error> {
        Self::new(inputs, wanted, 1, |output, weights| {
            weights.push(1.0);
            pick(output)
        })
    }

    /// Zero weights at either end are left out, though one tap always stays.
    fn push(&mut self, first: usize, weights: &[f64]) {
        let end = weights.iter().rposition(|&weight| weight != 0.0).map_or(1, |last| last + 1);
        let start = weights.iter().position(|&weight| weight != 0.0).unwrap_or(0);
        self.runs.push(first + start..first + end);
        self.weights.extend(weights.get(start..end).unwrap_or(&[0.0]));
        self.most_taps = self.most_taps.max(end - start);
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
        self.most_taps
    }

    /// The magnitude of the heaviest tap.
    pub(crate) fn greatest_weight(&self) -> f64 {
        self.weights.iter().fold(0.0, |greatest, weight| weight.abs().max(greatest))
    }

    /// Numbers the inputs from the first that is read, and gives the stretch that is.
    pub(crate) fn crop(&mut self) -> Range<usize> {
        let read = span(&self.runs);
        for run in &mut self.runs {
            *run = run.start - read.start..run.end - read.start;
        }
        read
    }

    /// Numbers only the inputs that are read. If that leaves any out, gives each one's old number.
    pub(crate) fn compact(&mut self) -> Result<Option<Vec<usize>>, Error> {
        let inputs = span(&self.runs).end;
        let mut is_read = memory::zeroed(&[inputs])?;
        for run in &self.runs {
            is_read[run.clone()].fill(true);
        }
        if !is_read.contains(&false) {
            return Ok(None);
        }
        let kept = (0..inputs).filter(|&input| is_read[input]);
        let kept = memory::collect(inputs.min(self.weights.len()), kept)?;
        for run in &mut self.runs {
            let first = kept.partition_point(|&input| input < run.start);
            *run = first..first + run.len();
        }
        Ok(Some(kept))
    }

    pub(crate) fn into_runs(self) -> Vec<Range<usize>> {
        self.runs
    }
}

/// Moves the weight of taps before input 0 and after input `last` onto those.
fn fold(first: i64, weights: &mut [f64], last: i64) -> (usize, &[f64]) {
    let spare = weights.len().saturating_sub(1) as i64;
    let start = first.saturating_neg().clamp(0, spare) as usize;
    let end = last.saturating_sub(first).clamp(start as i64, spare) as usize + 1;
    for tap in 0..start {
        weights[tap + 1] += weights[tap];
    }
    for tap in end..weights.len() {
        weights[end - 1] += weights[tap];
    }
    (first.clamp(0, last) as usize, weights.get(start..end).unwrap_or_default())
}

/// The least stretch that holds all of `runs`.
pub(crate) fn span(runs: &[Range<usize>]) -> Range<usize> {
    let merge =
        |all: Range<usize>, run: Range<usize>| all.start.min(run.start)..all.end.max(run.end);
    runs.iter().cloned().reduce(merge).unwrap_or_default()
}

/// Makes `weights` sum to 1, unless they sum to 0.
pub(crate) fn normalize(weights: &mut [f64]) {
    let sum: f64 = weights.iter().sum();
    if sum != 0.0 {
        for weight in weights {
            *weight /= sum;
        }
    }
}
