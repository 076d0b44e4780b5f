//! Labels for multi-label classification.

use ndarray::Array2;

use super::{Floats, Labels};

/// Any number of classes for each sample. They are stored as lists of ids, because a dense matrix
/// for a large data set would not fit in memory. A batch gets them as rows of zeros and ones.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ClassSets {
    pub(crate) names: Vec<String>,
    /// The class ids of all samples, concatenated.
    pub(crate) ids: Vec<usize>,
    /// The offset in `ids` at which each sample's ids end.
    pub(crate) ends: Vec<usize>,
}

impl ClassSets {
    /// The name of each class, by id.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The class ids of sample number `index`, if there is one.
    pub fn get(&self, index: usize) -> Option<&[usize]> {
        let end = *self.ends.get(index)?;
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        Some(&self.ids[start..end])
    }

    /// The class ids of each sample.
    pub fn iter(&self) -> impl Iterator<Item = &[usize]> {
        (0..).map_while(|index| self.get(index))
    }

    pub(crate) fn push(&mut self, ids: &[usize]) {
        self.ids.extend(ids);
        self.ends.push(self.ids.len());
    }
}

impl Labels for ClassSets {
    type Column = Floats;

    fn select(&self, indices: &[usize]) -> Floats {
        let sets: Vec<_> = indices.iter().filter_map(|&index| self.get(index)).collect();
        let mut rows = Array2::zeros((sets.len(), self.names.len()));
        for (row, ids) in sets.into_iter().enumerate() {
            for &id in ids {
                rows[[row, id]] = 1.0;
            }
        }
        rows.into()
    }

    fn subset(&self, indices: &[usize]) -> Self {
        let mut subset = Self { names: self.names.clone(), ..Self::default() };
        indices.iter().filter_map(|&index| self.get(index)).for_each(|ids| subset.push(ids));
        subset
    }

    fn class_names(&self) -> Option<&[String]> {
        Some(&self.names)
    }
}
