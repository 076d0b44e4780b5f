//! The [`Source`] trait, through which a loader gets its samples.

mod dataset;

use std::path::Path;
use std::sync::Arc;

use augment::{Annotations, TargetKinds, Targets};
use image_dataset::ImageReader;
use sampling::Size;
use serde_json::{Map, Value};

use crate::{Error, Image, SourceError};

/// A collection of samples that a [`Loader`](crate::Loader) can read by index.
///
/// A sample is loaded in two stages. [`fetch`](Self::fetch) runs on the thread that iterates, so it
/// can use resources that belong to that thread, such as a Python interpreter. [`read`](Self::read)
/// then runs on a worker thread.
pub trait Source: Send + Sync + 'static {
    /// The value that `fetch` returns for one sample, and that the other methods receive.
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
    /// Any error makes this a [bad sample](crate::OnError), except
    /// [`Interrupted`](crate::Interrupted).
    fn fetch(&self, index: usize) -> Result<Self::Record, SourceError>;

    /// Returns the image of a sample.
    ///
    /// # Errors
    /// Any error makes this a [bad sample](crate::OnError).
    fn read<'a>(&'a self, record: &'a Self::Record) -> Result<Image<'a>, SourceError>;

    /// How many samples the source loads concurrently by itself, if `fetch` starts work in the
    /// background that `read` waits for. The default prefetch is then large enough to keep that
    /// many in flight.
    fn concurrent_reads(&self) -> usize {
        0
    }

    /// Collects the labels of a finished batch, on the thread that iterates. Skipped samples are
    /// not in `records`, so it may be empty.
    ///
    /// # Errors
    /// The loader returns any error in place of the batch.
    fn labels(&self, records: Vec<Self::Record>) -> Result<Self::Labels, SourceError>;

    /// A sample's annotations that steps must update along with its image, such as its text. It
    /// runs on a worker thread.
    ///
    /// # Errors
    /// Any error makes this a [bad sample](crate::OnError).
    fn annotations(&self, _record: &Self::Record) -> Result<Annotations, SourceError> {
        Ok(Annotations::default())
    }

    /// The boxes and the mask of a sample. `size` is the size of its image after EXIF orientation.
    /// It runs on a worker thread, and can pass `reader` to [`read_mask`](crate::read_mask).
    ///
    /// # Errors
    /// [`Error::Source`] or a decoding error makes this a [bad sample](crate::OnError).
    fn targets(
        &self,
        _record: &Self::Record,
        _size: Size,
        _reader: &ImageReader,
    ) -> Result<Targets, Error> {
        Ok(Targets::default())
    }

    /// Which kinds of [`targets`](Self::targets) the samples have. A source with targets must
    /// report them here, at the latest after its first `fetch`.
    fn target_kinds(&self) -> TargetKinds {
        TargetKinds::default()
    }

    /// The class id of a sample, if it has one. It is needed only for
    /// [mixing](crate::LoaderBuilder::mix).
    fn class(&self, _record: &Self::Record) -> Option<i64> {
        None
    }

    /// A value that changes whenever the image of sample `index` may have changed, such as a hash
    /// of its file's size and timestamps. An [`Export`](crate::Export) rewrites a batch if the
    /// stamp of any of its samples has changed.
    fn stamp(&self, _index: usize) -> Option<u64> {
        None
    }

    /// A hash of which sample each index refers to. It should stay the same when the data is moved.
    /// A loader rejects a checkpoint that was taken with a different fingerprint.
    fn fingerprint(&self) -> Option<u64> {
        None
    }

    /// JSON fields that identify this data. An [`Export`](crate::Export) stores them, and refuses
    /// to reuse a folder that was written from data with another description.
    fn description(&self) -> Map<String, Value> {
        Map::new()
    }

    /// The folder that was scanned for images, if any. An [`Export`](crate::Export) refuses to
    /// write inside it, since its preview would become a sample.
    fn folder(&self) -> Option<&Path> {
        None
    }
}

/// Lets several loaders share one source.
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
