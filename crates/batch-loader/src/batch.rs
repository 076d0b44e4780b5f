//! A finished batch: its pixels, its labels and the other fields that describe its samples.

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

const HAS_TYPED_VIEW: &str = "a batch has at least one view, and all are of its pixel type";

/// One training step's images, with pixels of type `T`, and its labels of type `L`. Each sample
/// that was not skipped has one row.
///
/// When the batch is dropped, the loader reuses its pixel buffer for a later batch.
#[derive(Debug)]
pub struct Batch<T, L> {
    pub(crate) contents: Contents<L>,
    pub(crate) pixel: PhantomData<fn() -> T>,
}

/// The data of a [`Batch`]. It does not depend on the pixel type, so the loader is compiled once.
#[derive(Debug)]
pub(crate) struct Contents<L> {
    pub(crate) plan: sampling::Batch,
    /// The pixels of each view. A view is the output of one of the loader's transforms.
    pub(crate) views: Vec<Images>,
    /// Whether the loader was given a list of transforms rather than a single one.
    pub(crate) is_list: bool,
    pub(crate) labels: L,
    pub(crate) mixed_labels: Option<Array2<f32>>,
    pub(crate) annotations: Vec<Annotations>,
    pub(crate) targets: TargetLayout,
    /// Whether the transform joins text labels or encodes them as ids.
    pub(crate) uses_text: bool,
    /// The transform's text encoder, if it has one, and each sample's encoded label.
    pub(crate) encoded: Option<(Encoder, Vec<Encoded>)>,
    pub(crate) indices: Vec<usize>,
    /// The random choices of each view of each sample, in (sample, view) order.
    pub(crate) choices: Vec<Choices>,
    /// For each view, which fields of [`Choices`] it reports. An empty batch needs this to have the
    /// same fields as the others.
    pub(crate) choice_kinds: Vec<Choices>,
    pub(crate) repeats: usize,
    pub(crate) skipped: Vec<Skipped>,
    /// The [`Source::stamp`](crate::Source::stamp) of each planned sample. Only exports collect
    /// them.
    pub(crate) stamps: Vec<Option<u64>>,
}

/// A bad sample that [`OnError::Skip`](crate::OnError::Skip) has left out.
#[derive(Debug)]
pub struct Skipped {
    /// The sample's index in the source.
    pub index: usize,
    /// Why the sample could not be loaded.
    pub reason: Error,
}

