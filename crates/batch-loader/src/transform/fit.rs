use std::ops::RangeInclusive;

use resample_ops::{ImageResize, MAX_SIDE, Rect};
use sampling::{Generator, Size};
use serde::Serialize;

use crate::{Error, SettingError};

/// How an image is brought to the batch's size.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Fit {
    /// Torchvision's `Resize(resize_to)` and then `CenterCrop`.
    CenterCrop {
        /// The shorter side before cropping. By default, the least that covers the size.
        resize_to: Option<usize>,
    },
    /// Torchvision's `RandomResizedCrop`.
    RandomCrop {
        /// The crop's share of the image.
        area: RangeInclusive<f64>,
        /// The crop's width over its height.
        ratio: RangeInclusive<f64>,
    },
    /// The full height at the image's own proportions, as for PaddleOCR's recognition. The rest of
    /// the width is zeros, after normalising. An image that is too wide is squeezed.
    PadWidth,
    /// A plain resize.
    Stretch,
}

impl Default for Fit {
    fn default() -> Self {
        Self::CenterCrop { resize_to: None }
    }
}

/// What a [`Fit`] decides for one image.
pub(super) struct Placement {
    /// The part of the image to resize.
    pub(super) crop: Rect<usize>,
    pub(super) resize: ImageResize,
    /// The size of the result, without any padding.
    pub(super) size: Size,
}

impl Placement {
    fn of(crop: Rect<usize>, size: Size) -> Self {
        Self { crop, resize: resize(size), size }
    }
}

impl Fit {
    pub(super) const AREA: RangeInclusive<f64> = 0.08..=1.0;
    pub(super) const RATIO: RangeInclusive<f64> = 3.0 / 4.0..=4.0 / 3.0;

    /// A centre crop after the shorter side is resized to `resize_to`.
    pub const fn center_crop(resize_to: usize) -> Self {
        Self::CenterCrop { resize_to: Some(resize_to) }
    }

    /// A random crop with torchvision's defaults: 8% to all of the area, at ratios of 3:4 to 4:3.
    pub const fn random_crop() -> Self {
        Self::RandomCrop { area: Self::AREA, ratio: Self::RATIO }
    }

    pub(super) fn check(&self) -> Result<(), SettingError> {
        let Self::RandomCrop { area, ratio } = self else { return Ok(()) };
        let check = |setting, range: &RangeInclusive<f64>, most: f64, expected| {
            let (low, high) = (*range.start(), *range.end());
            let holds = 0.0 < low && low <= high && high <= most;
            SettingError::check(holds, setting, expected, format_args!("({low}, {high})"))
        };
        check("area", area, 1.0, "two rising numbers above 0 and up to 1")?;
        check("ratio", ratio, f64::MAX, "two rising numbers above 0")
    }

    pub(super) fn check_size(&self, size: Size) -> Result<(), SettingError> {
        let holds = !size.is_empty() && size.height.max(size.width) <= MAX_SIDE;
        SettingError::check(
            holds,
            "size",
            format_args!("from 1 to {MAX_SIDE} on each side"),
            size,
        )?;
        let &Self::CenterCrop { resize_to: Some(resize_to) } = self else { return Ok(()) };
        let least = size.height.min(size.width);
        let expected = format_args!("from {least} to {MAX_SIDE} to cover the size {size}");
        SettingError::check(
            (least..=MAX_SIDE).contains(&resize_to),
            "resize_to",
            expected,
            resize_to,
        )
    }

    pub(super) fn place(
        &self,
        image: Size,
        size: Size,
        generator: &mut Generator,
    ) -> Result<Placement, Error> {
        let whole = centred(image, image);
        Ok(match self {
            Self::CenterCrop { resize_to } => {
                let resize_to = resize_to.unwrap_or_else(|| least_covering(image, size));
                let resized = with_shorter_side(image, resize_to);
                if resized.height < size.height || resized.width < size.width {
                    return Err(Error::NotCovered { resize_to, resized, size });
                }
                let window = centred(size, resized);
                Placement { crop: whole, resize: resize(resized).window(window), size }
            }
            Self::RandomCrop { area, ratio } => {
                Placement::of(random_box(image, area, ratio, generator), size)
            }
            Self::PadWidth => {
                let width = (size.height as f64 * aspect_ratio(image)).ceil() as usize;
                Placement::of(whole, Size { width: width.min(size.width), ..size })
            }
            Self::Stretch => Placement::of(whole, size),
        })
    }
}

pub(crate) fn resize(Size { height, width }: Size) -> ImageResize {
    // The loader's threads already have a sample each.
    ImageResize::to(resample_ops::Size { height, width }).parallel(false)
}

fn aspect_ratio(size: Size) -> f64 {
    size.width as f64 / size.height as f64
}

/// The longer side is rounded down.
fn with_shorter_side(image: Size, side: usize) -> Size {
    let shorter = image.height.min(image.width) as u128;
    let scale = |len: usize| (len as u128 * side as u128 / shorter) as usize;
    Size { height: scale(image.height), width: scale(image.width) }
}

/// The least shorter side at which `image` covers `size`.
fn least_covering(image: Size, size: Size) -> usize {
    let shorter = image.height.min(image.width) as u128;
    let needed =
        |wanted: usize, len: usize| (wanted as u128 * shorter).div_ceil(len as u128) as usize;
    needed(size.height, image.height).max(needed(size.width, image.width))
}

fn rect(left: usize, top: usize, size: Size) -> Rect<usize> {
    Rect { left, top, right: left + size.width, bottom: top + size.height }
}

/// An odd margin is halved to the even number, as Python rounds.
fn centred(inner: Size, outer: Size) -> Rect<usize> {
    let half = |margin: usize| margin / 2 + usize::from(margin % 4 == 3);
    rect(half(outer.width - inner.width), half(outer.height - inner.height), inner)
}

fn random_box(
    image: Size,
    area: &RangeInclusive<f64>,
    ratio: &RangeInclusive<f64>,
    generator: &mut Generator,
) -> Rect<usize> {
    const ATTEMPTS: usize = 10;
    let round = |side: f64| side.round_ties_even() as usize;
    let (height, width) = (image.height as f64, image.width as f64);
    for _ in 0..ATTEMPTS {
        let area = height * width * generator.between(*area.start(), *area.end());
        let ratio = generator.between(ratio.start().ln(), ratio.end().ln()).exp();
        let crop =
            Size { height: round((area / ratio).sqrt()), width: round((area * ratio).sqrt()) };
        if (1..=image.height).contains(&crop.height) && (1..=image.width).contains(&crop.width) {
            let top = generator.up_to(image.height - crop.height);
            return rect(generator.up_to(image.width - crop.width), top, crop);
        }
    }
    // Failing that, the largest central box of an allowed ratio.
    let crop = Size {
        height: round(width / ratio.start()).clamp(1, image.height),
        width: round(height * ratio.end()).clamp(1, image.width),
    };
    rect((image.width - crop.width) / 2, (image.height - crop.height) / 2, crop)
}
