//! Deserialises the fields of a COCO file that we use. The file is streamed, and the segmentation
//! polygons, which make up most of it, are skipped.

use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::{Deserialize, Deserializer, de};

use crate::dataset::OnProgress;
use crate::error::abbreviate;
use crate::{AnnotationError, Error, Progress};

/// The size of the read buffer. Progress is reported each time that it is refilled.
const BUFFER: usize = 1 << 20;

#[derive(Deserialize)]
#[serde(expecting = "an object with images, annotations and categories")]
pub(super) struct Document {
    pub(super) images: Vec<Image>,
    /// The file of a test set has no annotations.
    #[serde(default)]
    pub(super) annotations: Vec<Annotation>,
    #[serde(default)]
    pub(super) categories: Vec<Category>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with an id and a file_name")]
pub(super) struct Image {
    pub(super) id: Id,
    pub(super) file_name: Box<str>,
    pub(super) height: Option<f64>,
    pub(super) width: Option<f64>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with an image_id, a category_id and a bbox")]
pub(super) struct Annotation {
    pub(super) image_id: Id,
    pub(super) category_id: Id,
    /// The box's left, top, width and height, in pixels.
    pub(super) bbox: [f64; 4],
    #[serde(default, rename = "iscrowd", deserialize_with = "read_flag")]
    pub(super) is_crowd: bool,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with an id and a name")]
pub(super) struct Category {
    pub(super) id: Id,
    pub(super) name: String,
}

/// The id of an image or a category. COCO's own are integers, but some converters use names.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Id {
    Number(i64),
    Text(Box<str>),
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => write!(f, "{:?}", abbreviate(text)),
        }
    }
}

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl de::Visitor<'_> for Visitor {
            type Value = Id;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an id, which is an integer or a string")
            }

            fn visit_i64<E>(self, number: i64) -> Result<Id, E> {
                Ok(Id::Number(number))
            }

            fn visit_u64<E>(self, number: u64) -> Result<Id, E> {
                Ok(number
                    .try_into()
                    .map_or_else(|_| Id::Text(number.to_string().into()), Id::Number))
            }

            /// pandas writes 7 as `7.0`.
            fn visit_f64<E: de::Error>(self, number: f64) -> Result<Id, E> {
                if number as i64 as f64 == number {
                    return Ok(Id::Number(number as i64));
                }
                Err(E::invalid_value(de::Unexpected::Float(number), &self))
            }

            fn visit_str<E>(self, text: &str) -> Result<Id, E> {
                Ok(Id::Text(text.into()))
            }
        }

        deserializer.deserialize_any(Visitor)
    }
}

/// Reads `iscrowd`, which tools write as a number, a Boolean or `null`.
fn read_flag<'de, D: Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "iscrowd must be 0 or 1")]
    enum Flag {
        Number(f64),
        Boolean(Option<bool>),
    }
    Ok(match Flag::deserialize(deserializer)? {
        Flag::Number(number) => number != 0.0,
        Flag::Boolean(flag) => flag.unwrap_or(false),
    })
}

/// Parses the COCO file at `path`, and reports `progress` in megabytes.
pub(super) fn read(path: &Path, progress: OnProgress<'_>) -> Result<Document, Error> {
    let file = File::open(path).map_err(Error::unreadable(path))?;
    let total = file.metadata().map_err(Error::unreadable(path))?.len() as usize;
    let mut file = ProgressReader { file, progress, done: 0, total, is_stopped: false };
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(&mut file);
    let document = serde_json::from_reader(BufReader::with_capacity(BUFFER, text));
    document.map_err(|cause| match cause {
        _ if file.is_stopped => Error::Stopped,
        _ if cause.is_io() => Error::unreadable(path)(cause.into()),
        _ => {
            // Serde's message may quote a long string. Shorten it, but keep the line and column at
            // its end.
            let place = format!(" at line {} column {}", cause.line(), cause.column());
            let cause = abbreviate(cause.to_string().trim_end_matches(&place)) + &place;
            Error::Annotation { path: path.to_owned(), cause: AnnotationError::Json { cause } }
        }
    })
}

/// A file that reports how much of it has been read.
struct ProgressReader<'a> {
    file: File,
    progress: OnProgress<'a>,
    /// How many bytes have been read, out of `total`.
    done: usize,
    total: usize,
    is_stopped: bool,
}

impl Read for ProgressReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let [done, total] = [self.done, self.total].map(|bytes| bytes.div_ceil(1_000_000));
        self.is_stopped |= (self.progress)(Progress { done, total }).is_break();
        if self.is_stopped {
            return Err(io::ErrorKind::Other.into());
        }
        self.file.read(buffer).inspect(|len| self.done += len)
    }
}
