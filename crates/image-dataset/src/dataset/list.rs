//! Reads a list file, which has an image's path on each line, with or without labels.
//!
//! The file is streamed as [`records`]. The first hundred are kept in memory to detect the
//! [`layout`]. Each record is then split into [`fields`] and parsed as a [`sample`].

mod columns;
mod fields;
mod finder;
mod header;
mod layout;
mod records;
mod sample;
mod separator;

use std::path::Path;

use super::collector::Collector;
use super::files::List;
use super::lines::{self, Line, MAX_LINE_BYTES};
use super::{OnProblem, Strings, Title, has_image_extension};
use crate::error::abbreviate;
use crate::{Error, LineError};
use fields::Fields;
use finder::Finder;
pub(super) use header::ChosenColumns;
use layout::Layout;
use sample::{Sample, Suspicion};

/// How many titles, comments and missing files may come before the first line that names an image.
const MAX_LEADING_LINES: usize = 100;

/// A list file and the settings for reading it.
pub(super) struct ListFile<'a> {
    pub(super) path: &'a Path,
    /// The folder that the listed paths are relative to. `None` means the list's own folder.
    pub(super) root: Option<&'a Path>,
    pub(super) columns: &'a ChosenColumns,
}

impl ListFile<'_> {
    /// Appends the samples to `paths` and `labels`. The returned flag is true if they have labels.
    pub(super) fn read(
        &self,
        paths: &mut Strings,
        labels: &mut Collector,
        on_problem: OnProblem<'_>,
    ) -> Result<(List, bool), Error> {
        if has_image_extension(self.path) {
            return Err(Error::LoneImage { path: self.path.to_owned() });
        }
        let root = self.root.or(self.path.parent()).unwrap_or(self.path);
        let mut list = List::new(paths.len(), root);
        let mut finder = Finder::new(root, self.root.is_some());
        let mut records = records::read(self.path, self.is_csv())?;
        let leading = take_leading(&mut records)?;
        let layout = match Layout::detect(&leading, self.is_csv(), self.columns, &mut finder) {
            Ok(Some(layout)) => layout,
            Ok(None) => return Err(self.no_image_error(&leading, root)),
            Err((line, cause)) => return on_problem(self.at(line, cause)).map(|()| (list, false)),
        };

        let mut fields = Fields::default();
        let mut suspicion = Suspicion::Undecided;
        for record in leading.into_iter().map(Ok).chain(records) {
            let Line { number: line, text } = record?;
            let added = text.and_then(|text| {
                if line < layout.first_image && layout.titles.contains(&line) {
                    let text = abbreviate(text.trim());
                    list.titles.push(Title { path: self.path.to_owned(), line, text });
                } else if Some(line) != layout.header {
                    let sample = Sample::read(line, &text, &layout, &mut fields, &mut finder)?;
                    labels.add_row(&sample.labels)?;
                    paths.push(&sample.path);
                    list.ratios.extend(sample.ratio);
                    suspicion.update(sample.suspicion);
                }
                Ok(())
            });
            added.or_else(|cause| on_problem(self.at(line, cause)))?;
        }
        // A space after each comma matters only to text labels: paths and classes are trimmed.
        let has_labels = !layout.columns.labels.is_empty();
        let keeps_spaces = has_labels && matches!(labels, Collector::Texts(_));
        if let Suspicion::Raised { line, cause } = suspicion
            && (keeps_spaces || cause != LineError::Padded)
        {
            on_problem(self.at(line, cause))?;
        }
        Ok((list, has_labels))
    }

    /// Explains why none of the `leading` lines names an image.
    fn no_image_error(&self, leading: &[Line], root: &Path) -> Error {
        for Line { number, text } in leading {
            let text = text.as_deref().map_err(Clone::clone);
            if let Err(cause) = text.and_then(|text| separator::check_line(text, self.is_csv())) {
                return self.at(*number, cause);
            }
        }
        let Some((line, text)) = lines::texts(leading).last() else {
            return Error::NoSamples { path: self.path.to_owned() };
        };
        let root = Path::new(".").join(root);
        self.at(line, LineError::NoImage { text: abbreviate(text), root })
    }

    fn is_csv(&self) -> bool {
        self.path.extension().is_some_and(|it| it.eq_ignore_ascii_case("csv"))
    }

    fn at(&self, line: usize, cause: LineError) -> Error {
        Error::Line { path: self.path.to_owned(), line, cause }
    }
}

/// Takes the records in which the layout is sought. It stops early if they are very long, so that a
/// large file which is not a list takes little memory.
fn take_leading(records: impl Iterator<Item = Result<Line, Error>>) -> Result<Vec<Line>, Error> {
    let mut leading = Vec::new();
    let mut bytes = 0;
    for record in records.take(MAX_LEADING_LINES + 1) {
        let record = record?;
        bytes += record.text.as_ref().map_or(0, String::len);
        leading.push(record);
        if bytes > MAX_LINE_BYTES {
            break;
        }
    }
    Ok(leading)
}
