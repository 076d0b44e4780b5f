//! Interprets the column names in a list's header.

use super::fields::{self, CSV, Fields, Separator};
use crate::LineError;
use crate::error::abbreviate;

/// The known names of the path column, [normalised](normalize). Earlier ones win over later ones.
#[rustfmt::skip]
const PATH: &[&str] = &[
    "path", "file", "filename", "image", "filepath", "imagepath", "imgpath", "img", "imagename",
    "imgname", "imageid", "imgid", "id",
];
const LABEL: &[&str] = &["label", "text", "class"];
const SIDES: &[&str] = &["width", "height"];

/// The column names that the user gave as `path_column` and `label_column`.
#[derive(Debug, Clone, Default)]
pub(crate) struct ChosenColumns {
    pub(crate) path: Option<String>,
    pub(crate) labels: Vec<String>,
    /// Whether the label columns were given as a list, which makes each label a row of numbers.
    pub(crate) is_row: bool,
}

impl ChosenColumns {
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.path.iter().chain(&self.labels).map(String::as_str)
    }
}

/// Whether `text` has no digit, dot or slash. Nearly every path and id has one, and few column
/// names do.
pub(super) fn is_plain(text: &str) -> bool {
    !text.contains(|it: char| it.is_numeric() || matches!(it, '.' | '/' | '\\'))
}

/// Whether `line` is `0,1` and so on, which pandas writes as the header of unnamed columns.
pub(super) fn is_column_numbers(line: &str) -> bool {
    let mut names = fields::trim(line).split(CSV).filter(|name| !name.is_empty()).enumerate();
    names.clone().nth(1).is_some() && names.all(|(column, name)| name == column.to_string())
}

/// Whether `name` is one of the names for a path, a label, a width or a height.
pub(super) fn is_known(name: &str) -> bool {
    let name = normalize(name);
    [PATH, LABEL, SIDES].iter().any(|known| known.contains(&&*name))
}

/// Lower-cases a name and removes what separates its words, so that `File Name` is `filename`.
fn normalize(name: &str) -> String {
    fields::trim(name).to_lowercase().replace([' ', '_', '-', '#'], "")
}

/// The names of a list's columns. Columns are referred to by their index.
pub(super) struct Header<'a> {
    names: Vec<String>,
    chosen: &'a ChosenColumns,
}

impl<'a> Header<'a> {
    /// The stand-in for a list without a header. It has no names.
    pub(super) const fn none(chosen: &'a ChosenColumns) -> Self {
        Self { names: Vec::new(), chosen }
    }

