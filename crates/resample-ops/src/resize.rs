//! ONNX's `Resize` operator.
//!
//! [`Resize`] holds the settings. Given an input shape, [`prepare`] checks them and describes each
//! [`axis`] by its lengths and its scale, which is an exact [`fraction`]. Then [`job`] computes
//! each axis's table of weights and hands the tables to the resize engine.

mod axis;
mod fraction;
mod job;
mod options;
mod prepare;

use ndarray::{Array, ArrayRef, Dimension, IntoDimension};
use serde::{Deserialize, Serialize};

pub use options::{AspectPolicy, Coordinates, Rounding};

use crate::curve::SHARP;
use crate::plan::recent;
use crate::{Element, Error, Layout, Mode, Plan, memory, threads};

/// The longest that an axis may be, before and after [`Resize`], unless it is left unchanged.
pub const MAX_RESIZED_LEN: usize = 1 << 28;

/// ONNX's `Resize` from opset 11 on, with its defaults, on arrays of any rank. Older nodes start
/// from [`Resize::opset10`].
///
/// ```
/// use ndarray::array;
/// use resample_ops::{Mode, Resize};
///
/// let wider = Resize::by([2.0]).axes([-1]).mode(Mode::Linear).run(&array![[0.0, 4.0]])?;
/// assert_eq!(wider, array![[0.0, 1.0, 3.0, 4.0]]);
/// # Ok::<(), resample_ops::Error>(())
/// ```
///
/// An inference engine can pass a node as the model file has it. Serde reads the settings by the
/// names of ONNX's inputs and attributes, with 0 and 1 for booleans. Each enum also converts from
/// an attribute's bytes.
///
/// ```
/// use resample_ops::{Mode, Resize};
///
/// let node: Resize = serde_json::from_str(r#"{"mode": "cubic", "exclude_outside": 1}"#)?;
/// let mode = Mode::try_from(b"cubic".as_slice())?;
/// assert_eq!(node, Resize::default().mode(mode).exclude_outside(true));
///
/// // The inputs may be known only at run time. Opsets 11 and 12 leave the unused ones empty.
/// let resize = node.roi([]).scales([]).sizes([2, 6]);
/// assert_eq!(resize.result_shape([2, 3])?, ndarray::Dim([2, 6]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Resize {
    sizes: Option<Vec<usize>>,
    scales: Option<Vec<f32>>,
    axes: Option<Vec<isize>>,
    mode: Mode,
    #[serde(rename = "coordinate_transformation_mode")]
    coordinates: Coordinates,
    #[serde(rename = "nearest_mode")]
    rounding: Rounding,
    #[serde(rename = "keep_aspect_ratio_policy")]
    aspect_policy: AspectPolicy,
    cubic_coeff_a: f64,
    #[serde(deserialize_with = "crate::flag::deserialize")]
    antialias: bool,
    #[serde(deserialize_with = "crate::flag::deserialize")]
    exclude_outside: bool,
    roi: Vec<f32>,
    extrapolation_value: f64,
    parallel: bool,
}

impl Default for Resize {
    /// ONNX's default attributes. Set [`sizes`](Self::sizes) or [`scales`](Self::scales) next.
    fn default() -> Self {
        Self {
            sizes: None,
            scales: None,
            axes: None,
            mode: Mode::Nearest,
            coordinates: Coordinates::default(),
            rounding: Rounding::default(),
            aspect_policy: AspectPolicy::default(),
            cubic_coeff_a: SHARP,
            antialias: false,
            exclude_outside: false,
            roi: Vec::new(),
            extrapolation_value: 0.0,
            parallel: threads::by_default(),
        }
    }
}

impl Resize {
    /// Creates a resize to the given lengths, one for each of the [axes](Self::axes).
    pub fn to(sizes: impl Into<Vec<usize>>) -> Self {
        Self::default().sizes(sizes)
    }

    /// Creates a resize by the given scales, one for each of the [axes](Self::axes).
    ///
    /// Output lengths are rounded down. A scale is read as the simplest fraction that rounds to the
    /// same `f32`, so 0.7 means 7/10 and resizes 10 pixels to 7.
    pub fn by(scales: impl Into<Vec<f32>>) -> Self {
        Self::default().scales(scales)
    }

    /// Opset 10's `Resize`, and the `Upsample` (opsets 7 to 9) that it replaced. Their only
    /// attribute is the [mode](Self::mode). They differ from later opsets in using
    /// [`Coordinates::Asymmetric`] and [`Rounding::Simple`].
    #[doc(alias = "Upsample")]
    pub fn opset10(scales: impl Into<Vec<f32>>) -> Self {
        Self::by(scales).coordinates(Coordinates::Asymmetric).rounding(Rounding::Simple)
    }

    /// Sets ONNX's `sizes` input, as in [`to`](Self::to).
    pub fn sizes(self, sizes: impl Into<Vec<usize>>) -> Self {
        Self { sizes: Some(sizes.into()), ..self }
    }

