//! The resampling table of one axis: which inputs each output reads, and with what weights.

mod points;

use std::ops::Range;

use crate::{Error, memory};

/// The taps of each output: a *run* of consecutive inputs, and a weight for each.
#[derive(Debug, Clone)]
pub(crate) struct Table {
    runs: Vec<Range<usize>>,
    weights: Vec<f64>,
    max_taps: usize,
    /// The smallest range that contains all the runs.
    read: Range<usize>,
}

impl Table {
    /// Builds a table for the `wanted` outputs. For each output, `taps` writes up to `max_taps`
    /// weights and returns the range of inputs that they apply to. The weight of a tap outside
    /// `0..inputs` is added to that of the nearest edge. Leading and trailing zero weights are
    /// dropped, but one tap always remains.
    pub(crate) fn new(
        inputs: usize,
        wanted: Range<usize>,
        max_taps: usize,
        mut taps: impl FnMut(usize, &mut [f64]) -> Range<i64>,
    ) -> Result<Self, Error> {
        let mut runs = memory::with_capacity(&[wanted.len()])?;
        let room = wanted.len().saturating_mul(max_taps.min(inputs)).saturating_add(max_taps);
        let mut weights = memory::zeroed(&[room])?;
        let (mut rest, mut longest, mut first, mut end) = (weights.as_mut_slice(), 0, inputs, 0);
        for output in wanted {
            let own = &mut rest[..max_taps];
            let tapped = taps(output, own);
            let mut run = tapped.start as usize..tapped.end as usize;
            if tapped.start < 0 || tapped.is_empty() || tapped.end > inputs as i64 {
                run = fold(tapped, own, inputs as i64);
            }
            while run.start + 1 < run.end && own[run.end - run.start - 1] == 0.0 {
                run.end -= 1;
            }
            if own[0] == 0.0 {
                let zeros = own[..run.len()].iter().position(|&weight| weight != 0.0).unwrap_or(0);
                own.copy_within(zeros..run.len(), 0);
                run.start += zeros;
            }
            let len = run.end - run.start;
            (longest, first, end) = (longest.max(len), first.min(run.start), end.max(run.end));
            rest = &mut rest[len..];
            runs.push(run);
        }
        let used = room - rest.len();
        weights.truncate(used);
        Ok(Self { runs, weights, max_taps: longest, read: first..end })
    }

    /// One more than the last input that is read.
    pub(crate) fn inputs(&self) -> usize {
        self.read.end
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
            (weights, rest) = rest.split_at(run.end - run.start);
            (run.start, weights)
        })
    }

    pub(crate) fn max_taps(&self) -> usize {
        self.max_taps
    }

    /// Returns the greatest absolute value of any weight.
    pub(crate) fn greatest_weight(&self) -> f64 {
        self.weights.iter().fold(0.0, |greatest, weight| weight.abs().max(greatest))
    }

    /// Renumbers the inputs so that the first one read is 0. Returns the range read, in the old
    /// numbering.
    pub(crate) fn crop(&mut self) -> Range<usize> {
        let (read, len) = (self.read.clone(), self.read.len());
        self.read = 0..len;
        for run in &mut self.runs {
            *run = run.start - read.start..run.end - read.start;
        }
        read
    }

    /// Renumbers the inputs to skip those that no output reads. If any were skipped, returns the
    /// old index of each remaining input.
    pub(crate) fn compact(&mut self) -> Result<Option<Vec<usize>>, Error> {
        let inputs = self.inputs();
        let leaves_no_gap = |[run, next]: &[Range<usize>; 2]| next.start <= run.end;
        if self.runs[0].start == 0 && self.runs.array_windows().all(leaves_no_gap) {
            return Ok(None);
        }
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
        self.read = 0..kept.len();
        Ok(Some(kept))
    }

    /// Returns the memory used by the table, in bytes.
    pub(crate) fn footprint(&self) -> usize {
        size_of_val(&*self.runs) + size_of_val(&*self.weights)
    }

    pub(crate) fn into_runs(self) -> Vec<Range<usize>> {
        self.runs
    }
}

/// Clamps the `tapped` range to `0..inputs`, adding the weights of outside taps to the edge taps.
/// Moves the resulting weights to the front of `weights`, and returns their inputs.
#[cold]
fn fold(tapped: Range<i64>, weights: &mut [f64], inputs: i64) -> Range<usize> {
    let (first, mut count) = (tapped.start.clamp(0, inputs - 1), 1);
    if tapped.is_empty() {
        weights[0] = 0.0;
    }
    for (tap, input) in tapped.enumerate().skip(1) {
        let slot = (input.clamp(0, inputs - 1) - first) as usize;
        weights[slot] = weights[tap] + if slot < count { weights[slot] } else { 0.0 };
        count = slot + 1;
    }
    first as usize..first as usize + count
}

/// Returns the smallest range that contains all of `runs`.
pub(crate) fn span(runs: &[Range<usize>]) -> Range<usize> {
    let merge =
        |all: Range<usize>, run: Range<usize>| all.start.min(run.start)..all.end.max(run.end);
    runs.iter().cloned().reduce(merge).unwrap_or_default()
}

/// Writes `weigh(tap)` for each of `taps` into `weights`, normalised to sum to 1 unless the sum is
/// 0.
#[inline]
pub(crate) fn normalized(
    taps: Range<i64>,
    weights: &mut [f64],
    weigh: impl Fn(i64) -> f64,
) -> Range<i64> {
    let (weights, mut sum) = (&mut weights[..(taps.end - taps.start).max(0) as usize], 0.0);
    for (tap, weight) in (taps.start..).zip(&mut *weights) {
        *weight = weigh(tap);
        sum += *weight;
    }
    if sum != 0.0 && sum != 1.0 {
        for weight in weights {
            *weight /= sum;
        }
    }
    taps
}

/// Writes `weigh(tap)` for each of `taps` into `weights`.
#[inline]
pub(crate) fn weighed(
    taps: Range<i64>,
    weights: &mut [f64],
    weigh: impl Fn(i64) -> f64,
) -> Range<i64> {
    taps.clone().zip(weights).for_each(|(tap, weight)| *weight = weigh(tap));
    taps
}
