//! Splits a list of steps into a deterministic prefix, whose result can be cached, and the rest.

use super::Compose;
use crate::Step;
use crate::steps::behavior::Dependence;

impl Compose {
    /// Splits the steps into the leading deterministic ones, whose result can be cached, and the
    /// rest. Running the two parts in turn gives the same pixels as running the whole list. Returns
    /// `None` if the first part would be empty.
    ///
    /// `size_varies` says that each batch requests its own size. A step that uses the requested
    /// size then ends the first part too.
    ///
    /// ```
    /// use augment::steps::{Grayscale, RandomHorizontalFlip};
    /// use augment::{Compose, Generator};
    /// use ndarray::Array3;
    ///
    /// let whole = Compose::new([Grayscale::default().into(), RandomHorizontalFlip::default().into()])?;
    /// let (fixed, rest) = whole.split_fixed(false).unwrap();
    ///
    /// let image = Array3::from_shape_fn((2, 4, 3), |(y, x, c)| (y + 9 * x + 50 * c) as u8);
    /// let generator = Generator::for_sample(0, 0, 0);
    /// let kept = fixed.apply(&image, generator.clone())?;
    /// assert_eq!(rest.apply(&kept, generator.clone())?, whole.apply(&image, generator)?);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(hidden)]
    pub fn split_fixed(&self, size_varies: bool) -> Option<(Self, Self)> {
        let dependence = |step: &Step| step.behavior().dependence();
        let is_fixed = |step: &&Step| match dependence(step) {
            Dependence::Nothing => true,
            Dependence::RequestedSize => !size_varies,
            Dependence::Random => false,
        };
        let count = self.steps.iter().take_while(is_fixed).count();
        let (mut fixed, mut rest) = (self.steps[..count].to_vec(), self.steps[count..].to_vec());
        if let Some(Step::Shorthand(shorthand)) = rest.first_mut().filter(|_| !size_varies)
            && let Some((fit, after_fit)) = shorthand.split()
        {
            fixed.push(fit.into());
            *shorthand = after_fit;
        }
        if fixed.is_empty() {
            return None;
        }
        // The size is part of the cache key. Omitting an unused one lets runs at different sizes
        // share a cache.
        let takes_size = fixed.iter().any(|step| dependence(step) != Dependence::Nothing);
        // A deterministic step has no nested steps, so it has exactly one key.
        let fixed = Self {
            keys: self.keys[..fixed.len()].to_vec(),
            steps: fixed,
            partner_step: None,
            size: self.size.filter(|_| takes_size),
            ..*self
        };
        let rest = Self {
            keys: self.keys[count..].to_vec(),
            steps: rest,
            partner_step: self.partner_step.map(|number| number - count),
            ..*self
        };
        Some((fixed, rest))
    }
}
