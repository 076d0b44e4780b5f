//! Describes containers without their children: the traits for any kind of nested data, and the
//! container type of a [`Tree`](crate::Tree).

use std::fmt;
use std::hash::Hash;

use serde::{Deserialize, Serialize};

/// What a [`Structure`](crate::Structure) needs to know about a container in order to name paths.
pub trait Keyed {
    /// Returns the number of children.
    fn child_count(&self) -> usize;

    /// Returns the path component of the child at `position`: its key or its index.
    fn child_name(&self, position: usize) -> String;
}

/// What collation needs to know about a container. `Display` gives the name of its type.
pub trait Fields: Keyed + fmt::Display {
    /// The type of the keys that identify its children.
    type Key: Eq + Hash;

    /// Returns the collation rule that applies to this container.
    fn role(&self) -> Role;

    /// Whether `other` is the same type of container, regardless of its keys and children.
    fn is_like(&self, other: &Self) -> bool;

    /// Returns the key of each child, or an empty slice if children are identified by position.
    fn keys(&self) -> &[Self::Key];
}

/// The kinds of container that collation distinguishes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A list. Depending on its items it is collated as an array, as one value, or field by field.
    List,
    /// A tuple, whose fields are identified by position.
    Tuple,
    /// A map or a struct, whose fields have names.
    Record,
    /// A padded field: its data, and then its shapes.
    Padded,
}

/// A key of a map.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
#[expect(missing_docs, reason = "the names are self-explanatory")]
pub enum Key {
    Str(String),
    Int(i64),
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Str(key) => key.fmt(f),
            Self::Int(key) => key.fmt(f),
        }
    }
}

impl From<&str> for Key {
    fn from(key: &str) -> Self {
        Self::Str(key.to_owned())
    }
}

impl From<String> for Key {
    fn from(key: String) -> Self {
        Self::Str(key)
    }
}

impl From<i64> for Key {
    fn from(key: i64) -> Self {
        Self::Int(key)
    }
}

/// A container of a [`Tree`](crate::Tree), without its children.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Container {
    /// A list of this length.
    List(usize),
    /// A tuple of this length.
    Tuple(usize),
    /// A map with these keys, in order.
    Map(Vec<Key>),
    /// A [`Padded`](crate::Padded) field.
    Padded,
}

impl Keyed for Container {
    fn child_count(&self) -> usize {
        match self {
            Self::List(len) | Self::Tuple(len) => *len,
            Self::Map(keys) => keys.len(),
            Self::Padded => 2,
        }
    }

    fn child_name(&self, position: usize) -> String {
        match self {
            Self::Map(keys) if position < keys.len() => keys[position].to_string(),
            Self::Padded if position < 2 => ["data", "shapes"][position].to_owned(),
            _ => position.to_string(),
        }
    }
}

impl Fields for Container {
    type Key = Key;

    fn role(&self) -> Role {
        match self {
            Self::List(_) => Role::List,
            Self::Tuple(_) => Role::Tuple,
            Self::Map(_) => Role::Record,
            Self::Padded => Role::Padded,
        }
    }

    fn is_like(&self, other: &Self) -> bool {
        self.role() == other.role()
    }

    fn keys(&self) -> &[Key] {
        if let Self::Map(keys) = self { keys } else { &[] }
    }
}

impl fmt::Display for Container {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::List(_) => "list",
            Self::Tuple(_) => "tuple",
            Self::Map(_) => "map",
            Self::Padded => "padded",
        })
    }
}
