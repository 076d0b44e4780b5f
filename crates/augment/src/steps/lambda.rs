//! Steps that call a user's function.

use std::fmt;
use std::sync::Arc;

use ndarray::{Array3, ArrayViewMut3};
use resample_ops::Like;
use serde::{Serialize, Serializer};

use super::behavior::{Behavior, Context};
use crate::error::FunctionError;
use crate::{Error, Generator, SettingError};

/// A step of your own. Closures with the signature of [`call`](Self::call) implement it.
pub trait Function: Send + Sync + 'static {
    /// Returns a new image made from `pixels`, which are (height, width, channels). It must have
    /// the same size, unless a later step sets the size. Use `generator` for random choices, so
    /// that they are reproducible from the seed.
    ///
    /// # Errors
    /// Any error, which the caller receives as [`Error::Function`].
    fn call(
        &self,
        pixels: Array3<u8>,
        generator: &mut Generator,
    ) -> Result<Array3<u8>, FunctionError>;
}

impl<F> Function for F
where
    F: Fn(Array3<u8>, &mut Generator) -> Result<Array3<u8>, FunctionError> + Send + Sync + 'static,
{
    fn call(
        &self,
        pixels: Array3<u8>,
        generator: &mut Generator,
    ) -> Result<Array3<u8>, FunctionError> {
        self(pixels, generator)
    }
}

/// Runs a [`Function`]. It cannot be read back from JSON.
///
/// ```
/// use augment::steps::Lambda;
/// use augment::{Compose, Generator};
/// use ndarray::Array3;
///
/// let halve = Lambda::new(|pixels: Array3<u8>, _: &mut Generator| Ok(pixels / 2));
/// let white = Array3::from_elem((4, 4, 3), 255);
/// let grey = Compose::new([halve.into()])?.apply(&white, Generator::for_sample(0, 0, 0))?;
/// assert_eq!(grey, Array3::from_elem((4, 4, 3), 127));
/// # Ok::<(), augment::Error>(())
/// ```
#[derive(Clone)]
pub struct Lambda {
    function: Arc<dyn Function>,
    /// Whether the function gets the sample's main random stream instead of a stream of its own.
    shares_stream: bool,
}

impl Lambda {
    /// A step that calls `function`.
    pub fn new(function: impl Function) -> Self {
        Self { function: Arc::new(function), shares_stream: false }
    }

    /// Creates a step that changes the image in place. Its generator is the sample's main random
    /// stream, after `fit`, `rotate` and `flip` have used it.
    pub fn edit(
        edit: impl Fn(ArrayViewMut3<'_, u8>, &mut Generator) + Send + Sync + 'static,
    ) -> Self {
        let function = move |mut pixels: Array3<u8>, generator: &mut Generator| {
            edit(pixels.view_mut(), generator);
            Ok(pixels)
        };
        Self { shares_stream: true, ..Self::new(function) }
    }
}

impl Behavior for Lambda {
    fn check(&self, _: Like) -> Result<(), SettingError> {
        Ok(())
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        let generator =
            if self.shares_stream { &mut context.sample.shared } else { &mut context.generator };
        let made = self.function.call(context.canvas.to_array()?, generator);
        context.canvas.replace(&made.map_err(Error::Function)?)
    }
}

impl PartialEq for Lambda {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.function, &other.function)
    }
}

impl fmt::Debug for Lambda {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Lambda").finish_non_exhaustive()
    }
}

/// A function cannot be serialised, so this writes `true` to record that there is one.
impl Serialize for Lambda {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bool(true)
    }
}
