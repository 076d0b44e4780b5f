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
        help = "How to bring images to size: center_crop (the default), random_crop, pad_width or \
                stretch"
    )]
    fit: Option<String>,

    /// The shorter side before the centre crop [default: the least that covers the size]
    #[arg(long, value_name = "N")]
    resize_to: Option<usize>,

    /// The random crop's share of the image [default: 0.08,1]
    #[arg(long, value_name = "LOW,HIGH", value_parser = pair)]
    area: Option<[f64; 2]>,

    /// The random crop's width over its height [default: 0.75,1.333...]
    #[arg(long, value_name = "LOW,HIGH", value_parser = pair)]
    ratio: Option<[f64; 2]>,

    /// Whose pixels the resize gives: pillow (the default), pillow12, opencv or torch
    /// (torchvision's)
    #[arg(long)]
    like: Option<String>,

    /// One of that library's filters, such as nearest, by default its bilinear one
    #[arg(long)]
    filter: Option<String>,

    /// Rotate each picture by up to this many degrees either way
    #[arg(long, value_name = "DEGREES")]
    rotate: Option<f64>,

    /// The chance of mirroring each picture, from 0 to 1
    #[arg(long, value_name = "CHANCE")]
    flip: Option<f64>,

    /// rgb (the default), bgr or gray
    #[arg(long)]
    color: Option<String>,

    /// What becomes of transparency: white (the default), black or drop
    #[arg(long)]
    alpha: Option<String>,

    /// What a mask gets wherever its image gets a constant fill [default: 255]
    #[arg(long, value_name = "N")]
    mask_fill: Option<i32>,

    /// float32 (the default), float16 or uint8
    #[arg(long)]
    dtype: Option<String>,

    /// Subtracted from pixels of 0 to 1: one number, or three with commas
    #[arg(long, value_delimiter = ',', action = clap::ArgAction::Set)]
    mean: Option<Vec<f32>>,

    /// What pixels are then divided by: one number, or three with commas
    #[arg(long, value_delimiter = ',', action = clap::ArgAction::Set)]
    std: Option<Vec<f32>>,

    /// chw (the default) or hwc
    #[arg(long)]
    layout: Option<String>,

    /// Leave pictures as they are stored, whatever their EXIF orientation
    #[arg(long)]
    no_exif: bool,

    /// Refuse images of more pixels [default: 2^28]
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
    /// The recipe with the other flags laid over it. A given `size` overrides the recipe's.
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
            *view = self.over(view.clone(), size);
        }
        Ok(recipe)
    }

    fn over(&self, mut recipe: TransformSettings, size: Option<Size>) -> TransformSettings {
        // Whoever asks for levels will normalise them later.
        if self.dtype.as_deref() == Some("uint8") {
            (recipe.mean, recipe.std) = (None, None);
        }
        TransformSettings {
            size: size.or(recipe.size),
            color: self.color.clone().or(recipe.color),
            alpha: self.alpha.clone().or(recipe.alpha),
            fit: self.fit.clone().or(recipe.fit),
            like: self.like.clone().or(recipe.like),
            filter: self.filter.clone().or(recipe.filter),
            dtype: self.dtype.clone().or(recipe.dtype),
            mean: self.mean.clone().or(recipe.mean),
            std: self.std.clone().or(recipe.std),
            layout: self.layout.clone().or(recipe.layout),
            max_pixels: self.max_pixels.or(recipe.max_pixels),
            mask_fill: self.mask_fill.or(recipe.mask_fill),
            resize_to: self.resize_to.or(recipe.resize_to),
            area: self.area.or(recipe.area),
            ratio: self.ratio.or(recipe.ratio),
            rotate: self.rotate.or(recipe.rotate),
            flip: self.flip.or(recipe.flip),
            exif: self.no_exif.then_some(false).or(recipe.exif),
            ..recipe
        }
    }
}
