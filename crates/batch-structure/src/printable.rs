//! Escapes untrusted text for error messages.

use std::fmt::{self, Write};

/// Displays untrusted text with its control characters escaped, so that a terminal does not
/// interpret them.
#[derive(Debug, Clone, Copy)]
pub struct Printable<T>(pub T);

impl<T: fmt::Display> fmt::Display for Printable<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.to_string().chars().try_for_each(|character| {
            if character.is_control() {
                character.escape_debug().fmt(f)
            } else {
                f.write_char(character)
            }
        })
    }
}
