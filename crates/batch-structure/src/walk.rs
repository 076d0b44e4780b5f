//! The one walk that takes any kind of nested data apart, and the one that puts it together.

use std::vec;

use crate::structure::{Node, Trail};
use crate::{Error, Keyed, MAX_DEPTH, Structure};

/// Nested data that [`flatten`] can take apart.
pub trait Nested: Sized {
    /// The leaves that are taken out.
    type Array;
    /// The leaves that stay in the structure.
    type Value;
    /// What is left of a container without its children.
    type Container: Keyed;
    /// Why a node could not be opened.
    type Error: From<Error>;

    /// Tells what this node is. A container appends its children to `children`, in order.
    ///
    /// # Errors
    /// Up to the implementation. [`flatten`] passes them on.
    fn open(self, children: &mut Vec<Self>) -> Result<Part<Self>, Self::Error>;
}

/// What one node of [`Nested`] data turns out to be.
#[derive(Debug)]
#[expect(missing_docs, reason = "`Nested` explains each")]
pub enum Part<N: Nested> {
    Array(N::Array),
    Value(N::Value),
    Container(N::Container),
}

type Flat<N> =
    (Vec<<N as Nested>::Array>, Structure<<N as Nested>::Value, <N as Nested>::Container>);

/// Splits `batch` into its arrays, depth first in the containers' own order, and all the rest.
///
/// # Errors
/// [`Error::TooDeep`] past [`MAX_DEPTH`] levels, and so for any cycle.
pub fn flatten<N: Nested>(batch: N) -> Result<Flat<N>, N::Error> {
    let (mut arrays, mut nodes) = (Vec::new(), Vec::new());
    // The next node is the last. Each open container notes how many others wait behind its
    // children.
    let (mut waiting, mut open) = (vec![batch], Vec::new());
    while let Some(node) = waiting.pop() {
        let others = waiting.len();
        while open.pop_if(|&mut behind| behind > others).is_some() {}
        match node.open(&mut waiting)? {
            Part::Array(array) => {
                waiting.truncate(others);
                arrays.push(array);
                nodes.push(Node::Array);
            }
            Part::Value(value) => {
                waiting.truncate(others);
                nodes.push(Node::Value(value));
            }
            Part::Container(container) => {
                let path = || Trail::after(&nodes).to_string();
                let (expected, found) =
                    (container.child_count(), waiting.len().wrapping_sub(others));
                if expected != found {
                    return Err(Error::ChildCount { path: path(), expected, found }.into());
                }
                if open.len() == MAX_DEPTH {
                    return Err(Error::TooDeep { path: path() }.into());
                }
                waiting[others..].reverse();
                open.push(others);
                nodes.push(Node::Container(container));
            }
        }
    }
    Ok((arrays, Structure { nodes }))
}

/// Builds nested data from the values `V` and containers `C` of a [`Structure`].
pub trait Assemble<V, C> {
    /// One node of the result.
    type Node;
    /// Why a node could not be built.
    type Error: From<Error>;

    /// Makes a leaf.
    ///
    /// # Errors
    /// Up to the implementation.
    fn value(&mut self, value: &V) -> Result<Self::Node, Self::Error>;

    /// Fills a container.
    ///
    /// # Errors
    /// Up to the implementation.
    fn container(
        &mut self,
        container: &C,
        children: vec::Drain<'_, Self::Node>,
    ) -> Result<Self::Node, Self::Error>;
}

impl<V, C: Keyed> Structure<V, C> {
    /// The inverse of [`flatten`]: has `builder` make new containers around `arrays`.
    ///
    /// # Errors
    /// [`Error::ArrayCount`] unless there is an array for each place.
    pub fn assemble<B: Assemble<V, C>>(
        &self,
        builder: &mut B,
        mut arrays: Vec<B::Node>,
    ) -> Result<B::Node, B::Error> {
        let wrong_count = Error::ArrayCount { expected: self.array_count(), found: arrays.len() };
        // Going backwards, a container finds its children on top of the stack.
        let mut built = Vec::new();
        for node in self.nodes.iter().rev() {
            let node = match node {
                Node::Array => match arrays.pop() {
                    Some(array) => array,
                    None => return Err(wrong_count.into()),
                },
                Node::Value(value) => builder.value(value)?,
                Node::Container(container) => {
                    let first = built.len().saturating_sub(container.child_count());
                    built[first..].reverse();
                    builder.container(container, built.drain(first..))?
                }
            };
            built.push(node);
        }
        built.pop().filter(|_| arrays.is_empty()).ok_or_else(|| wrong_count.into())
    }
}
