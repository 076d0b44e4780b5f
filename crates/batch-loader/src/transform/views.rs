//! The list of transforms that a loader applies to each image.

use std::marker::PhantomData;

use super::Definition;
use crate::{AnyTransform, MAX_VIEWS, SettingError, Transform};

/// The transforms that a loader applies to each image. Each one produces a *view* of the image, and
/// all views share one decode. A single [`Transform`] or a list of them converts into this.
#[derive(Debug, Clone, PartialEq)]
pub struct Views<T = f32> {
    pub(crate) definitions: Vec<Definition>,
    /// Whether a batch's `image` field is a list. That is so even for a list of one transform.
    pub(crate) is_list: bool,
    pixel: PhantomData<fn() -> T>,
}

/// A placeholder for the pixel type when it is [chosen at run time](AnyTransform).
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum AnyPixel {}

impl Views<AnyPixel> {
    /// No views. The loader then loads only labels, as for a language model.
    pub const fn none() -> Self {
        Self::new(Vec::new(), false)
    }
}

impl<T> Views<T> {
    pub(super) const fn new(definitions: Vec<Definition>, is_list: bool) -> Self {
        Self { definitions, is_list, pixel: PhantomData }
    }

    pub(crate) fn check(&self) -> Result<(), SettingError> {
        let count = self.definitions.len();
        if count == 0 && !self.is_list {
            return Ok(());
        }
        let expected = format_args!("from 1 to {MAX_VIEWS}");
        SettingError::check(
            (1..=MAX_VIEWS).contains(&count),
            "the number of views",
            expected,
            count,
        )?;
        if count > 1 && self.definitions.iter().any(|view| view.encoder.is_some()) {
            return Err(SettingError::Unused { setting: "encoder", needs: "a single view" });
        }
        let first = self.definitions[0].reader;
        match self.definitions.iter().position(|view| view.reader != first) {
            Some(view) => Err(SettingError::ViewsDecodeUnalike { view }),
            None => Ok(()),
        }
    }
}

impl<T> From<Transform<T>> for Views<T> {
    fn from(transform: Transform<T>) -> Self {
        Self::new(vec![transform.definition], false)
    }
}

impl<T> From<Vec<Transform<T>>> for Views<T> {
    fn from(transforms: Vec<Transform<T>>) -> Self {
        Self::new(transforms.into_iter().map(|it| it.definition).collect(), true)
    }
}

impl<T, const N: usize> From<[Transform<T>; N]> for Views<T> {
    fn from(transforms: [Transform<T>; N]) -> Self {
        Vec::from(transforms).into()
    }
}

impl From<AnyTransform> for Views<AnyPixel> {
    fn from(transform: AnyTransform) -> Self {
        Self::new(vec![transform.definition().clone()], false)
    }
}

impl From<Vec<AnyTransform>> for Views<AnyPixel> {
    fn from(transforms: Vec<AnyTransform>) -> Self {
        Self::new(transforms.iter().map(|it| it.definition().clone()).collect(), true)
    }
}
