//! The flags for mixup, cutmix and label smoothing.

use clap::Args;
use dataprep::Mix;

#[derive(Args)]
#[command(next_help_heading = "Mixing")]
pub(crate) struct MixFlags {
    /// Write each label as probabilities over N classes. The other mixing flags require this
    #[arg(long, value_name = "N")]
    num_classes: Option<usize>,

    /// Blend pairs of images, with a weight drawn from Beta(ALPHA, ALPHA)
    #[arg(long, value_name = "ALPHA", requires = "num_classes")]
    mixup: Option<f64>,

    /// Swap a rectangle between pairs of images, with a fraction of the area drawn from Beta(ALPHA,
    /// ALPHA)
    #[arg(long, value_name = "ALPHA", requires = "num_classes")]
    cutmix: Option<f64>,

    /// The probability that a batch is mixed [default: 1]
    #[arg(long, value_name = "P", requires = "num_classes")]
    mix_p: Option<f64>,

    /// The probability of cutmix instead of mixup, if both are enabled [default: 0.5]
    #[arg(long, value_name = "P", requires = "num_classes")]
    mix_switch: Option<f64>,

    /// The fraction of each label that is spread evenly over all classes [default: 0]
    #[arg(long, value_name = "FRACTION", requires = "num_classes")]
    label_smoothing: Option<f64>,
}

impl MixFlags {
    pub(crate) fn mix(&self) -> Option<Mix> {
        let mix = Mix::new(self.num_classes?);
        Some(Mix {
            mixup: self.mixup.unwrap_or(mix.mixup),
            cutmix: self.cutmix.unwrap_or(mix.cutmix),
            p: self.mix_p.unwrap_or(mix.p),
            switch: self.mix_switch.unwrap_or(mix.switch),
            label_smoothing: self.label_smoothing.unwrap_or(mix.label_smoothing),
            ..mix
        })
    }
}
