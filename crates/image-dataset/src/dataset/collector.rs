//! Labels on their way from text to what was asked for.

use super::class_names::ClassNames;
use super::{AnyLabels, ClassSets, Classes, Floats, Strings, Texts};
use crate::error::brief;
use crate::{Error, LineError};

pub(super) enum Collector {
    Texts(Strings),
    Classes {
        numbering: Numbering,
        ids: Vec<i64>,
    },
    /// Without a number of `columns`, a sample has one number rather than a row.
    Floats {
        values: Vec<f32>,
        columns: Option<usize>,
    },
    /// Unless the classes are given, they are numbered as they are met, and sorted at the end.
    ClassSets {
        sets: ClassSets,
        known: ClassNames,
        is_given: bool,
    },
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

    /// Adds one sample's label, or nothing if it is bad.
    pub(super) fn add(&mut self, label: &str) -> Result<(), LineError> {
        match self {
            Self::Texts(texts) => texts.push(label),
            Self::Classes { numbering, ids } => ids.push(numbering.id(label, ids.first())?),
            Self::Floats { values, .. } => values.push(number(label)?),
            Self::ClassSets { sets, known, is_given } => {
                let id = |name| match known.id(name) {
                    None if *is_given => Err(LineError::UnknownClass { label: brief(name) }),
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

    /// As [`add`](Self::add), for the fields of a list's label columns. Only floats have several.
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
                    Numbering::Names(met) => {
                        let (names, new_ids) = sort(met.names);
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

/// Sorts `names`, by value if all are integers. Also returns the place that each has moved to.
fn sort(names: Vec<String>) -> (Vec<String>, Vec<usize>) {
    let mut sorted: Vec<_> = names.into_iter().zip(0..).collect();
    sorted.sort_unstable();
    if sorted.iter().all(|(name, _)| integer(name).is_some()) {
        sorted.sort_by_key(|(name, _)| integer(name));
    }
    let mut places = vec![0; sorted.len()];
    for (place, &(_, old_place)) in sorted.iter().enumerate() {
        places[old_place] = place;
    }
    (sorted.into_iter().map(|(name, _)| name).collect(), places)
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

/// Rounds twice, as NumPy does when it reads text as `float32`.
fn number(label: &str) -> Result<f32, LineError> {
    let number = label.trim().parse::<f64>().ok().map(|number| number as f32);
    number.filter(|it| it.is_finite()).ok_or_else(|| LineError::NotANumber { label: brief(label) })
}
