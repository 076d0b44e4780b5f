use std::fmt;

use crate::Keyed;
use crate::structure::Node;

/// The way from the root to a node. It prints as the node's path.
pub(crate) struct Trail<'a, C> {
    /// Each container on the way, and the position taken in it.
    pub(crate) turns: Vec<(&'a C, usize)>,
}

impl<'a, C: Keyed> Trail<'a, C> {
    pub(crate) const fn root() -> Self {
        Self { turns: Vec::new() }
    }

    /// The way on from here, where `container` stands, to one of its children.
    pub(crate) fn child(&self, container: &'a C, position: usize) -> Self {
        Self { turns: [&self.turns[..], &[(container, position)]].concat() }
    }

    /// How many containers lie on the way.
    pub(crate) const fn depth(&self) -> usize {
        self.turns.len()
    }

    /// The way to the node that would follow `nodes`.
    pub(crate) fn after<V>(nodes: &'a [Node<V, C>]) -> Self {
        let mut trail = Self::root();
        for node in nodes {
            trail.pass(node);
        }
        trail
    }

    /// Moves on from `node` to the next one.
    pub(crate) fn pass<V>(&mut self, node: &'a Node<V, C>) {
        if let Node::Container(container) = node
            && container.child_count() > 0
        {
            return self.turns.push((container, 0));
        }
        while let Some((container, position)) = self.turns.pop() {
            if position + 1 < container.child_count() {
                return self.turns.push((container, position + 1));
            }
        }
    }
}

impl<C: Keyed> fmt::Display for Trail<'_, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.turns.iter().map(|(container, position)| container.child_name(*position));
        f.write_str(&names.collect::<Vec<_>>().join("."))
    }
}
