//! Mixup and cutmix: what is drawn for a batch, and what becomes of its labels.

use ndarray::Array2;
use resample_ops::Rect;
use serde::{Deserialize, Serialize};

use crate::arguments::{check_chance, check_within};
use crate::error::check;
use crate::motion::size_of_rect;
use crate::random::Draws;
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
    /// The parameter of the beta distribution of a blend's weight, or 0 for no blending.
    pub mixup: f64,
    /// The parameter of the beta distribution of a pasted box's share, or 0 for no pasting.
    pub cutmix: f64,
    /// The chance that a batch is mixed. By default 1.
    pub p: f64,
    /// The chance of cutmix, if both kinds are on. By default 0.5.
    pub switch: f64,
    /// The share of each label that is spread evenly over all classes.
    pub label_smoothing: f64,
}

/// It has no classes, so it must be given some.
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
    /// Each image keeps this weight, and its partner gets the rest.
    Blend(f64),
    /// Partners exchange this box.
    Paste(Rect<usize>),
}

impl Mixing {
    /// How much of an image of this `size` stays its own, unless the mixing is out of range.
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
    /// Gives one-hot labels, and mixes nothing until `mixup` or `cutmix` is set.
    pub const fn new(num_classes: usize) -> Self {
        Self { num_classes, mixup: 0.0, cutmix: 0.0, p: 1.0, switch: 0.5, label_smoothing: 0.0 }
    }

    /// Checks the settings.
    ///
    /// # Errors
    /// If one is out of range.
    pub fn check(&self) -> Result<(), SettingError> {
        let checks = || {
            check_within("num_classes", self.num_classes, 1..=MAX_CLASSES)?;
            for (setting, alpha) in [("mixup", self.mixup), ("cutmix", self.cutmix)] {
                let holds = alpha == 0.0 || (1e-6..=1e6).contains(&alpha);
                check(holds, setting, "0, or from 0.000001 to 1000000", alpha)?;
            }
            check_chance(self.p)?;
            check_within("switch", self.switch, 0.0..=1.0)?;
            check_within("label_smoothing", self.label_smoothing, 0.0..=1.0)
        };
        checks().map_err(|cause| cause.in_step("Mix"))
    }

    /// Draws the mixing of a batch whose images have this `size`. Settings that fail the
    /// [`check`](Self::check) mix nothing.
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

    /// The labels of a batch of these `classes` after `mixing`, as (samples, classes). It is `None`
    /// if the settings, a class, a weight or a box is out of range, or there is no memory for them.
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
