//! Steps whose only setting is the probability of applying them.

use resample_ops::Like;
use serde::{Deserialize, Serialize};

use super::behavior::{Behavior, Context};
use crate::arguments::check_probability;
use crate::random::Distributions;
use crate::{Error, Motion, Operation, SettingError, Tone};

impl Context<'_, '_> {
    /// Applies `operation` with probability `p`.
    pub(super) fn maybe(&mut self, p: f64, operation: impl Into<Operation>) -> Result<(), Error> {
        if self.generator.chance(p) { self.canvas.apply(operation) } else { Ok(()) }
    }
}

macro_rules! toggles {
    ($($(#[$doc:meta])* $name:ident($p:literal) => $operation:expr,)*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            #[doc = concat!("The probability of applying the step. By default ", stringify!($p), ".")]
            pub p: f64,
        }

        impl Default for $name {
            fn default() -> Self {
                Self { p: $p }
            }
        }

        impl Behavior for $name {
            fn check(&self, _: Like) -> Result<(), SettingError> {
                check_probability(self.p)
            }

            fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
                context.maybe(self.p, $operation)
            }
        }
    )*};
}

toggles! {
    /// Mirrors left and right.
    RandomHorizontalFlip(0.5) => Motion::HorizontalFlip,
    /// Mirrors top and bottom.
    RandomVerticalFlip(0.5) => Motion::VerticalFlip,
    /// Makes the image grey, and keeps its number of channels.
    RandomGrayscale(0.1) => Operation::Grayscale,
    /// Inverts the pixel values.
    RandomInvert(0.5) => Tone::Invert,
    /// Stretches each channel to the full range.
    RandomAutocontrast(0.5) => Tone::Autocontrast,
    /// Flattens each channel's histogram.
    RandomEqualize(0.5) => Tone::Equalize,
}
