//! Parses one record of a list into a path, labels and an aspect ratio.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::fields::{Fields, Separator};
use super::finder::Finder;
use super::layout::Layout;
use super::separator;
use crate::LineError;
use crate::dataset::has_image_extension;
use crate::error::abbreviate;

pub(super) struct Sample<'a> {
    /// The image's path, relative to the list's root.
    pub(super) path: Cow<'a, str>,
    pub(super) labels: SmallVec<[&'a str; 1]>,
    /// The image's width over its height, if the list gives them.
    pub(super) ratio: Option<f64>,
    pub(super) suspicion: Suspicion,
}

/// Tracks a pattern that is harmless in one label, but suggests a misread file if every line has
/// it. Examples are a space after each comma, and two numbers at the end of each label.
pub(super) enum Suspicion {
    /// No line so far shows whether the suspicious pattern is there.
    Undecided,
    /// Every line so far has the pattern. `line` is the first, and `cause` is the error to report.
    Raised { line: usize, cause: LineError },
    /// Some line lacks the suspicious pattern, so the file is being read correctly, and the pattern
    /// is part of the labels that have it.
    Cleared,
}

impl Suspicion {
    /// Combines the state so far with what the `next` line shows.
    pub(super) fn update(&mut self, next: Self) {
        if matches!((&*self, &next), (Self::Undecided, _) | (_, Self::Cleared)) {
            *self = next;
        }
    }
}

impl<'a> Sample<'a> {
    pub(super) fn read(
        line: usize,
        text: &str,
        layout: &Layout,
        fields: &'a mut Fields,
        finder: &mut Finder<'_>,
    ) -> Result<Self, LineError> {
        let Layout { separator, ref columns, .. } = *layout;
        fields.split(text, separator)?;
        let path = find_file(line, fields, layout, finder)?;
        if fields.filled() > columns.count {
            let model = layout.header.unwrap_or(layout.first_image);
            let (expected, found) = (columns.count, fields.filled());
            return Err(LineError::TooManyFields { expected, found, model });
        }
        let field = |index, column| fields.get(index).ok_or(LineError::Missing { column });
        let labels = columns.labels.iter().map(|&index| field(index, "label"));
        let labels: SmallVec<_> = labels.collect::<Result<_, _>>()?;
        let number = |index, column| parse_side(field(index, column)?, column);
        let ratio = match columns.sides {
            Some([width, height]) => Some(number(width, "width")? / number(height, "height")?),
            None => None,
        };

        let suspicion =
            match (separator, labels.first().copied().unwrap_or_default(), fields.is_padded) {
                (Separator::Tab, label, _) if has_csv_quoting(label) => {
                    return Err(LineError::QuotedLabel);
                }
                (Separator::Space { .. }, label, _) if label.starts_with(' ') => {
                    return Err(LineError::SeveralSpaces);
                }
                (Separator::Space { .. }, label, _) if ends_in_size(label) => {
                    Suspicion::Raised { line, cause: LineError::SizeInLabel }
                }
                (Separator::Csv(_), _, Some(true)) => {
                    Suspicion::Raised { line, cause: LineError::Padded }
                }
                (Separator::Csv(_), _, None) => Suspicion::Undecided,
                _ => Suspicion::Cleared,
            };
        Ok(Self { path, labels, ratio, suspicion })
    }
}

/// Resolves a record's path field. A missing file is kept as a sample, so that loading it gives an
/// error with its name.
fn find_file<'a>(
    line: usize,
    fields: &'a Fields,
    layout: &Layout,
    finder: &mut Finder<'_>,
) -> Result<Cow<'a, str>, LineError> {
    let path = fields.path(layout.columns.path);
    if path.is_empty() {
        return Err(LineError::Missing { column: "path" });
    } else if finder.needs_no_lookup(&path) {
        return Ok(path);
    } else if let Some(found) = finder.find(&path)? {
        return Ok(found.into());
    } else if has_image_extension(&*path) || !layout.has_extensions {
        return Ok(path);
    }
    // The other paths have extensions, so this is probably a note or a total rather than a sample.
    separator::check_after_image(&path)?;
    let text = abbreviate(&path);
    Err(if line < layout.first_image {
        LineError::NoTitle { text }
    } else {
        LineError::NoFile { text }
    })
}

/// Parses a width or a height. `column` names it in errors.
fn parse_side(text: &str, column: &'static str) -> Result<f64, LineError> {
    let number = text.trim();
    // Much of Europe writes 1200 as `1.200`.
    if let [b'1'..=b'9', .., b'.', _, _, _] = number.as_bytes()
        && number.len() <= "999.999".len()
        && number.bytes().all(|it| it == b'.' || it.is_ascii_digit())
    {
        return Err(LineError::AmbiguousSide { column, text: text.to_owned() });
    }
    // With both sides within these bounds, width / height is neither zero nor infinite.
    let side = number.parse().ok().filter(|side| (1e-100..1e100).contains(side));
    side.ok_or_else(|| LineError::BadSide { column, text: abbreviate(text) })
}

/// Whether `label` is some text followed by two numbers, which could be a width and a height.
fn ends_in_size(label: &str) -> bool {
    let words = label.trim_end().rsplitn(3, ' ');
    words.clone().count() == 3 && words.take(2).all(|it| parse_side(it, "").is_ok())
}

/// Whether `field` has CSV quoting, as in `"say ""yes"""`. Spreadsheets write that in tab-separated
/// files too, where we treat quotes as text.
fn has_csv_quoting(field: &str) -> bool {
    let inside = field.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or_default();
    inside.contains("\"\"")
        && inside.contains(char::is_alphanumeric)
        && !inside.split("\"\"").any(|it| it.contains('"'))
}
