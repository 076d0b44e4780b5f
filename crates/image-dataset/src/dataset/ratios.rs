use std::ops::ControlFlow;
use std::path::PathBuf;

use super::ImageDataset;
use super::files::{List, Paths};
use crate::{Error, ImageReader, Progress, threads};

impl<L: Sync> ImageDataset<L> {
    /// Each sample's width over its height as displayed, from its list's columns or else its
    /// file's header. Headers are read on all cores, and a file that is no image counts as 1.
    ///
    /// # Errors
    /// [`Error::Io`] for the first file that cannot be read. Another rank might manage to, and all
    /// must agree.
    pub fn aspect_ratios(&self) -> Result<Vec<f64>, Error> {
        self.aspect_ratios_with(|_| ControlFlow::Continue(()))
    }

    /// As [`aspect_ratios`](Self::aspect_ratios), with calls to `progress` on this thread.
    ///
    /// # Errors
    /// As there, or [`Error::Stopped`] if `progress` breaks.
    pub fn aspect_ratios_with(
        &self,
        progress: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Vec<f64>, Error> {
        let mut ratios = Vec::with_capacity(self.len());
        let ratio = |buffer: &mut PathBuf, index| self.aspect_ratio(index, buffer);
        let keep = |_, ratio: Result<_, _>| ratio.map(|it| ratios.push(it));
        threads::for_each(self.len(), None, ratio, keep, progress)?;
        Ok(ratios)
    }

    fn aspect_ratio(&self, index: usize, buffer: &mut PathBuf) -> Result<f64, Error> {
        if let Paths::Listed(_, lists) = &self.files.paths
            && let list = List::holding(lists, index)
            && let Some(&ratio) = list.ratios.get(index - list.start)
        {
            return Ok(ratio);
        }
        match self.path_in(index, buffer).map(|path| ImageReader::default().read_header(path)) {
            Some(Ok(header)) => Ok(header.aspect_ratio()),
            Some(Err(error @ image_decode::Error::Io { .. })) => Err(error.into()),
            _ => Ok(1.0),
        }
    }
}
