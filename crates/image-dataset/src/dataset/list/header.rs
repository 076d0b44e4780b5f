//! The names of a list's columns.

use super::fields::{self, Fields, Separator};
use crate::LineError;
use crate::error::brief;

/// The known names of the paths' column, as [`key`] gives them. Earlier ones win over later ones.
#[rustfmt::skip]
const PATH: &[&str] = &[
    "path", "file", "filename", "image", "filepath", "imagepath", "imgpath", "img", "imagename",
    "imgname", "imageid", "imgid", "id",
];
const LABEL: &[&str] = &["label", "text", "class"];
const SIDES: [&str; 2] = ["width", "height"];

/// The names of the columns that the user chose.
#[derive(Debug, Clone, Default)]
pub(crate) struct ChosenColumns {
    pub(crate) path: Option<String>,
    pub(crate) labels: Vec<String>,
    /// Whether the labels are a row, however short.
    pub(crate) is_row: bool,
}

impl ChosenColumns {
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.path.iter().chain(&self.labels).map(String::as_str)
    }
}

/// Whether `text` is mere words. Nearly every path and id has a digit, a dot or a slash.
pub(super) fn is_plain(text: &str) -> bool {
    !text.contains(|it: char| it.is_numeric() || matches!(it, '.' | '/' | '\\'))
}

/// Whether `line` is mere words with a known name among them, however they are separated.
pub(super) fn has_only_names(line: &str) -> bool {
    is_plain(line) && line.split([',', ';', '\t', ' ', '"']).any(is_known)
}

/// A name without its letter case and what parts its words, so that `File Name` is `filename`.
fn key(name: &str) -> String {
    fields::trim(name).to_lowercase().replace([' ', '_', '-', '#'], "")
}

pub(super) fn is_known(name: &str) -> bool {
    let key = key(name);
    PATH.iter().chain(LABEL).chain(&SIDES).any(|&known| known == key)
}

/// A line as the names of columns. A list without a header has one without names.
pub(super) struct Header<'a> {
    names: Vec<String>,
    chosen: &'a ChosenColumns,
}

impl<'a> Header<'a> {
    pub(super) const fn none(chosen: &'a ChosenColumns) -> Self {
        Self { names: Vec::new(), chosen }
    }

    pub(super) fn of(line: &str, separator: Separator, chosen: &'a ChosenColumns) -> Option<Self> {
        let fields = match separator {
            Separator::Csv(_) | Separator::Tab => Fields::of(line, separator)?,
            _ => Fields::of(fields::trim(line).trim_start_matches('#'), Separator::Words)?,
        };
        let names = fields.iter().take(fields.filled()).map(|name| fields::trim(name).to_owned());
        Some(Self { names: names.collect(), chosen })
    }

    pub(super) const fn len(&self) -> usize {
        self.names.len()
    }

    pub(super) fn name(&self, place: usize) -> &str {
        self.names.get(place).map_or("", String::as_str)
    }

    /// The places of the columns that have names. Pandas leaves its index without one.
    pub(super) fn named(&self) -> impl Iterator<Item = usize> {
        (0..self.len()).filter(|&place| !self.name(place).is_empty())
    }

    /// Whether any name is a number, which shows the line to be data.
    pub(super) fn has_number(&self) -> bool {
        self.names.iter().any(|name| !is_plain(name) && name.parse::<f64>().is_ok())
    }

    /// How many of the names are known or chosen.
    pub(super) fn known(&self) -> usize {
        (0..self.len()).filter(|&it| is_known(self.name(it)) || self.is_chosen(it)).count()
    }

    pub(super) fn is_chosen(&self, place: usize) -> bool {
        self.chosen.names().any(|name| key(name) == key(self.name(place)))
    }

    /// How well a column's name suits paths, if at all. The best is 0.
    pub(super) fn path_rank(&self, place: usize) -> Option<usize> {
        let key = key(self.name(place));
        PATH.iter().position(|&known| known == key)
    }

    /// Whether a column's name says that it holds a label, a width or a height.
    pub(super) fn is_value(&self, place: usize) -> bool {
        let key = key(self.name(place));
        let is_chosen = self.chosen.labels.iter().any(|name| self::key(name) == key);
        is_chosen || LABEL.iter().chain(&SIDES).any(|&known| known == key)
    }

    pub(super) fn is_side(&self, place: usize) -> bool {
        SIDES.contains(&&*key(self.name(place)))
    }

    pub(super) fn chosen_path(&self) -> Result<Option<usize>, LineError> {
        self.chosen.path.as_deref().map(|name| self.find_chosen(name, "path")).transpose()
    }

    /// The columns of the labels, given that of the paths.
    pub(super) fn labels(&self, path: usize) -> Result<Vec<usize>, LineError> {
        if !self.chosen.labels.is_empty() {
            return self.chosen.labels.iter().map(|name| self.find_chosen(name, "label")).collect();
        }
        let others: Vec<_> = self.named().filter(|&it| it != path).collect();
        let is_label = |&it: &usize| LABEL.contains(&&*key(self.name(it)));
        match (&others.iter().copied().filter(is_label).collect::<Vec<_>>()[..], &others[..]) {
            (&[label], _) => Ok(vec![label]),
            ([], _) if others.iter().all(|&it| self.is_value(it)) => Ok(Vec::new()),
            ([], &[other]) => Ok(vec![other]),
            _ => Err(self.unclear("label")),
        }
    }

    /// The columns of the width and the height. One that was chosen as a label is not the image's.
    pub(super) fn sides(&self) -> Result<[Option<usize>; 2], LineError> {
        let [width, height] = SIDES.map(|side| self.find(side, |name| key(name) == side));
        Ok([width?, height?].map(|place| place.filter(|&place| !self.is_chosen(place))))
    }

    /// The error for a header whose names do not tell which is the `column`.
    pub(super) fn unclear(&self, column: &'static str) -> LineError {
        LineError::UnclearColumn { column, names: brief(&format!("{:?}", self.names)) }
    }

    fn find_chosen(&self, name: &str, column: &'static str) -> Result<usize, LineError> {
        let place = match self.find(column, |it| it == name)? {
            None => self.find(column, |it| key(it) == key(name))?,
            exact => exact,
        };
        place.ok_or_else(|| match &self.names[..] {
            [] => LineError::NoHeader { name: brief(name) },
            names => LineError::NoColumn { name: brief(name), names: brief(&format!("{names:?}")) },
        })
    }

    fn find(
        &self,
        column: &'static str,
        matches: impl Fn(&str) -> bool,
    ) -> Result<Option<usize>, LineError> {
        let mut places = (0..self.len()).filter(|&place| matches(self.name(place)));
        match (places.next(), places.next()) {
            (only, None) => Ok(only),
            _ => Err(LineError::RepeatedColumn { column }),
        }
    }
}