#[expect(clippy::missing_panics_doc, reason = "the loader gives a batch its views")]
impl<T: Pixel, L> Batch<T, L> {
    /// The pixels, in the transform's layout. With several [views](Self::views), this is the first
    /// one.
    pub fn images(&self) -> ArrayView4<'_, T> {
        self.views().next().expect(HAS_TYPED_VIEW)
    }

    /// A mutable view of [`images`](Self::images).
    pub fn images_mut(&mut self) -> ArrayViewMut4<'_, T> {
        self.contents.views[0].view_mut().expect(HAS_TYPED_VIEW)
    }

    /// Converts the batch into an owned array of its [`images`](Self::images). The array takes over
    /// the batch's memory, so the loader has to allocate more.
    pub fn into_array(mut self) -> Array4<T> {
        self.contents.views.swap_remove(0).into_array().expect(HAS_TYPED_VIEW)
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
    /// Converts the batch into the pixels of each view, which may have different pixel types.
    pub fn into_views(self) -> Vec<Images> {
        self.contents.views
    }

    /// Whether the batch has images. It has none only if the loader was given
    /// [`Views::none`](crate::Views::none).
    pub const fn has_images(&self) -> bool {
        !self.contents.choice_kinds.is_empty()
    }

    /// Whether the loader was given a list of transforms, even a list of one.
    #[doc(hidden)]
    pub const fn has_list_of_views(&self) -> bool {
        self.contents.is_list
    }

    /// The labels, in whatever form the source gives them.
    pub const fn labels(&self) -> &L {
        &self.contents.labels
    }

    /// The soft labels from [mixing](crate::LoaderBuilder::mix), with the shape (samples, classes).
    pub fn mixed_labels(&self) -> Option<ArrayView2<'_, f32>> {
        self.contents.mixed_labels.as_ref().map(|labels| labels.view())
    }

    /// Each sample's boxes, mask and text, after the first view's steps have been applied to them.
    pub fn annotations(&self) -> &[Annotations] {
        &self.contents.annotations
    }

    /// The samples' boxes and masks as named arrays, if they have any: `boxes` (padded with 0),
    /// `box_labels` (padded with -1) and `mask`.
    pub fn targets(&self) -> Vec<(&'static str, Tree)> {
        self.contents.targets.stack(self.annotations())
    }

    /// The text that each image shows, if the transform joins or encodes texts. Joining changes the
    /// text, so use these instead of the source's [labels](Self::labels).
    pub fn texts(&self) -> Option<Vec<String>> {
        let texts = self.annotations().iter().map(|it| it.text.clone().unwrap_or_default());
        self.contents.uses_text.then(|| texts.collect())
    }

    /// The index in the source of each row's sample.
    pub fn indices(&self) -> &[usize] {
        &self.contents.indices
    }

    /// How many rows at the end are padding, that is, repeats of samples from earlier in this
    /// epoch.
    pub const fn repeats(&self) -> usize {
        self.contents.repeats
    }

    /// The samples of the [`plan`](Self::plan) that could not be loaded, and so have no row.
    pub fn skipped(&self) -> &[Skipped] {
        &self.contents.skipped
    }

    /// Moves the [`skipped`](Self::skipped) samples out of the batch, so that they can outlive it.
    pub fn take_skipped(&mut self) -> Vec<Skipped> {
        mem::take(&mut self.contents.skipped)
    }

    /// The sampler's description of this batch: its epoch, its step and the indices to load.
    pub const fn plan(&self) -> &sampling::Batch {
        &self.contents.plan
    }

    /// The crop box in each source image, if the fit is
    /// [`Fit::RandomCrop`](crate::Fit::RandomCrop).
    ///
    /// With several views, the entries are in (sample, view) order, and the result is `None` unless
    /// every view has the setting.
    pub fn boxes(&self) -> Option<Vec<Rect<usize>>> {
        self.chosen(|choices| choices.crop)
    }

    /// Whether each image was mirrored, if the transform has a [`flip`](crate::Transform::flip)
    /// probability. Several views are treated as in [`boxes`](Self::boxes).
    pub fn flipped(&self) -> Option<Vec<bool>> {
        self.chosen(|choices| choices.flipped)
    }

    /// Each image's width without its padding, if the transform uses
    /// [`Fit::PadWidth`](crate::Fit::PadWidth) or the `PadWidth` step. Several views are treated as
    /// in [`boxes`](Self::boxes).
    pub fn valid_widths(&self) -> Option<Vec<usize>> {
        self.chosen(|choices| choices.valid_width)
    }

    /// The batch's other fields as named arrays: `index`, and where they apply `box`, `flipped`,
    /// `valid_width` and `repeated`. With a list of transforms, `box`, `flipped` and `valid_width`
    /// have a second axis for the views.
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

    /// Collects one field of every sample's [`Choices`], or returns `None` if a view lacks that
    /// field.
    fn chosen<V>(&self, choice: impl Fn(&Choices) -> Option<V>) -> Option<Vec<V>> {
        let Contents { choices, choice_kinds, .. } = &self.contents;
        let is_in_all = self.has_images() && choice_kinds.iter().all(|view| choice(view).is_some());
        is_in_all.then(|| choices.iter().filter_map(choice).collect())
    }

    /// Reshapes `values` to (samples, views, `last_axis`). The views axis is left out for a single
    /// transform, and the last axis if it is `None`.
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
    /// Converts the batch into a map that can be saved. Its keys are `image`, `label` if there are
    /// labels, the [`targets`](Self::targets) and the [`fields`](Self::fields).
    pub fn into_tree(mut self) -> Tree {
        let rest: Vec<_> = self.all_but_images().collect();
        let views = mem::take(&mut self.contents.views).into_iter().map(Images::into_tensor);
        [self.image_entry(views)].into_iter().chain(rest).collect()
    }

    /// Like [`into_tree`](Self::into_tree), but borrows the pixels.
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
