//! The step that is the user's own.

use std::fmt;
use std::sync::Arc;

use ndarray::{ArrayRef3, ArrayViewMut3};
use resample_ops::Layout;
use sampling::Generator;
use serde::{Serialize, Serializer};

use super::scratch::PACKED;
use super::store::store;
use crate::Normalize;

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
    /// otherwise left to the last step, come with the copy to `edited`.
    pub(super) fn run(
        &self,
        picture: &ArrayRef3<u8>,
        flipped: bool,
        edited: &mut ArrayRef3<u8>,
        generator: &mut Generator,
    ) {
        let (_, width, channels) = edited.dim();
        let unchanged = &Normalize::default().channels()[..channels];
        store(
            picture,
            flipped,
            unchanged,
            Layout::Hwc,
            width,
            edited.as_slice_mut().expect(PACKED),
        );
        self.0(edited.view_mut(), generator);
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
