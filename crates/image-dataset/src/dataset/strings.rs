//! Compact storage for millions of paths or labels.

/// An offset is stored for one string in this many. A lookup scans forward from the nearest one.
const GROUP: usize = 8;

/// Many strings in one allocation, so that a long list takes little more memory than its file.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Strings {
    /// All the strings, each followed by a NUL. Callers must refuse strings that contain a NUL.
    text: String,
    /// The offset in `text` of every `GROUP`th string. One for each string could take more memory
    /// than the strings themselves.
    starts: Vec<usize>,
    len: usize,
}

impl Strings {
    pub(super) fn push(&mut self, string: &str) {
        if self.len.is_multiple_of(GROUP) {
            self.starts.push(self.text.len());
        }
        self.text.push_str(string);
        self.text.push('\0');
        self.len += 1;
    }

    pub(super) const fn len(&self) -> usize {
        self.len
    }

    pub(super) fn get(&self, index: usize) -> Option<&str> {
        self.text[*self.starts.get(index / GROUP)?..].split_terminator('\0').nth(index % GROUP)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &str> {
        self.text.split_terminator('\0')
    }
}

impl<'a> FromIterator<&'a str> for Strings {
    fn from_iter<I: IntoIterator<Item = &'a str>>(items: I) -> Self {
        let mut strings = Self::default();
        items.into_iter().for_each(|string| strings.push(string));
        strings
    }
}
