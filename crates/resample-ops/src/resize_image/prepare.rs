//! Validates the settings of an [`ImageResize`] against a source shape, and builds its engine.

use ndarray::{Dimension, IxDyn};

use crate::convention::{AxisJob, Job, Method};
use crate::element::{Scalar, Type};
use crate::engine::{Engine, PassOrder, Spec};
use crate::plan::{Prepared, Work};
use crate::{Error, ImageResize, Layout, Like, Rect, Size, memory, pillow, simd};

impl ImageResize {
    pub(super) fn prepare(&self, shape: &[usize], element: Type) -> Result<Prepared, Error> {
        let (source, channels) = self.layout.image(shape)?;
        let target_shape = self.result_shape(IxDyn(shape))?;
        memory::check_possible(shape)?;
        self.check_choices()?;
        self.check_element(element)?;

        let (height, width) = self.axis_jobs(source)?;
        let job = Job { height, width, channels, element, level: simd::level()? };
        let alpha = self.has_alpha(&job)? && !self.like.is_nearest() && !job.changes_nothing();
        let interleave = alpha && self.layout == Layout::Chw;
        let mut work = Work::Nothing;
        if !target_shape.slice().contains(&0) {
            let Method { axes: [height, width], order, arithmetic } = self.method(&job, alpha)?;
            let axes = vec![(source.height, height), (source.width, width)];
            let channels = if self.layout == Layout::Hwc || interleave { channels } else { 1 };
            work = Work::Whole(Engine::new(
                Spec { images: 1, axes, channels, order, single_use: false },
                &*arithmetic,
            )?);
        }
        Ok(Prepared {
            source_shape: IxDyn(shape),
            target_shape,
            work,
            parallel: self.parallel,
            interleave,
            outside: Vec::new(),
            extrapolation_value: 0.0,
        })
    }

    fn method(&self, job: &Job, alpha: bool) -> Result<Method, Error> {
        match self.like {
            _ if job.changes_nothing() => Ok(job.copying(job.axes(pillow::nearest)?)),
            Like::Pillow(filter) => filter.method(job, pillow::pass_order(job.sizes()), alpha),
            Like::Pillow12(filter) => filter.method(job, PassOrder::WidthFirst, alpha),
            Like::OpenCv(filter) => filter.method(job),
            Like::Torch(filter) => {
                let antialias = self.antialias.unwrap_or(self.like.antialiases());
                filter.method(job, antialias, self.align_corners)
            }
        }
    }

    /// Rejects options that the chosen library and filter do not have.
    fn check_choices(&self) -> Result<(), Error> {
        let like = self.like;
        let setting = match self.antialias {
            _ if self.source_box.is_some() && !like.is_pillow() => "box",
            _ if like.has_choices() => return Ok(()),
            _ if self.align_corners => "align_corners",
            Some(true) if !like.antialiases() => "antialias",
            Some(false) if like.antialiases() => "turning antialias off",
            _ => return Ok(()),
        };
        Err(Error::Conflict { setting, with: like.to_string() })
    }

    fn check_element(&self, element: Type) -> Result<(), Error> {
        let like = self.like;
        match element {
            _ if like.is_nearest() => Ok(()),
            Type { scalar: Scalar::F32, parts: 1, .. } => Ok(()),
            Type { scalar: Scalar::U8, blends: true, .. } if like.takes_8_bits() => Ok(()),
            _ => Err(Error::ImageElement { like, element: element.name }),
        }
    }

    fn has_alpha(&self, job: &Job) -> Result<bool, Error> {
        let Job { channels, element, .. } = *job;
        let may_have = self.like.is_pillow() && job.is_8_bit() && element.blends;
        match (self.alpha, channels) {
            (None, 2 | 4) if may_have => Err(Error::AlphaUnstated { channels }),
            (Some(true), 2 | 4) if may_have => Ok(true),
            (Some(true), _) => {
                Err(Error::NoAlphaChannel { like: self.like, channels, element: element.name })
            }
            _ => Ok(false),
        }
    }

    /// Returns the geometry of the height and of the width.
    fn axis_jobs(&self, image: Size) -> Result<(AxisJob, AxisJob), Error> {
        let whole = Rect::from(image).map(|edge| edge as f32);
        let covered = self.source_box.map_or(whole, |region| region.map(|edge| edge as f32));
        if let Some(region) = self.source_box
            && !covered.is_inside(whole)
        {
            return Err(Error::BoxOutside { region, image });
        }
        let window = self.window_or_all();
        let height = AxisJob {
            inputs: image.height,
            covered: covered.top..covered.bottom,
            outputs: self.size.height,
            wanted: window.top..window.bottom,
        };
        let width = AxisJob {
            inputs: image.width,
            covered: covered.left..covered.right,
            outputs: self.size.width,
            wanted: window.left..window.right,
        };
        Ok((height, width))
    }
}
