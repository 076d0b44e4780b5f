//! Pairs images with segmentation masks, from a folder of masks with the same structure.

use std::collections::HashMap;
use std::path::{self, Path, PathBuf};

use super::{Annotations, Kind};
use crate::dataset::files::{Files, Paths};
use crate::dataset::{ImageDataset, OnProblem, folder};
use crate::{AnnotationError, Error};

/// Pairs each image in `root` with its mask. Masks that have no image are ignored.
pub(in crate::dataset) fn find(
    root: &Path,
    masks: &Path,
    classes: Vec<String>,
    passed_over: &mut Vec<PathBuf>,
    on_problem: OnProblem<'_>,
) -> Result<ImageDataset, Error> {
    let all_images = folder::all_images(root, passed_over, on_problem)?;
    let mut by_stem = HashMap::<_, Vec<_>>::new();
    for mask in folder::all_images(masks, &mut Vec::new(), on_problem)? {
        by_stem.entry(stem(masks, &mask)).or_default().push(mask);
    }

    let (mut images, mut files) = (Vec::new(), Vec::new());
    for image in all_images {
        let stem = stem(root, &image);
        let mut found = by_stem.get(&stem).into_iter().flatten();
        let cause = match (found.next().cloned(), found.next().cloned()) {
            (Some(mask), None) => {
                files.push(path::absolute(&mask).unwrap_or(mask));
                images.push(image);
                continue;
            }
            (Some(first), Some(second)) => AnnotationError::SeveralMasks { first, second },
            (None, _) => AnnotationError::NoMask { stem: masks.join(stem) },
        };
        on_problem(Error::Annotation { path: image, cause })?;
    }
    let files_of_images = Files::new(root.to_owned(), Paths::Found(images));
    let labels = Annotations { classes, kind: Kind::Masks(files) }.into();
    Ok(ImageDataset { files: files_of_images, labels })
}

/// The path of `file` relative to `folder`, without its extension.
fn stem(folder: &Path, file: &Path) -> PathBuf {
    file.strip_prefix(folder).unwrap_or(file).with_extension("")
}
