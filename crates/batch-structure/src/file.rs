//! Batch files: safetensors, with the structure as JSON in the metadata.

mod read;
mod whole;
mod write;

use std::io;

use serde::{Deserialize, Serialize};

pub use read::load;
pub use whole::{Existing, write_whole};
pub use write::save;

use crate::Structure;

const METADATA_KEY: &str = "dataprep";
const VERSION: u64 = 1;

/// The most bytes in a file's header, which holds its values and names as JSON. Other readers of
/// safetensors refuse more too.
pub const MAX_HEADER_BYTES: usize = 100_000_000;

/// What stands under [`METADATA_KEY`].
#[derive(Serialize, Deserialize)]
struct Description {
    version: u64,
    /// The name of each array's tensor, in the structure's order.
    tensors: Vec<String>,
    structure: Structure,
}

fn not_a_file() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file")
}
