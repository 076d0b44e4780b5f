//! The description of a sampler that a checkpoint stores, to detect a resume with other settings.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use crate::generator::split_mix;

/// A value of more bytes than this is stored as its hash, so that checkpoints stay small.
const MAX_VALUE_LEN: usize = 48;

/// What a sampler's epochs depend on, as named values to store and compare.
///
/// Values are text, because many readers of JSON would round a 64-bit seed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Settings(BTreeMap<String, String>);

impl Settings {
    /// Adds a setting. If the name is already there, as when one order wraps another, the new value
    /// is appended to the old.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl Display) -> Self {
        let mut value = match self.0.get(name) {
            Some(inner) => format!("{inner}, {value}"),
            None => value.to_string(),
        };
        if value.len() > MAX_VALUE_LEN {
            value = Digest::of(value.bytes().map(u64::from)).to_string();
        }
        self.0.insert(name.to_owned(), value);
        self
    }

    /// Describes how `self` differs from the `saved` settings, or returns `None` if they are equal.
    pub(crate) fn differences(&self, saved: &Self) -> Option<String> {
        let names: BTreeSet<_> = self.0.keys().chain(saved.0.keys()).collect();
        let difference = |name: &String| {
            let [was, is] = [saved, self].map(|it| it.0.get(name).map_or("unset", String::as_str));
            // A saved file may hold any text, so it is truncated and escaped for the message.
            let [name, shown] = [name, was].map(|text| format!("{text:.MAX_VALUE_LEN$}"));
            (was != is).then(|| {
                format!("{} was {} and is {is}", name.escape_debug(), shown.escape_debug())
            })
        };
        let differences: Vec<_> = names.into_iter().filter_map(difference).collect();
        (!differences.is_empty()).then(|| differences.join("; "))
    }

    /// The input to a checkpoint's checksum: each byte of each name and value, with a 0 after each.
    pub(crate) fn words(&self) -> impl Iterator<Item = u64> {
        let texts = self.0.iter().flat_map(<[_; 2]>::from);
        texts.flat_map(|text| text.bytes().chain([0])).map(u64::from)
    }
}

/// A 64-bit hash of a sequence of words. It detects accidental changes, and is not cryptographic.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Digest(u64);

impl Digest {
    pub(crate) fn of(words: impl IntoIterator<Item = u64>) -> Self {
        // Words are hashed independently and summed, so the CPU can work on several at once. Mixing
        // in an offset for each position makes the result depend on their order.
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
