//! Labels on their way from text to what was asked for.

use super::class_names::ClassNames;
use super::{AnyLabels, Classes, Strings, Texts};
use crate::error::brief;
use crate::{Error, LineError};

pub(super) enum Collector {
    Texts(Strings),
    Classes { numbering: Numbering, ids: Vec<i64> },
}

pub(super) enum Numbering {
    /// The first label will tell.
    Undecided,
    Integers,
    /// In the order that they were met, until all are known and can be sorted.
    Names(ClassNames),
    Given(ClassNames),
}

impl Collector {
    pub(super) fn texts() -> Self {
        Self::Texts(Strings::default())
    }

    pub(super) const fn any_classes() -> Self {
        Self::Classes { numbering: Numbering::Undecided, ids: Vec::new() }
    }

    pub(super) fn given_classes(names: &[String]) -> Result<Self, Error> {
        let mut known = ClassNames::default();
        for (id, name) in names.iter().enumerate() {
            if known.add(name) != id {
                return Err(Error::RepeatedClass { name: brief(name) });
            }
        }
        Ok(Self::Classes { numbering: Numbering::Given(known), ids: Vec::new() })
    }

    pub(super) fn add(&mut self, label: &str) -> Result<(), LineError> {
        match self {
            Self::Texts(texts) => texts.push(label),
            Self::Classes { numbering, ids } => ids.push(numbering.id(label, ids.first())?),
        }
        Ok(())
    }

    pub(super) fn finish(self) -> AnyLabels {
        let (numbering, mut ids) = match self {
            Self::Texts(texts) if texts.len() == 0 => return AnyLabels::None,
            Self::Texts(texts) => return AnyLabels::Texts(Texts(texts)),
            Self::Classes { numbering, ids } => (numbering, ids),
        };
        let names = match numbering {
            Numbering::Undecided | Numbering::Integers => Vec::new(),
            Numbering::Given(known) => known.names,
            Numbering::Names(met) => {
                let mut sorted: Vec<_> = met.names.into_iter().zip(0..).collect();
                sorted.sort_unstable();
                let mut sorted_ids = vec![0; sorted.len()];
                (0..).zip(&sorted).for_each(|(id, &(_, met))| sorted_ids[met] = id);
                for id in &mut ids {
                    *id = sorted_ids[*id as usize];
                }
                sorted.into_iter().map(|(name, _)| name).collect()
            }
        };
        AnyLabels::Classes(Classes { names, ids })
    }
}

impl Numbering {
    fn id(&mut self, label: &str, first_id: Option<&i64>) -> Result<i64, LineError> {
        // Nobody means a space at either end to make another class.
        let name = label.trim();
        let mixed =
            |first: &str| LineError::MixedLabels { first: brief(first), label: brief(name) };
        match self {
            Self::Given(known) => {
                let id = known.id(label).or_else(|| known.id(name)).map(|id| id as i64);
                id.ok_or_else(|| LineError::UnknownClass { label: brief(label) })
            }
            _ if name.is_empty() => Err(LineError::EmptyClass),
            // It would pass for a name, and may have lost digits.
            _ if name.contains('+') && name.contains(['e', 'E']) && name.parse::<f64>().is_ok() => {
                Err(LineError::Scientific { label: brief(name) })
            }
            Self::Undecided => {
                *self = integer(name)
                    .map_or_else(|| Self::Names(ClassNames::default()), |_| Self::Integers);
                self.id(label, first_id)
            }
            Self::Integers => {
                integer(name).ok_or_else(|| mixed(&first_id.unwrap_or(&0).to_string()))
            }
            Self::Names(met) if integer(name).is_some() => Err(mixed(&met.names[0])),
            Self::Names(met) => Ok(met.add(name) as i64),
        }
    }
}

/// Spreadsheets and pandas may write 7 as `7.0`.
fn integer(label: &str) -> Option<i64> {
    let (whole, fraction) = label.split_once(['.', ',']).unwrap_or((label, ""));
    // Three zeros may be thousands.
    whole.parse().ok().filter(|_| matches!(fraction, "" | "0" | "00"))
}
