use std::marker::PhantomData;
use std::mem;

use augment::Annotations;
use augment::text::{Encoded, Encoder};
use batch_structure::{Element, Tensor, Tree};
use image_dataset::LabelColumn;
use ndarray::{Array1, Array2, Array4, ArrayD, ArrayView2, ArrayView4, ArrayViewMut4};
use resample_ops::Rect;

use crate::targets::TargetLayout;
use crate::text::encoded_fields;
use crate::transform::Choices;
use crate::{Error, Images, Pixel};

const TYPED: &str = "a batch has at least one view, and all are of its pixel type";

/// The images and the labels `L` of one step, with a row for each sample that was not skipped.
///
/// Its memory goes back to the loader when it is dropped.
#[derive(Debug)]
pub struct Batch<T, L> {
    pub(crate) contents: Contents<L>,
    pub(crate) pixel: PhantomData<fn() -> T>,
}

#[derive(Debug)]
pub(crate) struct Contents<L> {
    pub(crate) plan: sampling::Batch,
    pub(crate) views: Vec<Images>,
    pub(crate) is_list: bool,
    pub(crate) labels: L,
    pub(crate) mixed_labels: Option<Array2<f32>>,
    pub(crate) annotations: Vec<Annotations>,
    pub(crate) targets: TargetLayout,
    /// Whether the transform joins or encodes texts.
    pub(crate) uses_text: bool,
    /// The transform's encoder, and what it made of each sample's text.
    pub(crate) encoded: Option<(Encoder, Vec<Encoded>)>,
    pub(crate) indices: Vec<usize>,
    /// For each row, the choices of each view.
    pub(crate) choices: Vec<Choices>,
    /// Which choices each view has, which an empty batch must know too.
    pub(crate) varying: Vec<Choices>,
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

#[expect(clippy::missing_panics_doc, reason = "the loader gives a batch its views")]
impl<T: Pixel, L> Batch<T, L> {
    /// The pixels, in the transform's layout. Of several views, these are the first's.
    pub fn images(&self) -> ArrayView4<'_, T> {
        self.views().next().expect(TYPED)
    }

    /// The pixels, to change in place.
    pub fn images_mut(&mut self) -> ArrayViewMut4<'_, T> {
        self.contents.views[0].view_mut().expect(TYPED)
    }

    /// Keeps the pixels' memory, instead of giving it back to the loader.
    pub fn into_array(mut self) -> Array4<T> {
        self.contents.views.swap_remove(0).into_array().expect(TYPED)
    }

    /// The shape of [`images`](Self::images): (samples, channels, height, width), or with the
    /// channels last for [`Layout::Hwc`](resample_ops::Layout::Hwc).
    pub fn shape(&self) -> [usize; 4] {
        self.images().dim().into()
    }

    /// The [`images`](Self::images) as one slice in row-major order. With [`shape`](Self::shape),
    /// this is what tensor libraries take.
    pub fn as_slice(&self) -> &[T] {
        self.images().to_slice().expect("a batch's pixels are contiguous")
    }

    /// Converts the batch into its pixels in row-major order and their [`shape`](Self::shape). The
    /// vector takes over the batch's memory, so the loader has to allocate more.
    pub fn into_vec_and_shape(self) -> (Vec<T>, [usize; 4]) {
        let shape = self.shape();
        (self.into_array().into_raw_vec_and_offset().0, shape)
    }

    /// The pixels of each view, in the order of the transforms.
    pub fn views(&self) -> impl Iterator<Item = ArrayView4<'_, T>> {
        self.contents.views.iter().filter_map(Images::view)
    }
}

impl<T, L> Batch<T, L> {
    /// The pixels of each view, whatever their type, to keep apart from the rest of the batch.
    pub fn into_views(self) -> Vec<Images> {
        self.contents.views
    }

    /// Whether there are any views, as there are unless the loader was given
    /// [none](crate::Views::none).
    pub const fn has_images(&self) -> bool {
        !self.contents.varying.is_empty()
    }

    /// Whether the loader was given a list of transforms, however short.
    #[doc(hidden)]
    pub const fn has_list_of_views(&self) -> bool {
        self.contents.is_list
    }

    /// The labels, in whatever form the source gives them.
    pub const fn labels(&self) -> &L {
        &self.contents.labels
    }

