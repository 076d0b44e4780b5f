//! Finds the aspect ratio of each sample without decoding its image.

use std::ops::ControlFlow;

use super::ImageDataset;
use super::files::{List, Paths};
use crate::{Error, ImageReader, Location, Progress, threads};

impl<L: Sync> ImageDataset<L> {
    /// Each sample's width over its height, as displayed. It comes from the list's size columns, or
    /// else from the image's header. Headers are read on all cores, and a file that is not an image
    /// counts as 1.
    ///
    /// # Errors
    /// [`Error::Io`] for the first file that cannot be read. Such a file gets no default ratio,
    /// because another rank might be able to read it, and all ranks must get the same numbers.
    pub fn aspect_ratios(&self) -> Result<Vec<f64>, Error> {
        self.aspect_ratios_with(|_| ControlFlow::Continue(()))
    }

    /// Like [`aspect_ratios`](Self::aspect_ratios), but calls `progress` on this thread.
    ///
    /// # Errors
    /// As for [`aspect_ratios`](Self::aspect_ratios), or [`Error::Stopped`] if `progress` returns
    /// `Break`.
    pub fn aspect_ratios_with(
        &self,
        progress: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Vec<f64>, Error> {
        let mut ratios = Vec::with_capacity(self.len());
        let ratio = |(): &mut (), index| self.aspect_ratio(index);
        let keep = |_, ratio: Result<_, _>| ratio.map(|it| ratios.push(it));
        threads::for_each(self.len(), None, ratio, keep, progress)?;
        Ok(ratios)
    }

    fn aspect_ratio(&self, index: usize) -> Result<f64, Error> {
        if let Paths::Listed(_, lists) = &*self.files.paths
            && let Some(index) = self.original_index(index)
            && let list = List::containing(lists, index)
            && let Some(&ratio) = list.ratios.get(index - list.start)
        {
            return Ok(ratio);
        }
        let header = match self.location(index).expect("the index is below the length") {
            Location::File(path) => ImageReader::default().read_header(path).map_err(Error::from),
            Location::Member(member) => member.header(),
            Location::Pixels(pixels) => return Ok(pixels.dim().1 as f64 / pixels.dim().0 as f64),
        };
        match header {
            Ok(header) => Ok(header.aspect_ratio()),
            Err(error @ (Error::Io { .. } | Error::ArchiveChanged { .. })) => Err(error),
            Err(_) => Ok(1.0),
        }
    }
}
