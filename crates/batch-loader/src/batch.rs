use batch_structure::{Tensor, Tree};
use image_dataset::LabelColumn;
use ndarray::{Array1, Array2, Array4, ArrayView4, ArrayViewMut4};
use resample_ops::Rect;

use crate::Pixel;
use crate::loader::Buffer;
use crate::transform::Choices;

const SHAPED: &str = "the buffer is at least as long as the shape needs";

/// The images and the labels `L` of one step, with a row for each sample.
///
/// Its memory goes back to the loader when it is dropped.
#[derive(Debug)]
pub struct Batch<T, L> {
    pub(crate) plan: sampling::Batch,
    pub(crate) pixels: Buffer<T>,
    pub(crate) shape: [usize; 4],
    pub(crate) labels: L,
    pub(crate) choices: Vec<Choices>,
    pub(crate) may_repeat: bool,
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
        self.plan.indices()
    }

    /// What the sampler asked for: the epoch, the step, and which samples are repeats.
    pub const fn plan(&self) -> &sampling::Batch {
        &self.plan
    }

    /// With a random crop, the part of each image that was taken.
    pub fn boxes(&self) -> Option<Vec<Rect<usize>>> {
        self.choices.iter().map(|choices| choices.crop).collect()
    }

    /// With a chance of flipping, whether each picture was.
    pub fn flipped(&self) -> Option<Vec<bool>> {
        self.choices.iter().map(|choices| choices.flipped).collect()
    }

    /// With [`Fit::PadWidth`](crate::Fit::PadWidth), each picture's width without its padding.
    pub fn valid_widths(&self) -> Option<Vec<usize>> {
        self.choices.iter().map(|choices| choices.valid_width).collect()
    }
}

impl<T: Pixel, L: Clone + Into<LabelColumn>> Batch<T, L> {
    /// The batch as a map that is ready to save: `image`, and then the [`fields`](Self::fields).
    pub fn into_tree(self) -> Tree {
        let fields = self.fields();
        with_image(self.into_array().into(), fields)
    }

    /// As [`into_tree`](Self::into_tree), but borrowing the pixels.
    pub fn to_tree(&self) -> Tree<Tensor<'_>> {
        with_image(self.images().into(), self.fields())
    }

    /// All but the images, by name: `label` if there is any, `index`, and where they apply `box`,
    /// `flipped`, `valid_width` and `repeated`.
    pub fn fields(&self) -> Vec<(&'static str, Tree)> {
        let column = |numbers: &[usize]| numbers.iter().map(|&it| it as i64).collect::<Array1<_>>();
        let label = match self.labels.clone().into() {
            LabelColumn::None => None,
            LabelColumn::Classes(ids) => Some(Array1::from(ids).into()),
            LabelColumn::Texts(texts) => Some(texts.into()),
        };
        let boxes = self.boxes().map(|boxes| {
            let edges =
                boxes.iter().map(|it| [it.left, it.top, it.right, it.bottom].map(|it| it as i64));
            Array2::from(edges.collect::<Vec<_>>()).into()
        });
        let repeated = self.may_repeat.then(|| {
            let rows = self.indices().len();
            Array1::from_shape_fn(rows, |row| row + self.plan.repeats() >= rows).into()
        });
        let fields = [
            ("label", label),
            ("index", Some(column(self.indices()).into())),
            ("box", boxes),
            ("flipped", self.flipped().map(|flipped| Array1::from(flipped).into())),
            ("valid_width", self.valid_widths().map(|widths| column(&widths).into())),
            ("repeated", repeated),
        ];
        fields.into_iter().filter_map(|(name, field)| Some((name, field?))).collect()
    }
}

fn with_image<'a>(image: Tensor<'a>, fields: Vec<(&str, Tree<Tensor<'a>>)>) -> Tree<Tensor<'a>> {
    [("image", Tree::Array(image))].into_iter().chain(fields).collect()
}
