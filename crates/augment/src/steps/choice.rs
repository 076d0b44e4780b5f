//! Steps that choose at random which of their nested steps to run.

use std::slice;

use resample_ops::Like;
use serde::{Deserialize, Serialize};

use super::behavior::{self, Behavior, Context};
use crate::arguments::check_probability;
use crate::error::check;
use crate::random::Distributions;
use crate::{Error, Numbers, SettingError, Size, Step};

/// Applies all of its nested steps with probability `p`, and otherwise none.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RandomApply {
    /// The steps, in order.
    pub transforms: Vec<Step>,
    /// The probability of applying the step. By default 0.5.
    pub p: f64,
}

impl Default for RandomApply {
    fn default() -> Self {
        Self { transforms: Vec::new(), p: 0.5 }
    }
}

impl Behavior for RandomApply {
    fn check(&self, _: Like) -> Result<(), SettingError> {
        check_probability(self.p)
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        let is_applied = context.generator.chance(self.p);
        context.run_steps(&self.transforms, |_| is_applied)
    }

    fn output_size(
        &self,
        input: Option<Size>,
        requested: Option<Size>,
    ) -> Result<Option<Size>, SettingError> {
        let applied = behavior::output_size(&self.transforms, input, requested)?;
        Ok(common([(applied, self.p), (input, 1.0 - self.p)]))
    }

    fn must_be_last(&self) -> Result<Option<&'static str>, SettingError> {
        behavior::must_be_last(&self.transforms)
    }

    fn children(&self) -> &[Step] {
        &self.transforms
    }
}

/// Applies one of its nested steps, chosen at random.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RandomChoice {
    /// The steps to choose from.
    pub transforms: Vec<Step>,
    /// A weight for each step. By default they are equal.
    pub p: Option<Vec<f64>>,
}

impl RandomChoice {
    fn weights(&self) -> impl Iterator<Item = f64> {
        (0..self.transforms.len()).map(|number| self.p.as_ref().map_or(1.0, |p| p[number]))
    }
}

impl Behavior for RandomChoice {
    fn check(&self, _: Like) -> Result<(), SettingError> {
        let count = self.transforms.len();
        check(count > 0, "transforms", "one step or more", "none")?;
        let Some(weights) = &self.p else { return Ok(()) };
        let is_valid = weights.len() == count
            && weights.iter().all(|&weight| weight >= 0.0)
            && weights.iter().sum::<f64>().is_normal();
        let expected = format_args!("{count} weight(s), none negative and not all 0");
        check(is_valid, "p", expected, Numbers(weights.clone()))
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        let mut left = context.generator.between(0.0, self.weights().sum());
        let mut chosen = 0;
        for (number, weight) in self.weights().enumerate() {
            if left >= 0.0 && weight > 0.0 {
                chosen = number;
            }
            left -= weight;
        }
        context.run_steps(&self.transforms, |number| number == chosen)
    }

    fn output_size(
        &self,
        input: Option<Size>,
        requested: Option<Size>,
    ) -> Result<Option<Size>, SettingError> {
        let size_of = |step| behavior::output_size(slice::from_ref(step), input, requested);
        let sizes = self.transforms.iter().map(size_of).collect::<Result<Vec<_>, _>>()?;
        Ok(common(sizes.into_iter().zip(self.weights())))
    }

    fn must_be_last(&self) -> Result<Option<&'static str>, SettingError> {
        let mut steps = self.transforms.iter();
        steps.try_fold(None, |found, step| Ok(found.or(step.behavior().must_be_last()?)))
    }

    fn children(&self) -> &[Step] {
        &self.transforms
    }
}

/// Returns the size that every outcome with a non-zero weight has, or `None` if they differ.
fn common(outcomes: impl IntoIterator<Item = (Option<Size>, f64)>) -> Option<Size> {
    let possible = outcomes.into_iter().filter(|&(_, weight)| weight > 0.0);
    possible.map(|(size, _)| size).reduce(|one, other| one.filter(|_| one == other))?
}
