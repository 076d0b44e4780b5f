//! The pictures that the command uses when it is given no source. `pictures/CREDITS.md` credits
//! them.

use dataprep::Error;
use dataprep::augment::Annotations;
use dataprep::dataset::ImageReader;
use dataprep::loader::{Image, Source, SourceError};
use serde_json::{Map, Value};

const PICTURES: [(&str, &[u8]); 5] = [
    ("brick", include_bytes!("../pictures/gray/brick.png")),
    ("chelsea", include_bytes!("../pictures/color/chelsea.jpg")),
    ("coffee", include_bytes!("../pictures/color/coffee.jpg")),
    ("rocket", include_bytes!("../pictures/color/rocket.jpg")),
    ("text", include_bytes!("../pictures/gray/text.png")),
];

pub(crate) fn aspect_ratios() -> Result<Vec<f64>, Error> {
    let reader = ImageReader::default();
    let ratio = |(_, bytes): &(_, &[u8])| Ok(reader.open_bytes(bytes)?.header().aspect_ratio());
    PICTURES.iter().map(ratio).collect()
}

/// Each is labelled with its name, and for mixing is a class of its own.
pub(crate) struct BuiltIn;

impl Source for BuiltIn {
    type Record = (&'static str, &'static [u8]);
    type Labels = Vec<String>;

    fn len(&self) -> usize {
        PICTURES.len()
    }

    fn fetch(&self, index: usize) -> Result<Self::Record, SourceError> {
        Ok(PICTURES[index])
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
        PICTURES.iter().position(|picture| picture.0 == record.0).map(|class| class as i64)
    }

    fn description(&self) -> Map<String, Value> {
        Map::from_iter([("root".to_owned(), "built in".into())])
    }
}
