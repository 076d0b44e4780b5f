//! The description of a PaddleOCR data set that its sampler is built from.

use crate::batches::check_ratios;
use crate::{Error, memory};

/// What the sampler needs to know of PaddleOCR's `MultiScaleDataSet`.
#[derive(Debug, Clone)]
#[must_use]
pub struct DataSet {
    pub(super) len: usize,
    pub(super) seed: Option<u64>,
    pub(super) shuffles_lines: bool,
    /// The aspect ratio of each sample, in the order of `wh_ratio_sort`.
    pub(super) ratios: Option<Vec<f64>>,
}

impl DataSet {
    /// A data set of `len` samples, with no seed, that keeps its lines in order.
    pub const fn new(len: usize) -> Self {
        Self { len, seed: None, shuffles_lines: false, ratios: None }
    }

    /// The data set's own seed.
    pub fn seed(self, seed: impl Into<Option<u64>>) -> Self {
        Self { seed: seed.into(), ..self }
    }

    /// Says whether the data set shuffles the lines of its label files when it reads them. Without
    /// a seed, the same index then means different samples on different ranks, and after a restart.
    pub fn shuffles_lines(self, shuffles_lines: bool) -> Self {
        Self { shuffles_lines, ..self }
    }

    /// Groups samples by aspect ratio, as PaddleOCR's `ds_width` does. `wh_ratio` is each sample's
    /// width / height, and `wh_ratio_sort` lists the samples sorted by that ratio.
    ///
    /// # Errors
    /// If a sample has no ratio, or one that is not a positive number.
    pub fn ds_width(self, wh_ratio: &[f64], wh_ratio_sort: &[usize]) -> Result<Self, Error> {
        check_ratios("wh_ratio", wh_ratio)?;
        let (name, len, needed) = ("wh_ratio_sort", wh_ratio_sort.len(), self.len);
        let samples = wh_ratio_sort.get(..needed).ok_or(Error::ShortTable { name, len, needed })?;
        if let Some(index) = samples.iter().position(|&sample| sample >= wh_ratio.len()) {
            return Err(Error::BadPlace { index, sample: samples[index], len: wh_ratio.len() });
        }
        let ratios = memory::collect(samples.iter().map(|&sample| wh_ratio[sample]))?;
        Ok(Self { ratios: Some(ratios), ..self })
    }
}
