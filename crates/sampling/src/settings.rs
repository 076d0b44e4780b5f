use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use crate::generator::split_mix;

/// Longer values are kept as a digest, so that checkpoints stay small.
const LONGEST_VALUE: usize = 48;

/// What a sampler's epochs depend on, as named values to store and compare.
///
/// Values are text, because many readers of JSON would round a 64-bit seed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Settings(BTreeMap<String, String>);

impl Settings {
    /// Adds a setting. One that a wrapped order has already keeps both values.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl Display) -> Self {
        let mut value = match self.0.get(name) {
            Some(inner) => format!("{inner}, {value}"),
            None => value.to_string(),
        };
        if value.len() > LONGEST_VALUE {
            value = Digest::of(value.bytes().map(u64::from)).to_string();
        }
        self.0.insert(name.to_owned(), value);
        self
    }

    /// How `self` differs from the `saved` settings, in words, if it does.
    pub(crate) fn differences(&self, saved: &Self) -> Option<String> {
        let names: BTreeSet<_> = self.0.keys().chain(saved.0.keys()).collect();
        let difference = |name: &String| {
            let [was, is] = [saved, self].map(|it| it.0.get(name).map_or("unset", String::as_str));
            // What was saved may be any text.
            let [name, shown] = [name, was].map(|text| format!("{text:.LONGEST_VALUE$}"));
            (was != is).then(|| {
                format!("{} was {} and is {is}", name.escape_debug(), shown.escape_debug())
            })
        };
        let differences: Vec<_> = names.into_iter().filter_map(difference).collect();
        (!differences.is_empty()).then(|| differences.join("; "))
    }

    pub(crate) fn words(&self) -> impl Iterator<Item = u64> {
        let texts = self.0.iter().flat_map(<[_; 2]>::from);
        texts.flat_map(|text| text.bytes().chain([0])).map(u64::from)
    }
}

/// Stands for a table of any length. It tells accidents apart, and is no defence against forgery.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Digest(u64);

impl Digest {
    pub(crate) fn of(words: impl IntoIterator<Item = u64>) -> Self {
        // A sum, so that no word waits for the one before. The offsets make their order count.
        let (mut sum, mut offset) = (0_u64, 0_u64);
        for word in words {
            offset = offset.wrapping_add(0xd1b5_4a32_d192_ed03);
            sum = sum.wrapping_add(split_mix(word ^ offset));
        }
        Self(sum)
    }
}

impl Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{:016x}", self.0)
    }
}
