//! Tracks the path of the current node during a traversal.

use std::fmt;

use crate::Keyed;
use crate::node::Node;

/// The path from the root to a node. `Display` joins its keys and indices with dots.
pub(crate) struct NodePath<'a, C> {
    /// Each ancestor container, outermost first, with the position of its child on this path.
    pub(crate) segments: Vec<(&'a C, usize)>,
}

impl<'a, C: Keyed> NodePath<'a, C> {
    pub(crate) const fn root() -> Self {
        Self { segments: Vec::new() }
    }

    /// Returns the path of the child at `position` in `container`, which is the node at this path.
    pub(crate) fn child(&self, container: &'a C, position: usize) -> Self {
        Self { segments: [&self.segments[..], &[(container, position)]].concat() }
    }

    /// Returns the number of containers around the node.
    pub(crate) const fn depth(&self) -> usize {
        self.segments.len()
    }

    /// Returns the path of the node that comes after `nodes` in depth-first order.
    pub(crate) fn after<V>(nodes: &'a [Node<V, C>]) -> Self {
        let mut node_path = Self::root();
        for node in nodes {
            node_path.advance(node);
        }
        node_path
    }

    /// Advances from `node` to the next node in depth-first order.
    pub(crate) fn advance<V>(&mut self, node: &'a Node<V, C>) {
        if let Node::Container(container) = node
            && container.child_count() > 0
        {
            return self.segments.push((container, 0));
        }
        while let Some((container, position)) = self.segments.pop() {
            if position + 1 < container.child_count() {
                return self.segments.push((container, position + 1));
            }
        }
    }
}

impl<C: Keyed> fmt::Display for NodePath<'_, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names =
            self.segments.iter().map(|(container, position)| container.child_name(*position));
        f.write_str(&names.collect::<Vec<_>>().join("."))
    }
}
