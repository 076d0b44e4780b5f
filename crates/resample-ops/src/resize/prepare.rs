//! Checks the settings of ONNX's `Resize` against an input shape, and works out each axis's output
//! length, scale and region of interest.

use ndarray::{ArrayRef, Dimension, IxDyn};

use super::axis::Axis;
use super::fraction::Fraction;
use super::job::Job;
use super::{AspectPolicy, Coordinates, MAX_RESIZED_LEN, Resize};
use crate::element::Type;
use crate::plan::{Prepared, Work};
use crate::{Error, Layout, Mode, memory};

impl Resize {
    pub(super) fn prepare(&self, shape: &[usize], element: Type) -> Result<Prepared, Error> {
        if self.mode != Mode::Nearest {
            element.check_blends()?;
        }
        let axes = self.resolve(shape)?;
        let target_shape: Vec<_> = axes.iter().map(|axis| axis.output_len).collect();
        let (mut work, mut outside) = (Work::Nothing, Vec::new());
        if !target_shape.contains(&0) {
            work = Job { resize: self.clone(), axes: axes.clone(), element }.into_work()?;
            for (number, axis) in axes.iter().enumerate() {
                let margins =
                    axis.outside(self.coordinates).into_iter().filter(|it| !it.is_empty());
                outside.extend(margins.map(|outputs| (number, outputs)));
            }
        }
        Ok(Prepared {
            source_shape: IxDyn(shape),
            target_shape: IxDyn(&target_shape),
            work,
            parallel: self.parallel,
            interleave: false,
            outside,
            extrapolation_value: self.extrapolation_value,
        })
    }

    /// Checks the settings, and describes every axis of `shape`, including the unchanged ones.
    pub(super) fn resolve(&self, shape: &[usize]) -> Result<Vec<Axis>, Error> {
        if self.antialias && self.mode == Mode::Nearest {
            return Err(Error::Conflict { setting: "antialias", with: "the mode nearest".into() });
        }
        Error::check_finite("cubic_coeff_a", self.cubic_coeff_a)?;
        let chosen = self.chosen_axes(shape.len())?;
        let lengths: Vec<_> = chosen.iter().map(|&axis| shape[axis]).collect();
        let (scales, rois) = (self.scales_and_lengths(&lengths)?, self.rois(chosen.len())?);

        let mut resolved: Vec<_> = shape.iter().copied().map(Axis::unchanged).collect();
        for ((&number, (scale, output_len)), roi) in chosen.iter().zip(scales).zip(rois) {
            let axis = Axis { input_len: shape[number], output_len, scale, roi };
            let len = axis.input_len.max(output_len);
            if len > MAX_RESIZED_LEN && !axis.is_unchanged() {
                return Err(Error::AxisTooLong { axis: number, len });
            }
            resolved[number] = axis;
        }
        memory::check_possible(shape)?;
        memory::check_possible(&resolved.iter().map(|axis| axis.output_len).collect::<Vec<_>>())?;
        Ok(resolved)
    }

    /// If `source` is a channels-first view of interleaved pixels, and no smaller than `target`,
    /// returns the same resize for channels-last views of both. That avoids transposing the source.
    pub(super) fn for_interleaved<T, D: Dimension>(
        &self,
        source: &ArrayRef<T, D>,
        target: &ArrayRef<T, D>,
    ) -> Option<Self> {
        /// The engine may reorder the passes for larger pixels, which would change the rounding.
        const MAX_PIXEL_BYTES: usize = 32;

        let channel_axis = source.ndim().checked_sub(3)?;
        if source.is_standard_layout()
            || source.len() < target.len()
            || !Layout::channels_last(source.view()).is_standard_layout()
        {
            return None;
        }
        let (chosen, resolved) =
            (self.chosen_axes(source.ndim()).ok()?, self.resolve(source.shape()).ok()?);
        let channels = resolved[channel_axis];
        let is_valid = resolved.iter().map(|axis| &axis.output_len).eq(target.shape());
        let is_small = channels.input_len * size_of::<T>().max(size_of::<f64>()) <= MAX_PIXEL_BYTES;
        let moved = |axis: usize| {
            if axis == channel_axis { -1 } else { axis as isize - isize::from(axis > channel_axis) }
        };
        let is_plain = resolved[..=channel_axis].iter().all(|axis| axis.is_unchanged());
        (is_valid && is_small && is_plain)
            .then(|| self.clone().axes(chosen.into_iter().map(moved).collect::<Vec<_>>()))
    }

