//! The trait that every step implements, and the functions that walk a list of steps.

use resample_ops::Like;

use super::Step;
use crate::{Canvas, Error, Generator, MAX_DEPTH, MAX_STEPS, Partner, SettingError, Size};

/// What a step's result depends on, apart from the input image.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dependence {
    Nothing,
    /// The output size that the batch or the transform requests.
    RequestedSize,
    /// Random numbers, other samples, or a user's function.
    Random,
}

/// The interface that every step implements. Only [`run`](Self::run) is random.
pub(crate) trait Behavior {
    /// Checks the step's own settings, but not its children's.
    fn check(&self, like: Like) -> Result<(), SettingError>;

    /// Makes the step's random choices, and applies the resulting operations to the canvas.
    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error>;

    /// The step's output size, or `None` if it cannot be known before running. `input` is the input
    /// size if known, and `requested` is the size that the batch or the transform requests.
    fn output_size(
        &self,
        input: Option<Size>,
        _wanted: Option<Size>,
    ) -> Result<Option<Size>, SettingError> {
        Ok(input)
    }

    /// What the result depends on. The results of deterministic steps can be cached.
    fn dependence(&self) -> Dependence {
        Dependence::Random
    }

    /// The step's `share` setting: its output size as a fraction of the requested size.
    fn share(&self) -> Option<f64> {
        None
    }

    /// If this step, or one nested in it, works on normalised pixels and so must come last, returns
    /// that step's name.
    fn must_be_last(&self) -> Result<Option<&'static str>, SettingError> {
        Ok(None)
    }

    /// Whether the step uses other samples of the batch, through [`SampleContext::partners`].
    fn needs_partners(&self) -> bool {
        false
    }

    fn children(&self) -> &[Step] {
        &[]
    }
}

/// The arguments of [`Behavior::run`].
pub(crate) struct Context<'a, 'canvas> {
    pub(crate) canvas: &'a mut Canvas<'canvas>,
    /// The step's own random stream.
    pub(crate) generator: Generator,
    pub(crate) sample: &'a mut SampleContext<'canvas>,
    /// The random stream keys of the nested steps, in depth-first order.
    pub(crate) keys: &'a [u64],
}

/// The state that all the steps of one sample share.
pub(crate) struct SampleContext<'a> {
    /// The generator from which each step's stream is forked. It never advances.
    pub(crate) root: Generator,
    /// The sample's main random stream. Only `Shorthand` and `Lambda::edit` use it, one after the
    /// other.
    pub(crate) shared: Generator,
    /// The output size that the batch or the transform requests.
    pub(crate) requested: Option<Size>,
    pub(crate) like: Like,
    /// The batch's samples that loaded without error, including this one. It is empty unless a step
    /// needs partners.
    pub(crate) partners: &'a [&'a Partner],
}

impl Context<'_, '_> {
    /// Runs each of `children` whose index `is_chosen` accepts.
    pub(crate) fn run_steps(
        &mut self,
        children: &[Step],
        is_chosen: impl Fn(usize) -> bool,
    ) -> Result<(), Error> {
        let mut keys = self.keys;
        for (number, step) in children.iter().enumerate() {
            let (own, rest) = keys.split_at(step.count());
            keys = rest;
            if is_chosen(number) {
                let generator = self.sample.root.fork(own[0]);
                let (canvas, sample) = (&mut *self.canvas, &mut *self.sample);
                let mut context = Context { canvas, generator, sample, keys: &own[1..] };
                step.behavior().run(&mut context).map_err(|error| match error {
                    Error::Setting(cause) => cause.in_step(step.name()).into(),
                    other => other,
                })?;
            }
        }
        Ok(())
    }
}

/// Lists `steps` and their nested steps in depth-first order, and enforces the limits on depth and
/// count.
pub(crate) fn flatten(steps: &[Step]) -> Result<Vec<&Step>, SettingError> {
    let mut all = Vec::new();
    let mut open = vec![steps.iter()];
    while let Some(siblings) = open.last_mut() {
        let Some(step) = siblings.next() else {
            open.pop();
            continue;
        };
        if open.len() > MAX_DEPTH {
            return Err(SettingError::TooDeep);
        }
        if all.len() == MAX_STEPS {
            return Err(SettingError::TooManySteps);
        }
        all.push(step);
        open.push(step.children().iter());
    }
    Ok(all)
}

/// [`Behavior::output_size`] for steps in sequence.
pub(crate) fn output_size(
    steps: &[Step],
    input: Option<Size>,
    requested: Option<Size>,
) -> Result<Option<Size>, SettingError> {
    steps.iter().try_fold(input, |size, step| {
        step.behavior().output_size(size, requested).map_err(|cause| cause.in_step(step.name()))
    })
}

/// [`Behavior::must_be_last`] for steps in sequence. It is an error if any step follows one that
/// must be last.
pub(crate) fn must_be_last(steps: &[Step]) -> Result<Option<&'static str>, SettingError> {
    steps.iter().try_fold(None, |earlier, step| match earlier {
        Some(last) => Err(SettingError::NotLast { last, step: step.name() }),
        None => step.behavior().must_be_last(),
    })
}
