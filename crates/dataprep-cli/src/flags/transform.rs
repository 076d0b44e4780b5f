use clap::Args;
use dataprep::Size;
use dataprep::loader::TransformSettings;

#[derive(Args)]
#[command(next_help_heading = "Pixels")]
pub(crate) struct TransformFlags {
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

    /// Turn each picture by up to this many degrees either way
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

impl TransformFlags {
    pub(crate) fn settings(&self, size: Option<Size>) -> TransformSettings {
        TransformSettings {
            size,
            color: self.color.clone(),
            alpha: self.alpha.clone(),
            exif: self.no_exif.then_some(false),
            max_pixels: self.max_pixels,
            fit: self.fit.clone(),
            resize_to: self.resize_to,
            area: self.area,
            ratio: self.ratio,
            like: self.like.clone(),
            filter: self.filter.clone(),
            rotate: self.rotate,
            flip: self.flip,
            dtype: self.dtype.clone(),
            mean: self.mean.clone(),
            std: self.std.clone(),
            layout: self.layout.clone(),
        }
    }
}
