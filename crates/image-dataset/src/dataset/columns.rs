use crate::LineError;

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
    count: usize,
    /// The line that they were taken from.
    line: usize,
}

impl Columns {
    /// The columns of a list without a header: a path, perhaps a label, and after that perhaps a
    /// width and a height.
    pub(super) fn from_first_sample(line: usize, fields: &[&str]) -> Result<Self, LineError> {
        let count @ (1 | 2 | 4) = fields.len() else {
            return Err(LineError::UnknownFields { found: fields.len() });
        };
        let [label, width, height] = [1, 2, 3].map(|place| (place < count).then_some(place));
        Ok(Self { path: 0, label, width, height, count, line })
    }

    /// `None` if `fields` are no header.
    pub(super) fn from_header(line: usize, fields: &[&str]) -> Result<Option<Self>, LineError> {
        let mut places = [None; ROLES.len()];
        for (place, field) in fields.iter().enumerate() {
            let is_named =
                |names: &[&str]| names.iter().any(|it| field.trim().eq_ignore_ascii_case(it));
            if let Some(role) = ROLES.iter().position(|(_, names)| is_named(names))
                && places[role].replace(place).is_some()
            {
                return Err(LineError::RepeatedColumn { column: ROLES[role].0 });
            }
        }
        let [Some(path), label, width, height] = places else { return Ok(None) };
        let spare = (0..fields.len()).find(|&place| !places.contains(&Some(place)));
        if let (None, Some(spare)) = (label, spare) {
            return Err(LineError::UnknownColumn { name: fields[spare].to_owned() });
        }
        Ok(Some(Self { path, label, width, height, count: fields.len(), line }))
    }

    /// Checks a line's fields, and gives its path and its label.
    pub(super) fn pick<'a>(
        &self,
        fields: &[&'a str],
    ) -> Result<(&'a str, Option<&'a str>), LineError> {
        if fields.len() > self.count {
            return Err(LineError::TooManyFields {
                expected: self.count,
                found: fields.len(),
                model: self.line,
            });
        }
        let field = |place: usize, column| {
            fields
                .get(place)
                .copied()
                .filter(|it| !it.is_empty())
                .ok_or(LineError::Missing { column })
        };
        let path = field(self.path, "path")?;
        let label = self.label.map(|place| field(place, "label")).transpose()?;
        for (place, column) in [(self.width, "width"), (self.height, "height")] {
            if let Some(text) = place.map(|place| field(place, column)).transpose()?
                && !is_side(text)
            {
                return Err(LineError::BadSide { column, text: text.to_owned() });
            }
        }
        Ok((path, label))
    }
}

fn is_side(text: &str) -> bool {
    text.trim().parse().is_ok_and(|side: f64| side > 0.0 && side.is_finite())
}
