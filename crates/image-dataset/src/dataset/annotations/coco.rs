//! Reads a COCO annotation file. It has lists of images, categories and annotations, which refer to
//! each other by id.

mod json;

use std::collections::HashMap;
use std::path::Path;

use super::{Annotations, Kind, LabeledBox};
use crate::dataset::files::{Files, List, Paths};
use crate::dataset::labels::annotations::CocoImage;
use crate::dataset::{ImageDataset, OnProblem, OnProgress, Strings};
use crate::{AnnotationError, Error, Size};
use json::{Document, Id};

/// Builds a data set from the COCO file at `path`. Its images are relative to `root`, and keep the
/// file's order.
pub(in crate::dataset) fn read(
    path: &Path,
    root: &Path,
    progress: OnProgress<'_>,
    on_problem: OnProblem<'_>,
) -> Result<ImageDataset, Error> {
    let Document { images: entries, annotations, categories } = json::read(path, progress)?;
    if entries.is_empty() {
        return Err(Error::NoSamples { path: path.to_owned() });
    }
    let mut report = |list, number, cause| {
        let cause = AnnotationError::Entry { list, number, cause };
        on_problem(Error::Annotation { path: path.to_owned(), cause })
    };

    let mut categories: Vec<_> = categories.into_iter().enumerate().collect();
    categories.sort_by(|(_, a), (_, b)| a.id.cmp(&b.id));
    let (mut labels, mut classes) = (HashMap::new(), Vec::new());
    for (number, json::Category { id, name }) in categories {
        if labels.contains_key(&id) {
            report("categories", number, format!("an earlier category has its id, {id}"))?;
            continue;
        }
        labels.insert(id, classes.len() as u32);
        classes.push(name);
    }

    let (mut indices, mut paths, mut images) = (HashMap::new(), Strings::default(), Vec::new());
    for (number, json::Image { id, file_name, height, width }) in entries.into_iter().enumerate() {
        if file_name.contains('\0') {
            report("images", number, "its file_name has a zero byte".to_owned())?;
        } else if let Some((id, _)) = indices.get_key_value(&id) {
            report("images", number, format!("an earlier image has its id, {id}"))?;
        } else {
            indices.insert(id, images.len());
            paths.push(&file_name);
            // Some tools write 0 for a size that they do not know.
            let size = height.zip(width).map(|(height, width)| (height as usize, width as usize));
            let size = size.map(Size::from).filter(|size| !size.is_empty());
            images.push(CocoImage { size, boxes: Vec::new() });
        }
    }

    for (number, annotation) in annotations.iter().enumerate().filter(|(_, it)| !it.is_crowd) {
        match resolve(annotation, &indices, &labels) {
            Ok((index, found)) => images[index].boxes.push(found),
            Err(cause) => report("annotations", number, cause)?,
        }
    }

    let mut list = List::new(0, root);
    let ratio = |image: &CocoImage| image.size.map(|size| size.width as f64 / size.height as f64);
    list.ratios = images.iter().map(ratio).collect::<Option<_>>().unwrap_or_default();
    let files = Files::new(root.to_owned(), Paths::Listed(paths, vec![list]));
    Ok(ImageDataset { files, labels: Annotations { classes, kind: Kind::Coco(images) }.into() })
}

/// Looks up an annotation's ids. Returns the index of its image and its box, or a description of
/// what is wrong.
fn resolve(
    json::Annotation { image_id, category_id, bbox, .. }: &json::Annotation,
    indices: &HashMap<Id, usize>,
    labels: &HashMap<Id, u32>,
) -> Result<(usize, LabeledBox), String> {
    let &index = indices.get(image_id).ok_or_else(|| format!("no image has the id {image_id}"))?;
    let &label =
        labels.get(category_id).ok_or_else(|| format!("no category has the id {category_id}"))?;
    let [left, top, width, height] = *bbox;
    let edges = [left, top, left + width, top + height].map(|edge| edge as f32);
    if width < 0.0 || height < 0.0 || edges.iter().any(|edge| edge.is_infinite()) {
        return Err(format!("its bbox must be left, top, width and height, not {bbox:?}"));
    }
    Ok((index, LabeledBox { edges, label }))
}
