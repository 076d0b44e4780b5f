//! The resizing steps that object detectors use.

use resample_ops::{Like, opencv};
use serde::{Deserialize, Serialize};

use super::behavior::{Behavior, Context, Dependence};
use super::sizes::{SizeSetting, check_filter};
use crate::arguments::{check_range, check_within};
use crate::random::Distributions;
use crate::{Error, Interpolation, Margins, Motion, Numbers, PaddingMode};
use crate::{ScaleShift, SettingError, Size};

/// The grey that ultralytics pads with.
pub(super) const GRAY: u8 = 114;

const OPENCV_LINEAR: Like = Like::OpenCv(opencv::Filter::Linear);

/// Ultralytics' `LetterBox`: resizes the image to fit inside a size, keeping its aspect ratio, and
/// pads the rest. Resizing matches OpenCV.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Letterbox {
    /// (height, width), or one number for both. By default the requested size.
    pub size: Option<Numbers<usize>>,
    /// The colour of the padding.
    pub fill: Numbers<u8>,
    /// Whether a small image is enlarged.
    pub scaleup: bool,
    /// Whether the image is centred. Otherwise it is at the top left.
    pub center: bool,
}

impl Default for Letterbox {
    fn default() -> Self {
        Self { size: None, fill: GRAY.into(), scaleup: true, center: true }
    }
}

impl Behavior for Letterbox {
    fn dependence(&self) -> Dependence {
        if self.size.is_some() { Dependence::Nothing } else { Dependence::RequestedSize }
    }

    fn check(&self, _: Like) -> Result<(), SettingError> {
        SizeSetting::own(self.size.as_ref()).check()?;
        self.fill.to_fill().map(drop)
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        let frame = SizeSetting::own(self.size.as_ref()).resolve(context.sample.requested)?;
        let image = context.canvas.size();
        let scale = fitting_scale(image, frame).min(if self.scaleup { f64::MAX } else { 1.0 });
        let size = scale_and_round(image, scale, f64::round_ties_even);
        context.canvas.apply(Motion::Resize { size, like: OPENCV_LINEAR })?;

        let (spare_rows, spare_columns) = (frame.height - size.height, frame.width - size.width);
        let (top, left) = if self.center { (spare_rows / 2, spare_columns / 2) } else { (0, 0) };
        let margins = Margins { left, top, right: spare_columns - left, bottom: spare_rows - top };
        let fill = self.fill.to_fill()?;
        context.canvas.apply(Motion::Pad { margins, mode: PaddingMode::Constant, fill })
    }

    fn output_size(
        &self,
        _: Option<Size>,
        requested: Option<Size>,
    ) -> Result<Option<Size>, SettingError> {
        SizeSetting::own(self.size.as_ref()).resolve(requested).map(Some)
    }
}

/// Resizes as ultralytics does when it loads an image: the longer side becomes the longer side of
/// `size`, and the shorter side is rounded up. Resizing matches OpenCV.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ResizeLongSide {
    /// (height, width), or one number for both. By default the requested size.
    pub size: Option<Numbers<usize>>,
}

impl Behavior for ResizeLongSide {
    fn dependence(&self) -> Dependence {
        if self.size.is_some() { Dependence::Nothing } else { Dependence::RequestedSize }
    }

    fn check(&self, _: Like) -> Result<(), SettingError> {
        SizeSetting::own(self.size.as_ref()).check()
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        let requested = SizeSetting::own(self.size.as_ref()).resolve(context.sample.requested)?;
        let image = context.canvas.size();
        let longest = requested.height.max(requested.width);
        let scale = fitting_scale(image, Size::square(longest));
        let size = scale_and_round(image, scale, |len| len.ceil().min(longest as f64));
        context.canvas.apply(Motion::Resize { size, like: OPENCV_LINEAR })
    }

    fn output_size(&self, _: Option<Size>, _: Option<Size>) -> Result<Option<Size>, SettingError> {
        Ok(None)
    }
}

