//! The images that `dataprep batches` uses when it is given no source. `pictures/CREDITS.md` lists
//! their authors and licences.

use dataprep::Error;
use dataprep::augment::Annotations;
use dataprep::dataset::ImageReader;
use dataprep::loader::{Image, Source, SourceError};
use serde_json::{Map, Value};

const IMAGES: [(&str, &[u8]); 5] = [
    ("brick", include_bytes!("../pictures/gray/brick.png")),
    ("chelsea", include_bytes!("../pictures/color/chelsea.jpg")),
    ("coffee", include_bytes!("../pictures/color/coffee.jpg")),
    ("rocket", include_bytes!("../pictures/color/rocket.jpg")),
    ("text", include_bytes!("../pictures/gray/text.png")),
];

pub(crate) fn aspect_ratios() -> Result<Vec<f64>, Error> {
    let reader = ImageReader::default();
    let ratio = |(_, bytes): &(_, &[u8])| Ok(reader.open_bytes(bytes)?.header().aspect_ratio());
    IMAGES.iter().map(ratio).collect()
}

/// The built-in images as a data source. Each is labelled with its name, and counts as its own
/// class for mixup and cutmix.
pub(crate) struct BuiltIn;

impl Source for BuiltIn {
    type Record = (&'static str, &'static [u8]);
    type Labels = Vec<String>;

    fn len(&self) -> usize {
        IMAGES.len()
    }

    fn fetch(&self, index: usize) -> Result<Self::Record, SourceError> {
        Ok(IMAGES[index])
    }

    fn read(&self, &(_, bytes): &Self::Record) -> Result<Image<'_>, SourceError> {
        Ok(bytes.into())
    }

    fn labels(&self, records: Vec<Self::Record>) -> Result<Vec<String>, SourceError> {
        Ok(records.into_iter().map(|(name, _)| name.to_owned()).collect())
    }

    fn annotations(&self, &(name, _): &Self::Record) -> Result<Annotations, SourceError> {
        let mut annotations = Annotations::default();
        annotations.text = Some(name.to_owned());
        Ok(annotations)
    }

    fn class(&self, record: &Self::Record) -> Option<i64> {
        IMAGES.iter().position(|image| image.0 == record.0).map(|class| class as i64)
    }

    fn description(&self) -> Map<String, Value> {
        Map::from_iter([("root".to_owned(), "built in".into())])
    }
}
