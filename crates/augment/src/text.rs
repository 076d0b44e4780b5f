//! Encodes text labels as rows of token ids, with the same ids as PaddleOCR's recognisers.
//!
//! ```
//! use augment::text::{Encoder, EncoderSettings, Encoding, dictionary_lines};
//!
//! let dictionary = Some(dictionary_lines("a\nb\nc\n"));
//! let encoder = Encoder::new(EncoderSettings { dictionary, max_length: 5, ..Default::default() })?;
//!
//! let row: Vec<_> = encoder.row(Encoding::Ctc, &encoder.encode("ab c")?).collect();
//! assert_eq!(row, [1, 2, 4, 3, 0]);
//! assert_eq!(encoder.decode(Encoding::Ctc, row)?, "ab c");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod dictionary;
mod encoder;
mod encoding;
mod survey;

pub use crate::error::TextError;
pub use dictionary::dictionary_lines;
pub use encoder::{Encoded, Encoder, EncoderSettings, MAX_TEXT_LENGTH, Unknown};
pub use encoding::Encoding;
pub use survey::Survey;