/// Large-scale jitter: resizes the image by the scale that would fit it inside a size, multiplied
/// by a random factor.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ScaleJitter {
    /// (width, height), in that order as in torchvision, or one number for both. By default the
    /// requested size.
    pub target_size: Option<Numbers<usize>>,
    /// The range of the factor.
    pub scale_range: [f64; 2],
    /// The interpolation filter. By default the transform's.
    pub interpolation: Option<Interpolation>,
}

impl Default for ScaleJitter {
    fn default() -> Self {
        Self { target_size: None, scale_range: [0.1, 2.0], interpolation: None }
    }
}

impl Behavior for ScaleJitter {
    fn check(&self, like: Like) -> Result<(), SettingError> {
        SizeSetting::own(self.target_size.as_ref()).check()?;
        check_range("scale_range", self.scale_range, 0.001..=16.0)?;
        check_filter(self.interpolation, like)
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        let mut frame =
            SizeSetting::own(self.target_size.as_ref()).resolve(context.sample.requested)?;
        if self.target_size.is_some() {
            frame = Size { height: frame.width, width: frame.height };
        }
        let image = context.canvas.size();
        let scale = fitting_scale(image, frame) * context.generator.uniform(self.scale_range);
        context.resize(scale_and_round(image, scale, f64::floor), self.interpolation)
    }

    fn output_size(&self, _: Option<Size>, _: Option<Size>) -> Result<Option<Size>, SettingError> {
        Ok(None)
    }
}

/// Ultralytics' `RandomPerspective` with its default training settings: scales the image, and
/// places its centre at a random point near the centre of the result.
///
/// A box is kept if both sides are over 2 pixels, its aspect ratio is under 100, and more than a
/// tenth of its area remains visible.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RandomScaleShift {
    /// The result's (height, width), or one number for both. By default the requested size.
    pub size: Option<Numbers<usize>>,
    /// The range of the scale, or one number `x` for the range from `1 - x` to `1 + x`.
    pub scale: Numbers<f64>,
    /// How far the centre may move either way, as a fraction of the result's sides.
    pub translate: f64,
    /// The grey value that fills the area outside the image.
    pub fill: u8,
}

impl Default for RandomScaleShift {
    fn default() -> Self {
        Self { size: None, scale: 0.5.into(), translate: 0.1, fill: GRAY }
    }
}

impl RandomScaleShift {
    fn scale_range(&self) -> Result<[f64; 2], SettingError> {
        self.scale.to_range("scale", 0.001..=16.0, |most| [1.0 - most, 1.0 + most])
    }
}

impl Behavior for RandomScaleShift {
    fn check(&self, _: Like) -> Result<(), SettingError> {
        SizeSetting::own(self.size.as_ref()).check()?;
        self.scale_range()?;
        check_within("translate", self.translate, 0.0..=1.0)
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        let size = SizeSetting::own(self.size.as_ref()).resolve(context.sample.requested)?;
        let image = context.canvas.size();
        let scale = context.generator.uniform(self.scale_range()?);
        let shift = [(size.width, image.width), (size.height, image.height)].map(|(new, old)| {
            let centre = context.generator.uniform([0.5 - self.translate, 0.5 + self.translate]);
            centre * new as f64 - scale * old as f64 / 2.0
        });
        let map = ScaleShift { scale, shift };
        context.canvas.apply(Motion::ScaleShift { map, size, fill: self.fill })
    }

    fn output_size(
        &self,
        _: Option<Size>,
        requested: Option<Size>,
    ) -> Result<Option<Size>, SettingError> {
        SizeSetting::own(self.size.as_ref()).resolve(requested).map(Some)
    }
}

/// The largest scale at which `image` fits in `frame`.
fn fitting_scale(image: Size, frame: Size) -> f64 {
    (frame.height as f64 / image.height as f64).min(frame.width as f64 / image.width as f64)
}

/// Multiplies both sides of `image` by `scale`, and rounds them with `round` to at least 1.
fn scale_and_round(image: Size, scale: f64, round: impl Fn(f64) -> f64) -> Size {
    let side = |len: usize| (round(len as f64 * scale) as usize).max(1);
    Size { height: side(image.height), width: side(image.width) }
}
