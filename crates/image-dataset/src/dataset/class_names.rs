//! Assigns ids to class names.

use std::borrow::Cow;
use std::collections::HashMap;

use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::Error;
use crate::error::abbreviate;

/// Class names, numbered in the order that they are added. Names that are equal after Unicode
/// normalisation are one class, since macOS writes `é` as two code points and other systems as one.
#[derive(Default)]
pub(super) struct ClassNames {
    /// The name of each class. It is spelled as it was found, or in NFC if it was found in several
    /// forms.
    pub(super) names: Vec<String>,
    /// The id of each class, by its name in NFC.
    ids: HashMap<String, usize>,
}

impl ClassNames {
    /// Numbers the user's class `names` in order. A repeated name is an error.
    pub(super) fn given(names: &[String]) -> Result<Self, Error> {
        let mut known = Self::default();
        for (id, name) in names.iter().enumerate() {
            if known.add(name) != id {
                return Err(Error::RepeatedClass { name: abbreviate(name) });
            }
        }
        Ok(known)
    }

    pub(super) fn id(&self, name: &str) -> Option<usize> {
        self.ids.get(&*to_nfc(name)).copied()
    }

    /// Returns the id of `name`, which is the next one if the name is new.
    pub(super) fn add(&mut self, name: &str) -> usize {
        let Some(id) = self.id(name) else {
            self.ids.insert(to_nfc(name).into_owned(), self.names.len());
            self.names.push(name.to_owned());
            return self.names.len() - 1;
        };
        if self.names[id] != name {
            self.names[id] = to_nfc(name).into_owned();
        }
        id
    }
}

/// Converts `name` to Unicode Normalization Form C (NFC).
fn to_nfc(name: &str) -> Cow<'_, str> {
    if name.is_ascii() || is_nfc(name) {
        name.into()
    } else {
        name.nfc().collect::<String>().into()
    }
}
