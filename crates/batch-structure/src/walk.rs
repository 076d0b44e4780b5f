//! The one walk that takes any kind of nested data apart, and the one that puts it together.

use std::vec;

use crate::structure::Node;
use crate::trail::Trail;
use crate::{Error, Failure, Keyed, MAX_DEPTH, Structure};

/// Nested data that [`flatten`] can take apart.
pub trait Nested: Sized {
    /// The leaves that are taken out.
    type Array;
    /// The leaves that stay in the structure.
    type Value;
    /// What is left of a container without its children.
    type Container: Keyed;
    /// Why a node could not be opened.
    type Error: Failure;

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
    // Most batches are small enough that none of these has to grow.
    let (mut arrays, mut nodes) = (Vec::with_capacity(8), Vec::with_capacity(16));
    // The next node is the last. Each open container notes how many others wait behind its
    // children.
    let (mut waiting, mut unfinished) = (Vec::with_capacity(16), Vec::new());
    waiting.push(batch);
    while let Some(node) = waiting.pop() {
        let others = waiting.len();
        while unfinished.pop_if(|&mut behind| behind > others).is_some() {}
        match open(node, &mut waiting, unfinished.len(), || Trail::after(&nodes).to_string())? {
            Part::Array(array) => {
                arrays.push(array);
                nodes.push(Node::Array);
            }
            Part::Value(value) => nodes.push(Node::Value(value)),
            Part::Container(container) => {
                waiting[others..].reverse();
                unfinished.push(others);
                nodes.push(Node::Container(container));
            }
        }
    }
    Ok((arrays, Structure { nodes }))
}

/// Opens a node that lies inside `depth` containers, and holds it to the rules.
#[inline(always)]
pub(crate) fn open<N: Nested>(
    node: N,
    children: &mut Vec<N>,
    depth: usize,
    path: impl Fn() -> String,
) -> Result<Part<N>, N::Error> {
    let first = children.len();
    let part = node.open(children).map_err(|error| error.at("open the container", &path()))?;
    let found = children.len().wrapping_sub(first);
    let expected = match &part {
        Part::Container(_) if depth >= MAX_DEPTH => {
            return Err(Error::TooDeep { path: path() }.into());
        }
        Part::Container(container) => container.child_count(),
        Part::Array(_) | Part::Value(_) => 0,
    };
    if expected != found {
        return Err(Error::ChildCount { path: path(), expected, found }.into());
    }
    Ok(part)
}

/// Builds nested data from the values `V` and containers `C` of a [`Structure`].
pub trait Assemble<V, C> {
    /// One node of the result.
    type Node;
    /// Why a node could not be built.
    type Error: Failure;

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
        let (expected, found) = (self.array_count(), arrays.len());
        let wrong_count = || Error::ArrayCount { expected, found }.into();
        if expected != found {
            return Err(wrong_count());
        }
        // Going backwards, a container finds its children on top of the stack.
        let mut built = Vec::with_capacity(16);
        for (number, node) in self.nodes.iter().enumerate().rev() {
            let node = match node {
                Node::Array => arrays.pop().ok_or_else(wrong_count),
                Node::Value(value) => builder.value(value),
                Node::Container(container) => {
                    let first = built.len().saturating_sub(container.child_count());
                    built[first..].reverse();
                    builder.container(container, built.drain(first..))
                }
            };
            let path = || Trail::after(&self.nodes[..number]).to_string();
            built.push(node.map_err(|error| error.at("restore the batch", &path()))?);
        }
        built.pop().ok_or_else(wrong_count)
    }
}
