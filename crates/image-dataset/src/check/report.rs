//! The result of checking a data set.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::{serialize_path, serialize_paths};
use crate::{AnyLabels, Error, Format, Title};

/// What a [`Check`](crate::Check) found. It is the same on any number of threads.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// How many samples there are, without the bad lines.
    pub samples: usize,
    /// How many samples decode, and have a label that passes any [rule](crate::Check::texts).
    pub good: usize,
    /// The bad lines, links and folders, followed by the bad images in the data set's order.
    pub problems: Vec<Problem>,
    /// The comments and titles that were skipped at the top of list files.
    pub titles: Vec<Title>,
    /// The files that were skipped because they are hidden or lack an image extension. A hidden
    /// folder is listed once, without its contents.
    #[serde(default, serialize_with = "serialize_paths")]
    pub passed_over: Vec<PathBuf>,
    /// How many good images have each format.
    pub formats: BTreeMap<Format, usize>,
    /// The widths of the good images as displayed, if there are any.
    pub width: Option<Spread>,
    /// The heights of the good images as displayed, if there are any.
    pub height: Option<Spread>,
    /// A summary of all the samples' labels.
    pub labels: LabelSummary,
}

/// One bad line or file. Its `Display` form is a single line without control characters.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Problem {
    /// The path of the list, image or folder. When serialised, bytes that are not UTF-8 become
    /// escapes such as `\xff`.
    #[serde(serialize_with = "serialize_path")]
    pub path: PathBuf,
    /// For a bad line, its number from 1.
    pub line: Option<usize>,
    /// For a bad image or label, its sample's number from 0.
    pub index: Option<usize>,
    /// A description of the problem.
    pub cause: String,
}

impl Problem {
    /// Converts an `error` about one line or file. Any other error is returned as `Err`.
    pub(super) fn new(error: Error, index: Option<usize>) -> Result<Self, Error> {
        let (path, line, cause) = match error {
            Error::Line { path, line, cause } => (path, Some(line), cause.to_string()),
            Error::Label { path, cause } => (path, None, cause.to_string()),
            Error::Archive { path, cause } => (path, None, cause.to_string()),
            Error::Annotation { path, cause } => (path, None, cause.to_string()),
            Error::Image { path, cause } => (path, None, cause.to_string()),
            Error::Io { path, cause } => (path, None, format!("it cannot be read: {cause}")),
            Error::LinkLoop { link, ancestor } => {
                (link, None, format!("it leads back to {ancestor:?}, which contains it"))
            }
            Error::UnknownClass { path } => (path, None, "it is not among the classes".to_owned()),
            Error::EmptyClass { path } => {
                (path, None, "it has no images: remove it, or give the classes".to_owned())
            }
            other => return Err(other),
        };
        Ok(Self { path, line, index, cause })
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { path, cause, .. } = self;
        match self.line {
            Some(line) => write!(formatter, "{path:?}, line {line}: {cause}"),
            None => write!(formatter, "{path:?}: {cause}"),
        }
    }
}

/// The minimum, median and maximum of some numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Spread {
    /// The smallest number.
    pub min: usize,
    /// The middle number, or the greater of the two middle ones.
    pub median: usize,
    /// The largest number.
    pub max: usize,
}

impl Spread {
    pub(super) fn of(mut numbers: Vec<usize>) -> Option<Self> {
        numbers.sort_unstable();
        Some(Self {
            min: *numbers.first()?,
            median: numbers[numbers.len() / 2],
            max: *numbers.last()?,
        })
    }
}

/// Statistics on a data set's labels.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum LabelSummary {
    /// The samples have no labels.
    None,
    /// Each sample has one class.
    Class {
        /// Each class's name (or its id, if it has no name) and its number of samples, in order of
        /// id. Names may contain control characters, so escape them before printing.
        counts: Vec<(String, usize)>,
    },
    /// Each sample has any number of boxes.
    Boxes {
        /// Each class's name, or else its id, and how many boxes it has in the good samples.
        counts: Vec<(String, usize)>,
        /// How many good samples have no box.
        without_boxes: usize,
    },
    /// Each sample has a segmentation mask.
    Masks {
        /// Each class's name, or else its number, and how many good samples' masks have it.
        counts: Vec<(String, usize)>,
    },
    /// Each sample has a text.
    Text {
        /// How many different texts there are.
        distinct: usize,
        /// How many different characters the texts use.
        characters: usize,
        /// The lengths of the texts, in characters.
        length: Spread,
    },
    /// Each sample has a number, or a row of numbers.
    Float {
        /// How many numbers each sample has.
        columns: usize,
        /// The smallest number in any sample.
        min: f32,
        /// The largest number in any sample.
        max: f32,
    },
    /// Each sample has any number of classes.
    Multi {
        /// Each class's name and its number of samples, in order of id.
        counts: Vec<(String, usize)>,
    },
}

/// Equality is reflexive here, because labels parsed from text are never NaN.
impl Eq for LabelSummary {}

impl LabelSummary {
    pub(super) fn of(labels: &AnyLabels) -> Self {
        match labels {
            AnyLabels::None | AnyLabels::Annotations(_) => Self::None,
            AnyLabels::Classes(classes) => {
                let names = classes.names();
                let mut counts: BTreeMap<_, _> =
                    (0..names.len() as i64).map(|id| (id, 0)).collect();
                classes.ids().iter().for_each(|&id| *counts.entry(id).or_default() += 1);
                let name =
                    |id: i64| names.get(id as usize).cloned().unwrap_or_else(|| id.to_string());
                Self::Class { counts: counts.into_iter().map(|(id, it)| (name(id), it)).collect() }
            }
            AnyLabels::Floats(floats) if floats.len() == 0 => Self::None,
            AnyLabels::Floats(floats) => {
                let values = floats.view();
                Self::Float {
                    columns: values.len() / floats.len(),
                    min: values.iter().copied().fold(f32::MAX, f32::min),
                    max: values.iter().copied().fold(f32::MIN, f32::max),
                }
            }
            AnyLabels::ClassSets(sets) => {
                let mut counts: Vec<_> = sets.names().iter().map(|it| (it.clone(), 0)).collect();
                sets.iter().flatten().for_each(|&id| counts[id].1 += 1);
                Self::Multi { counts }
            }
            AnyLabels::Texts(texts) => {
                let distinct: HashSet<_> = texts.iter().collect();
                let characters: HashSet<_> = distinct.iter().flat_map(|it| it.chars()).collect();
                let lengths = texts.iter().map(|it| it.chars().count()).collect();
                Spread::of(lengths).map_or(Self::None, |length| Self::Text {
                    distinct: distinct.len(),
                    characters: characters.len(),
                    length,
                })
            }
        }
    }
}
