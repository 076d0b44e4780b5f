use std::collections::HashMap;

/// The entries of a dictionary file, which has one on each line.
///
/// Every line counts, even an empty one, since dropping it would shift the ids of all after it. A
/// byte order mark and carriage returns are no part of any entry.
pub fn dictionary_lines(file: &str) -> Vec<String> {
    let lines = file.strip_prefix('\u{feff}').unwrap_or(file).lines();
    lines.map(|line| line.trim_matches('\r').to_owned()).collect()
}

/// Entries by their place, and the place of each character.
pub(super) struct Dictionary {
    entries: Vec<String>,
    places: HashMap<char, usize>,
}

impl Dictionary {
    /// A repeated character takes its last place. An entry that is not one character keeps its
    /// place, but matches nothing.
    pub(super) fn new(entries: Vec<String>) -> Self {
        let places = entries.iter().enumerate();
        let places = places.filter_map(|(place, entry)| Some((entry.parse().ok()?, place)));
        Self { places: places.collect(), entries }
    }

    pub(super) const fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn place(&self, character: char) -> Option<usize> {
        self.places.get(&character).copied()
    }

    pub(super) fn entry(&self, place: usize) -> Option<&str> {
        self.entries.get(place).map(String::as_str)
    }
}
