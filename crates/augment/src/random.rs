//! The distributions that steps draw from. They use `libm`, because the standard library's
//! logarithms and cosines vary by platform, and a seed must not.

use std::f64::consts::TAU;

use libm::{cos, exp, log};
use resample_ops::Rect;

use crate::motion::rect;
use crate::{Generator, Size};

pub(crate) trait Draws {
    /// True with the chance `p`.
    fn chance(&mut self, p: f64) -> bool;
    fn uniform(&mut self, range: [f64; 2]) -> f64;
    /// A number whose logarithm is uniform.
    fn log_uniform(&mut self, range: [f64; 2]) -> f64;
    /// `value` or its negative.
    fn signed(&mut self, value: f64) -> f64;
    /// One of `choices`, which must not be empty.
    fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T;
    /// A place for a box of size `inner` in an image of size `outer`, which must hold it.
    fn place(&mut self, inner: Size, outer: Size) -> Rect<usize>;
    /// A standard normal number.
    fn normal(&mut self) -> f64;
    /// A number from the distribution Beta(`alpha`, `alpha`).
    fn beta(&mut self, alpha: f64) -> f64;
}

impl Draws for Generator {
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

    /// The Box-Muller transform.
    fn normal(&mut self) -> f64 {
        (-2.0 * log_of_unit(self)).sqrt() * cos(self.between(0.0, TAU))
    }

    /// With X and Y from a gamma distribution, this is X / (X + Y).
    fn beta(&mut self, alpha: f64) -> f64 {
        1.0 / (1.0 + exp(log_of_gamma(self, alpha) - log_of_gamma(self, alpha)))
    }
}

/// The logarithm of a uniform number above 0 and up to 1.
fn log_of_unit(generator: &mut Generator) -> f64 {
    log(generator.between(1.0, 0.0))
}

/// The logarithm of a gamma-distributed number, which for a small `shape` would itself underflow.
///
/// Marsaglia and Tsang's method needs a shape of 1 or more, so it draws for `shape + 1`, and a
/// uniform number to the power of `1 / shape` scales that down.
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
