//! [`Structure`]: what remains of a batch when its arrays are taken out.

use std::collections::HashSet;
use std::convert::Infallible;
use std::fmt;

use serde::{Deserialize, Serialize, Serializer};

use crate::node::Node;
use crate::path::NodePath;
use crate::{Container, Keyed, MAX_DEPTH, Printable, Value};

/// Everything in a batch except its arrays: the containers `C`, the plain values `V`, and a
/// placeholder for each array. `Display` prints it as an indented outline.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Structure<V = Value, C = Container> {
    /// The nodes of exactly one tree in depth-first pre-order, nested at most [`MAX_DEPTH`] deep.
    pub(crate) nodes: Vec<Node<V, C>>,
}

impl<V, C: Keyed> Structure<V, C> {
    /// Returns the number of arrays that the batch had.
    pub fn array_count(&self) -> usize {
        self.nodes.iter().filter(|node| matches!(node, Node::Array)).count()
    }

    /// Returns the plain values in depth-first order.
    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.nodes
            .iter()
            .filter_map(|node| if let Node::Value(it) = node { Some(it) } else { None })
    }

    /// Returns the containers, each before its children.
    pub fn containers(&self) -> impl Iterator<Item = &C> {
        let nodes = self.nodes.iter();
        nodes.filter_map(|node| if let Node::Container(it) = node { Some(it) } else { None })
    }

    /// The path of each array, in order.
    pub fn paths(&self) -> Vec<String> {
        let mut paths = Vec::new();
        let Ok(()) = self.visit::<Infallible>(|node, node_path| {
            if matches!(node, Node::Array) {
                paths.push(node_path.to_string());
            }
            Ok(())
        });
        paths
    }

    /// Converts the values and containers to other types. Each conversion function also receives
    /// the path of its node, for error messages.
    ///
    /// # Errors
    /// The first error that a conversion returns, or
    /// [`Error::ChildCount`](crate::Error::ChildCount) if one changes the length of a container.
    #[doc(hidden)]
    pub fn try_map<W, D: Keyed, E: From<crate::Error>>(
        &self,
        mut convert_value: impl FnMut(&V, &dyn fmt::Display) -> Result<W, E>,
        mut convert_container: impl FnMut(&C, &dyn fmt::Display) -> Result<D, E>,
    ) -> Result<Structure<W, D>, E> {
        let mut nodes = Vec::with_capacity(self.nodes.len());
        self.visit::<E>(|node, node_path| {
            nodes.push(match node {
                Node::Array => Node::Array,
                Node::Value(value) => Node::Value(convert_value(value, node_path)?),
                Node::Container(container) => {
                    let converted = convert_container(container, node_path)?;
                    let (expected, found) = (converted.child_count(), container.child_count());
                    if expected != found {
                        let path = node_path.to_string();
                        return Err(crate::Error::ChildCount { path, expected, found }.into());
                    }
                    Node::Container(converted)
                }
            });
            Ok(())
        })?;
        Ok(Structure { nodes })
    }

    /// Calls `visit` with each node and its path, in depth-first order.
    pub(crate) fn visit<E>(
        &self,
        mut visit: impl FnMut(&Node<V, C>, &NodePath<'_, C>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut node_path = NodePath::root();
        for node in &self.nodes {
            visit(node, &node_path)?;
            node_path.advance(node);
        }
        Ok(())
    }
}

impl<V: fmt::Display, C: Keyed + fmt::Display> Structure<V, C> {
    /// Writes an indented line for each node. `array` is called to describe each array, in order.
    pub(crate) fn outline(
        &self,
        f: &mut fmt::Formatter<'_>,
        mut array: impl FnMut(&mut fmt::Formatter<'_>) -> fmt::Result,
    ) -> fmt::Result {
        self.visit(|node, node_path| {
            if let Some((parent, position)) = node_path.segments.last() {
                let (indent, name) = (2 * node_path.depth(), parent.child_name(*position));
                write!(f, "\n{:indent$}{}: ", "", name.escape_debug())?;
            }
            match node {
                Node::Array => array(f),
                Node::Value(value) => write!(f, "{}", Printable(value)),
                Node::Container(container) => write!(f, "{}", Printable(container)),
            }
        })
    }
}

impl<V: fmt::Display, C: Keyed + fmt::Display> fmt::Display for Structure<V, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.outline(f, |f| f.write_str("array"))
    }
}

impl Structure {
    /// Validates deserialized nodes, which must form exactly one tree with no repeated keys.
    fn from_nodes(nodes: Vec<Node<Value, Container>>) -> Result<Self, String> {
        let mut node_path = NodePath::root();
        for (number, node) in nodes.iter().enumerate() {
            if number > 0 && node_path.depth() == 0 {
                return Err("the structure has extra nodes after its root ends".to_owned());
            }
            if let Node::Container(container) = node {
                if node_path.depth() == MAX_DEPTH {
                    return Err(crate::Error::TooDeep { path: node_path.to_string() }.to_string());
                }
                if let Container::Map(keys) = container
                    && keys.iter().collect::<HashSet<_>>().len() < keys.len()
                {
                    return Err(format!("the map at {:?} repeats a key", node_path.to_string()));
                }
            }
            node_path.advance(node);
        }
        if nodes.is_empty() || node_path.depth() > 0 {
            return Err(format!("the structure is missing a node at {:?}", node_path.to_string()));
        }
        Ok(Self { nodes })
    }
}

impl Serialize for Structure {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.nodes.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Structure {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_nodes(Vec::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
