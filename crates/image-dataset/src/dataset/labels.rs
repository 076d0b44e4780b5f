//! The kinds of labels that a data set can have, and the [`Labels`] trait that they share.

pub(super) mod annotations;
mod floats;
mod sets;

use serde::{Deserialize, Serialize};

pub use annotations::{Annotations, LabeledBox};
pub use floats::Floats;
pub use sets::ClassSets;

use super::Strings;

/// How to interpret a source's labels.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LabelKind {
    /// Class ids, which is the default for class folders. If a list's labels are all integers, they
    /// are the ids. If they are all names, they are numbered in sorted order.
    #[default]
    Class,
    /// Strings exactly as typed, which is the default for lists.
    Text,
    /// A number, or a row of them from [several columns](crate::DatasetBuilder::label_columns).
    Float,
    /// Any number of classes for each sample, written as names separated by spaces.
    Multi,
}

/// The labels of a whole data set.
pub trait Labels: Send + Sync + 'static {
    /// The labels of one batch.
    type Column: Into<LabelColumn>;

    /// The labels of the samples at `indices`, skipping any index that is out of range.
    fn select(&self, indices: &[usize]) -> Self::Column;

    /// Like [`select`](Self::select), but returns the labels for a subset of the data set, with the
    /// same classes.
    #[must_use]
    fn subset(&self, indices: &[usize]) -> Self
    where
        Self: Sized;

    /// The name of each class by id, if the labels are classes that have names.
    fn class_names(&self) -> Option<&[String]> {
        None
    }

    /// The boxes or masks, if that is what the labels are. They are not part of a
    /// [`Column`](Self::Column), because a loader transforms them along with the images.
    fn annotations(&self) -> Option<&Annotations> {
        None
    }
}

/// A class for each sample.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Classes {
    pub(super) names: Vec<String>,
    pub(super) ids: Vec<i64>,
}

impl Classes {
    /// The name of each class, by id. It is empty if the source gave only integer ids.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The class id of each sample.
    pub fn ids(&self) -> &[i64] {
        &self.ids
    }
}

impl Labels for Classes {
    type Column = Vec<i64>;

    fn select(&self, indices: &[usize]) -> Vec<i64> {
        indices.iter().filter_map(|&index| self.ids.get(index).copied()).collect()
    }

    fn subset(&self, indices: &[usize]) -> Self {
        Self { names: self.names.clone(), ids: self.select(indices) }
    }

    fn class_names(&self) -> Option<&[String]> {
        Some(self.names()).filter(|names| !names.is_empty())
    }
}

/// A string for each sample, exactly as it was typed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Texts(pub(super) Strings);

impl Texts {
    /// The label of sample number `index`, if there is one.
    pub fn get(&self, index: usize) -> Option<&str> {
        self.0.get(index)
    }

    /// The label of each sample.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter()
    }
}

impl Labels for Texts {
    type Column = Vec<String>;

    fn select(&self, indices: &[usize]) -> Vec<String> {
        indices.iter().filter_map(|&index| self.get(index)).map(str::to_owned).collect()
    }

    fn subset(&self, indices: &[usize]) -> Self {
        Self(indices.iter().filter_map(|&index| self.get(index)).collect())
    }
}

/// Labels whose kind is known only at run time.
#[derive(Debug, Clone, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum AnyLabels {
    None,
    Classes(Classes),
    Texts(Texts),
    Floats(Floats),
    ClassSets(ClassSets),
    Annotations(Annotations),
}

/// The labels of one batch, selected from [`AnyLabels`].
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum LabelColumn {
    None,
    Classes(Vec<i64>),
    Texts(Vec<String>),
    Floats(Floats),
}

impl Labels for AnyLabels {
    type Column = LabelColumn;

    fn select(&self, indices: &[usize]) -> LabelColumn {
        match self {
            Self::None | Self::Annotations(_) => LabelColumn::None,
            Self::Classes(classes) => classes.select(indices).into(),
            Self::Texts(texts) => texts.select(indices).into(),
            Self::Floats(floats) => floats.select(indices).into(),
            Self::ClassSets(sets) => sets.select(indices).into(),
        }
    }

    fn subset(&self, indices: &[usize]) -> Self {
        match self {
            Self::None => Self::None,
            Self::Classes(classes) => Self::Classes(classes.subset(indices)),
            Self::Texts(texts) => Self::Texts(texts.subset(indices)),
            Self::Floats(floats) => Self::Floats(floats.subset(indices)),
            Self::ClassSets(sets) => Self::ClassSets(sets.subset(indices)),
            Self::Annotations(annotations) => annotations.subset(indices).into(),
        }
    }

    fn class_names(&self) -> Option<&[String]> {
        match self {
            Self::Classes(classes) => classes.class_names(),
            Self::ClassSets(sets) => sets.class_names(),
            Self::Annotations(it) => Some(it.class_names()).filter(|names| !names.is_empty()),
            _ => None,
        }
    }

    fn annotations(&self) -> Option<&Annotations> {
        if let Self::Annotations(annotations) = self { Some(annotations) } else { None }
    }
}

impl From<Vec<i64>> for LabelColumn {
    fn from(ids: Vec<i64>) -> Self {
        Self::Classes(ids)
    }
}

impl From<Vec<String>> for LabelColumn {
    fn from(texts: Vec<String>) -> Self {
        Self::Texts(texts)
    }
}

impl From<Floats> for LabelColumn {
    fn from(floats: Floats) -> Self {
        Self::Floats(floats)
    }
}
