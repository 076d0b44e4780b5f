use std::mem;

use batch_structure::{Tensor, Tree};
use image_dataset::LabelColumn;
use ndarray::{Array1, Array2, Array4, ArrayView4, ArrayViewMut4};
use resample_ops::Rect;

use crate::loader::Buffer;
use crate::transform::{Choices, Varying};
use crate::{Error, Pixel};

const SHAPED: &str = "the buffer is at least as long as the shape needs";

/// The images and the labels `L` of one step, with a row for each sample that was not skipped.
///
/// Its memory goes back to the loader when it is dropped.
#[derive(Debug)]
pub struct Batch<T, L> {
    pub(crate) plan: sampling::Batch,
    pub(crate) pixels: Buffer<T>,
    pub(crate) shape: [usize; 4],
    pub(crate) labels: L,
    pub(crate) indices: Vec<usize>,
    pub(crate) choices: Vec<Choices>,
    pub(crate) varying: Varying,
    pub(crate) repeats: usize,
    pub(crate) skipped: Vec<Skipped>,
    /// For an export, the stamp of each sample of the plan.
    pub(crate) stamps: Vec<Option<u64>>,
}

/// A bad sample that [`OnError::Skip`](crate::OnError::Skip) has left out.
#[derive(Debug)]
pub struct Skipped {
    /// Which sample it is.
    pub index: usize,
    /// What is wrong with it.
    pub reason: Error,
}

impl<T: Pixel, L> Batch<T, L> {
    /// The pixels, in the transform's layout.
    #[expect(clippy::missing_panics_doc, reason = "the loader sizes the buffer")]
    pub fn images(&self) -> ArrayView4<'_, T> {
        ArrayView4::from_shape(self.shape, &self.pixels).expect(SHAPED)
    }

    /// The pixels, to change in place.
    #[expect(clippy::missing_panics_doc, reason = "the loader sizes the buffer")]
    pub fn images_mut(&mut self) -> ArrayViewMut4<'_, T> {
        ArrayViewMut4::from_shape(self.shape, &mut self.pixels).expect(SHAPED)
    }

    /// Keeps the pixels' memory, instead of giving it back to the loader.
    #[expect(clippy::missing_panics_doc, reason = "the loader sizes the buffer")]
    pub fn into_array(self) -> Array4<T> {
        let pixels = self.pixels.into_vec(self.shape.iter().product());
        Array4::from_shape_vec(self.shape, pixels).expect(SHAPED)
    }

    /// The labels, in whatever form the source gives them.
    pub const fn labels(&self) -> &L {
        &self.labels
    }

    /// Which samples these are.
    pub fn indices(&self) -> &[usize] {
        &self.indices
    }

    /// How many of the last rows are padding, already seen in this epoch.
    pub const fn repeats(&self) -> usize {
        self.repeats
    }

    /// The samples of the [`plan`](Self::plan) that have no row.
    pub fn skipped(&self) -> &[Skipped] {
        &self.skipped
    }

    /// Takes the [`skipped`](Self::skipped) samples out, to keep for longer than the batch.
    pub fn take_skipped(&mut self) -> Vec<Skipped> {
        mem::take(&mut self.skipped)
    }

    /// What the sampler asked for, with the epoch and the step.
    pub const fn plan(&self) -> &sampling::Batch {
        &self.plan
    }

    /// With a random crop, the part of each image that was taken.
    pub fn boxes(&self) -> Option<Vec<Rect<usize>>> {
        self.varying.crop.then(|| self.choices.iter().map(|it| it.crop).collect())
    }

    /// With a chance of flipping, whether each picture was.
    pub fn flipped(&self) -> Option<Vec<bool>> {
        self.varying.flipped.then(|| self.choices.iter().map(|it| it.flipped).collect())
    }

    /// With [`Fit::PadWidth`](crate::Fit::PadWidth), each picture's width without its padding.
    pub fn valid_widths(&self) -> Option<Vec<usize>> {
        self.varying.valid_width.then(|| self.choices.iter().map(|it| it.valid_width).collect())
    }

    /// All but the images and the labels, by name: `index`, and where they apply `box`, `flipped`,
    /// `valid_width` and `repeated`.
    pub fn fields(&self) -> impl Iterator<Item = (&'static str, Tensor<'static>)> + use<T, L> {
        let column = |numbers: &[usize]| numbers.iter().map(|&it| it as i64).collect::<Array1<_>>();
        let boxes = self.boxes().map(|boxes| {
            let edges =
                boxes.iter().map(|it| [it.left, it.top, it.right, it.bottom].map(|it| it as i64));
            Array2::from(edges.collect::<Vec<_>>()).into()
        });
        let rows = self.indices.len();
        let repeated = || Array1::from_shape_fn(rows, |row| row + self.repeats >= rows).into();
        let fields = [
            ("index", Some(column(&self.indices).into())),
            ("box", boxes),
            ("flipped", self.flipped().map(|flipped| Array1::from(flipped).into())),
            ("valid_width", self.valid_widths().map(|widths| column(&widths).into())),
            ("repeated", self.plan.may_repeat().then(repeated)),
        ];
        fields.into_iter().filter_map(|(name, field)| Some((name, field?)))
    }
}

impl<T: Pixel, L: Clone + Into<LabelColumn>> Batch<T, L> {
    /// The batch as a map that is ready to save: `image`, `label` if there is any, and then the
    /// [`fields`](Self::fields).
    pub fn into_tree(self) -> Tree {
        let (labels, fields) = (self.labels.clone().into(), self.fields());
        tree(self.into_array().into(), labels, fields)
    }

    /// As [`into_tree`](Self::into_tree), but borrowing the pixels.
    pub fn to_tree(&self) -> Tree<Tensor<'_>> {
        tree(self.images().into(), self.labels.clone().into(), self.fields())
    }
}

fn tree(
    image: Tensor<'_>,
    labels: LabelColumn,
    fields: impl Iterator<Item = (&'static str, Tensor<'static>)>,
) -> Tree<Tensor<'_>> {
    let label = match labels {
        LabelColumn::None => None,
        LabelColumn::Classes(ids) => Some(("label", Array1::from(ids).into())),
        LabelColumn::Texts(texts) => Some(("label", texts.into())),
    };
    let fields = fields.map(|(name, field)| (name, Tree::Array(field)));
    [("image", Tree::Array(image))].into_iter().chain(label).chain(fields).collect()
}
