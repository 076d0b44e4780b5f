//! Batch files: safetensors, with the structure as JSON in the metadata.

mod atomic;
mod read;
mod write;

use std::io;

use serde::{Deserialize, Serialize};

pub use atomic::{Existing, write_whole};
pub use read::load;
pub use write::save;

use crate::Structure;

const METADATA_KEY: &str = "dataprep";
const VERSION: u64 = 1;

/// The JSON that is stored in the file's metadata under [`METADATA_KEY`].
#[derive(Serialize, Deserialize)]
struct Description {
    version: u64,
    /// The tensor name of each array, in the order in which `structure` lists the arrays.
    tensors: Vec<String>,
    structure: Structure,
}

fn not_a_file() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file")
}
