//! The flags that describe the transform: a recipe, and settings that override it.

use std::path::PathBuf;

use clap::Args;
use dataprep::augment::RECIPES;
use dataprep::loader::{SettingError, TransformSettings};
use dataprep::{Recipe, Size};

const DEFAULT_SIZE: Size = Size::square(224);

#[derive(Args)]
#[command(next_help_heading = "Pixels")]
pub(crate) struct TransformFlags {
    #[arg(long, value_name = "NAME_OR_FILE", help = recipe_help())]
    recipe: Option<PathBuf>,

    #[arg(
        long,
        help = "How to fit images to the size: center_crop (the default), random_crop, pad_width \
                or stretch"
    )]
    fit: Option<String>,

    /// Resize the shorter side to N before the centre crop [default: just enough to cover the size]
    #[arg(long, value_name = "N")]
    resize_to: Option<usize>,

    /// The range of the random crop's area, as fractions of the image [default: 0.08,1]
    #[arg(long, value_name = "LOW,HIGH", value_parser = pair)]
    area: Option<[f64; 2]>,

    /// The range of the random crop's aspect ratio (width / height) [default: 0.75,1.333...]
    #[arg(long, value_name = "LOW,HIGH", value_parser = pair)]
    ratio: Option<[f64; 2]>,

    /// Which library's resize to match: pillow (the default), pillow12, opencv or torch
    /// (torchvision's)
    #[arg(long)]
    like: Option<String>,

    /// The resize filter, by that library's name for it, such as nearest [default: bilinear]
    #[arg(long)]
    filter: Option<String>,

    /// Rotate each image by a random angle of up to this many degrees in either direction
    #[arg(long, value_name = "DEGREES")]
    rotate: Option<f64>,

    /// The probability of flipping each image horizontally, from 0 to 1
    #[arg(long, value_name = "P")]
    flip: Option<f64>,

    /// The output channels: rgb (the default), bgr or gray
    #[arg(long)]
    color: Option<String>,

    /// The background for transparent images: white (the default), black, or drop to ignore alpha
    #[arg(long)]
    alpha: Option<String>,

    /// The value for a mask's pixels where its image is padded with a constant [default: 255]
    #[arg(long, value_name = "N")]
    mask_fill: Option<i32>,

    /// Write boxes and masks as they were read, instead of transforming them with their images
    #[arg(long)]
    no_targets: bool,

    /// The output type: float32 (the default), float16 or uint8
    #[arg(long)]
    dtype: Option<String>,

    /// The mean to subtract from pixels scaled to 0..1: one number, or three separated by commas
    #[arg(long, value_delimiter = ',', action = clap::ArgAction::Set)]
    mean: Option<Vec<f32>>,

    /// The standard deviation to then divide by: one number, or three separated by commas
    #[arg(long, value_delimiter = ',', action = clap::ArgAction::Set)]
    std: Option<Vec<f32>>,

    /// The order of the axes: chw (the default) or hwc
    #[arg(long)]
    layout: Option<String>,

    /// Do not apply the images' EXIF orientation
    #[arg(long)]
    no_exif: bool,

    /// Reject images with more than N pixels [default: 2^28]
    #[arg(long, value_name = "N")]
    max_pixels: Option<usize>,
}

fn pair(text: &str) -> Result<[f64; 2], &'static str> {
    let numbers = || {
        let (low, high) = text.split_once(',')?;
        Some([low.trim().parse().ok()?, high.trim().parse().ok()?])
    };
    numbers().ok_or("expected two numbers with a comma between them")
}

fn recipe_help() -> String {
    let names: Vec<_> = RECIPES.iter().map(|recipe| recipe.0).collect();
    format!("A transform's JSON file, or one of {}. Other flags override it", names.join(", "))
}

impl TransformFlags {
    /// The recipe, with its settings overridden by `size` and by the other flags that were given.
    pub(crate) fn recipe(&self, size: Option<Size>) -> Result<Recipe, SettingError> {
        let mut recipe = match &self.recipe {
            None => {
                let plain = TransformSettings { size: Some(DEFAULT_SIZE), ..Default::default() };
                Recipe { views: vec![plain], is_list: false }
            }
            Some(path) => match Recipe::named(&path.to_string_lossy()) {
                Err(_) if path.exists() || path.extension().is_some() => Recipe::from_file(path)?,
                named => named?,
            },
        };
        for view in &mut recipe.views {
            *view = view.clone().overridden_by(self.settings(size));
        }
        Ok(recipe)
    }

    fn settings(&self, size: Option<Size>) -> TransformSettings {
        TransformSettings {
            size,
            color: self.color.clone(),
            alpha: self.alpha.clone(),
            fit: self.fit.clone(),
            like: self.like.clone(),
            filter: self.filter.clone(),
            dtype: self.dtype.clone(),
            mean: self.mean.clone(),
            std: self.std.clone(),
            layout: self.layout.clone(),
            max_pixels: self.max_pixels,
            mask_fill: self.mask_fill,
            resize_to: self.resize_to,
            area: self.area,
            ratio: self.ratio,
            rotate: self.rotate,
            flip: self.flip,
            exif: self.no_exif.then_some(false),
            targets: self.no_targets.then_some(false),
            ..TransformSettings::default()
        }
    }
}
