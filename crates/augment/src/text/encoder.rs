//! [`Encoder`] converts text labels to token ids and back.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::{fmt, iter};

use serde::{Deserialize, Serialize};

use super::Encoding;
use super::dictionary::Dictionary;
use super::encoding::Ids;
use crate::SettingError;
use crate::arguments::check_within;
use crate::error::{TextError, check};

/// The largest allowed `max_length`.
pub const MAX_TEXT_LENGTH: usize = 1 << 16;

const DEFAULT_DICTIONARY: &str = "0123456789abcdefghijklmnopqrstuvwxyz";

/// The settings of an [`Encoder`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EncoderSettings {
    /// The characters, in the order of their ids. `None` means 0 to 9 and a to z, with no space,
    /// and converts labels to lower case.
    pub dictionary: Option<Vec<String>>,
    /// Whether a space is appended to the dictionary. By default true.
    pub space: bool,
    /// The encodings to produce for each label. By default only CTC.
    pub encodings: Vec<Encoding>,
    /// The number of ids in an encoded row. By default 25.
    pub max_length: usize,
    /// How to handle a character that is not in the dictionary.
    pub unknown: Unknown,
}

impl Default for EncoderSettings {
    fn default() -> Self {
        Self {
            dictionary: None,
            space: true,
            encodings: vec![Encoding::Ctc],
            max_length: 25,
            unknown: Unknown::default(),
        }
    }
}

/// How to handle a character that is not in the dictionary.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unknown {
    /// Encoding the label fails.
    #[default]
    Raise,
    /// The character is left out, as PaddleOCR does.
    Drop,
}

/// A validated label, stored as the dictionary index of each character.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Encoded(Vec<usize>);

impl Encoded {
    /// The number of characters in the label.
    pub const fn length(&self) -> usize {
        self.0.len()
    }
}

/// Turns labels into rows of ids, and back. It is cheap to clone, and serialises as its settings,
/// with the whole dictionary.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "EncoderSettings", into = "EncoderSettings")]
pub struct Encoder {
    settings: Arc<EncoderSettings>,
    dictionary: Arc<Dictionary>,
}

impl Encoder {
    /// Validates the settings, and builds an encoder.
    ///
    /// # Errors
    /// If the dictionary has no character, an encoding is repeated or there is none, or
    /// `max_length` leaves no room for a character or is past [`MAX_TEXT_LENGTH`].
    pub fn new(settings: EncoderSettings) -> Result<Self, SettingError> {
        let EncoderSettings { dictionary, space, encodings, max_length, .. } = &settings;
        let is_new = |(index, encoding)| !encodings[..index].contains(encoding);
        let is_valid = !encodings.is_empty() && encodings.iter().enumerate().all(is_new);
        let found = format!("{encodings:?}").to_lowercase();
        check(is_valid, "encodings", "one or more, with no repeat", format_args!("{found:.80}"))?;
        check_within("max_length", *max_length, special_tokens(encodings) + 1..=MAX_TEXT_LENGTH)?;

        let entries = match dictionary {
            None => DEFAULT_DICTIONARY.chars().map(String::from).collect(),
            Some(lines) => {
                let is_valid = lines.iter().any(|line| line.parse::<char>().is_ok());
                let found = format_args!("{} line(s) of which none has just one", lines.len());
                check(is_valid, "the dictionary", "one character a line", found)?;
                lines.iter().cloned().chain(space.then(|| " ".to_owned())).collect()
            }
        };
        Ok(Self { settings: settings.into(), dictionary: Dictionary::new(entries).into() })
    }

    /// The settings that the encoder was built from.
    pub fn settings(&self) -> &EncoderSettings {
        &self.settings
    }

    /// The largest number of characters that a label may have, unknown ones included.
    pub fn longest_label(&self) -> usize {
        self.settings.max_length - special_tokens(&self.settings.encodings)
    }

