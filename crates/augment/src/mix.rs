//! Mixup and cutmix: the random choices for a batch, and the soft labels that result. The loader
//! mixes the pixels.

use ndarray::Array2;
use resample_ops::Rect;
use serde::{Deserialize, Serialize};

use crate::arguments::{check_probability, check_within};
use crate::error::check;
use crate::random::Distributions;
use crate::rects::size_of_rect;
use crate::{Generator, SettingError, Size};

const MAX_CLASSES: usize = 1 << 24;

/// Mixes each image of a batch with its partner, as timm's batch-wise `Mixup` does. The first row's
/// partner is the last, the second's is the last but one, and so on.
///
/// ```
/// let deit = augment::Mix { mixup: 0.8, cutmix: 1.0, ..augment::Mix::new(1000) };
/// assert!(deit.check().is_ok());
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Mix {
    /// How many classes there are.
    pub num_classes: usize,
    /// Mixup's alpha: the blend weight is drawn from Beta(alpha, alpha). 0 turns mixup off.
    pub mixup: f64,
    /// Cutmix's alpha: the pasted fraction of the area is drawn from Beta(alpha, alpha). 0 turns
    /// cutmix off.
    pub cutmix: f64,
    /// The probability that a batch is mixed. By default 1.
    pub p: f64,
    /// The probability of choosing cutmix when both kinds are on. By default 0.5.
    pub switch: f64,
    /// The fraction of each label that is spread evenly over all classes.
    pub label_smoothing: f64,
}

/// The default has zero classes, which is invalid: set `num_classes` before use.
impl Default for Mix {
    fn default() -> Self {
        Self::new(0)
    }
}

/// How one batch is mixed.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Mixing {
    /// Each image stays as it is.
    None,
    /// Mixup: each image is blended with its partner, and has this weight in the blend.
    Blend(f64),
    /// Cutmix: each image swaps this rectangle with its partner.
    Paste(Rect<usize>),
}

impl Mixing {
    /// The weight of an image's own label after mixing at this `size`, or `None` if the blend
    /// weight or the rectangle is out of range.
    fn own_share(self, size: Size) -> Option<f64> {
        let share = match self {
            Self::None => 1.0,
            Self::Blend(weight) => weight,
            Self::Paste(rect @ Rect { left, top, right, bottom }) => {
                if left > right || right > size.width || top > bottom || bottom > size.height {
                    return None;
                }
                1.0 - size_of_rect(rect).area() as f64 / size.area() as f64
            }
        };
        (0.0..=1.0).contains(&share).then_some(share)
    }
}

impl Mix {
    /// Creates settings that only convert labels to one-hot. Set `mixup` or `cutmix` to mix images.
    pub const fn new(num_classes: usize) -> Self {
        Self { num_classes, mixup: 0.0, cutmix: 0.0, p: 1.0, switch: 0.5, label_smoothing: 0.0 }
    }

    /// Checks the settings.
    ///
    /// # Errors
    /// If a setting is out of range.
    pub fn check(&self) -> Result<(), SettingError> {
        let checks = || {
            check_within("num_classes", self.num_classes, 1..=MAX_CLASSES)?;
            for (setting, alpha) in [("mixup", self.mixup), ("cutmix", self.cutmix)] {
                let is_valid = alpha == 0.0 || (1e-6..=1e6).contains(&alpha);
                check(is_valid, setting, "0, or from 0.000001 to 1000000", alpha)?;
            }
            check_probability(self.p)?;
            check_within("switch", self.switch, 0.0..=1.0)?;
            check_within("label_smoothing", self.label_smoothing, 0.0..=1.0)
        };
        checks().map_err(|cause| cause.in_step("Mix"))
    }

    /// Chooses how to mix a batch whose images have this `size`. Invalid settings (see
    /// [`check`](Self::check)) give [`Mixing::None`].
    pub fn draw(&self, size: Size, mut generator: Generator) -> Mixing {
        let is_on = self.check().is_ok() && self.mixup + self.cutmix > 0.0 && !size.is_empty();
        if !is_on || !generator.chance(self.p) {
            return Mixing::None;
        }
        if self.cutmix == 0.0 || (self.mixup > 0.0 && !generator.chance(self.switch)) {
            return Mixing::Blend(generator.beta(self.mixup));
        }
        let share_of_side = generator.beta(self.cutmix).sqrt();
        let [(top, bottom), (left, right)] = [size.height, size.width].map(|len| {
            let extent = (len as f64 * share_of_side) as usize;
            let centre = generator.up_to(len - 1);
            (centre.saturating_sub(extent / 2), centre.saturating_add(extent.div_ceil(2)).min(len))
        });
        Mixing::Paste(Rect { left, top, right, bottom })
    }

    /// Returns the soft labels, as (samples, classes), of a batch with these `classes` after
    /// `mixing`. Returns `None` if a setting, a class or `mixing` is out of range, or allocation
    /// fails.
    pub fn labels(&self, classes: &[usize], mixing: Mixing, size: Size) -> Option<Array2<f32>> {
        self.check().ok()?;
        let own = mixing.own_share(size)?;
        let shape = (classes.len(), self.num_classes);
        let zeros = bytemuck::try_zeroed_vec(shape.0.checked_mul(shape.1)?).ok()?;
        let mut labels = Array2::from_shape_vec(shape, zeros).ok()?;
        labels.fill((self.label_smoothing / self.num_classes as f64) as f32);
        let pairs = classes.iter().zip(classes.iter().rev());
        for (mut row, (&class, &partner)) in labels.outer_iter_mut().zip(pairs) {
            let own = if class == partner { 1.0 } else { own };
            *row.get_mut(class)? += ((1.0 - self.label_smoothing) * own) as f32;
            *row.get_mut(partner)? += ((1.0 - self.label_smoothing) * (1.0 - own)) as f32;
        }
        Some(labels)
    }
}
