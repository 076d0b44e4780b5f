use resample_ops::{Like, Rect};
use serde::{Deserialize, Serialize};

use super::pad::Padding;
use super::sizes::{Target, check_filter};
use crate::arguments::check_range;
use crate::motion::rect;
use crate::random::Draws;
use crate::step::{Behavior, Context, Dependence};
use crate::{Error, Generator, Interpolation, Margins, Motion, Numbers, PaddingMode};
use crate::{SettingError, Size};

/// The bounds of a box's ratio of sides.
pub(super) const RATIOS: std::ops::RangeInclusive<f64> = 1e-6..=1e6;
/// How often torchvision draws a box before it gives up.
pub(super) const ATTEMPTS: usize = 10;

/// Keeps the middle of the picture. A smaller picture is padded with black.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CenterCrop {
    /// (height, width), or one number for both. By default the size that is asked for.
    pub size: Option<Numbers<usize>>,
    /// In place of `size`: this share of the size that is asked for.
    pub share: Option<f64>,
    /// How an odd margin is halved.
    pub rounding: Rounding,
}

/// How the offset of a centre crop is rounded.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rounding {
    /// To the even number, as torchvision does.
    #[default]
    Even,
    /// Down, as Hugging Face's processors do.
    Floor,
}

impl Rounding {
    /// The middle of `outer`, which must hold `inner`.
    pub(super) fn centre(self, inner: Size, outer: Size) -> Rect<usize> {
        let half = |margin: usize| margin / 2 + usize::from(self == Self::Even && margin % 4 == 3);
        rect(half(outer.width - inner.width), half(outer.height - inner.height), inner)
    }
}

impl CenterCrop {
    const fn target(&self) -> Target<'_> {
        Target { size: self.size.as_ref(), share: self.share }
    }
}

impl Behavior for CenterCrop {
    fn dependence(&self) -> Dependence {
        if self.size.is_some() { Dependence::Nothing } else { Dependence::WantedSize }
    }

    fn check(&self, _: Like) -> Result<(), SettingError> {
        self.target().check()
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        let size = self.target().resolve(context.sample.wanted)?;
        let image = context.canvas.size();
        // Rounding a negative offset down puts the odd pixel of padding first.
        let halves = |wanted: usize, len: usize| {
            let lack = wanted.saturating_sub(len);
            let first = if self.rounding == Rounding::Floor { lack.div_ceil(2) } else { lack / 2 };
            (first, lack - first)
        };
        let (left, right) = halves(size.width, image.width);
        let (top, bottom) = halves(size.height, image.height);
        // Cropping first saves padding the whole length of a thin picture.
        let kept = Size { height: size.height - top - bottom, width: size.width - left - right };
        context.canvas.apply(Motion::Crop(self.rounding.centre(kept, image)))?;
        context.pad(Margins { left, top, right, bottom }, PaddingMode::Constant, [0; 3])
    }

    fn output_size(
        &self,
        _: Option<Size>,
        wanted: Option<Size>,
    ) -> Result<Option<Size>, SettingError> {
        self.target().resolve(wanted).map(Some)
    }

    fn share(&self) -> Option<f64> {
        self.share
    }
}

/// Keeps a part of the picture at a random place.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RandomCrop {
    /// (height, width), or one number for both. By default the size that is asked for.
    pub size: Option<Numbers<usize>>,
    /// Added first, as by [`Pad`](super::Pad).
    pub padding: Numbers<i64>,
    /// Whether a picture that is too small is padded on both sides, instead of being an error.
    pub pad_if_needed: bool,
    /// The colour of a constant padding.
    pub fill: Numbers<u8>,
    /// What the padding holds.
    pub padding_mode: PaddingMode,
    /// In place of `size`: this share of the size that is asked for.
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
    const fn target(&self) -> Target<'_> {
        Target { size: self.size.as_ref(), share: self.share }
    }
}

impl Behavior for RandomCrop {
    fn check(&self, _: Like) -> Result<(), SettingError> {
        Padding::new(&self.padding)?;
        self.fill.to_fill()?;
        self.target().check()
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        let crop = self.target().resolve(context.sample.wanted)?;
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
        wanted: Option<Size>,
    ) -> Result<Option<Size>, SettingError> {
        self.target().resolve(wanted).map(Some)
    }

    fn share(&self) -> Option<f64> {
        self.share
    }
}

/// Resizes a random part of the picture.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RandomResizedCrop {
    /// (height, width), or one number for both. By default the size that is asked for.
    pub size: Option<Numbers<usize>>,
    /// The range of the part's share of the area. By default 0.08 to 1.
    pub scale: [f64; 2],
    /// The range of the part's width over its height. By default 3/4 to 4/3.
    pub ratio: [f64; 2],
    /// By default the transform's filter.
    pub interpolation: Option<Interpolation>,
    /// In place of `size`: this share of the size that is asked for.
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

    const fn target(&self) -> Target<'_> {
        Target { size: self.size.as_ref(), share: self.share }
    }
}

impl Behavior for RandomResizedCrop {
    fn check(&self, like: Like) -> Result<(), SettingError> {
        // Published recipes go above 1, which only makes the whole picture likelier.
        check_range("scale", self.scale, 0.0..=100.0)?;
        check_range("ratio", self.ratio, RATIOS)?;
        check_filter(self.interpolation, like)?;
        self.target().check()
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        let size = self.target().resolve(context.sample.wanted)?;
        let part =
            random_box(context.canvas.size(), self.scale, self.ratio, &mut context.generator);
        context.canvas.apply(Motion::Crop(part))?;
        context.resize(size, self.interpolation)
    }

    fn output_size(
        &self,
        _: Option<Size>,
        wanted: Option<Size>,
    ) -> Result<Option<Size>, SettingError> {
        self.target().resolve(wanted).map(Some)
    }

    fn share(&self) -> Option<f64> {
        self.share
    }
}

/// Draws the size of a box, by its share of the `image` and its width over its height.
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
    // Failing that, the crop is the largest central box of an allowed ratio.
    let crop = Size {
        height: round(image.width as f64 / ratio[0]).clamp(1, image.height),
        width: round(image.height as f64 * ratio[1]).clamp(1, image.width),
    };
    Rounding::Floor.centre(crop, image)
}

fn round(side: f64) -> usize {
    side.round_ties_even() as usize
}
