//! From a list file's records to its samples.

mod layout;
mod misspelling;
mod records;
mod separator;

use std::path::Path;

use super::collector::Collector;
use super::{List, OnFault, Strings, Title, has_image_extension};
use crate::{Error, LineError};
use layout::{Doubt, Layout};

/// Adds the samples of a `file` to `paths` and `labels`, and says whether it has labels.
pub(super) fn read(
    file: &Path,
    root: &Path,
    paths: &mut Strings,
    labels: &mut Collector,
    on_fault: OnFault<'_>,
) -> Result<(List, bool), Error> {
    if has_image_extension(file) {
        return Err(Error::LoneImage { path: file.to_owned() });
    }
    let is_csv = file.extension().is_some_and(|it| it.eq_ignore_ascii_case("csv"));
    let mut layout = Layout::new(root, is_csv);
    let (start, mut ratios) = (paths.len(), Vec::new());
    let mut doubt = Doubt::Undecided;
    let (mut has_labels, mut is_faultless) = (false, true);

    let mut on_fault = |error| {
        is_faultless = false;
        on_fault(error)
    };
    records::for_each(file, &mut on_fault, |line, record| {
        let Some(sample) = layout.read(line, record)? else { return Ok(()) };
        if let Some(label) = sample.label {
            labels.add(label)?;
            has_labels = true;
        }
        if matches!((&doubt, &sample.doubt), (Doubt::Undecided, _) | (_, Doubt::Dispelled)) {
            doubt = sample.doubt;
        }
        paths.push(&sample.path);
        ratios.extend(sample.ratio);
        Ok(())
    })?;
    // Spaces around a path or the name of a class are dropped anyway.
    let keeps_spaces = has_labels && matches!(labels, Collector::Texts(_));
    if let Doubt::Raised { line, cause } = doubt
        && (keeps_spaces || cause != LineError::Padded)
    {
        on_fault(Error::Line { path: file.to_owned(), line, cause })?;
    }
    if is_faultless && paths.len() == start {
        return Err(Error::NoSamples { path: file.to_owned() });
    }
    let title = |(line, text)| Title { path: file.to_owned(), line, text };
    let titles = layout.titles.into_iter().map(title).collect();
    Ok((List { start, root: root.to_owned(), ratios, titles }, has_labels))
}
