//! [`Tree`]: the nested batch type for Rust programs.

mod collation;
mod conversions;
mod walks;

use std::fmt;

use indexmap::IndexMap;
use ndarray::{ArrayView, Dimension};

use crate::{Element, Error, Key, Structure, Tensor, Value};

/// A nested batch whose arrays are of type `A`. The [`tree!`](crate::tree!) macro builds one.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Tree<A = Tensor<'static>> {
    /// An array. These are the leaves that [`flatten`](Self::flatten) takes out.
    Array(A),
    /// Any other leaf.
    Value(Value),
    /// A list of children.
    List(Vec<Self>),
    /// A tuple of children. It differs from a list in always being collated field by field.
    Tuple(Vec<Self>),
    /// A map from keys to children. Insertion order is kept, but `==` ignores it.
    Map(IndexMap<Key, Self>),
    /// A field that collation has padded. Paths call its children `data` and `shapes`.
    Padded(Box<Padded<A>>),
}

/// Arrays of differing shapes, padded and stacked into one array, with their original shapes.
/// [`Tree::lengths`] and [`Tree::mask`] say which elements are not padding.
#[derive(Debug, Clone, PartialEq)]
pub struct Padded<A = Tensor<'static>> {
    /// A row for each sample, padded at the end of every axis.
    pub data: Tree<A>,
    /// Each sample's own shape, as `int64` of `(samples, rank)`.
    pub shapes: Tree<A>,
}

/// Builds a [`Tree::Map`] from keys and anything that converts into a [`Tree`]: arrays, numbers,
/// strings, vectors of those, and other trees.
#[macro_export]
macro_rules! tree {
    ($($key:literal: $child:expr),* $(,)?) => {
        <$crate::Tree<$crate::Tensor<'_>> as FromIterator<($crate::Key, _)>>::from_iter([
            $(($crate::Key::from($key), $crate::Tree::from($child))),*
        ])
    };
}

impl<A> Tree<A> {
    /// Splits the tree into its arrays, in depth-first order, and a [`Structure`] with the rest.
    ///
    /// # Errors
    /// [`Error::TooDeep`] past [`MAX_DEPTH`](crate::MAX_DEPTH) levels.
    pub fn flatten(self) -> Result<(Vec<A>, Structure), Error> {
        crate::flatten(self)
    }

    /// The same tree, with `convert` applied to each array, depth first.
    ///
    /// # Errors
    /// As [`flatten`](Self::flatten).
    pub fn map_arrays<B>(self, convert: impl FnMut(A) -> B) -> Result<Tree<B>, Error> {
        let (arrays, structure) = self.flatten()?;
        structure.restore(arrays.into_iter().map(convert))
    }

    /// The subtree at `path`. The empty path is the root.
    pub fn get(&self, path: &str) -> Option<&Self> {
        if path.is_empty() { Some(self) } else { self.descend(path) }
    }

    /// Looks up a non-empty path. A key may itself contain dots, so every split point is tried,
    /// shortest key first.
    fn descend(&self, path: &str) -> Option<&Self> {
        let mut cuts = path.match_indices('.').map(|(at, _)| (&path[..at], &path[at + 1..]));
        cuts.find_map(|(name, rest)| self.child(name)?.descend(rest)).or_else(|| self.child(path))
    }

    fn child(&self, name: &str) -> Option<&Self> {
        match self {
            Self::List(children) | Self::Tuple(children) => {
                children.get(name.parse::<usize>().ok()?)
            }
            Self::Map(children) => children
                .get(&Key::from(name))
                .or_else(|| children.get(&Key::Int(name.parse().ok()?))),
            Self::Padded(padded) if name == "data" => Some(&padded.data),
            Self::Padded(padded) if name == "shapes" => Some(&padded.shapes),
            Self::Padded(_) | Self::Array(_) | Self::Value(_) => None,
        }
    }
}

impl Tree<Tensor<'_>> {
    /// A typed view of the array at `path`.
    ///
    /// # Errors
    /// If there is none, or it has another element type or rank.
    pub fn array<T: Element, D: Dimension>(
        &self,
        path: &str,
    ) -> Result<ArrayView<'_, T, D>, Error> {
        let Some(Self::Array(tensor)) = self.get(path) else {
            return Err(Error::NoArray { path: path.to_owned() });
        };
        let view = tensor.view().ok_or_else(|| Error::WrongDType {
            path: path.to_owned(),
            expected: T::DTYPE,
            found: tensor.dtype(),
        })?;
        view.into_dimensionality().map_err(|_| Error::WrongRank {
            path: path.to_owned(),
            expected: D::NDIM.unwrap_or_default(),
            shape: tensor.shape().to_vec(),
        })
    }
}

/// Prints an indented outline, with the element type and shape of each array.
impl fmt::Display for Tree<Tensor<'_>> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (arrays, structure) = match crate::flatten(self) {
            Ok(flat) => flat,
            Err(error) => return error.fmt(f),
        };
        let mut arrays = arrays.into_iter();
        structure.outline(f, |f| {
            arrays.next().map_or(Ok(()), |it| write!(f, "{} {:?}", it.dtype(), it.shape()))
        })
    }
}
