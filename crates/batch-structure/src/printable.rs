use std::fmt::{self, Write};

/// Prints text from outside with its control codes escaped, so that no terminal acts on them.
#[derive(Debug, Clone, Copy)]
pub struct Printable<T>(pub T);

impl<T: fmt::Display> fmt::Display for Printable<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.to_string().chars().try_for_each(|letter| {
            if letter.is_control() { letter.escape_debug().fmt(f) } else { f.write_char(letter) }
        })
    }
}