    /// The number of distinct ids in `encoding`, which is the number of output classes that a
    /// recogniser needs.
    pub fn num_classes(&self, encoding: Encoding) -> usize {
        self.ids(encoding).count
    }

    /// Looks up the characters of a label.
    ///
    /// # Errors
    /// If the label is too long, or has a character that is not in the dictionary while `unknown`
    /// is [`Unknown::Raise`].
    pub fn encode(&self, label: &str) -> Result<Encoded, TextError> {
        let mut characters = BTreeSet::new();
        let encoded = self.encode_known(label, |unknown| {
            characters.insert(unknown);
        })?;
        if self.settings.unknown == Unknown::Raise && !characters.is_empty() {
            return Err(TextError::UnknownCharacters { characters });
        }
        Ok(encoded)
    }

    /// Like [`encode`](Self::encode), but skips unknown characters and passes each to `drop`.
    pub(super) fn encode_known(
        &self,
        label: &str,
        mut drop: impl FnMut(char),
    ) -> Result<Encoded, TextError> {
        let (length, most) = (label.chars().count(), self.longest_label());
        if length > most {
            return Err(TextError::TooLong { length, most });
        }
        let label = match self.settings.dictionary {
            Some(_) => Cow::Borrowed(label),
            None => label.to_lowercase().into(),
        };
        let mut indices = Vec::with_capacity(length);
        for character in label.chars() {
            match self.dictionary.index(character) {
                Some(index) => indices.push(index),
                None => drop(character),
            }
        }
        Ok(Encoded(indices))
    }

    /// Returns a label's row of `max_length` ids. If `encoding` is not among the encoder's
    /// settings, the row may be truncated.
    pub fn row(&self, encoding: Encoding, label: &Encoded) -> impl Iterator<Item = i64> {
        let Ids { first_character, start, end, padding, .. } = self.ids(encoding);
        let characters = label.0.iter().map(move |index| first_character + index);
        let ids = start.into_iter().chain(characters).chain(end).chain(iter::repeat(padding));
        ids.take(self.settings.max_length).map(|id| id as i64)
    }

    /// Decodes a row of ids, up to its end token. Special tokens such as the blank are skipped.
    /// Repeated ids are kept, so collapse the repeats in a CTC network's output first.
    ///
    /// # Errors
    /// If an id is out of range.
    pub fn decode(
        &self,
        encoding: Encoding,
        row: impl IntoIterator<Item = i64>,
    ) -> Result<String, TextError> {
        let Ids { first_character, start, end, count, .. } = self.ids(encoding);
        let mut text = String::new();
        for (column, id) in row.into_iter().enumerate() {
            let valid = usize::try_from(id).ok().filter(|&id| id < count);
            let id = valid.ok_or(TextError::BadId { id, count })?;
            let is_start = column == 0 && Some(id) == start;
            if Some(id) == end && !is_start {
                break;
            }
            text.extend(id.checked_sub(first_character).and_then(|it| self.dictionary.entry(it)));
        }
        Ok(text)
    }

    fn ids(&self, encoding: Encoding) -> Ids {
        encoding.ids(self.dictionary.len())
    }
}

fn special_tokens(encodings: &[Encoding]) -> usize {
    encodings.iter().map(|encoding| encoding.special_tokens()).max().unwrap_or(0)
}

impl TryFrom<EncoderSettings> for Encoder {
    type Error = SettingError;

    fn try_from(settings: EncoderSettings) -> Result<Self, SettingError> {
        Self::new(settings)
    }
}

impl From<Encoder> for EncoderSettings {
    fn from(encoder: Encoder) -> Self {
        Arc::unwrap_or_clone(encoder.settings)
    }
}

impl PartialEq for Encoder {
    fn eq(&self, other: &Self) -> bool {
        self.settings == other.settings
    }
}

impl fmt::Debug for Encoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Encoder").field(&self.settings).finish()
    }
}
