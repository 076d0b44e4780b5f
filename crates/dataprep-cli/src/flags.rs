//! The library's settings as flags. One that is left out leaves the library's default.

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
