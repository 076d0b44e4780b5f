//! Counts the classes in boxes and masks. These are read along with each image, so they are counted
//! while the images are checked.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    AnnotationError, Annotations, Error, Header, ImageDataset, ImageReader, LabelSummary,
    LabeledBox, MaskNumbers, Size,
};

/// Reads and checks a sample's annotations. Returns the class of each box, or the distinct classes
/// in its mask.
pub(super) fn read_classes(
    data: &ImageDataset,
    index: usize,
    image: Header,
    reader: &ImageReader,
) -> Result<Vec<u32>, Error> {
    let size = (image.height(), image.width()).into();
    Ok(match (data.boxes(index, size)?, data.mask(index, size, reader)?) {
        (Some(boxes), _) => {
            if let Some(found) = boxes.iter().find(|found| is_outside(found, size)) {
                let path = data.path(index).unwrap_or_default().into_owned();
                let edges = format!("{:?}", found.edges);
                let cause = AnnotationError::BoxOutside { edges, image: size };
                return Err(Error::Annotation { path, cause });
            }
            boxes.iter().map(|found| found.label).collect()
        }
        (_, Some(MaskNumbers::U8(mask))) => distinct(mask.iter().map(|&it| it.into())),
        (_, Some(MaskNumbers::U16(mask))) => distinct(mask.iter().map(|&it| it.into())),
        (None, None) => Vec::new(),
    })
}

/// Whether a box lies wholly outside its image. A loader drops such a box silently.
fn is_outside(found: &LabeledBox, image: Size) -> bool {
    let [left, top, right, bottom] = found.edges;
    let misses = |start, end, len| (start < 0.0 && end <= 0.0) || (start >= len && end > len);
    misses(left, right, image.width as f32) || misses(top, bottom, image.height as f32)
}

fn distinct(numbers: impl Iterator<Item = u32>) -> Vec<u32> {
    let (mut found, mut previous) = (BTreeSet::new(), None);
    // Most pixels equal the previous one, and need no lookup in the set.
    found.extend(numbers.filter(|&number| previous.replace(number) != Some(number)));
    found.into_iter().collect()
}

/// How often each class occurs, and how many samples have none.
#[derive(Default)]
pub(super) struct Tally {
    counts: BTreeMap<u32, usize>,
    without_any: usize,
}

impl Tally {
    pub(super) fn add(&mut self, classes: &[u32]) {
        self.without_any += usize::from(classes.is_empty());
        for &class in classes {
            *self.counts.entry(class).or_default() += 1;
        }
    }

    pub(super) fn summarize(mut self, annotations: &Annotations) -> LabelSummary {
        let names = annotations.class_names();
        for class in 0..names.len() as u32 {
            self.counts.entry(class).or_default();
        }
        let name = |id: u32| names.get(id as usize).cloned().unwrap_or_else(|| id.to_string());
        let counts = self.counts.into_iter().map(|(id, count)| (name(id), count)).collect();
        if annotations.are_masks() {
            LabelSummary::Masks { counts }
        } else {
            LabelSummary::Boxes { counts, without_boxes: self.without_any }
        }
    }
}
