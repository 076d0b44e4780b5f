use std::marker::PhantomData;
use std::vec;

use indexmap::IndexMap;
use ndarray::{Array, ArrayView, Dimension};

use crate::{Assemble, Container, Element, Error, Key, Nested, Part, Structure, Tensor, Value};

/// A nested batch whose arrays are of type `A`. The [`tree!`](crate::tree!) macro builds one.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Tree<A = Tensor<'static>> {
    /// A leaf that [`flatten`](Self::flatten) takes out.
    Array(A),
    /// Any other leaf.
    Value(Value),
    /// Children by position.
    List(Vec<Self>),
    /// Children by position, which Python loads as a tuple.
    Tuple(Vec<Self>),
    /// Children by key. Their order is kept, though `==` does not look at it.
    Map(IndexMap<Key, Self>),
}

/// Builds a [`Tree::Map`] from keys and anything that converts into a [`Tree`]: arrays, numbers,
/// strings, vectors of those, and other trees.
#[macro_export]
macro_rules! tree {
    ($($key:literal: $child:expr),* $(,)?) => {
        $crate::Tree::<$crate::Tensor<'_>>::from_iter([
            $(($crate::Key::from($key), $crate::Tree::from($child))),*
        ])
    };
}

impl<A> Tree<A> {
    /// Splits the tree into its arrays, depth first, and all the rest.
    ///
    /// # Errors
    /// [`Error::TooDeep`] past [`MAX_DEPTH`](crate::MAX_DEPTH) levels.
    pub fn flatten(self) -> Result<(Vec<A>, Structure), Error> {
        crate::flatten(self)
    }

    /// The subtree at `path`. The empty path is the root.
    pub fn get(&self, path: &str) -> Option<&Self> {
        if path.is_empty() { Some(self) } else { self.descend(path) }
    }

    /// Keys may hold dots themselves, so every way to cut the path is tried, the shortest key
    /// first.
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
            Self::Array(_) | Self::Value(_) => None,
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

impl<A> Nested for Tree<A> {
    type Array = A;
    type Value = Value;
    type Container = Container;
    type Error = Error;

    fn open(self, children: &mut Vec<Self>) -> Result<Part<Self>, Error> {
        let first = children.len();
        Ok(Part::Container(match self {
            Self::Array(array) => return Ok(Part::Array(array)),
            Self::Value(value) => return Ok(Part::Value(value)),
            Self::List(items) => {
                children.extend(items);
                Container::List(children.len() - first)
            }
            Self::Tuple(items) => {
                children.extend(items);
                Container::Tuple(children.len() - first)
            }
            Self::Map(items) => {
                let (keys, items): (_, Vec<_>) = items.into_iter().unzip();
                children.extend(items);
                Container::Map(keys)
            }
        }))
    }
}

impl<'a, A> Nested for &'a Tree<A> {
    type Array = &'a A;
    type Value = Value;
    type Container = Container;
    type Error = Error;

    fn open(self, children: &mut Vec<Self>) -> Result<Part<Self>, Error> {
        Ok(Part::Container(match self {
            Tree::Array(array) => return Ok(Part::Array(array)),
            Tree::Value(value) => return Ok(Part::Value(value.clone())),
            Tree::List(items) => {
                children.extend(items);
                Container::List(items.len())
            }
            Tree::Tuple(items) => {
                children.extend(items);
                Container::Tuple(items.len())
            }
            Tree::Map(items) => {
                children.extend(items.values());
                Container::Map(items.keys().cloned().collect())
            }
        }))
    }
}

impl Structure {
    /// The inverse of [`Tree::flatten`], with arrays of any type.
    ///
    /// # Errors
    /// [`Error::ArrayCount`] unless there is an array for each place.
    pub fn restore<A>(&self, arrays: impl IntoIterator<Item = A>) -> Result<Tree<A>, Error> {
        self.assemble(&mut TreeBuilder(PhantomData), arrays.into_iter().map(Tree::Array).collect())
    }
}

struct TreeBuilder<A>(PhantomData<A>);

impl<A> Assemble<Value, Container> for TreeBuilder<A> {
    type Node = Tree<A>;
    type Error = Error;

    fn value(&mut self, value: &Value) -> Result<Tree<A>, Error> {
        Ok(Tree::Value(value.clone()))
    }

    fn container(
        &mut self,
        container: &Container,
        children: vec::Drain<'_, Tree<A>>,
    ) -> Result<Tree<A>, Error> {
        Ok(match container {
            Container::List(_) => Tree::List(children.collect()),
            Container::Tuple(_) => Tree::Tuple(children.collect()),
            Container::Map(keys) => keys.iter().cloned().zip(children).collect(),
        })
    }
}

impl<A, K: Into<Key>> FromIterator<(K, Self)> for Tree<A> {
    fn from_iter<I: IntoIterator<Item = (K, Self)>>(entries: I) -> Self {
        Self::Map(entries.into_iter().map(|(key, child)| (key.into(), child)).collect())
    }
}

impl<A, T: Into<Self>> From<Vec<T>> for Tree<A> {
    fn from(items: Vec<T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

impl<T: Element, D: Dimension> From<Array<T, D>> for Tree<Tensor<'_>> {
    fn from(array: Array<T, D>) -> Self {
        Self::Array(array.into())
    }
}

impl<'a, T: Element, D: Dimension> From<ArrayView<'a, T, D>> for Tree<Tensor<'a>> {
    fn from(view: ArrayView<'a, T, D>) -> Self {
        Self::Array(view.into())
    }
}

impl<A> From<Value> for Tree<A> {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

macro_rules! from_plain {
    ($($type:ty => $variant:ident),*) => {$(
        impl<A> From<$type> for Tree<A> {
            fn from(value: $type) -> Self {
                Self::Value(Value::$variant(value.into()))
            }
        }
    )*};
}

from_plain! {
    bool => Bool, i32 => Int, i64 => Int, u64 => Int, f64 => Float, &str => Str, String => Str
}
