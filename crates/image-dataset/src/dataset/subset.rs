//! Subsets and stratified splits. They share the paths or pixels of the original data set.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use sampling::Generator;

use super::{ImageDataset, LabelColumn, Labels};
use crate::Error;

/// Selects a separate random stream, so that a split is independent of a loader with the same seed.
const SPLIT_KEY: u64 = u64::from_be_bytes(*b"split   ");

impl<L: Labels> ImageDataset<L> {
    /// A data set of the samples at `indices`, in that order and with the same classes.
    ///
    /// # Errors
    /// If there are no indices, or one is out of range.
    pub fn subset(&self, indices: &[usize]) -> Result<Self, Error> {
        if indices.is_empty() {
            return Err(Error::EmptySubset);
        }
        if let Some(&index) = indices.iter().find(|&&index| index >= self.len()) {
            return Err(Error::IndexOutOfRange { index, len: self.len() });
        }
        Ok(Self { files: self.files.subset(indices), labels: self.labels.subset(indices) })
    }

    /// Splits off a random `share` of the samples, and returns the rest and that share, each in the
    /// data set's order. The split is stratified: each label is divided in the same proportion, to
    /// within one sample.
    ///
    /// # Errors
    /// If `share` would leave either part empty.
    pub fn split(&self, share: f64, seed: u64) -> Result<(Self, Self), Error> {
        let (rest, drawn) = self.split_indices(share, seed)?;
        Ok((self.subset(&rest)?, self.subset(&drawn)?))
    }

    /// The indices of the two parts that [`split`](Self::split) gives.
    ///
    /// # Errors
    /// As for [`split`](Self::split).
    pub fn split_indices(&self, share: f64, seed: u64) -> Result<(Vec<usize>, Vec<usize>), Error> {
        // How many to draw out of `samples`. Halves round up, and the small margin keeps
        // floating-point error in the product from rounding one down.
        let quota = |samples: usize| (samples as f64 * share + 0.500_001) as usize;
        let len = self.len();
        if !(1..len).contains(&quota(len)) {
            return Err(Error::BadShare { share, len });
        }
        // Systematic sampling: draw at evenly spaced positions, so each run of equal labels gets
        // its share.
        let mut is_drawn = vec![false; len];
        for (position, index) in self.shuffled_by_label(seed).into_iter().enumerate() {
            is_drawn[index] = quota(position + 1) > quota(position);
        }
        Ok((0..len).partition(|&index| !is_drawn[index]))
    }

    /// All indices in a random order, except that those with equal labels are adjacent.
    fn shuffled_by_label(&self, seed: u64) -> Vec<usize> {
        let mut generator = Generator::for_sample(seed, 0, 0).fork(SPLIT_KEY);
        let mut order: Vec<_> = (0..self.len()).collect();
        for last in (1..order.len()).rev() {
            order.swap(last, generator.up_to(last));
        }
        // Group by the labels' hashes, to avoid storing long labels. Groups are numbered in order
        // of appearance, so the random hash keys do not affect the result.
        let hasher = RandomState::new();
        let mut groups = HashMap::new();
        let mut group_of = vec![0; order.len()];
        for &index in &order {
            let label: LabelColumn = self.labels.select(&[index]).into();
            let next_group = groups.len();
            group_of[index] = *groups.entry(hasher.hash_one(label)).or_insert(next_group);
        }
        order.sort_by_key(|&index| group_of[index]);
        order
    }
}
