//! The library's settings as command-line flags. If a flag is omitted, the library's default
//! applies.

mod data;
mod loader;
mod mix;
mod sampler;
mod text;
mod transform;

pub(crate) use data::DataFlags;
pub(crate) use loader::LoaderFlags;
pub(crate) use mix::MixFlags;
pub(crate) use sampler::SamplerFlags;
pub(crate) use text::TextFlags;
pub(crate) use transform::TransformFlags;
