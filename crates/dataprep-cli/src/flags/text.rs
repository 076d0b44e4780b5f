use std::path::PathBuf;

use clap::Args;
use dataprep::Error;
use dataprep::augment::text::{Encoder, EncoderSettings, Encoding};
use dataprep::loader::read_dictionary;
use dataprep::resample::{UnknownName, by_name};

#[derive(Args)]
#[command(next_help_heading = "Text labels")]
pub(crate) struct TextFlags {
    /// Encode the labels with this file of one character a line
    #[arg(long, value_name = "FILE")]
    dictionary: Option<PathBuf>,

    /// The rows that each label is given, with commas: ctc (the default), nrtr or sar
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = encoding)]
    #[arg(requires = "dictionary")]
    encodings: Option<Vec<Encoding>>,

    /// How many numbers a row has [default: 25]
    #[arg(long, value_name = "N", requires = "dictionary")]
    max_length: Option<usize>,

    /// Add no space to the end of the dictionary
    #[arg(long, requires = "dictionary")]
    no_space: bool,
}

fn encoding(name: &str) -> Result<Encoding, UnknownName> {
    by_name("encodings", Some(name))
}

impl TextFlags {
    /// `None` without a dictionary.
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
