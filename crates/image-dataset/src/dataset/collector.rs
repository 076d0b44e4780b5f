//! Parses each sample's label from text into the kind that the user asked for.

use super::class_names::ClassNames;
use super::{AnyLabels, ClassSets, Classes, Floats, Strings, Texts};
use crate::error::abbreviate;
use crate::{Error, LineError};

/// Accumulates the labels of a data set, one sample at a time.
pub(super) enum Collector {
    Texts(Strings),
    Classes {
        numbering: Numbering,
        ids: Vec<i64>,
    },
    /// `columns` is the length of each sample's row, or `None` if each has a single number.
    Floats {
        values: Vec<f32>,
        columns: Option<usize>,
    },
    /// Multi-label classes. Unless the user gave the classes, they are numbered in order of
    /// appearance, and renumbered in sorted order at the end.
    ClassSets {
        sets: ClassSets,
        known: ClassNames,
        is_given: bool,
    },
}

/// How class labels become ids.
pub(super) enum Numbering {
    /// No label has been seen yet. The first one decides between `Integers` and `Names`.
    Undecided,
    /// Each label is an integer, which is its own id.
    Integers,
    /// The labels are names. They are numbered in order of appearance, and sorted at the end.
    Names(ClassNames),
    /// The user gave the classes, and any other label is an error.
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
        Ok(Self::Classes {
            numbering: Numbering::Given(ClassNames::given(names)?),
            ids: Vec::new(),
        })
    }

    pub(super) const fn floats(columns: Option<usize>) -> Self {
        Self::Floats { values: Vec::new(), columns }
    }

    pub(super) fn class_sets(names: Option<&[String]>) -> Result<Self, Error> {
        let known = ClassNames::given(names.unwrap_or_default())?;
        Ok(Self::ClassSets { sets: ClassSets::default(), known, is_given: names.is_some() })
    }

    /// Adds one sample's label. Nothing is added if it is invalid.
    pub(super) fn add(&mut self, label: &str) -> Result<(), LineError> {
        match self {
            Self::Texts(texts) => texts.push(label),
            Self::Classes { numbering, ids } => ids.push(numbering.id(label, ids.first())?),
            Self::Floats { values, .. } => values.push(number(label)?),
            Self::ClassSets { sets, known, is_given } => {
                let id = |name| match known.id(name) {
                    None if *is_given => Err(LineError::UnknownClass { label: abbreviate(name) }),
                    Some(id) if *is_given => Ok(id),
                    _ => Ok(known.add(name)),
                };
                let mut ids = label.split_whitespace().map(id).collect::<Result<Vec<_>, _>>()?;
                ids.sort_unstable();
                ids.dedup();
                sets.push(&ids);
            }
        }
        Ok(())
    }

    /// Like [`add`](Self::add), for the label fields of one line of a list. Only floats can have
    /// several.
    pub(super) fn add_row(&mut self, fields: &[&str]) -> Result<(), LineError> {
        if let Self::Floats { values, .. } = self {
            values.extend(fields.iter().copied().map(number).collect::<Result<Vec<_>, _>>()?);
            return Ok(());
        }
        fields.first().map_or(Ok(()), |label| self.add(label))
    }

    pub(super) fn finish(self) -> AnyLabels {
        match self {
            Self::Texts(texts) if texts.len() == 0 => AnyLabels::None,
            Self::Texts(texts) => AnyLabels::Texts(Texts(texts)),
            Self::Classes { numbering, mut ids } => {
                let names = match numbering {
                    Numbering::Undecided | Numbering::Integers => Vec::new(),
                    Numbering::Given(known) => known.names,
                    Numbering::Names(seen) => {
                        let (names, new_ids) = sort(seen.names);
                        for id in &mut ids {
                            *id = new_ids[*id as usize] as i64;
                        }
                        names
                    }
                };
                AnyLabels::Classes(Classes { names, ids })
            }
            Self::Floats { values, columns } => {
                AnyLabels::Floats(Floats::from_rows(values, columns))
            }
            Self::ClassSets { sets, known, is_given: true } => {
                AnyLabels::ClassSets(ClassSets { names: known.names, ..sets })
            }
            Self::ClassSets { sets, known, is_given: false } => {
                let (names, new_ids) = sort(known.names);
                let ids = sets.ids.into_iter().map(|id| new_ids[id]).collect();
                AnyLabels::ClassSets(ClassSets { names, ids, ends: sets.ends })
            }
        }
    }
}

/// Sorts `names`, numerically if all are integers. Also returns each name's new index, by its old
/// one.
fn sort(names: Vec<String>) -> (Vec<String>, Vec<usize>) {
    let mut sorted: Vec<_> = names.into_iter().zip(0..).collect();
    sorted.sort_unstable();
    if sorted.iter().all(|(name, _)| integer(name).is_some()) {
        sorted.sort_by_key(|(name, _)| integer(name));
    }
    let mut new_indices = vec![0; sorted.len()];
    for (index, &(_, old_index)) in sorted.iter().enumerate() {
        new_indices[old_index] = index;
    }
    (sorted.into_iter().map(|(name, _)| name).collect(), new_indices)
}

impl Numbering {
    fn id(&mut self, label: &str, first_id: Option<&i64>) -> Result<i64, LineError> {
        // Spaces around a name are almost always accidental, so they do not make another class.
        let name = label.trim();
        let mixed = |first: &str| LineError::MixedLabels {
            first: abbreviate(first),
            label: abbreviate(name),
        };
        match self {
            Self::Given(known) => {
                let id = known.id(label).or_else(|| known.id(name)).map(|id| id as i64);
                id.ok_or_else(|| LineError::UnknownClass { label: abbreviate(label) })
            }
            _ if name.is_empty() => Err(LineError::EmptyClass),
            // Spreadsheets turn long integers into forms such as `5E+02`, which may have lost
            // digits. It would otherwise be taken for a class name.
            _ if name.contains('+') && name.contains(['e', 'E']) && name.parse::<f64>().is_ok() => {
                Err(LineError::Scientific { label: abbreviate(name) })
            }
            Self::Undecided => {
                *self = integer(name)
                    .map_or_else(|| Self::Names(ClassNames::default()), |_| Self::Integers);
                self.id(label, first_id)
            }
            Self::Integers => {
                integer(name).ok_or_else(|| mixed(&first_id.unwrap_or(&0).to_string()))
            }
            Self::Names(seen) if integer(name).is_some() => Err(mixed(&seen.names[0])),
            Self::Names(seen) => Ok(seen.add(name) as i64),
        }
    }
}

/// Parses an integer label. It accepts `7.0` and `7,00`, which spreadsheets and pandas may write.
fn integer(label: &str) -> Option<i64> {
    let (whole, fraction) = label.split_once(['.', ',']).unwrap_or((label, ""));
    // `7.000` is refused, because the point could be a thousands separator.
    whole.parse().ok().filter(|_| matches!(fraction, "" | "0" | "00"))
}

/// Parses a finite float. It rounds to `f64` and then to `f32`, to match NumPy's parsing of
/// `float32`.
fn number(label: &str) -> Result<f32, LineError> {
    let number = label.trim().parse::<f64>().ok().map(|number| number as f32);
    number
        .filter(|it| it.is_finite())
        .ok_or_else(|| LineError::NotANumber { label: abbreviate(label) })
}
