//! The number formats that the engine can resize in. Each implements
//! [`Arithmetic`](crate::engine::Arithmetic) and supplies the operations on one SIMD vector that
//! the engine's loops call.

mod fixed;
mod float;
mod nearest;
mod permute;

pub(crate) use fixed::{Finish, Fixed, WideSums};
pub(crate) use float::Floating;
pub(crate) use nearest::Nearest;
