//! Reads masks, and stacks the boxes and masks (the *targets*) of a batch into arrays.

use std::ops::Deref;

use augment::{Annotations, Boxes, Mask, TargetKinds};
use batch_structure::{Padded, Tensor, Tree};
use image_dataset::{ImageReader, MaskNumbers};
use ndarray::{Array2, Array3, ArrayRef2, Axis};
use sampling::Size;

use crate::{Error, Image};

/// The label of the padding rows that give every sample the same number of boxes.
const NO_LABEL: i64 = -1;

/// Reads a segmentation mask: one class id for each pixel. Palette indices and 16-bit values are
/// returned as they are stored.
///
/// # Errors
/// If it cannot be read or decoded, or has several channels.
pub fn read_mask(image: &Image<'_>, reader: &ImageReader) -> Result<Mask, Error> {
    Ok(match image {
        Image::File(path) => to_mask(reader.read_mask(path).map_err(image_dataset::Error::from)?),
        Image::Encoded(bytes) => to_mask(reader.decode_mask(bytes).map_err(Error::DecodeMask)?),
        Image::Member(member) => {
            let numbers = reader.decode_mask(&member.read_for(reader)?);
            to_mask(numbers.map_err(|it| image_dataset::Error::from(it.in_file(member.path())))?)
        }
        Image::Pixels(pixels) => match pixels.dim().2 {
            1 => pixels.index_axis(Axis(2), 0).to_owned().into(),
            channels => {
                return Err(Error::DecodeMask(image_dataset::DecodeError::NotAMask { channels }));
            }
        },
        #[cfg(feature = "image")]
        Image::Dynamic(image) => {
            to_mask(crate::input::dynamic::mask(image).map_err(Error::DecodeMask)?)
        }
    })
}

pub(crate) fn to_mask(numbers: MaskNumbers) -> Mask {
    match numbers {
        MaskNumbers::U8(numbers) => numbers.into(),
        MaskNumbers::U16(numbers) => numbers.mapv(i32::from).into(),
    }
}

/// Which targets a batch has, and the size of its masks.
#[derive(Debug, Clone, Copy)]
pub(crate) struct TargetLayout {
    kinds: TargetKinds,
    mask_size: Size,
    /// Whether the targets were transformed with their images, rather than passed through
    /// unchanged.
    pub(crate) were_transformed: bool,
}

impl TargetLayout {
    /// Checks that all `samples` have the same kinds of targets and the same mask size. An empty
    /// batch uses the source's `kinds` and the images' `size` instead.
    pub(crate) fn of(
        samples: &[Annotations],
        kinds: TargetKinds,
        size: Option<Size>,
        were_transformed: bool,
    ) -> Result<Self, Error> {
        let kinds = samples.first().map_or(kinds, |first| first.targets.kinds());
        if samples.iter().any(|sample| sample.targets.kinds() != kinds) {
            return Err(augment::Error::UnlikeTargets.into());
        }
        let mut sizes = samples.iter().filter_map(|it| it.targets.mask.as_ref().map(Mask::size));
        let mask_size = sizes.next().or(size).unwrap_or(Size::square(0));
        match sizes.find(|&other| other != mask_size) {
            Some(other) => Err(Error::UnlikeMasks { first: mask_size, other }),
            None => Ok(Self { kinds, mask_size, were_transformed }),
        }
    }

    pub(crate) fn stack(
        self,
        samples: &[Annotations],
    ) -> Vec<(&'static str, Tree<Tensor<'static>>)> {
        let boxes: Vec<_> = samples.iter().filter_map(|it| it.targets.boxes.as_ref()).collect();
        let masks: Vec<_> = samples.iter().filter_map(|it| it.targets.mask.as_ref()).collect();
        let fields = [
            self.kinds.boxes.then(|| ("boxes", pad_edges(&boxes))),
            self.kinds.box_labels.then(|| ("box_labels", pad_labels(&boxes))),
            self.kinds.mask.then(|| ("mask", stack_masks(&masks, self.mask_size))),
        ];
        fields.into_iter().flatten().collect()
    }
}

fn most_boxes(samples: &[&Boxes]) -> usize {
    samples.iter().map(|boxes| boxes.edges().len()).max().unwrap_or(0)
}

fn pad_edges(samples: &[&Boxes]) -> Tree {
    let edge = |(row, number, side): (usize, usize, usize)| {
        samples[row].edges().get(number).map_or(0.0, |edges| edges[side] as f32)
    };
    let data = Array3::from_shape_fn((samples.len(), most_boxes(samples), 4), edge);
    let shapes: Vec<_> = samples.iter().map(|boxes| [boxes.edges().len() as i64, 4]).collect();
    Padded { data: data.into(), shapes: Array2::from(shapes).into() }.into()
}

fn pad_labels(samples: &[&Boxes]) -> Tree {
    let label = |(row, number): (usize, usize)| {
        samples[row].labels().and_then(|labels| labels.get(number).copied()).unwrap_or(NO_LABEL)
    };
    let data = Array2::from_shape_fn((samples.len(), most_boxes(samples)), label);
    let shapes: Vec<_> = samples.iter().map(|boxes| [boxes.edges().len() as i64]).collect();
    Padded { data: data.into(), shapes: Array2::from(shapes).into() }.into()
}

/// Stacks the masks into one array, which is `u8` if every mask is, and `i32` otherwise.
fn stack_masks(masks: &[&Mask], size: Size) -> Tree {
    fn stack<T: Clone + Default>(
        size: Size,
        masks: impl ExactSizeIterator<Item: Deref<Target = ArrayRef2<T>>>,
    ) -> Array3<T> {
        let mut stacked = Array3::from_elem((masks.len(), size.height, size.width), T::default());
        for (mut row, mask) in stacked.outer_iter_mut().zip(masks) {
            row.assign(&mask);
        }
        stacked
    }
    match masks.iter().map(|mask| mask.as_u8()).collect::<Option<Vec<_>>>() {
        Some(narrow) => stack(size, narrow.into_iter()).into(),
        None => stack(size, masks.iter().map(|mask| mask.to_i32())).into(),
    }
}
