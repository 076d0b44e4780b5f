use super::fields::Fields;
use crate::LineError;
use crate::error::brief;

/// What each column is called in messages, and the names that a header may give it.
const ROLES: [(&str, &[&str]); 4] = [
    ("path", &["path", "file", "filename", "image"]),
    ("label", &["label", "text", "class"]),
    ("width", &["width"]),
    ("height", &["height"]),
];

/// Where the fields of a list's lines stand.
#[derive(Debug, Clone, Copy)]
pub(super) struct Columns {
    pub(super) path: usize,
    label: Option<usize>,
    width: Option<usize>,
    height: Option<usize>,
    pub(super) count: usize,
    /// The line that they were taken from.
    line: usize,
}

/// One line's label and size.
pub(super) struct Entry<'a> {
    pub(super) label: Option<&'a str>,
    /// Width over height.
    pub(super) ratio: Option<f64>,
}

impl Columns {
    /// The columns of a list without a header: a path, perhaps a label, and after that perhaps a
    /// width and a height.
    pub(super) fn from_first_sample(line: usize, fields: &Fields) -> Result<Self, LineError> {
        let count @ (1 | 2 | 4) = fields.len() else {
            return Err(LineError::UnknownFields { found: fields.len() });
        };
        let [label, width, height] = [1, 2, 3].map(|place| (place < count).then_some(place));
        Ok(Self { path: 0, label, width, height, count, line })
    }

    /// `None` if `names` are no header, or one that says nothing.
    pub(super) fn from_header(line: usize, names: &[&str]) -> Result<Option<Self>, LineError> {
        let mut places = [None; ROLES.len()];
        for (place, name) in names.iter().enumerate() {
            if let Some(role) = role(name)
                && places[role].replace(place).is_some()
            {
                return Err(LineError::RepeatedColumn { column: ROLES[role].0 });
            }
        }
        if names.len() < 2 || places == [None; ROLES.len()] {
            return Ok(None);
        }
        // The columns that are named stand where they say, even beside an `img_path`.
        let mut spare =
            (0..names.len()).filter(|&it| !places.contains(&Some(it)) && !names[it].is_empty());
        let [path, label, width, height] = places;
        let Some(path) = path.or_else(|| spare.next()) else { return Ok(None) };
        if let (None, Some(spare)) = (label, spare.next()) {
            return Err(LineError::UnknownColumn { name: brief(names[spare]) });
        }
        Ok(Some(Self { path, label, width, height, count: names.len(), line }))
    }

    pub(super) fn pick<'a>(&self, fields: &'a Fields) -> Result<Entry<'a>, LineError> {
        if fields.len() > self.count {
            return Err(LineError::TooManyFields {
                expected: self.count,
                found: fields.len(),
                model: self.line,
            });
        }
        let field = |place: usize, column| {
            fields.get(place).filter(|it| !it.is_empty()).ok_or(LineError::Missing { column })
        };
        let number = |place: Option<usize>, column| {
            place.map(|place| side(field(place, column)?, column)).transpose()
        };
        let label = self.label.map(|place| field(place, "label")).transpose()?;
        let sides = number(self.width, "width")?.zip(number(self.height, "height")?);
        Ok(Entry { label, ratio: sides.map(|(width, height)| width / height) })
    }
}

/// Which of the [`ROLES`] a header's `name` stands for.
pub(super) fn role(name: &str) -> Option<usize> {
    let name = name.trim_start_matches(['\u{feff}', '#']).trim();
    ROLES.iter().position(|(_, names)| names.iter().any(|it| name.eq_ignore_ascii_case(it)))
}

pub(super) fn side(text: &str, column: &'static str) -> Result<f64, LineError> {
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
