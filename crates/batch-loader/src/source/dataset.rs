//! Implements [`Source`] for [`ImageDataset`].

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use augment::{Annotations, Boxes, TargetKinds, Targets};
use image_dataset::{ImageDataset, ImageReader, LabelColumn, Labels, Location, Size};
use serde_json::{Map, Value};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::file_stamp::{file_stamp, member_stamp};
use crate::targets::to_mask;
use crate::{Error, Image, Source, SourceError};

impl<L: Labels> Source for ImageDataset<L> {
    type Record = usize;
    type Labels = L::Column;

    fn len(&self) -> usize {
        Self::len(self)
    }

    fn fetch(&self, index: usize) -> Result<usize, SourceError> {
        Ok(index)
    }

    fn read(&self, &index: &usize) -> Result<Image<'_>, SourceError> {
        Ok(match self.location(index).ok_or("there is no such sample")? {
            Location::File(path) => Image::File(path.into()),
            Location::Member(member) => Image::Member(member),
            Location::Pixels(pixels) => pixels.into(),
        })
    }

    fn labels(&self, indices: Vec<usize>) -> Result<L::Column, SourceError> {
        Ok(Self::labels(self).select(&indices))
    }

    fn targets(&self, &index: &usize, size: Size, reader: &ImageReader) -> Result<Targets, Error> {
        let boxes = self.boxes(index, size)?.map(|boxes| {
            let (edges, labels) =
                boxes.iter().map(|it| (it.edges.map(f64::from), i64::from(it.label))).unzip();
            Boxes::new(edges, Some(labels))
        });
        Ok(Targets {
            boxes: boxes.transpose()?,
            mask: self.mask(index, size, reader)?.map(to_mask),
        })
    }

    fn target_kinds(&self) -> TargetKinds {
        Self::labels(self).annotations().map_or_else(TargetKinds::default, |annotations| {
            let mask = annotations.are_masks();
            TargetKinds { boxes: !mask, box_labels: !mask, mask }
        })
    }

    fn annotations(&self, &index: &usize) -> Result<Annotations, SourceError> {
        let mut annotations = Annotations::default();
        if let LabelColumn::Texts(mut texts) = Self::labels(self).select(&[index]).into() {
            annotations.text = texts.pop();
        }
        Ok(annotations)
    }

    fn class(&self, &index: &usize) -> Option<i64> {
        match Self::labels(self).select(&[index]).into() {
            LabelColumn::Classes(ids) => ids.first().copied(),
            _ => None,
        }
    }

    fn stamp(&self, index: usize) -> Option<u64> {
        match self.location(index)? {
            Location::File(path) => {
                Some(with_annotation_file(file_stamp(&path)?, Self::labels(self), index))
            }
            Location::Member(member) => member_stamp(member),
            Location::Pixels(pixels) => {
                let shape = pixels.shape().iter().flat_map(|&len| (len as u64).to_le_bytes());
                Some(xxh3_64(&shape.chain(pixels.iter().copied()).collect::<Vec<_>>()))
            }
        }
    }

    /// Paths are hashed without their common prefix, so that moving the data keeps the fingerprint.
    fn fingerprint(&self) -> Option<u64> {
        let Some(mut shared) = self.path(0).map(Cow::into_owned) else {
            return Some(hash_of_rows_and_labels(self));
        };
        for path in self.paths() {
            while !path.starts_with(&shared) && shared.pop() {}
        }
        let paths = self.paths().map(|path| path.strip_prefix(&shared).unwrap_or(&path).to_owned());
        Some(hash_of_paths_and_labels(paths, Self::labels(self)))
    }

    fn description(&self) -> Map<String, Value> {
        if self.path(0).is_none() {
            let hash = format!("{:016x}", hash_of_rows_and_labels(self));
            return Map::from_iter([("hash_of_rows_and_labels".to_owned(), hash.into())]);
        }
        let root = Path::new(".").join(self.root());
        let root = root.canonicalize().unwrap_or(root);
        let hash = hash_of_paths_and_labels(self.paths_from_root(), Self::labels(self));
        let kind = |are_masks: bool| if are_masks { "masks" } else { "boxes" };
        let fields = [
            Some(("root", root.to_string_lossy().into())),
            Some(("hash_of_paths_and_labels", format!("{hash:016x}").into())),
            Self::labels(self).class_names().map(|names| ("classes", names.into())),
            Self::labels(self).annotations().map(|it| ("annotations", kind(it.are_masks()).into())),
        ];
        fields.into_iter().flatten().map(|(name, value)| (name.to_owned(), value)).collect()
    }

    fn folder(&self) -> Option<&Path> {
        self.is_folder().then(|| self.root())
    }
}

/// Identifies a data set of arrays by its row numbers and labels. The pixels are not hashed,
/// because a memory-mapped array may be too large to read in full.
fn hash_of_rows_and_labels(data: &ImageDataset<impl Labels>) -> u64 {
    let rows = (0..).map_while(|index| data.original_index(index));
    hash_of_paths_and_labels(rows.map(|row| row.to_string().into()), data.labels())
}

fn hash_of_paths_and_labels(paths: impl Iterator<Item = PathBuf>, labels: &impl Labels) -> u64 {
    let mut hasher = Xxh3::new();
    let mut add = |bytes: &[u8]| {
        hasher.update(&(bytes.len() as u64).to_le_bytes());
        hasher.update(bytes);
    };
    for (index, path) in paths.enumerate() {
        add(&image_dataset::portable_bytes(&path));
        for found in labels.annotations().and_then(|it| it.stored_boxes(index)).unwrap_or_default()
        {
            add(found.edges.map(f32::to_le_bytes).as_flattened());
            add(&found.label.to_le_bytes());
        }
        match labels.select(&[index]).into() {
            LabelColumn::None => {}
            LabelColumn::Classes(ids) => ids.iter().for_each(|id| add(&id.to_le_bytes())),
            LabelColumn::Texts(texts) => texts.iter().for_each(|text| add(text.as_bytes())),
            LabelColumn::Floats(row) => row.view().iter().for_each(|it| add(&it.to_le_bytes())),
        }
    }
    hasher.digest()
}

/// Combines the stamp of a sample's `image` with that of its label file or mask file, if it has
/// one.
fn with_annotation_file(image: u64, labels: &impl Labels, index: usize) -> u64 {
    let Some(file) = labels.annotations().and_then(|it| it.file(index)) else { return image };
    xxh3_64([image, file_stamp(file).unwrap_or_default()].map(u64::to_le_bytes).as_flattened())
}
