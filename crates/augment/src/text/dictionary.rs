//! The character dictionary of a text recogniser.

use std::collections::HashMap;

/// Splits a dictionary file into its entries, one per line.
///
/// Empty lines are kept, because dropping one would shift all later ids. A byte order mark and
/// carriage returns are removed.
pub fn dictionary_lines(file: &str) -> Vec<String> {
    let lines = file.strip_prefix('\u{feff}').unwrap_or(file).lines();
    lines.map(|line| line.trim_matches('\r').to_owned()).collect()
}

/// Maps indices to entries, and characters to indices.
pub(super) struct Dictionary {
    entries: Vec<String>,
    indices: HashMap<char, usize>,
}

impl Dictionary {
    /// A repeated character maps to its last index. An entry that is not exactly one character
    /// still takes up an index, but no character maps to it.
    pub(super) fn new(entries: Vec<String>) -> Self {
        let indices = entries.iter().enumerate();
        let indices = indices.filter_map(|(index, entry)| Some((entry.parse().ok()?, index)));
        Self { indices: indices.collect(), entries }
    }

    pub(super) const fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn index(&self, character: char) -> Option<usize> {
        self.indices.get(&character).copied()
    }

    pub(super) fn entry(&self, index: usize) -> Option<&str> {
        self.entries.get(index).map(String::as_str)
    }
}
