//! What separates a list's fields, and the signs of a line that has something else there.

use crate::LineError;
use crate::dataset::columns::Columns;
use crate::dataset::fields::{self, Fields};
use crate::dataset::has_image_extension;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Separator {
    Tab,
    Space,
    Csv(u8),
}

impl Separator {
    /// A sample in a form that we do not read must not pass for a title.
    pub(super) fn check_for_misplaced_image(
        self,
        fields: &Fields,
        columns: Option<Columns>,
    ) -> Result<(), LineError> {
        for (place, field) in fields.iter().enumerate() {
            let is_image = has_image_extension(field.trim().trim_end_matches(['"', ']', '}']));
            match fields::after_image(field, b" ,;|:=\t") {
                _ if is_image && field.contains('"') => return Err(LineError::Quoted),
                _ if is_image => {
                    let field = place + 1;
                    return Err(columns.map_or(LineError::PathElsewhere { field }, |it| {
                        LineError::PathOutOfColumn { field, expected: it.path + 1 }
                    }));
                }
                Some((_, found)) => {
                    return Err(LineError::Separator {
                        found: found.into(),
                        expected: self.rule(),
                    });
                }
                None => {}
            }
        }
        Ok(())
    }

    const fn rule(self) -> &'static str {
        match self {
            Self::Csv(b',') => "the fields of this file are separated by commas",
            Self::Csv(b';') => "the fields of this file are separated by semicolons",
            Self::Csv(_) | Self::Tab => "the fields of this file are separated by tabs",
            Self::Space => "except in a .csv file, a tab or one space must separate the fields",
        }
    }
}
