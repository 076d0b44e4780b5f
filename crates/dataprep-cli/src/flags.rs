//! The library's settings as flags. One that is left out leaves the library's default.

mod loader;
mod sampler;
mod transform;

pub(crate) use loader::LoaderFlags;
pub(crate) use sampler::SamplerFlags;
pub(crate) use transform::TransformFlags;
