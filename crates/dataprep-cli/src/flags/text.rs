//! The flags that encode text labels as numbers, for text recognition.

use std::path::PathBuf;

use clap::Args;
use dataprep::Error;
use dataprep::augment::text::{Encoder, EncoderSettings, Encoding};
use dataprep::loader::read_dictionary;
use dataprep::resample::{UnknownName, by_name};

#[derive(Args)]
#[command(next_help_heading = "Text labels")]
pub(crate) struct TextFlags {
    /// Encode the labels with this dictionary, a file with one character on each line
    #[arg(long, value_name = "FILE")]
    dictionary: Option<PathBuf>,

    /// Comma-separated encodings to write for each label: ctc (the default), nrtr or sar
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = encoding)]
    #[arg(requires = "dictionary")]
    encodings: Option<Vec<Encoding>>,

    /// The length that encoded labels are padded to [default: 25]
    #[arg(long, value_name = "N", requires = "dictionary")]
    max_length: Option<usize>,

    /// Do not append the space character to the dictionary
    #[arg(long, requires = "dictionary")]
    no_space: bool,
}

fn encoding(name: &str) -> Result<Encoding, UnknownName> {
    by_name("encodings", Some(name))
}

impl TextFlags {
    /// The label encoder, or `None` without `--dictionary`.
    pub(crate) fn encoder(&self) -> Result<Option<Encoder>, Error> {
        let Some(file) = &self.dictionary else { return Ok(None) };
        let defaults = EncoderSettings::default();
        Ok(Some(Encoder::new(EncoderSettings {
            dictionary: Some(read_dictionary(file)?),
            space: !self.no_space,
            encodings: self.encodings.clone().unwrap_or(defaults.encodings),
            max_length: self.max_length.unwrap_or(defaults.max_length),
            ..defaults
        })?))
    }
}
