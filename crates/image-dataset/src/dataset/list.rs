use std::borrow::Cow;
use std::path::Path;

use super::columns::Columns;
use super::lines::for_each_line;
use super::{AnyLabels, ImageDataset, Paths, Strings, Texts, has_image_extension};
use crate::{Error, LineError};

/// Past this many titles and notes, the file is taken not to be a list at all.
const MAX_LEADING_LINES: usize = 100;

/// Looking for a path's end no further keeps the time linear, even on one long line of JSON.
const MAX_PATH_CHARS: usize = 4096;

pub(super) fn read(file: &Path, root: Option<&Path>) -> Result<ImageDataset, Error> {
    if has_image_extension(file) {
        return Err(Error::LoneImage { path: file.to_owned() });
    }
    let root = root.or(file.parent()).unwrap_or(file);
    let mut list = List {
        root,
        columns: None,
        leading_lines: 0,
        paths: Strings::default(),
        labels: Strings::default(),
    };
    for_each_line(file, |number, line| list.add(number, line))?;
    let labels = match (list.paths.len(), list.labels.len()) {
        (0, _) => return Err(Error::NoSamples { path: file.to_owned() }),
        (_, 0) => AnyLabels::None,
        _ => AnyLabels::Texts(Texts(list.labels)),
    };
    Ok(ImageDataset { root: root.to_owned(), paths: Paths::Listed(list.paths), labels })
}

struct List<'a> {
    root: &'a Path,
    /// Set by a header, or else by the first sample.
    columns: Option<Columns>,
    leading_lines: usize,
    paths: Strings,
    labels: Strings,
}

impl List<'_> {
    fn add(&mut self, number: usize, line: &str) -> Result<(), LineError> {
        if line.trim().is_empty() {
            return Ok(());
        }
        // Spreadsheets fill rows up with empty cells.
        let fields: Vec<_> = line.trim_end_matches('\t').split('\t').collect();
        if let [whole] = fields[..] {
            check_separator(whole)?;
        }
        if self.paths.len() == 0 && !self.is_sample(&fields) {
            return self.pass_over(number, &fields);
        }
        let columns = match &self.columns {
            Some(columns) => columns,
            None => self.columns.insert(Columns::from_first_sample(number, &fields)?),
        };
        let (path, label) = columns.pick(&fields)?;
        self.paths.push(&clean(path));
        if let Some(label) = label {
            self.labels.push(label);
        }
        Ok(())
    }

    fn is_sample(&self, fields: &[&str]) -> bool {
        let Some(path) = fields.get(self.columns.map_or(0, |it| it.path)).map(|it| clean(it))
        else {
            return false;
        };
        // A labelled `a.jgp` is a mistake to report, not a title.
        let is_word = |extension: &str| {
            extension.starts_with(char::is_alphabetic) && !extension.contains([' ', '"'])
        };
        let is_file_name =
            fields.len() > 1 && path.rsplit_once('.').is_some_and(|(_, it)| is_word(it));
        is_file_name || has_image_extension(&*path) || self.root.join(&*path).is_file()
    }

    fn pass_over(&mut self, number: usize, fields: &[&str]) -> Result<(), LineError> {
        // A sample in a form that we do not read must not pass for a title.
        let names_image = |field: &&str| has_image_extension(field.trim().trim_matches(['"', ']']));
        match fields.iter().position(names_image) {
            Some(place) if fields[place].contains('"') => return Err(LineError::Quoted),
            Some(place) => return Err(LineError::PathElsewhere { field: place + 1 }),
            None => self.leading_lines += 1,
        }
        if self.leading_lines > MAX_LEADING_LINES {
            return Err(LineError::NoImageSoFar { root: Path::new(".").join(self.root) });
        }
        self.columns = Columns::from_header(number, fields)?.or(self.columns);
        Ok(())
    }
}

/// Joining lists with `cat` leaves byte order marks in front of paths.
fn clean(path: &str) -> Cow<'_, str> {
    let path = path.trim_start_matches('\u{feff}').trim();
    if path.contains('\\') { path.replace('\\', "/").into() } else { path.into() }
}

/// Refuses a line such as `a.jpg,cat`, which would otherwise pass for a title.
fn check_separator(line: &str) -> Result<(), LineError> {
    if has_image_extension(line.trim()) {
        return Ok(());
    }
    let start = line.char_indices().take(MAX_PATH_CHARS);
    let mut separators = start.filter(|(_, found)| " ,;|".contains(*found));
    match separators.find(|&(at, _)| has_image_extension(line[..at].trim_matches('"'))) {
        Some((_, found)) => Err(LineError::Separator { found }),
        None => Ok(()),
    }
}
