//! The nodes that a [`Structure`](crate::Structure) lists.

use serde::{Deserialize, Serialize};

/// One node of a flattened batch.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Node<V, C> {
    Array,
    Value(V),
    /// A container, whose children are the nodes that follow it.
    Container(C),
}
