//! Limits on steps and on the images that they produce.

/// The longest side and the widest padding that a step may be given.
pub const MAX_SIDE: usize = 1 << 14;

/// The largest number of pixels to which a step may enlarge an image, unless the requested size
/// has more.
pub const MAX_PIXELS: u128 = 1 << 30;

/// How deep steps may be nested.
pub const MAX_DEPTH: usize = 16;

/// The largest number of steps in a list, including nested ones.
pub const MAX_STEPS: usize = 1024;
