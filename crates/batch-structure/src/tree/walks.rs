//! Implements the generic traversals, flattening and reassembly, for [`Tree`].

use std::marker::PhantomData;
use std::vec;

use crate::{Assemble, Container, Error, Nested, Padded, Part, Structure, Tree, Value};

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
            Self::Padded(padded) => {
                children.extend([padded.data, padded.shapes]);
                Container::Padded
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
            Tree::Padded(padded) => {
                children.extend([&padded.data, &padded.shapes]);
                Container::Padded
            }
        }))
    }
}

impl Structure {
    /// Rebuilds a tree around `arrays`, which may be of any type. This undoes [`Tree::flatten`].
    ///
    /// # Errors
    /// [`Error::ArrayCount`] unless there are as many arrays as the tree had.
    pub fn restore<A>(&self, arrays: impl IntoIterator<Item = A>) -> Result<Tree<A>, Error> {
        self.assemble(&mut Builder::new(), arrays.into_iter().map(Tree::Array).collect())
    }
}

/// Builds [`Tree`]s whose arrays are of type `A`.
pub(super) struct Builder<A>(PhantomData<A>);

impl<A> Builder<A> {
    pub(super) const fn new() -> Self {
        Self(PhantomData)
    }
}

impl<A> Assemble<Value, Container> for Builder<A> {
    type Node = Tree<A>;
    type Error = Error;

    fn value(&mut self, value: &Value) -> Result<Tree<A>, Error> {
        Ok(Tree::Value(value.clone()))
    }

    fn container(
        &mut self,
        container: &Container,
        mut children: vec::Drain<'_, Tree<A>>,
    ) -> Result<Tree<A>, Error> {
        Ok(match container {
            Container::List(_) => Tree::List(children.collect()),
            Container::Tuple(_) => Tree::Tuple(children.collect()),
            Container::Map(keys) => keys.iter().cloned().zip(children).collect(),
            Container::Padded => {
                let mut next = || children.next().unwrap_or(Tree::Value(Value::None));
                Padded { data: next(), shapes: next() }.into()
            }
        })
    }
}
