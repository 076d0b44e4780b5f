//! Scales as the fractions that people meant. As an `f32`, 0.7 is a little less than 7/10, and 10
//! pixels would scale to 6.

use std::cmp::Ordering;

/// A number that is not negative.
#[derive(Debug, Clone, Copy)]
pub(super) struct Fraction {
    above: u128,
    below: u128,
}

impl Fraction {
    pub(super) fn new(above: usize, below: usize) -> Self {
        Self { above: above as u128, below: below as u128 }
    }

    /// The first convergent of the magnitude's continued fraction that rounds back to it.
    pub(super) fn meant_by(value: f32) -> Self {
        /// Fine enough for every value from `2^-64`. Smaller ones scale any length to 0.
        const UNIT: u128 = 1 << 88;

        let value = value.abs();
        if value.fract() == 0.0 {
            return Self { above: value as u128, below: 1 };
        }
        let mut rest = Self { above: (f64::from(value) * UNIT as f64) as u128, below: UNIT };
        let (mut earlier, mut latest) = (Self::new(0, 1), Self::new(1, 0));
        while rest.below != 0 && latest.to_f64() as f32 != value {
            let term = rest.above / rest.below;
            rest = Self { above: rest.below, below: rest.above % rest.below };
            let above = term * latest.above + earlier.above;
            (earlier, latest) =
                (latest, Self { above, below: term * latest.below + earlier.below });
        }
        latest
    }

    pub(super) fn to_f64(self) -> f64 {
        self.above as f64 / self.below as f64
    }

    pub(super) fn is_one(self) -> bool {
        self.above == self.below
    }

    /// Both must come from [`new`](Self::new).
    pub(super) fn compare(self, other: Self) -> Ordering {
        (self.above * other.below).cmp(&(other.above * self.below))
    }

    /// The product with `len`, rounded down, or else half up. It saturates.
    pub(super) fn of(self, len: usize, round_down: bool) -> usize {
        let half = if round_down { 0 } else { self.below / 2 };
        let product = self.above.saturating_mul(len as u128).saturating_add(half);
        (product / self.below).try_into().unwrap_or(usize::MAX)
    }
}
