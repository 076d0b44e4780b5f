use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::io;
use std::path::Path;

use safetensors::tensor::{Metadata, TensorInfo};

use super::{Description, Existing, MAX_HEADER_BYTES, METADATA_KEY, VERSION, write_whole};
use crate::structure::Node;
use crate::{Error, FileError, Structure, Tensor, Tree, Value};

/// Writes `batch` as a safetensors file, with tensors named by path.
///
/// The same batch gives the same bytes, and the file appears [whole or not at all](write_whole).
///
/// # Errors
/// If the batch is nested too deeply, holds `complex128`, needs more than [`MAX_HEADER_BYTES`], or
/// the file cannot be written.
pub fn save(file: impl AsRef<Path>, batch: &Tree<Tensor<'_>>) -> Result<(), Error> {
    let file = file.as_ref();
    let (tensors, structure) = crate::flatten(batch)?;
    write(file, &tensors, structure).map_err(|cause| Error::Save { file: file.to_owned(), cause })
}

/// `safetensors` writes files too, but neither syncs them nor lets others read them.
fn write(file: &Path, tensors: &[&Tensor<'_>], structure: Structure) -> Result<(), FileError> {
    let description = Description { version: VERSION, tensors: names(&structure)?, structure };

    let mut stored = Vec::with_capacity(tensors.len());
    for (name, tensor) in description.tensors.iter().zip(tensors) {
        let unsupported = || FileError::UnsupportedDType {
            name: name.clone(),
            dtype: tensor.dtype().to_string(),
        };
        stored.push((name, tensor, tensor.dtype().stored_as().ok_or_else(unsupported)?));
    }
    // With the widest elements first, every tensor is aligned.
    stored.sort_by_key(|(_, _, dtype)| Reverse(dtype.bitsize()));
    let mut end = 0;
    let infos = stored.iter().map(|&(name, tensor, dtype)| {
        let (shape, start) = (tensor.shape().to_vec(), end);
        let bytes = shape.iter().product::<usize>().saturating_mul(tensor.dtype().size());
        end = bytes.saturating_add(start);
        (name.clone(), TensorInfo { dtype, shape, data_offsets: (start, end) })
    });

    let json = serde_json::to_string(&description).map_err(io::Error::from)?;
    let metadata = HashMap::from([(METADATA_KEY.to_owned(), json)]);
    let metadata = Metadata::new(Some(metadata), infos.collect()).map_err(io::Error::other)?;
    let mut header = serde_json::to_vec(&metadata).map_err(io::Error::from)?;
    header.resize(header.len().next_multiple_of(8), b' ');
    if header.len() > MAX_HEADER_BYTES {
        return Err(FileError::HeaderTooLarge);
    }

    Ok(write_whole(file, Existing::Replace, |out| {
        out.write_all(&(header.len() as u64).to_le_bytes())?;
        out.write_all(&header)?;
        stored.iter().try_for_each(|(_, tensor, _)| tensor.write_bytes(out))
    })?)
}

/// Each array's path. One that is taken, or reserved by safetensors, gets `#` and its array's
/// number appended.
///
/// It stops as soon as the header is sure to be too large: each path repeats the keys on its way,
/// so together they can be far larger than the batch.
fn names(structure: &Structure) -> Result<Vec<String>, FileError> {
    let (mut names, mut taken) = (Vec::new(), HashSet::from(["__metadata__".to_owned()]));
    let mut least_bytes = 0;
    structure.visit(|node, trail| {
        least_bytes += match node {
            Node::Array => {
                let mut name = trail.to_string();
                while !taken.insert(name.clone()) {
                    name = format!("{name}#{}", names.len());
                }
                2 * names.push_mut(name).len()
            }
            Node::Value(Value::Str(text)) => text.len(),
            Node::Value(Value::Bytes(bytes) | Value::BigInt(bytes)) => 2 * bytes.len(),
            Node::Value(_) | Node::Container(_) => r#"{"value":"none"}"#.len(),
        };
        if least_bytes > MAX_HEADER_BYTES { Err(FileError::HeaderTooLarge) } else { Ok(()) }
    })?;
    Ok(names)
}
