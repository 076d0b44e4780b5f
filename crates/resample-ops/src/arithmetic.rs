//! The ways of applying weights. Each is a few steps on one vector, which the engine's loops call.

mod fixed;
mod float;
mod nearest;
mod permute;
mod whole;

pub(crate) use fixed::Fixed;
pub(crate) use float::Floating;
pub(crate) use nearest::Nearest;
pub(crate) use whole::{Finish, Whole};
