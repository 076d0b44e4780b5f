use std::borrow::Cow;
use std::collections::HashMap;

use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::Error;
use crate::error::brief;

/// Numbers names in the order that they are added. Names that differ only in Unicode form are one:
/// macOS writes `é` as two characters, and other systems as one.
#[derive(Default)]
pub(super) struct ClassNames {
    /// Each is spelled as it was found, or composed if it was found in several forms.
    pub(super) names: Vec<String>,
    /// The keys are composed.
    ids: HashMap<String, usize>,
}

impl ClassNames {
    pub(super) fn given(names: &[String]) -> Result<Self, Error> {
        let mut known = Self::default();
        for (id, name) in names.iter().enumerate() {
            if known.add(name) != id {
                return Err(Error::RepeatedClass { name: brief(name) });
            }
        }
        Ok(known)
    }

    pub(super) fn id(&self, name: &str) -> Option<usize> {
        self.ids.get(&*composed(name)).copied()
    }

    /// Returns the id of `name`, which is the next one if the name is new.
    pub(super) fn add(&mut self, name: &str) -> usize {
        let Some(id) = self.id(name) else {
            self.ids.insert(composed(name).into_owned(), self.names.len());
            self.names.push(name.to_owned());
            return self.names.len() - 1;
        };
        if self.names[id] != name {
            self.names[id] = composed(name).into_owned();
        }
        id
    }
}

fn composed(name: &str) -> Cow<'_, str> {
    if name.is_ascii() || is_nfc(name) {
        name.into()
    } else {
        name.nfc().collect::<String>().into()
    }
}