    /// Sets ONNX's `scales` input, as in [`by`](Self::by). It must be empty if there are sizes.
    pub fn scales(self, scales: impl Into<Vec<f32>>) -> Self {
        Self { scales: Some(scales.into()), ..self }
    }

    /// Chooses the axes to resize, by default all. Negative ones count from the end.
    pub fn axes(self, axes: impl Into<Vec<isize>>) -> Self {
        Self { axes: Some(axes.into()), ..self }
    }

    /// Chooses the interpolation. The default is [`Mode::Nearest`].
    pub fn mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    /// Chooses how an output's index maps to a coordinate in the source.
    pub fn coordinates(self, coordinates: Coordinates) -> Self {
        Self { coordinates, ..self }
    }

    /// Chooses how [`Mode::Nearest`] rounds a coordinate to a pixel.
    pub fn rounding(self, rounding: Rounding) -> Self {
        Self { rounding, ..self }
    }

    /// Chooses whether the sizes are met exactly, or are bounds for a resize that keeps the aspect
    /// ratio.
    pub fn aspect_policy(self, aspect_policy: AspectPolicy) -> Self {
        Self { aspect_policy, ..self }
    }

    /// Sets the sharpness of [`Mode::Cubic`]: -0.75 by default, and -0.5 in Pillow.
    pub fn cubic_coeff_a(self, cubic_coeff_a: f64) -> Self {
        Self { cubic_coeff_a, ..self }
    }

    /// Widens the filter when shrinking, so that every input pixel contributes to the result.
    pub fn antialias(self, antialias: bool) -> Self {
        Self { antialias, ..self }
    }

    /// Gives no weight to filter taps outside the source, and renormalizes the other weights. By
    /// default, such taps read the nearest edge pixel.
    pub fn exclude_outside(self, exclude_outside: bool) -> Self {
        Self { exclude_outside, ..self }
    }

    /// Sets the region of interest for [`Coordinates::TfCropAndResize`]: a start for each of the
    /// axes and then an end for each, where 0 is the first pixel and 1 the last. Other coordinate
    /// modes ignore it.
    pub fn roi(self, roi: impl Into<Vec<f32>>) -> Self {
        Self { roi: roi.into(), ..self }
    }

    /// Sets the value of outputs where the [region of interest](Self::roi) is outside the source.
    pub fn extrapolation_value(self, extrapolation_value: f64) -> Self {
        Self { extrapolation_value, ..self }
    }

    /// Says whether large jobs may be split over threads, as they are by default. The bytes are the
    /// same either way.
    pub fn parallel(self, parallel: bool) -> Self {
        Self { parallel, ..self }
    }

    /// The shape that a source of this shape is resized to.
    ///
    /// # Errors
    /// If the settings conflict with each other or with the shape, or a length exceeds
    /// [`MAX_RESIZED_LEN`].
    pub fn result_shape<S: IntoDimension>(&self, source_shape: S) -> Result<S::Dim, Error> {
        let mut shape = source_shape.into_dimension();
        let axes = self.resolve(shape.slice())?;
        shape.slice_mut().iter_mut().zip(axes).for_each(|(len, axis)| *len = axis.output_len);
        Ok(shape)
    }

    /// Precomputes the weights for sources of one shape, so that many can be resized quickly.
    ///
    /// # Errors
    /// As [`result_shape`](Self::result_shape), or if the mode would interpolate `bool`s.
    pub fn plan<T: Element>(&self, source_shape: impl IntoDimension) -> Result<Plan<T>, Error> {
        self.prepare(source_shape.into_dimension().slice(), T::TYPE).map(Plan::new)
    }

    /// Resizes `source` into a new array.
    ///
    /// # Errors
    /// As [`plan`](Self::plan), or if the result does not fit in memory.
    pub fn run<T: Element, D: Dimension>(
        &self,
        source: &ArrayRef<T, D>,
    ) -> Result<Array<T, D>, Error> {
        let mut target = memory::zeros(self.result_shape(source.raw_dim())?)?;
        self.run_into(source, &mut target)?;
        Ok(target)
    }

    /// Resizes `source` into `target`. Each thread caches its last few plans, so repeated calls
    /// with the same settings and shape do not recompute the weights.
    ///
    /// # Errors
    /// As [`plan`](Self::plan), or if `target` has the wrong shape.
    pub fn run_into<T: Element, D: Dimension>(
        &self,
        source: &ArrayRef<T, D>,
        target: &mut ArrayRef<T, D>,
    ) -> Result<(), Error> {
        if let Some(interleaved) = self.for_interleaved(source, target) {
            let (source, mut target) =
                (Layout::channels_last(source.view()), Layout::channels_last(target.view_mut()));
            return recent::run_into(&interleaved, Self::prepare, &source, &mut target);
        }
        recent::run_into(self, Self::prepare, source, target)
    }
}