    /// Splits a `line` into names. Returns `None` if its quoting is wrong.
    pub(super) fn parse(
        line: &str,
        separator: Separator,
        chosen: &'a ChosenColumns,
    ) -> Option<Self> {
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

    /// The name of a column, which is empty if there is no such column.
    pub(super) fn name(&self, column: usize) -> &str {
        self.names.get(column).map_or("", String::as_str)
    }

    /// Whether a column has a name. A column of row numbers has none, or only `#`.
    pub(super) fn is_named(&self, column: usize) -> bool {
        !matches!(self.name(column), "" | "#")
    }

    fn named(&self) -> impl Iterator<Item = usize> {
        (0..self.len()).filter(|&column| self.is_named(column))
    }

    /// How many column names are standard ones, such as `path` or `label`, or were chosen by the
    /// user.
    pub(super) fn known(&self) -> usize {
        self.named().filter(|&it| is_known(self.name(it)) || self.is_chosen(it)).count()
    }

    pub(super) fn is_all_known(&self) -> bool {
        self.known() == self.named().count().max(1)
    }

    pub(super) fn has_chosen_name(&self) -> bool {
        self.named().any(|column| self.is_chosen(column))
    }

    /// The position of a column's name in [`PATH`], the list of standard names for the path column.
    /// Lower is better.
    pub(super) fn path_rank(&self, column: usize) -> Option<usize> {
        let name = normalize(self.name(column));
        PATH.iter().position(|&known| known == name)
    }

    /// Whether a column's name says that it holds a label, a width or a height.
    pub(super) fn is_label_or_side(&self, column: usize) -> bool {
        self.is_among(column, LABEL)
            || self.is_among(column, SIDES)
            || self.is_among(column, &self.chosen.labels)
    }

    /// Whether a list that is separated by spaces may also have spaces in its path and its label.
    /// The path must then come first, and be followed only by one label and the size.
    pub(super) fn allows_spaces_in_fields(&self) -> bool {
        let mut others = (1..self.len()).filter(|&column| !self.is_among(column, SIDES));
        others.next().is_none_or(|it| self.path_rank(it).is_none()) && others.next().is_none()
    }

    pub(super) fn chosen_path(&self) -> Result<Option<usize>, LineError> {
        self.chosen.path.as_deref().map(|name| self.find_chosen(name, "path")).transpose()
    }

    /// The columns of the image's width and height. A size needs both, so one of them alone is an
    /// ordinary column, as is one that the user chose as a label.
    pub(super) fn sides(&self) -> Result<Option<[usize; 2]>, LineError> {
        let find = |side| self.find(side, |name| normalize(name) == side);
        let sides = find("width")?.zip(find("height")?).map(<[usize; 2]>::from);
        Ok(sides.filter(|sides| !sides.iter().any(|&column| self.is_chosen(column))))
    }

    /// The label columns: the chosen ones, or else the one with a label's name, or else the only
    /// column that is neither the `path` nor part of the size.
    pub(super) fn labels(&self, path: usize) -> Result<Vec<usize>, LineError> {
        if !self.chosen.labels.is_empty() {
            return self.chosen.labels.iter().map(|name| self.find_chosen(name, "label")).collect();
        }
        let sides = self.sides()?.unwrap_or([path; 2]);
        let mut labels: Vec<_> =
            self.named().filter(|it| *it != path && !sides.contains(it)).collect();
        if labels.iter().any(|&column| self.is_among(column, LABEL)) {
            labels.retain(|&column| self.is_among(column, LABEL));
        }
        if labels.len() > 1 { Err(self.unclear("label")) } else { Ok(labels) }
    }

    /// The error for a header that does not show which column holds the path or the label.
    pub(super) fn unclear(&self, column: &'static str) -> LineError {
        LineError::UnclearColumn { column, names: abbreviate(&format!("{:?}", self.names)) }
    }

    fn is_chosen(&self, column: usize) -> bool {
        self.is_among(column, self.chosen.path.as_slice())
            || self.is_among(column, &self.chosen.labels)
    }

    fn is_among(&self, column: usize, names: &[impl AsRef<str>]) -> bool {
        let own = normalize(self.name(column));
        names.iter().any(|name| normalize(name.as_ref()) == own)
    }

    /// Finds the column that the user called `name`. An exact match wins over a normalised one.
    fn find_chosen(&self, name: &str, role: &'static str) -> Result<usize, LineError> {
        let column = match self.find(role, |it| it == name)? {
            None => self.find(role, |it| normalize(it) == normalize(name))?,
            exact => exact,
        };
        column.ok_or_else(|| match &self.names[..] {
            [] => LineError::NoHeader { name: abbreviate(name) },
            names => LineError::NoColumn {
                name: abbreviate(name),
                names: abbreviate(&format!("{names:?}")),
            },
        })
    }

    /// Finds the column whose name `matches`. Two are an error, which mentions the column's `role`.
    fn find(
        &self,
        role: &'static str,
        matches: impl Fn(&str) -> bool,
    ) -> Result<Option<usize>, LineError> {
        let mut columns = (0..self.len()).filter(|&column| matches(self.name(column)));
        match (columns.next(), columns.next()) {
            (only, None) => Ok(only),
            _ => Err(LineError::RepeatedColumn { column: role }),
        }
    }
}
