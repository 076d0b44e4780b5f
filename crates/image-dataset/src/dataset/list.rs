//! Reads a list file.
//!
//! The file is streamed as [`records`]. The first of them show its [`layout`], with which each
//! record is split into [`fields`] and becomes a [`sample`].

mod columns;
mod fields;
mod finder;
mod header;
mod layout;
pub(super) mod lines;
mod records;
mod sample;
mod separator;

use std::path::Path;

use super::collector::Collector;
use super::files::List;
use super::{OnFault, Strings, Title, has_image_extension};
use crate::error::brief;
use crate::{Error, LineError};
use fields::Fields;
use finder::Finder;
pub(super) use header::ChosenColumns;
use layout::Layout;
use lines::{Line, MAX_LINE_BYTES};
use sample::{Doubt, Sample};

/// The most titles, comments and missing files that may come before the first image.
const MAX_LEADING_LINES: usize = 100;

/// A list file and how to read it.
pub(super) struct ListFile<'a> {
    pub(super) path: &'a Path,
    /// What its paths are relative to, if not its own folder.
    pub(super) root: Option<&'a Path>,
    pub(super) columns: &'a ChosenColumns,
}

impl ListFile<'_> {
    /// Adds the samples to `paths` and `labels`, and says whether they have labels.
    pub(super) fn read(
        &self,
        paths: &mut Strings,
        labels: &mut Collector,
        on_fault: OnFault<'_>,
    ) -> Result<(List, bool), Error> {
        if has_image_extension(self.path) {
            return Err(Error::LoneImage { path: self.path.to_owned() });
        }
        let root = self.root.or(self.path.parent()).unwrap_or(self.path);
        let mut list = List::new(paths.len(), root);
        let mut finder = Finder::new(root, self.root.is_some());
        let mut records = records::read(self.path, self.is_csv())?;
        let leading = take_leading(&mut records)?;
        let Some(layout) = self.find_layout(&leading, &mut finder, on_fault)? else {
            return Ok((list, false));
        };

        let (mut fields, mut doubt) = (Fields::default(), Doubt::Undecided);
        for record in leading.into_iter().map(Ok).chain(records) {
            let Line { number: line, text } = record?;
            let added = text.and_then(|text| {
                if line < layout.first_image && layout.titles.contains(&line) {
                    let text = brief(text.trim());
                    list.titles.push(Title { path: self.path.to_owned(), line, text });
                } else if Some(line) != layout.header {
                    let sample = Sample::read(line, &text, &layout, &mut fields, &mut finder)?;
                    labels.add_row(&sample.labels)?;
                    paths.push(&sample.path);
                    list.ratios.extend(sample.ratio);
                    doubt.update(sample.doubt);
                }
                Ok(())
            });
            added.or_else(|cause| on_fault(self.at(line, cause)))?;
        }
        // Spaces around a path or the name of a class are dropped anyway.
        let has_labels = !layout.columns.labels.is_empty();
        let keeps_spaces = has_labels && matches!(labels, Collector::Texts(_));
        if let Doubt::Raised { line, cause } = doubt
            && (keeps_spaces || cause != LineError::Padded)
        {
            on_fault(self.at(line, cause))?;
        }
        Ok((list, has_labels))
    }

    /// Returns `None` if there is no layout, and `on_fault` has been told why.
    fn find_layout(
        &self,
        leading: &[Line],
        finder: &mut Finder<'_>,
        on_fault: OnFault<'_>,
    ) -> Result<Option<Layout>, Error> {
        let faults = match Layout::detect(leading, self.is_csv(), self.columns, finder) {
            Ok(Some(layout)) => return Ok(Some(layout)),
            Ok(None) => separator::misread_lines(leading, self.is_csv()),
            Err(fault) => vec![fault],
        };
        if faults.is_empty() {
            return Err(self.no_image(leading, finder.root));
        }
        faults.into_iter().try_for_each(|(line, cause)| on_fault(self.at(line, cause)))?;
        Ok(None)
    }

    /// Says why the line that looks most like a sample is none.
    fn no_image(&self, leading: &[Line], root: &Path) -> Error {
        let looks_like_sample = |text| !fields::is_comment(text) && !header::is_plain(text);
        match lines::texts(leading).min_by_key(|&(_, text)| !looks_like_sample(text)) {
            Some((line, text)) => {
                let text = brief(text);
                let root = Path::new(".").join(root);
                let last = leading.last().map_or(line, |last| last.number);
                self.at(line, LineError::NoImage { text, root, last })
            }
            None => Error::NoSamples { path: self.path.to_owned() },
        }
    }

    fn is_csv(&self) -> bool {
        self.path.extension().is_some_and(|it| it.eq_ignore_ascii_case("csv"))
    }

    fn at(&self, line: usize, cause: LineError) -> Error {
        Error::Line { path: self.path.to_owned(), line, cause }
    }
}

/// Takes the records among which the first image must be, and fewer if they are very long.
fn take_leading(records: impl Iterator<Item = Result<Line, Error>>) -> Result<Vec<Line>, Error> {
    let (mut leading, mut bytes) = (Vec::new(), 0);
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
