//! The cropping steps.

use resample_ops::{Like, Rect};
use serde::{Deserialize, Serialize};

use super::behavior::{Behavior, Context, Dependence};
use super::pad::Padding;
use super::sizes::{SizeSetting, check_filter};
use crate::arguments::check_range;
use crate::random::Distributions;
use crate::rects::rect;
use crate::{Error, Generator, Interpolation, Margins, Motion, Numbers, PaddingMode};
use crate::{SettingError, Size};

/// The allowed range of a random rectangle's aspect ratio.
pub(super) const RATIOS: std::ops::RangeInclusive<f64> = 1e-6..=1e6;
/// How many times torchvision tries to sample a rectangle that fits before it gives up.
pub(super) const ATTEMPTS: usize = 10;

/// Keeps the middle of the image. A smaller image is padded with black.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CenterCrop {
    /// (height, width), or one number for both. By default the requested size.
    pub size: Option<Numbers<usize>>,
    /// An alternative to `size`: this fraction of the requested size.
    pub share: Option<f64>,
    /// How the crop's offset is rounded when the margin is odd.
    pub rounding: Rounding,
}

/// How the offset of a centre crop is rounded.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rounding {
    /// Halves round to the even number, as in torchvision.
    #[default]
    Even,
    /// Halves round down, as in Hugging Face's image processors.
    Floor,
}

impl Rounding {
    /// Returns a rectangle of size `inner` centred in `outer`, which must be large enough.
    pub(super) fn centre(self, inner: Size, outer: Size) -> Rect<usize> {
        let half = |margin: usize| margin / 2 + usize::from(self == Self::Even && margin % 4 == 3);
        rect(half(outer.width - inner.width), half(outer.height - inner.height), inner)
    }
}

impl CenterCrop {
    const fn size_setting(&self) -> SizeSetting<'_> {
        SizeSetting { size: self.size.as_ref(), share: self.share }
    }
}

impl Behavior for CenterCrop {
    fn dependence(&self) -> Dependence {
        if self.size.is_some() { Dependence::Nothing } else { Dependence::RequestedSize }
    }

    fn check(&self, _: Like) -> Result<(), SettingError> {
        self.size_setting().check()
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        let size = self.size_setting().resolve(context.sample.requested)?;
        let image = context.canvas.size();
        // With `Floor`, a negative offset rounds down, which puts the extra pixel of an odd padding
        // on the left or top.
        let halves = |requested: usize, len: usize| {
            let missing = requested.saturating_sub(len);
            let first =
                if self.rounding == Rounding::Floor { missing.div_ceil(2) } else { missing / 2 };
            (first, missing - first)
        };
        let (left, right) = halves(size.width, image.width);
        let (top, bottom) = halves(size.height, image.height);
        // Crop before padding, so that a long, thin image is not padded along its whole length.
        let kept = Size { height: size.height - top - bottom, width: size.width - left - right };
        context.canvas.apply(Motion::Crop(self.rounding.centre(kept, image)))?;
        context.pad(Margins { left, top, right, bottom }, PaddingMode::Constant, [0; 3])
    }

    fn output_size(
        &self,
        _: Option<Size>,
        requested: Option<Size>,
    ) -> Result<Option<Size>, SettingError> {
        self.size_setting().resolve(requested).map(Some)
    }

    fn share(&self) -> Option<f64> {
        self.share
    }
}

/// Keeps a part of the image at a random place.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RandomCrop {
    /// (height, width), or one number for both. By default the requested size.
    pub size: Option<Numbers<usize>>,
    /// Padding that is added before cropping, in the same form as for [`Pad`](super::Pad).
    pub padding: Numbers<i64>,
    /// Whether an image that is too small is padded on both sides, instead of being an error.
    pub pad_if_needed: bool,
    /// The colour of a constant padding.
    pub fill: Numbers<u8>,
    /// How the padding is filled.
    pub padding_mode: PaddingMode,
    /// An alternative to `size`: this fraction of the requested size.
    pub share: Option<f64>,
}

impl Default for RandomCrop {
    fn default() -> Self {
        Self {
            size: None,
            padding: 0.into(),
            pad_if_needed: false,
            fill: 0.into(),
            padding_mode: PaddingMode::default(),
            share: None,
        }
    }
}

impl RandomCrop {
    const fn size_setting(&self) -> SizeSetting<'_> {
        SizeSetting { size: self.size.as_ref(), share: self.share }
    }
}

