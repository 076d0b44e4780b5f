//! Reads transforms from JSON and from the built-in recipes, and writes them as JSON. Users store
//! this JSON, so it has a version, and later releases must keep reading it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use augment::RECIPES;
use encoding_rs_io::DecodeReaderBytes;
use serde::Serialize;
use serde_json::Value;

use super::Definition;
use crate::limits::MAX_JSON_BRACKETS;
use crate::{
    AnyPixel, AnyTransform, MAX_JSON_BYTES, Pixel, SettingError, Transform, TransformSettings,
    Views,
};

const VERSION: u64 = 1;

/// Transform settings read from JSON: one transform, or a list of them for several views.
///
/// ```
/// use batch_loader::Recipe;
///
/// let views = Recipe::named("simclr")?.size(96).build_as::<f32>()?;
/// # Ok::<(), batch_loader::SettingError>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Recipe {
    /// The settings of each view.
    pub views: Vec<TransformSettings>,
    /// Whether the JSON is a list.
    pub is_list: bool,
}

impl Recipe {
    /// Looks up one of the built-in [recipes](RECIPES) by name.
    ///
    /// # Errors
    /// If no recipe has this name.
    pub fn named(name: &str) -> Result<Self, SettingError> {
        let Some((_, json)) = RECIPES.iter().find(|recipe| recipe.0 == name) else {
            let names: Vec<_> = RECIPES.iter().map(|recipe| recipe.0).collect();
            let (expected, found) = (format!("one of {names:?}"), format!("{name:?}"));
            return Err(SettingError::OutOfRange { setting: "recipe", expected, found });
        };
        Self::from_json(json)
    }

    /// Reads a JSON file, in UTF-8 or in UTF-16 with a byte order mark.
    ///
    /// # Errors
    /// As `from_json`, or if the file cannot be read.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, SettingError> {
        let path = path.as_ref();
        let mut text = String::new();
        let most = MAX_JSON_BYTES as u64 + 1;
        let read = File::open(path)
            .and_then(|file| DecodeReaderBytes::new(file).take(most).read_to_string(&mut text));
        let recipe = read.map_err(|it| invalid_json(None, it)).and_then(|_| Self::from_json(&text));
        recipe.map_err(|cause| SettingError::InFile { path: path.to_owned(), cause: cause.into() })
    }

    /// Parses the output of [`Transform::to_json`], or a JSON list of such objects.
    ///
    /// # Errors
    /// If the text is not such JSON, is longer than [`MAX_JSON_BYTES`], or was written by a later
    /// release.
    pub fn from_json(text: &str) -> Result<Self, SettingError> {
        let most = format_args!("at most {MAX_JSON_BYTES} bytes");
        SettingError::check(text.len() <= MAX_JSON_BYTES, "a transform's JSON", most, text.len())?;
        let brackets = text.bytes().filter(|byte| b"{[".contains(byte)).count();
        let setting = "the number of objects and lists in a transform's JSON";
        let most = format_args!("at most {MAX_JSON_BRACKETS}");
        SettingError::check(brackets <= MAX_JSON_BRACKETS, setting, most, brackets)?;
        let json = serde_json::from_str(text.trim_start_matches('\u{feff}'));
        match json.map_err(|cause| invalid_json(None, cause))? {
            Value::Array(views) => {
                let views = views.into_iter().enumerate().map(|(view, it)| read(Some(view), it));
                Ok(Self { views: views.collect::<Result<_, _>>()?, is_list: true })
            }
            one => Ok(Self { views: vec![read(None, one)?], is_list: false }),
        }
    }

    /// Sets the size of every view. A view whose steps use a fraction of the size keeps that
    /// fraction.
    pub fn size(mut self, size: impl Into<sampling::Size>) -> Self {
        let size = Some(size.into());
        for view in &mut self.views {
            view.size = size;
        }
        self
    }

    /// Validates the settings, and returns the views to pass to a loader.
    ///
    /// # Errors
    /// As [`TransformSettings::build`].
    pub fn build(&self) -> Result<Views<AnyPixel>, SettingError> {
        Ok(Views::new(self.definitions()?, self.has_list_of_views()))
    }

    /// Like [`build`](Self::build), for a recipe whose pixel type is known to be `T`.
    ///
    /// # Errors
    /// As [`build`](Self::build), or if a view's `dtype` is not `T`.
    pub fn build_as<T: Pixel>(&self) -> Result<Views<T>, SettingError> {
        let definitions = self.definitions()?;
        for Definition { dtype, .. } in &definitions {
            SettingError::check(*dtype == T::DTYPE, "the recipe's dtype", T::DTYPE, dtype)?;
        }
        Ok(Views::new(definitions, self.has_list_of_views()))
    }

    /// Validates the settings of a recipe that is a single transform with pixels of type `T`, and
    /// returns that transform.
    ///
    /// # Errors
    /// As [`build_as`](Self::build_as), or if the recipe is a list.
    pub fn transform<T: Pixel>(&self) -> Result<Transform<T>, SettingError> {
        match &self.build_as::<T>()?.definitions[..] {
            [definition] if !self.is_list => Ok(Transform::of(definition.clone())),
            views => Err(SettingError::ListOfViews { count: views.len() }),
        }
    }

    /// Whether the recipe is a list of views. The fields are public, so `is_list` alone is not
    /// enough: it may be `false` although there is not exactly one view.
    const fn has_list_of_views(&self) -> bool {
        self.is_list || self.views.len() != 1
    }

    fn definitions(&self) -> Result<Vec<Definition>, SettingError> {
        self.views.iter().map(TransformSettings::definition).collect()
    }
}

