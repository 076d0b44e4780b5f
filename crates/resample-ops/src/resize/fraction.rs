//! Exact fractions for scales.
//!
//! As an `f32`, 0.7 is slightly less than 7/10, so multiplying by it and rounding down would resize
//! 10 pixels to 6. We therefore recover the fraction that the user meant, and compute with that.

use std::cmp::Ordering;

/// A non-negative rational number, not necessarily in lowest terms.
#[derive(Debug, Clone, Copy)]
pub(super) struct Fraction {
    numerator: u128,
    denominator: u128,
}

impl Fraction {
    pub(super) fn new(numerator: usize, denominator: usize) -> Self {
        Self { numerator: numerator as u128, denominator: denominator as u128 }
    }

    /// Returns the simplest fraction that rounds to `value.abs()` as an `f32`. It is found by
    /// expanding the value as a continued fraction until a convergent rounds back to it.
    pub(super) fn simplest(value: f32) -> Self {
        /// A denominator that represents every `f32` of at least `2^-64` exactly. Smaller scales
        /// resize any length to 0, so their precision does not matter.
        const UNIT: u128 = 1 << 88;

        let value = value.abs();
        if value.fract() == 0.0 {
            return Self { numerator: value as u128, denominator: 1 };
        }
        let mut rest =
            Self { numerator: (f64::from(value) * UNIT as f64) as u128, denominator: UNIT };
        let (mut previous, mut latest) = (Self::new(0, 1), Self::new(1, 0));
        while rest.denominator != 0 && latest.to_f64() as f32 != value {
            let term = rest.numerator / rest.denominator;
            rest = Self {
                numerator: rest.denominator,
                denominator: rest.numerator % rest.denominator,
            };
            let numerator = term * latest.numerator + previous.numerator;
            (previous, latest) = (
                latest,
                Self { numerator, denominator: term * latest.denominator + previous.denominator },
            );
        }
        latest
    }

    pub(super) fn to_f64(self) -> f64 {
        self.numerator as f64 / self.denominator as f64
    }

    pub(super) fn is_one(self) -> bool {
        self.numerator == self.denominator
    }

    /// Compares by cross-multiplying. Both fractions must come from [`new`](Self::new), whose terms
    /// fit in 64 bits, so that the products cannot overflow.
    pub(super) fn compare(self, other: Self) -> Ordering {
        (self.numerator * other.denominator).cmp(&(other.numerator * self.denominator))
    }

    /// Multiplies `len` by the fraction. The product is rounded down if `round_down`, and otherwise
    /// to the nearest integer with ties going up. It saturates at `usize::MAX`.
    pub(super) fn times(self, len: usize, round_down: bool) -> usize {
        let half = if round_down { 0 } else { self.denominator / 2 };
        let product = self.numerator.saturating_mul(len as u128).saturating_add(half);
        (product / self.denominator).try_into().unwrap_or(usize::MAX)
    }
}
