use std::collections::HashSet;
use std::convert::Infallible;
use std::fmt;

use serde::{Deserialize, Serialize, Serializer};

use crate::trail::Trail;
use crate::{Container, Keyed, Printable, Value};

/// The most containers that may stand one inside another.
pub const MAX_DEPTH: usize = 128;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Node<V, C> {
    Array,
    Value(V),
    /// Its children follow it.
    Container(C),
}

/// All of a batch but its arrays: the containers `C`, the plain values `V`, and a place for each
/// array. It prints as an outline.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Structure<V = Value, C = Container> {
    /// One whole tree, depth first, within [`MAX_DEPTH`].
    pub(crate) nodes: Vec<Node<V, C>>,
}

impl<V, C: Keyed> Structure<V, C> {
    /// How many arrays it has places for.
    pub fn array_count(&self) -> usize {
        self.nodes.iter().filter(|node| matches!(node, Node::Array)).count()
    }

    /// Its plain values, depth first.
    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.nodes
            .iter()
            .filter_map(|node| if let Node::Value(it) = node { Some(it) } else { None })
    }

    /// Its containers, each before its children.
    pub fn containers(&self) -> impl Iterator<Item = &C> {
        let nodes = self.nodes.iter();
        nodes.filter_map(|node| if let Node::Container(it) = node { Some(it) } else { None })
    }

    /// The path of each array, in order.
    pub fn paths(&self) -> Vec<String> {
        let mut paths = Vec::new();
        let Ok(()) = self.visit::<Infallible>(|node, trail| {
            if matches!(node, Node::Array) {
                paths.push(trail.to_string());
            }
            Ok(())
        });
        paths
    }

    /// The same structure with other kinds of values and containers. Each conversion is also given
    /// its node's path.
    ///
    /// # Errors
    /// The first that a conversion returns, or [`Error::ChildCount`](crate::Error::ChildCount) if
    /// one changes the length of a container.
    pub fn try_map<W, D: Keyed, E: From<crate::Error>>(
        &self,
        mut convert_value: impl FnMut(&V, &dyn fmt::Display) -> Result<W, E>,
        mut convert_container: impl FnMut(&C, &dyn fmt::Display) -> Result<D, E>,
    ) -> Result<Structure<W, D>, E> {
        let mut nodes = Vec::with_capacity(self.nodes.len());
        self.visit::<E>(|node, trail| {
            nodes.push(match node {
                Node::Array => Node::Array,
                Node::Value(value) => Node::Value(convert_value(value, trail)?),
                Node::Container(container) => {
                    let converted = convert_container(container, trail)?;
                    let (expected, found) = (converted.child_count(), container.child_count());
                    if expected != found {
                        let path = trail.to_string();
                        return Err(crate::Error::ChildCount { path, expected, found }.into());
                    }
                    Node::Container(converted)
                }
            });
            Ok(())
        })?;
        Ok(Structure { nodes })
    }

    pub(crate) fn visit<E>(
        &self,
        mut visit: impl FnMut(&Node<V, C>, &Trail<'_, C>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut trail = Trail::root();
        for node in &self.nodes {
            visit(node, &trail)?;
            trail.pass(node);
        }
        Ok(())
    }
}

impl<V: fmt::Display, C: Keyed + fmt::Display> Structure<V, C> {
    /// Writes a line for each node, and leaves it to `array` to describe each array in turn.
    pub(crate) fn outline(
        &self,
        f: &mut fmt::Formatter<'_>,
        mut array: impl FnMut(&mut fmt::Formatter<'_>) -> fmt::Result,
    ) -> fmt::Result {
        self.visit(|node, trail| {
            if let Some((parent, position)) = trail.turns.last() {
                let (indent, name) = (2 * trail.depth(), parent.child_name(*position));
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
    /// Nodes from outside must make exactly one tree.
    fn from_nodes(nodes: Vec<Node<Value, Container>>) -> Result<Self, String> {
        let mut trail = Trail::root();
        for (number, node) in nodes.iter().enumerate() {
            if number > 0 && trail.depth() == 0 {
                return Err("the structure goes on past its end".to_owned());
            }
            if let Node::Container(container) = node {
                if trail.depth() == MAX_DEPTH {
                    return Err(crate::Error::TooDeep { path: trail.to_string() }.to_string());
                }
                if let Container::Map(keys) = container
                    && keys.iter().collect::<HashSet<_>>().len() < keys.len()
                {
                    return Err(format!("the map at {:?} repeats a key", trail.to_string()));
                }
            }
            trail.pass(node);
        }
        if nodes.is_empty() || trail.depth() > 0 {
            return Err(format!("the structure stops short at {:?}", trail.to_string()));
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