impl Behavior for RandomCrop {
    fn check(&self, _: Like) -> Result<(), SettingError> {
        Padding::new(&self.padding)?;
        self.fill.to_fill()?;
        self.size_setting().check()
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        let crop = self.size_setting().resolve(context.sample.requested)?;
        let mut padding = Padding::new(&self.padding)?;
        if self.pad_if_needed {
            padding = padding.reaching(crop, context.canvas.size());
        }
        padding.apply(self.padding_mode, self.fill.to_fill()?, context)?;
        let image = context.canvas.size();
        if image.height < crop.height || image.width < crop.width {
            return Err(Error::CropTooLarge { crop, image });
        }
        context.canvas.apply(Motion::Crop(context.generator.place(crop, image)))
    }

    fn output_size(
        &self,
        _: Option<Size>,
        requested: Option<Size>,
    ) -> Result<Option<Size>, SettingError> {
        self.size_setting().resolve(requested).map(Some)
    }

    fn share(&self) -> Option<f64> {
        self.share
    }
}

/// Resizes a random part of the image.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RandomResizedCrop {
    /// (height, width), or one number for both. By default the requested size.
    pub size: Option<Numbers<usize>>,
    /// The range of the crop's area, as a fraction of the image's. By default 0.08 to 1.
    pub scale: [f64; 2],
    /// The range of the crop's aspect ratio (width / height). By default 3/4 to 4/3.
    pub ratio: [f64; 2],
    /// The interpolation filter. By default the transform's.
    pub interpolation: Option<Interpolation>,
    /// An alternative to `size`: this fraction of the requested size.
    pub share: Option<f64>,
}

impl Default for RandomResizedCrop {
    fn default() -> Self {
        let (scale, ratio) = (Self::SCALE, Self::RATIO);
        Self { size: None, scale, ratio, interpolation: None, share: None }
    }
}

impl RandomResizedCrop {
    pub(super) const SCALE: [f64; 2] = [0.08, 1.0];
    pub(super) const RATIO: [f64; 2] = [3.0 / 4.0, 4.0 / 3.0];

    const fn size_setting(&self) -> SizeSetting<'_> {
        SizeSetting { size: self.size.as_ref(), share: self.share }
    }
}

impl Behavior for RandomResizedCrop {
    fn check(&self, like: Like) -> Result<(), SettingError> {
        // Some published recipes use a scale above 1, which only makes a crop of the whole image
        // more likely.
        check_range("scale", self.scale, 0.0..=100.0)?;
        check_range("ratio", self.ratio, RATIOS)?;
        check_filter(self.interpolation, like)?;
        self.size_setting().check()
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        let size = self.size_setting().resolve(context.sample.requested)?;
        let part =
            random_box(context.canvas.size(), self.scale, self.ratio, &mut context.generator);
        context.canvas.apply(Motion::Crop(part))?;
        context.resize(size, self.interpolation)
    }

    fn output_size(
        &self,
        _: Option<Size>,
        requested: Option<Size>,
    ) -> Result<Option<Size>, SettingError> {
        self.size_setting().resolve(requested).map(Some)
    }

    fn share(&self) -> Option<f64> {
        self.share
    }
}

/// Samples a rectangle's size. `scale` is the range of its fraction of `image`'s area, and `ratio`
/// is the range of its width / height.
pub(super) fn random_size(
    image: Size,
    scale: [f64; 2],
    ratio: [f64; 2],
    generator: &mut Generator,
) -> Size {
    let area = image.height as f64 * image.width as f64 * generator.uniform(scale);
    let ratio = generator.log_uniform(ratio);
    Size { height: round((area / ratio).sqrt()), width: round((area * ratio).sqrt()) }
}

pub(super) fn random_box(
    image: Size,
    scale: [f64; 2],
    ratio: [f64; 2],
    generator: &mut Generator,
) -> Rect<usize> {
    for _ in 0..ATTEMPTS {
        let crop = random_size(image, scale, ratio, generator);
        if (1..=image.height).contains(&crop.height) && (1..=image.width).contains(&crop.width) {
            return generator.place(crop, image);
        }
    }
    // No attempt fitted, so fall back on the largest central crop with an allowed aspect ratio.
    let crop = Size {
        height: round(image.width as f64 / ratio[0]).clamp(1, image.height),
        width: round(image.height as f64 * ratio[1]).clamp(1, image.width),
    };
    Rounding::Floor.centre(crop, image)
}

fn round(side: f64) -> usize {
    side.round_ties_even() as usize
}
