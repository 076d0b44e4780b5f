//! The list of all steps, and what each must be able to do.

use resample_ops::Like;
use serde::{Deserialize, Serialize};

use crate::{Canvas, Error, Generator, Partner, SettingError, Size, steps};

/// How deep steps may be nested.
pub const MAX_DEPTH: usize = 16;
/// How many steps there may be, the nested ones included.
pub const MAX_STEPS: usize = 1024;

/// What a step's result depends on, beside the picture.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dependence {
    Nothing,
    /// The size that the batch or the transform asks for.
    WantedSize,
    /// Random draws, other samples, or a function of the user's.
    Chance,
}

/// What a step does. Only [`run`](Self::run) is random.
pub(crate) trait Behavior {
    /// Checks the step's own settings, but not its children's.
    fn check(&self, like: Like) -> Result<(), SettingError>;

    /// Draws, and applies the operations that were drawn.
    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error>;

    /// The size that the step always gives, if the `input`'s is enough to tell. `wanted` is the
    /// size that the batch or the transform asks for.
    fn output_size(
        &self,
        input: Option<Size>,
        _wanted: Option<Size>,
    ) -> Result<Option<Size>, SettingError> {
        Ok(input)
    }

    /// A cache may keep the results of a step that does not depend on chance.
    fn dependence(&self) -> Dependence {
        Dependence::Chance
    }

    /// The share of the wanted size that the step gives, if it is set to give one.
    fn share(&self) -> Option<f64> {
        None
    }

    /// The name of the step in this one that works on normalised pixels, if there is any.
    fn must_be_last(&self) -> Result<Option<&'static str>, SettingError> {
        Ok(None)
    }

    /// Whether the step takes other samples of the batch, as [`SampleContext::partners`].
    fn needs_partners(&self) -> bool {
        false
    }

    fn children(&self) -> &[Step] {
        &[]
    }
}

/// What a step has to work with.
pub(crate) struct Context<'a, 'canvas> {
    pub(crate) canvas: &'a mut Canvas<'canvas>,
    /// The step's own stream.
    pub(crate) generator: Generator,
    pub(crate) sample: &'a mut SampleContext<'canvas>,
    /// The stream keys of the steps inside this one, depth first.
    pub(crate) keys: &'a [u64],
}

/// What all the steps of one sample share.
pub(crate) struct SampleContext<'a> {
    /// Each step's stream is forked from this, which never advances.
    pub(crate) root: Generator,
    /// The sample's own stream, which the shorthand and `edit` draw from in turn.
    pub(crate) shared: Generator,
    pub(crate) wanted: Option<Size>,
    pub(crate) like: Like,
    /// The good samples of the batch, this one among them. Only a step that needs them has any.
    pub(crate) partners: &'a [&'a Partner],
}

impl Context<'_, '_> {
    /// Runs those of a step's `children` that `is_chosen` picks by their number.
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

macro_rules! define_steps {
    ($($(#[$attribute:meta])* $name:ident,)*) => {
        /// Any of the [`steps`], each of which converts into this. As JSON it is an object with one
        /// key, such as `{"RandomHorizontalFlip": {"p": 0.5}}`.
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
        #[non_exhaustive]
        #[expect(missing_docs, reason = "each step has its own page")]
        pub enum Step {
            $($(#[$attribute])* $name(steps::$name),)*
        }

        impl Step {
            /// The name of the step's type, which keys its random stream.
            pub const fn name(&self) -> &'static str {
                match self {
                    $(Self::$name(_) => stringify!($name),)*
                }
            }

            pub(crate) fn behavior(&self) -> &dyn Behavior {
                match self {
                    $(Self::$name(step) => step,)*
                }
            }
        }

        $(impl From<steps::$name> for Step {
            fn from(step: steps::$name) -> Self {
                Self::$name(step)
            }
        })*
    };
}

define_steps! {
    Resize,
    CenterCrop,
    RandomCrop,
    RandomResizedCrop,
    Pad,
    ScaleJitter,
    Letterbox,
    ResizeLongSide,
    Mosaic,
    RandomScaleShift,
    RandomHSV,
    RandomHorizontalFlip,
    RandomVerticalFlip,
    RandomRotation,
    RandomAffine,
    RandomPerspective,
    ColorJitter,
    Grayscale,
    RandomGrayscale,
    RandomSolarize,
    RandomPosterize,
    RandomInvert,
    RandomAutocontrast,
    RandomEqualize,
    RandomAdjustSharpness,
    GaussianBlur,
    RandAugment,
    TrivialAugmentWide,
    TimmRandAugment,
    JoinWords,
    TextWarp,
    TrimRows,
    FaintNoise,
    PadWidth,
    RandomApply,
    RandomChoice,
    RandomErasing,
    #[serde(skip_deserializing)]
    Lambda,
    #[serde(skip)]
    Shorthand,
}

impl Step {
    /// The steps directly inside this one.
    pub fn children(&self) -> &[Self] {
        self.behavior().children()
    }

    /// The list of steps inside this one, if it is of a kind that holds any.
    pub const fn children_mut(&mut self) -> Option<&mut Vec<Self>> {
        match self {
            Self::RandomApply(step) => Some(&mut step.transforms),
            Self::RandomChoice(step) => Some(&mut step.transforms),
            _ => None,
        }
    }

    /// How many steps this is, with all those inside it.
    fn count(&self) -> usize {
        1 + self.children().iter().map(Self::count).sum::<usize>()
    }
}

/// All of `steps` and the steps inside them, depth first.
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
    wanted: Option<Size>,
) -> Result<Option<Size>, SettingError> {
    steps.iter().try_fold(input, |size, step| {
        step.behavior().output_size(size, wanted).map_err(|cause| cause.in_step(step.name()))
    })
}

/// [`Behavior::must_be_last`] for steps in sequence, which is an error if one is not.
pub(crate) fn must_be_last(steps: &[Step]) -> Result<Option<&'static str>, SettingError> {
    steps.iter().try_fold(None, |earlier, step| match earlier {
        Some(last) => Err(SettingError::NotLast { last, step: step.name() }),
        None => step.behavior().must_be_last(),
    })
}
