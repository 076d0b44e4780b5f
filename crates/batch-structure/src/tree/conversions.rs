//! `From` conversions that build a [`Tree`] from arrays, numbers, strings and collections.

use ndarray::{Array, ArrayView, Dimension};

use crate::{Element, Key, Padded, Tensor, Tree, Value};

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

impl<'a> From<Tensor<'a>> for Tree<Tensor<'a>> {
    fn from(tensor: Tensor<'a>) -> Self {
        Self::Array(tensor)
    }
}

impl<A> From<Padded<A>> for Tree<A> {
    fn from(padded: Padded<A>) -> Self {
        Self::Padded(Box::new(padded))
    }
}

impl<A, T: Into<Self>> From<Option<T>> for Tree<A> {
    fn from(child: Option<T>) -> Self {
        child.map_or(Self::Value(Value::None), Into::into)
    }
}

impl<A> From<usize> for Tree<A> {
    fn from(value: usize) -> Self {
        (value as u64).into()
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
    bool => Bool, i32 => Int, u32 => Int, i64 => Int, u64 => Int, f32 => Float, f64 => Float,
    &str => Str, String => Str
}