    /// The indices of the axes to resize, with negative ones resolved.
    fn chosen_axes(&self, rank: usize) -> Result<Vec<usize>, Error> {
        if rank == 0 {
            return Err(Error::NoAxes);
        }
        let Some(axes) = &self.axes else { return Ok((0..rank).collect()) };
        let mut chosen = Vec::new();
        for &axis in axes {
            let number = usize::try_from(axis).ok().or_else(|| rank.checked_add_signed(axis));
            match number.filter(|&number| number < rank) {
                None => return Err(Error::AxisOutOfRange { axis, rank }),
                Some(number) if chosen.contains(&number) => {
                    return Err(Error::AxisRepeated { axis });
                }
                Some(number) => chosen.push(number),
            }
        }
        Ok(chosen)
    }

    /// The scale and the output length of each chosen axis, given their input `lengths`.
    fn scales_and_lengths(&self, lengths: &[usize]) -> Result<Vec<(Fraction, usize)>, Error> {
        match (&self.sizes, self.scales.as_deref()) {
            // Opsets 11 and 12 require the `scales` input, and leave it empty to use `sizes`.
            (Some(sizes), None | Some([])) => {
                Error::check_count("sizes", lengths.len(), sizes.len())?;
                let keeps_aspect = self.aspect_policy != AspectPolicy::Stretch;
                if lengths
                    .iter()
                    .zip(sizes)
                    .any(|(&len, &size)| len == 0 && (size > 0 || keeps_aspect))
                {
                    return Err(Error::ResizeFromNothing {
                        lengths: lengths.to_vec(),
                        sizes: sizes.clone(),
                    });
                }
                let own =
                    lengths.iter().zip(sizes).map(|(&len, &size)| Fraction::new(size, len.max(1)));
                let shared = match self.aspect_policy {
                    AspectPolicy::Stretch => None,
                    AspectPolicy::NotLarger => own.clone().min_by(|a, b| a.compare(*b)),
                    AspectPolicy::NotSmaller => own.clone().max_by(|a, b| a.compare(*b)),
                };
                let scales = own.map(|own| shared.unwrap_or(own));
                Ok(scales
                    .zip(lengths)
                    .map(|(scale, &len)| (scale, scale.times(len, false)))
                    .collect())
            }
            (None, Some(scales)) => {
                Error::check_count("scales", lengths.len(), scales.len())?;
                if let Some(&scale) = scales.iter().find(|it| !(it.is_finite() && **it > 0.0)) {
                    return Err(Error::BadScale { scale });
                }
                let scales = scales.iter().map(|&scale| Fraction::simplest(scale));
                Ok(scales
                    .zip(lengths)
                    .map(|(scale, &len)| (scale, scale.times(len, true)))
                    .collect())
            }
            _ => Err(Error::SizesOrScales),
        }
    }

    /// The start and the end of the region of interest on each of the `count` chosen axes.
    fn rois(&self, count: usize) -> Result<Vec<(f64, f64)>, Error> {
        // Opsets 11 and 12 require the `roi` input, so an unused one may hold any placeholder.
        if self.roi.is_empty() || self.coordinates != Coordinates::TfCropAndResize {
            return Ok(vec![Axis::WHOLE; count]);
        }
        Error::check_count("roi", 2 * count, self.roi.len())?;
        self.roi.iter().try_for_each(|&value| Error::check_finite("roi", value.into()))?;
        let bound = |index: usize| {
            Fraction::simplest(self.roi[index]).to_f64().copysign(self.roi[index].into())
        };
        Ok((0..count).map(|axis| (bound(axis), bound(count + axis))).collect())
    }
}
