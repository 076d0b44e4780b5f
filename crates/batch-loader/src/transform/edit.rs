//! The step that is the user's own.

use std::fmt;
use std::sync::Arc;

use ndarray::{Array3, ArrayRef3, ArrayViewMut3, Axis};
use sampling::Generator;
use serde::{Serialize, Serializer};

type Closure = dyn Fn(ArrayViewMut3<'_, u8>, &mut Generator) + Send + Sync;

#[derive(Clone)]
pub(super) struct Edit(Arc<Closure>);

impl Edit {
    pub(super) fn new(
        edit: impl Fn(ArrayViewMut3<'_, u8>, &mut Generator) + Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(edit))
    }

    /// The closure sees what the model will, so the flip and a grey picture's channels, which are
    /// otherwise left to the last step, come first.
    pub(super) fn run(
        &self,
        picture: &ArrayRef3<u8>,
        flipped: bool,
        channels: usize,
        generator: &mut Generator,
    ) -> Array3<u8> {
        let mut source = picture.view();
        if flipped {
            source.invert_axis(Axis(1));
        }
        let mut edited = Array3::zeros((picture.dim().0, picture.dim().1, channels));
        edited.assign(&source);
        self.0(edited.view_mut(), generator);
        edited
    }
}

impl PartialEq for Edit {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Edit").finish_non_exhaustive()
    }
}

/// All that can be said of a closure is that there is one.
impl Serialize for Edit {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bool(true)
    }
}
