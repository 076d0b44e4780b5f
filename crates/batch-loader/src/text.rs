//! Support for text recognition: reading a dictionary, and stacking encoded labels into arrays.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use augment::text::{Encoded, Encoder, dictionary_lines};
use batch_structure::Tensor;
use encoding_rs_io::DecodeReaderBytesBuilder;
use ndarray::{Array1, Array2};

use crate::Error;

/// The maximum size of a dictionary file: 8 MiB, which is enough for every Unicode character.
pub const MAX_DICTIONARY_BYTES: u64 = 1 << 23;

/// Reads the [entries](dictionary_lines) of a dictionary file, which is UTF-8, or UTF-16 with a
/// byte order mark.
///
/// # Errors
/// If the file cannot be read, has another encoding, or is larger than [`MAX_DICTIONARY_BYTES`].
pub fn read_dictionary(path: impl AsRef<Path>) -> Result<Vec<String>, Error> {
    let path = path.as_ref();
    let read = || {
        let file = DecodeReaderBytesBuilder::new().utf8_passthru(true).build(File::open(path)?);
        let mut bytes = Vec::new();
        if file.take(MAX_DICTIONARY_BYTES + 1).read_to_end(&mut bytes)? as u64
            > MAX_DICTIONARY_BYTES
        {
            let limit = format!("a dictionary is limited to {MAX_DICTIONARY_BYTES} bytes");
            return Err(io::Error::other(limit));
        }
        String::from_utf8(bytes)
            .map_err(|_| io::Error::other("a dictionary must be saved as UTF-8"))
    };
    let text = read().map_err(|cause| image_dataset::Error::Io { path: path.to_owned(), cause })?;
    Ok(dictionary_lines(&text))
}

/// A batch's fields for encoded `labels`: one array of ids for each of the encoder's encodings,
/// followed by `length`.
pub(crate) fn encoded_fields(
    encoder: &Encoder,
    labels: &[Encoded],
) -> Vec<(&'static str, Tensor<'static>)> {
    let settings = encoder.settings();
    let rows = settings.encodings.iter().map(|&encoding| {
        let ids = labels.iter().flat_map(|label| encoder.row(encoding, label)).collect();
        let rows = Array2::from_shape_vec((labels.len(), settings.max_length), ids);
        (encoding.key(), rows.expect("each row has max_length ids").into())
    });
    let lengths: Array1<_> = labels.iter().map(|label| label.length() as i64).collect();
    rows.chain([("length", lengths.into())]).collect()
}
