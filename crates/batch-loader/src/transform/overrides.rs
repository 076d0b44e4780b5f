//! Overrides some of a recipe's settings, as the command's flags do.

use crate::TransformSettings;

impl TransformSettings {
    /// Replaces each setting for which `overrides` has a value.
    ///
    /// Overriding `dtype` with `"uint8"` also drops the old `mean` and `std`. They cannot be
    /// applied to integers, and whoever asks for raw pixels will normalize them later.
    #[must_use]
    pub fn overridden_by(mut self, overrides: Self) -> Self {
        if overrides.dtype.as_deref() == Some("uint8") {
            self.mean = None;
            self.std = None;
        }
        Self {
            size: overrides.size.or(self.size),
            steps: overrides.steps.or(self.steps),
            color: overrides.color.or(self.color),
            alpha: overrides.alpha.or(self.alpha),
            exif: overrides.exif.or(self.exif),
            max_pixels: overrides.max_pixels.or(self.max_pixels),
            fit: overrides.fit.or(self.fit),
            resize_to: overrides.resize_to.or(self.resize_to),
            area: overrides.area.or(self.area),
            ratio: overrides.ratio.or(self.ratio),
            like: overrides.like.or(self.like),
            filter: overrides.filter.or(self.filter),
            rotate: overrides.rotate.or(self.rotate),
            flip: overrides.flip.or(self.flip),
            targets: overrides.targets.or(self.targets),
            mask_fill: overrides.mask_fill.or(self.mask_fill),
            dtype: overrides.dtype.or(self.dtype),
            mean: overrides.mean.or(self.mean),
            std: overrides.std.or(self.std),
            layout: overrides.layout.or(self.layout),
            encoder: overrides.encoder.or(self.encoder),
        }
    }
}
