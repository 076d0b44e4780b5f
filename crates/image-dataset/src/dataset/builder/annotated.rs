//! Opens a data set whose labels are boxes or masks.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::{DatasetBuilder, is_folder};
use crate::archive::has_archive_extension;
use crate::dataset::annotations::{coco, masks, yolo};
use crate::dataset::collector::Collector;
use crate::dataset::files::{Files, Paths};
use crate::dataset::{OnProblem, OnProgress, folder};
use crate::{AnnotationSource, AnyLabels, Error, ImageDataset};

impl DatasetBuilder {
    /// Labels the images with boxes or masks. The source is then their folder, or for YOLO also a
    /// list of them, and [`classes`](Self::classes) name the class numbers.
    pub fn annotations(self, annotations: AnnotationSource) -> Self {
        Self { annotations: Some(annotations), ..self }
    }

    pub(super) fn open_annotated(
        &self,
        annotations: &AnnotationSource,
        passed_over: &mut Vec<PathBuf>,
        progress: OnProgress<'_>,
        on_problem: OnProblem<'_>,
    ) -> Result<ImageDataset, Error> {
        let source = &self.sources[0];
        let is_list = !is_folder(source)?;
        if is_list && has_archive_extension(source) {
            let (setting, annotations) = ("an archive", "boxes or masks: unpack it");
            return Err(Error::BesideAnnotations { setting, annotations });
        }
        if is_list && *annotations != AnnotationSource::Yolo {
            return Err(Error::unreadable(source)(ErrorKind::NotADirectory.into()));
        }
        self.check_settings(annotations, is_list)?;
        let classes = self.classes.clone().unwrap_or_default();
        match annotations {
            AnnotationSource::Coco(json) => coco::read(json, source, progress, on_problem),
            AnnotationSource::Masks(masks) => {
                masks::find(source, masks, classes, passed_over, on_problem)
            }
            AnnotationSource::Yolo if is_list => {
                let plain = Self { classes: None, ..self.clone() };
                yolo::find(plain.read_lists(Collector::texts(), on_problem)?, classes)
            }
            AnnotationSource::Yolo => {
                let images = folder::all_images(source, passed_over, on_problem)?;
                let files = Files::new(source.clone(), Paths::Found(images));
                yolo::find(ImageDataset { files, labels: AnyLabels::None }, classes)
            }
        }
    }

    /// Refuses a setting that would have no effect.
    fn check_settings(&self, annotations: &AnnotationSource, is_list: bool) -> Result<(), Error> {
        let is_coco = matches!(annotations, AnnotationSource::Coco(_));
        let folder = "a folder of annotated images";
        let conflicts = [
            (self.labels.is_some(), "labels", "boxes or masks"),
            (self.classes.is_some() && is_coco, "classes", "a COCO file, which has its own"),
            (self.root.is_some() && !is_list, "a root", folder),
            (self.columns.names().next().is_some() && !is_list, "a column", folder),
            (self.sources.len() > 1 && !is_list, "another source", folder),
        ];
        match conflicts.into_iter().find(|conflict| conflict.0) {
            Some((_, setting, annotations)) => {
                Err(Error::BesideAnnotations { setting, annotations })
            }
            None => Ok(()),
        }
    }
}

impl ImageDataset {
    /// Reads the images and boxes that a COCO `json` file lists, with paths relative to `root`.
    ///
    /// Categories are numbered from 0 in order of id. Crowd boxes are left out, and images without
    /// boxes are kept.
    ///
    /// # Errors
    /// If the file cannot be read or is malformed. The error names the place.
    pub fn from_coco(json: impl AsRef<Path>, root: impl AsRef<Path>) -> Result<Self, Error> {
        Self::builder(root).annotations(AnnotationSource::Coco(json.as_ref().to_owned())).open()
    }

    /// Finds the `images` in a folder or a list, with boxes in [YOLO's form](AnnotationSource::Yolo).
    /// An image without a label file has no boxes.
    ///
    /// # Errors
    /// If there are no images, or none has a label file.
    pub fn from_yolo(images: impl AsRef<Path>) -> Result<Self, Error> {
        Self::builder(images).annotations(AnnotationSource::Yolo).open()
    }

    /// Finds the `images` in a folder, each with the mask of the same stem in the folder `masks`.
    ///
    /// # Errors
    /// If there are no images, or one has no mask or several.
    pub fn from_masks(images: impl AsRef<Path>, masks: impl AsRef<Path>) -> Result<Self, Error> {
        let masks = AnnotationSource::Masks(masks.as_ref().to_owned());
        Self::builder(images).annotations(masks).open()
    }
}
