//! Finds out, before training, which labels of a data set can be encoded.

use std::collections::BTreeMap;

use super::Encoder;

/// A summary of which labels are usable for training once unknown characters are dropped.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Survey {
    /// The zero-based indices of the usable labels.
    pub usable: Vec<usize>,
    /// The number of labels that are too long.
    pub too_long: usize,
    /// The number of labels that are not too long but have no character in the dictionary.
    pub empty: usize,
    /// How often each unknown character occurs in the labels that are not too long.
    pub unknown: BTreeMap<char, usize>,
}

impl Encoder {
    /// Classifies `labels` before training, so that unusable ones can be left out and every batch
    /// is full.
    pub fn survey(&self, labels: impl IntoIterator<Item: AsRef<str>>) -> Survey {
        let mut survey = Survey::default();
        for (number, label) in labels.into_iter().enumerate() {
            let count = |unknown| *survey.unknown.entry(unknown).or_default() += 1;
            match self.encode_known(label.as_ref(), count) {
                Ok(encoded) if encoded.length() > 0 => survey.usable.push(number),
                Ok(_) => survey.empty += 1,
                Err(_) => survey.too_long += 1,
            }
        }
        survey
    }
}