    /// With [mixing](crate::LoaderBuilder::mix), each class's share of each sample.
    pub fn mixed_labels(&self) -> Option<ArrayView2<'_, f32>> {
        self.contents.mixed_labels.as_ref().map(|labels| labels.view())
    }

    /// Each sample's annotations, as the steps of the first view left them.
    pub fn annotations(&self) -> &[Annotations] {
        &self.contents.annotations
    }

    /// Whichever targets the samples have, as arrays by name: `boxes` and `box_labels`, which are
    /// padded with 0 and -1, and `mask`.
    pub fn targets(&self) -> Vec<(&'static str, Tree)> {
        self.contents.targets.stack(self.annotations())
    }

    /// If the transform joins or encodes texts, the one that each picture now shows. These stand in
    /// place of the source's [labels](Self::labels).
    pub fn texts(&self) -> Option<Vec<String>> {
        let texts = self.annotations().iter().map(|it| it.text.clone().unwrap_or_default());
        self.contents.uses_text.then(|| texts.collect())
    }

    /// Which samples these are.
    pub fn indices(&self) -> &[usize] {
        &self.contents.indices
    }

    /// How many of the last rows are padding, already seen in this epoch.
    pub const fn repeats(&self) -> usize {
        self.contents.repeats
    }

    /// The samples of the [`plan`](Self::plan) that have no row.
    pub fn skipped(&self) -> &[Skipped] {
        &self.contents.skipped
    }

    /// Takes the [`skipped`](Self::skipped) samples out, to keep for longer than the batch.
    pub fn take_skipped(&mut self) -> Vec<Skipped> {
        mem::take(&mut self.contents.skipped)
    }

    /// What the sampler asked for, with the epoch and the step.
    pub const fn plan(&self) -> &sampling::Batch {
        &self.contents.plan
    }

    /// With [`Fit::RandomCrop`](crate::Fit::RandomCrop), the part of each image that was taken.
    ///
    /// Here and in the next two methods, every view must have the setting, and each sample has an
    /// entry for each view.
    pub fn boxes(&self) -> Option<Vec<Rect<usize>>> {
        self.chosen(|choices| choices.crop)
    }

    /// With a chance of [flipping](crate::Transform::flip), whether each picture was.
    pub fn flipped(&self) -> Option<Vec<bool>> {
        self.chosen(|choices| choices.flipped)
    }

    /// With [`Fit::PadWidth`](crate::Fit::PadWidth) or the step of that name, each picture's width
    /// without its padding.
    pub fn valid_widths(&self) -> Option<Vec<usize>> {
        self.chosen(|choices| choices.valid_width)
    }

    /// All but the images and the labels, by name: `index`, and where they apply `box`, `flipped`,
    /// `valid_width` and `repeated`. With a list of views, the middle three have an axis for them.
    ///
    /// An [encoder](crate::Transform::encoder) adds a key such as `label_ctc` for each of its
    /// encodings, and `length`.
    pub fn fields(&self) -> impl Iterator<Item = (&'static str, Tensor<'static>)> + use<T, L> {
        let numbers = |it: &[usize]| it.iter().map(|&it| it as i64).collect::<Vec<_>>();
        let edges = |it: Rect<usize>| [it.left, it.top, it.right, it.bottom].map(|it| it as i64);
        let boxes = self.boxes().map(|boxes| boxes.into_iter().flat_map(edges).collect());
        let rows = self.indices().len();
        let repeated = || Array1::from_shape_fn(rows, |row| row + self.repeats() >= rows).into();
        let fields = [
            ("index", Some(Array1::from(numbers(self.indices())).into())),
            ("box", boxes.and_then(|edges| self.by_view(edges, Some(4)))),
            ("flipped", self.flipped().and_then(|flipped| self.by_view(flipped, None))),
            ("valid_width", self.valid_widths().and_then(|it| self.by_view(numbers(&it), None))),
            ("repeated", self.plan().may_repeat().then(repeated)),
        ];
        let encoded = self.contents.encoded.as_ref();
        let encoded = encoded.map(|(encoder, labels)| encoded_fields(encoder, labels));
        let fields = fields.into_iter().filter_map(|(name, field)| Some((name, field?)));
        encoded.into_iter().flatten().chain(fields)
    }

    fn chosen<V>(&self, choice: impl Fn(&Choices) -> Option<V>) -> Option<Vec<V>> {
        let Contents { choices, varying, .. } = &self.contents;
        let is_in_all = self.has_images() && varying.iter().all(|view| choice(view).is_some());
        is_in_all.then(|| choices.iter().filter_map(choice).collect())
    }

    /// Shapes `values` as (rows, views, `last_axis`), less the axes that there are not.
    fn by_view<V: Element>(
        &self,
        values: Vec<V>,
        last_axis: Option<usize>,
    ) -> Option<Tensor<'static>> {
        let views = self.contents.is_list.then_some(self.contents.views.len());
        let shape: Vec<_> =
            [Some(self.indices().len()), views, last_axis].into_iter().flatten().collect();
        ArrayD::from_shape_vec(shape, values).ok().map(Tensor::from)
    }
}

impl<T, L: Clone + Into<LabelColumn>> Batch<T, L> {
    /// The batch as a map that is ready to save: `image`, `label` if there is any, the
    /// [`targets`](Self::targets), and then the
    /// [`fields`](Self::fields).
    pub fn into_tree(mut self) -> Tree {
        let rest: Vec<_> = self.all_but_images().collect();
        let views = mem::take(&mut self.contents.views).into_iter().map(Images::into_tensor);
        [self.image_entry(views)].into_iter().chain(rest).collect()
    }

    /// As [`into_tree`](Self::into_tree), but borrowing the pixels.
    pub fn to_tree(&self) -> Tree<Tensor<'_>> {
        let views = self.contents.views.iter().map(Images::tensor);
        [self.image_entry(views)].into_iter().chain(self.all_but_images()).collect()
    }

    fn image_entry<'a>(&self, views: impl Iterator<Item = Tensor<'a>>) -> Entry<'a> {
        let mut views: Vec<_> = views.collect();
        let is_list = self.contents.is_list || views.is_empty();
        ("image", if is_list { views.into() } else { views.swap_remove(0).into() })
    }

    fn all_but_images<'a>(&self) -> impl Iterator<Item = Entry<'a>> {
        let labels = self.texts().map_or_else(|| self.labels().clone().into(), LabelColumn::Texts);
        let label = match (&self.contents.mixed_labels, labels) {
            (Some(shares), _) => Some(shares.clone().into()),
            (None, LabelColumn::None) => None,
            (None, LabelColumn::Classes(ids)) => Some(Array1::from(ids).into()),
            (None, LabelColumn::Texts(texts)) => Some(texts.into()),
            (None, LabelColumn::Floats(floats)) => Some(floats.into_array().into()),
        };
        let fields = self.fields().map(|(name, field)| (name, Tree::Array(field)));
        label.map(|label| ("label", label)).into_iter().chain(self.targets()).chain(fields)
    }
}

type Entry<'a> = (&'static str, Tree<Tensor<'a>>);
