//! The two generic traversals: [`flatten`] takes any kind of nested data apart, and
//! [`Structure::assemble`] puts it back together.

use std::vec;

use crate::node::Node;
use crate::path::NodePath;
use crate::{Error, Failure, Keyed, MAX_DEPTH, Structure};

/// Nested data that [`flatten`] can take apart.
pub trait Nested: Sized {
    /// The type of the arrays, which flattening takes out.
    type Array;
    /// The type of the other leaves, which stay in the structure.
    type Value;
    /// The description of a container without its children, such as its keys.
    type Container: Keyed;
    /// Why a node could not be opened.
    type Error: Failure;

    /// Returns which kind of node this is. A container appends its children to `children`, in
    /// order.
    ///
    /// # Errors
    /// Defined by the implementation. [`flatten`] adds the path and returns them.
    fn open(self, children: &mut Vec<Self>) -> Result<Part<Self>, Self::Error>;
}

/// The result of opening one node of [`Nested`] data.
#[derive(Debug)]
#[expect(missing_docs, reason = "`Nested` explains each")]
pub enum Part<N: Nested> {
    Array(N::Array),
    Value(N::Value),
    Container(N::Container),
}

type Flat<N> =
    (Vec<<N as Nested>::Array>, Structure<<N as Nested>::Value, <N as Nested>::Container>);

/// Splits `batch` into its arrays and a [`Structure`] with the rest. The arrays are in depth-first
/// order, following each container's own order.
///
/// # Errors
/// [`Error::TooDeep`] past [`MAX_DEPTH`] levels, and so for any cycle.
pub fn flatten<N: Nested>(batch: N) -> Result<Flat<N>, N::Error> {
    // These capacities are enough for most batches, so the vectors rarely reallocate.
    let (mut arrays, mut nodes) = (Vec::with_capacity(8), Vec::with_capacity(16));
    // `waiting` is the stack of nodes still to visit. `unfinished` has an entry for each ancestor
    // of the current node: the height of that stack below the ancestor's children.
    let (mut waiting, mut unfinished) = (Vec::with_capacity(16), Vec::new());
    waiting.push(batch);
    while let Some(node) = waiting.pop() {
        let others = waiting.len();
        while unfinished.pop_if(|&mut behind| behind > others).is_some() {}
        match open(node, &mut waiting, unfinished.len(), || NodePath::after(&nodes).to_string())? {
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

/// Opens a node that is inside `depth` containers, and checks the depth limit and the child count.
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
    /// Defined by the implementation.
    fn value(&mut self, value: &V) -> Result<Self::Node, Self::Error>;

    /// Builds a container that holds `children`.
    ///
    /// # Errors
    /// Defined by the implementation.
    fn container(
        &mut self,
        container: &C,
        children: vec::Drain<'_, Self::Node>,
    ) -> Result<Self::Node, Self::Error>;
}

impl<V, C: Keyed> Structure<V, C> {
    /// Undoes [`flatten`], using `builder` to make new containers around `arrays`.
    ///
    /// # Errors
    /// [`Error::ArrayCount`] unless there are as many arrays as the batch had.
    #[doc(hidden)]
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
        // Nodes are built in reverse, so that a container's children are already on top of the
        // stack.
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
            let path = || NodePath::after(&self.nodes[..number]).to_string();
            built.push(node.map_err(|error| error.at("restore the batch", &path()))?);
        }
        built.pop().ok_or_else(wrong_count)
    }
}