impl Transform {
    /// Looks up a built-in [recipe](RECIPES) by name, as in `Transform::<f32>::recipe("deit")`. For
    /// a recipe with several views, use [`Recipe::named`].
    ///
    /// # Errors
    /// If no recipe has this name, or it has several views, or its pixel type is not `T`.
    pub fn recipe(name: &str) -> Result<Self, SettingError> {
        Recipe::named(name)?.transform()
    }

    /// Parses the output of [`to_json`](Self::to_json).
    ///
    /// # Errors
    /// As [`Recipe::from_json`] and [`Recipe::transform`], which also reads other pixel types.
    pub fn from_json(text: &str) -> Result<Self, SettingError> {
        Recipe::from_json(text)?.transform()
    }
}

impl<T: Pixel> Transform<T> {
    /// Serialises all the settings as JSON, which every later release can read.
    ///
    /// # Errors
    /// If a setting is out of range, or there is a `Lambda` or an [`edit`](Self::edit).
    pub fn to_json(&self) -> Result<String, SettingError> {
        self.definition.to_json()
    }
}

impl AnyTransform {
    /// See [`Transform::to_json`].
    ///
    /// # Errors
    /// If there is a `Lambda`.
    pub fn to_json(&self) -> Result<String, SettingError> {
        self.definition().to_json()
    }
}

impl Definition {
    fn to_json(&self) -> Result<String, SettingError> {
        #[derive(Serialize)]
        struct Stored {
            version: u64,
            #[serde(flatten)]
            settings: TransformSettings,
        }
        if self.check()?.all_steps().any(|step| matches!(step, augment::Step::Lambda(_))) {
            return Err(SettingError::NoJson);
        }
        let settings = TransformSettings::of(self).map_err(|cause| invalid_json(None, cause))?;
        let stored = Stored { version: VERSION, settings };
        serde_json::to_string_pretty(&stored).map_err(|cause| invalid_json(None, cause))
    }
}

/// Parses the settings of one transform. `view` is its position in a list, for error messages. A
/// missing `version` means version 1, so that JSON can be written by hand.
fn read(view: Option<usize>, mut json: Value) -> Result<TransformSettings, SettingError> {
    let Some(settings) = json.as_object_mut() else {
        return Err(invalid_json(view, "a transform must be an object"));
    };
    match settings.remove("version") {
        Some(version) if version.as_u64().is_some_and(|version| version > VERSION) => {
            Err(invalid_json(view, format_args!("version {version} is from a later release")))
        }
        Some(version) if version != VERSION => {
            Err(invalid_json(view, format_args!("version must be {VERSION}, not {version}")))
        }
        _ => serde_path_to_error::deserialize(json).map_err(|cause| invalid_json(view, cause)),
    }
}

/// Builds the error for invalid JSON. `cause` may quote the input, so it is escaped and truncated.
fn invalid_json(view: Option<usize>, cause: impl std::fmt::Display) -> SettingError {
    let view = view.map(|view| format!("view {view}: ")).unwrap_or_default();
    let cause = batch_structure::Printable(cause).to_string();
    SettingError::Json { cause: format!("{view}{cause:.1200}") }
}
