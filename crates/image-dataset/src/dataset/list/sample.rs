//! Reads one record as a sample.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::fields::{Fields, Separator};
use super::finder::Finder;
use super::layout::Layout;
use super::separator;
use crate::LineError;
use crate::dataset::has_image_extension;
use crate::error::brief;

pub(super) struct Sample<'a> {
    /// Relative to the list's root.
    pub(super) path: Cow<'a, str>,
    pub(super) labels: SmallVec<[&'a str; 1]>,
    /// Width over height.
    pub(super) ratio: Option<f64>,
    pub(super) suspicion: Suspicion,
}

/// What may be part of one label is more likely the file's layout if no line is without it.
pub(super) enum Suspicion {
    Undecided,
    Raised { line: usize, cause: LineError },
    Cleared,
}

impl Suspicion {
    /// Takes in what the next line shows.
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
        let field = |place, column| fields.get(place).ok_or(LineError::Missing { column });
        let labels = columns.labels.iter().map(|&place| field(place, "label"));
        let labels: SmallVec<_> = labels.collect::<Result<_, _>>()?;
        let number = |index, column| side(field(index, column)?, column);
        let ratio = match columns.sides {
            Some([width, height]) => Some(number(width, "width")? / number(height, "height")?),
            None => None,
        };

        let suspicion =
            match (separator, labels.first().copied().unwrap_or_default(), fields.is_padded) {
                (Separator::Tab, label, _) if is_requoted(label) => {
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

/// A path whose file is missing is kept as it is, and fails by name when it is loaded.
fn find_file<'a>(
    line: usize,
    fields: &'a Fields,
    layout: &Layout,
    finder: &mut Finder<'_>,
) -> Result<Cow<'a, str>, LineError> {
    let path = fields.path(layout.columns.path);
    if path.is_empty() {
        return Err(LineError::Missing { column: "path" });
    } else if finder.trusts(&path) {
        return Ok(path);
    } else if let Some(found) = finder.find(&path)? {
        return Ok(found.into());
    } else if has_image_extension(&*path) || !layout.has_extensions {
        return Ok(path);
    }
    // A total or a note among the paths of images must not pass for a sample.
    separator::check_after_image(&path)?;
    let text = brief(&path);
    Err(if line < layout.first_image {
        LineError::NoTitle { text }
    } else {
        LineError::NoFile { text }
    })
}

fn side(text: &str, column: &'static str) -> Result<f64, LineError> {
    let number = text.trim();
    // Much of Europe writes 1200 as `1.200`.
    if let [b'1'..=b'9', .., b'.', _, _, _] = number.as_bytes()
        && number.len() <= "999.999".len()
        && number.bytes().all(|it| it == b'.' || it.is_ascii_digit())
    {
        return Err(LineError::AmbiguousSide { column, text: text.to_owned() });
    }
    // Within these bounds, a ratio is neither zero nor infinite.
    let side = number.parse().ok().filter(|side| (1e-100..1e100).contains(side));
    side.ok_or_else(|| LineError::BadSide { column, text: brief(text) })
}

fn ends_in_size(label: &str) -> bool {
    let words = label.trim_end().rsplitn(3, ' ');
    words.clone().count() == 3 && words.take(2).all(|it| side(it, "").is_ok())
}

/// Whether a `field` is words within quotes, with doubled quotes inside and no others.
fn is_requoted(field: &str) -> bool {
    let inside = field.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or_default();
    inside.contains("\"\"")
        && inside.contains(char::is_alphanumeric)
        && !inside.split("\"\"").any(|it| it.contains('"'))
}
