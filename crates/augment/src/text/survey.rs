use std::collections::BTreeMap;

use super::Encoder;

/// Which of a data set's labels can be trained on once their unknown characters are dropped.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Survey {
    /// The number of each label that can, counting from 0.
    pub usable: Vec<usize>,
    /// How many are too long.
    pub too_long: usize,
    /// How many of the others have no character that the dictionary knows.
    pub empty: usize,
    /// How often each unknown character comes in the labels that are not too long.
    pub unknown: BTreeMap<char, usize>,
}

impl Encoder {
    /// Sorts out `labels` ahead of training, so that every batch can be full.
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
