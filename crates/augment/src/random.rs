//! The random distributions that steps use. They call `libm` because the standard library's `ln`
//! and `cos` differ between platforms, and a seed must give the same result everywhere.

use std::f64::consts::TAU;

use libm::{cos, exp, log};
use resample_ops::Rect;

use crate::rects::rect;
use crate::{Generator, Size};

/// Adds the distributions to [`Generator`].
pub(crate) trait Distributions {
    /// Returns true with probability `p`.
    fn chance(&mut self, p: f64) -> bool;
    fn uniform(&mut self, range: [f64; 2]) -> f64;
    /// Samples a log-uniform distribution.
    fn log_uniform(&mut self, range: [f64; 2]) -> f64;
    /// Returns `value` or `-value`, with equal probability.
    fn signed(&mut self, value: f64) -> f64;
    /// Picks one of `choices`, which must not be empty.
    fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T;
    /// Places a rectangle of size `inner` uniformly within an image of size `outer`, which must be
    /// large enough.
    fn place(&mut self, inner: Size, outer: Size) -> Rect<usize>;
    /// A standard normal number.
    fn normal(&mut self) -> f64;
    /// A number from the distribution Beta(`alpha`, `alpha`).
    fn beta(&mut self, alpha: f64) -> f64;
}

impl Distributions for Generator {
    fn chance(&mut self, p: f64) -> bool {
        self.between(0.0, 1.0) < p
    }

    fn uniform(&mut self, [low, high]: [f64; 2]) -> f64 {
        self.between(low, high)
    }

    fn log_uniform(&mut self, range: [f64; 2]) -> f64 {
        exp(self.uniform(range.map(log)))
    }

    fn signed(&mut self, value: f64) -> f64 {
        if self.chance(0.5) { -value } else { value }
    }

    fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[self.up_to(choices.len() - 1)]
    }

    fn place(&mut self, inner: Size, outer: Size) -> Rect<usize> {
        let top = self.up_to(outer.height - inner.height);
        let left = self.up_to(outer.width - inner.width);
        rect(left, top, inner)
    }

    /// This uses the Box-Muller transform.
    fn normal(&mut self) -> f64 {
        (-2.0 * log_of_unit(self)).sqrt() * cos(self.between(0.0, TAU))
    }

    /// This is X / (X + Y) for gamma-distributed X and Y, computed from their logarithms.
    fn beta(&mut self, alpha: f64) -> f64 {
        1.0 / (1.0 + exp(log_of_gamma(self, alpha) - log_of_gamma(self, alpha)))
    }
}

/// The logarithm of a uniform number above 0 and up to 1.
fn log_of_unit(generator: &mut Generator) -> f64 {
    log(generator.between(1.0, 0.0))
}

/// Returns the logarithm of a gamma-distributed number. The number itself would underflow for a
/// small `shape`.
///
/// Marsaglia and Tsang's method needs a shape of at least 1. So this samples with `shape + 1`, and
/// multiplies by `U^(1 / shape)` for a uniform `U`.
fn log_of_gamma(generator: &mut Generator, shape: f64) -> f64 {
    let scale = shape + 2.0 / 3.0;
    loop {
        let normal = generator.normal();
        let root = 1.0 + normal / (9.0 * scale).sqrt();
        let cube = root * root * root;
        let threshold = normal * normal / 2.0 + scale * (1.0 - cube + log(cube));
        if cube > 0.0 && log_of_unit(generator) < threshold {
            return log(scale * cube) + log_of_unit(generator) / shape;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const COUNT: usize = 100_000;

    /// Checks that the first four moments of `draw` are within five standard errors of `exact`.
    #[track_caller]
    fn check_moments(mut draw: impl FnMut(&mut Generator) -> f64, exact: impl Fn(i32) -> f64) {
        let mut generator = Generator::for_sample(0, 0, 0);
        let numbers: Vec<_> = (0..COUNT).map(|_| draw(&mut generator)).collect();
        for power in 1..=4 {
            let found = numbers.iter().map(|it| it.powi(power)).sum::<f64>() / COUNT as f64;
            let error = ((exact(2 * power) - exact(power).powi(2)) / COUNT as f64).sqrt();
            assert!((found - exact(power)).abs() < 5.0 * error, "moment {power} is {found}");
        }
    }

    #[test]
    fn normal_numbers_have_the_right_moments() {
        let even = |power| (1..power).step_by(2).map(f64::from).product::<f64>();
        check_moments(
            Distributions::normal,
            |power| if power % 2 == 0 { even(power) } else { 0.0 },
        );
    }

    #[test]
    fn beta_numbers_have_the_right_moments() {
        for alpha in [1e-6, 0.01, 0.2, 0.8, 1.0, 7.5, 1e6] {
            let factor = |k| (alpha + f64::from(k)) / (2.0 * alpha + f64::from(k));
            check_moments(|it| it.beta(alpha), |power| (0..power).map(factor).product());
        }
    }

    #[test]
    fn log_uniform_numbers_have_the_right_moments() {
        let exact = |power| (4_f64.powi(power) - 0.5_f64.powi(power)) / f64::from(power) / log(8.0);
        check_moments(|it| it.log_uniform([0.5, 4.0]), exact);
    }
}
