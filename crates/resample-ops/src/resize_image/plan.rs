use ndarray::{ArrayRef, ArrayRef3, Dimension, IxDyn};

use crate::engine::{Engine, MAX_CHANNELS, PassOrder, Recipe};
use crate::fixed::Fixed;
use crate::pillow::{self, Filter, Stretch, alpha};
use crate::{Error, ImageResize, Layout, Like, Rect, Size, memory, simd};

/// An [`ImageResize`] prepared for sources of one shape. It owns the tables and the scratch space.
#[derive(Debug)]
pub struct ImagePlan {
    settings: ImageResize,
    source_shape: IxDyn,
    target_shape: IxDyn,
    engine: Engine<u8>,
    scratch: Vec<u8>,
    premultiply: bool,
    /// Whether each channel is resized as an image of its own.
    planes: bool,
}

impl ImagePlan {
    pub(super) fn new(settings: &ImageResize, source_shape: &[usize]) -> Result<Self, Error> {
        let layout = settings.layout;
        let (source, channels) = layout.image(source_shape)?;
        let target_shape = layout.resized(IxDyn(source_shape), settings.result_size()?)?;
        let (filter, order) = match settings.like {
            Like::Pillow(filter) => (filter, pillow::pass_order(source, settings.size)),
            Like::Pillow12(filter) => (filter, PassOrder::WidthFirst),
        };
        let (height, width) = stretches(settings, source)?;
        let blends =
            filter != Filter::Nearest && !(height.changes_nothing() && width.changes_nothing());
        let premultiply = has_alpha(settings.alpha, channels)? && blends;
        let planes = !premultiply && (layout == Layout::Chw || channels > MAX_CHANNELS);

        let recipe = Recipe { height: height.plan(filter)?, width: width.plan(filter)?, order };
        let arithmetic = Fixed { level: simd::level()?, precision: pillow::PRECISION };
        Ok(Self {
            settings: *settings,
            source_shape: IxDyn(source_shape),
            target_shape,
            engine: Engine::new(recipe, if planes { 1 } else { channels }, &arithmetic)?,
            scratch: Vec::new(),
            premultiply,
            planes,
        })
    }

    /// The shape that targets must have.
    pub fn target_shape(&self) -> &[usize] {
        self.target_shape.slice()
    }

    /// Resizes `source` into `target`.
    ///
    /// # Errors
    /// If either has another shape than the plan is for, or there is no memory for scratch space.
    pub fn run_into<D: Dimension>(
        &mut self,
        source: &ArrayRef<u8, D>,
        target: &mut ArrayRef<u8, D>,
    ) -> Result<(), Error> {
        Error::check_shape("source", self.source_shape.slice(), source.shape())?;
        Error::check_shape("output", self.target_shape(), target.shape())?;
        let (source, target) = (source.view().into_dyn(), target.view_mut().into_dyn());
        self.settings.layout.for_each_image(
            source,
            target,
            self.planes,
            &mut |source, mut target| self.resize(&source, &mut target),
        )
    }

    fn resize(&mut self, source: &ArrayRef3<u8>, target: &mut ArrayRef3<u8>) -> Result<(), Error> {
        let parallel = self.settings.parallel;
        if !self.premultiply {
            return self.engine.run(source, target, &mut self.scratch, parallel);
        }
        let mut weighted = memory::packed_copy(source)?;
        alpha::premultiply(&mut weighted);
        let fits = target.is_standard_layout();
        memory::write_through(target, fits, |mut target| {
            self.engine.run(&weighted, &mut target, &mut self.scratch, parallel)?;
            alpha::unpremultiply(&mut target);
            Ok(())
        })
    }

    pub(super) fn is_for(&self, settings: &ImageResize, source_shape: &[usize]) -> bool {
        self.settings == *settings && self.source_shape.slice() == source_shape
    }

    /// Roughly how many bytes the plan holds.
    pub(super) fn footprint(&self) -> usize {
        4 * self.engine.table_len() + self.scratch.len()
    }
}

fn has_alpha(stated: Option<bool>, channels: usize) -> Result<bool, Error> {
    match (stated, channels) {
        (None, 2 | 4) => Err(Error::AlphaUnstated { channels }),
        (Some(true), 2 | 4) => Ok(true),
        (Some(true), _) => Err(Error::NoAlphaChannel { channels }),
        _ => Ok(false),
    }
}

/// The height's and the width's.
fn stretches(settings: &ImageResize, image: Size) -> Result<(Stretch, Stretch), Error> {
    let whole = Rect::from(image).map(|edge| edge as f32);
    let covered = settings.source_box.map_or(whole, |region| region.map(|edge| edge as f32));
    if let Some(region) = settings.source_box
        && !covered.is_inside(whole)
    {
        return Err(Error::BoxOutside { region, image });
    }
    let (size, window) = (settings.size, settings.window_or_all());
    let height = Stretch {
        inputs: image.height,
        covered: covered.top..covered.bottom,
        outputs: size.height,
        wanted: window.top..window.bottom,
    };
    let width = Stretch {
        inputs: image.width,
        covered: covered.left..covered.right,
        outputs: size.width,
        wanted: window.left..window.right,
    };
    Ok((height, width))
}
