mod dataset;

use std::path::Path;
use std::sync::Arc;

use augment::{Annotations, TargetKinds, Targets};
use image_dataset::ImageReader;
use sampling::Size;
use serde_json::{Map, Value};

use crate::{Error, Image, SourceError};

/// Where a [`Loader`](crate::Loader) gets its samples.
///
/// A sample comes in two steps. [`fetch`](Self::fetch) runs on the thread that iterates, so it can
/// use what only that thread may, such as an interpreter. [`read`](Self::read) runs on a worker.
pub trait Source: Send + Sync + 'static {
    /// What `fetch` hands to `read`.
    type Record: Send + Sync + 'static;
    /// The labels of one batch.
    type Labels;

    /// How many samples there are.
    fn len(&self) -> usize;

    /// Whether there are no samples.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Looks up sample number `index`, which is below [`len`](Self::len).
    ///
    /// # Errors
    /// Any, which makes it a [bad sample](crate::OnError), or [`Interrupted`].
    fn fetch(&self, index: usize) -> Result<Self::Record, SourceError>;

    /// Gives the image of a sample.
    ///
    /// # Errors
    /// Any, which makes it a [bad sample](crate::OnError).
    fn read<'a>(&'a self, record: &'a Self::Record) -> Result<Image<'a>, SourceError>;

    /// How many samples the source works on at once by itself, between `fetch` and `read`. By
    /// default the loader fetches far enough ahead to keep that many under way.
    fn concurrent_reads(&self) -> usize {
        0
    }

    /// Gathers the labels of a finished batch, on the thread that iterates. Skipped samples have
    /// no record here, so there may be none.
    ///
    /// # Errors
    /// Any. The loader returns it in place of the batch.
    fn labels(&self, records: Vec<Self::Record>) -> Result<Self::Labels, SourceError>;

    /// What steps are to keep in line with the image of a sample. It runs on a worker.
    ///
    /// # Errors
    /// Any, which makes it a [bad sample](crate::OnError).
    fn annotations(&self, _record: &Self::Record) -> Result<Annotations, SourceError> {
        Ok(Annotations::default())
    }

    /// The boxes and the mask of a sample whose image is displayed at `size`. It runs on a worker,
    /// and can [read a mask](crate::read_mask) with the transform's `reader`.
    ///
    /// # Errors
    /// Any, such as [`Error::Source`], which makes it a [bad sample](crate::OnError).
    fn targets(
        &self,
        _record: &Self::Record,
        _size: Size,
        _reader: &ImageReader,
    ) -> Result<Targets, Error> {
        Ok(Targets::default())
    }

    /// Which [`targets`](Self::targets) the samples have. A source that has any must say so, at the
    /// latest once it has fetched one.
    fn target_kinds(&self) -> TargetKinds {
        TargetKinds::default()
    }

    /// The class number of a sample, if it has one. Only [mixing](crate::LoaderBuilder::mix) asks.
    fn class(&self, _record: &Self::Record) -> Option<i64> {
        None
    }

    /// A number that differs whenever the image of sample number `index` may, if there is one. An
    /// [`Export`](crate::Export) makes a batch again if it was made from images with other stamps.
    fn stamp(&self, _index: usize) -> Option<u64> {
        None
    }

    /// A hash of which sample each index stands for, wherever the data lies. A checkpoint is
    /// refused by a source with another.
    fn fingerprint(&self) -> Option<u64> {
        None
    }

    /// What tells this data from other data. An [`Export`](crate::Export) refuses a folder that was
    /// written with another description.
    fn description(&self) -> Map<String, Value> {
        Map::new()
    }

    /// The folder in which any new image would become a sample, if there is one. An
    /// [`Export`](crate::Export) refuses to write inside it.
    fn folder(&self) -> Option<&Path> {
        None
    }
}

/// So that several loaders can share one source.
impl<S: Source> Source for Arc<S> {
    type Record = S::Record;
    type Labels = S::Labels;

    fn len(&self) -> usize {
        S::len(self)
    }

    fn fetch(&self, index: usize) -> Result<S::Record, SourceError> {
        S::fetch(self, index)
    }

    fn read<'a>(&'a self, record: &'a S::Record) -> Result<Image<'a>, SourceError> {
        S::read(self, record)
    }

    fn concurrent_reads(&self) -> usize {
        S::concurrent_reads(self)
    }

    fn labels(&self, records: Vec<S::Record>) -> Result<S::Labels, SourceError> {
        S::labels(self, records)
    }

    fn annotations(&self, record: &S::Record) -> Result<Annotations, SourceError> {
        S::annotations(self, record)
    }

    fn targets(
        &self,
        record: &S::Record,
        size: Size,
        reader: &ImageReader,
    ) -> Result<Targets, Error> {
        S::targets(self, record, size, reader)
    }

    fn target_kinds(&self) -> TargetKinds {
        S::target_kinds(self)
    }

    fn class(&self, record: &S::Record) -> Option<i64> {
        S::class(self, record)
    }

    fn stamp(&self, index: usize) -> Option<u64> {
        S::stamp(self, index)
    }

    fn fingerprint(&self) -> Option<u64> {
        S::fingerprint(self)
    }

    fn description(&self) -> Map<String, Value> {
        S::description(self)
    }

    fn folder(&self) -> Option<&Path> {
        S::folder(self)
    }
}
