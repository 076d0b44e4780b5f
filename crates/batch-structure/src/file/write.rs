//! Saves a batch as a safetensors file.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::io;
use std::path::Path;

use safetensors::tensor::{Metadata, TensorInfo};

use super::{Description, Existing, METADATA_KEY, VERSION, write_whole};
use crate::node::Node;
use crate::{Error, FileError, MAX_HEADER_BYTES, Structure, Tensor, Tree, Value};

/// Writes `batch` as a safetensors file, with each tensor named by its path.
///
/// The same batch always gives the same bytes. The write is atomic: the file appears complete or
/// not at all.
///
/// # Errors
/// If the batch is nested too deeply, holds `complex128`, needs more than [`MAX_HEADER_BYTES`], or
/// the file cannot be written.
pub fn save(file: impl AsRef<Path>, batch: &Tree<Tensor<'_>>) -> Result<(), Error> {
    let file = file.as_ref();
    let (tensors, structure) = crate::flatten(batch)?;
    write(file, &tensors, structure).map_err(|cause| Error::Save { file: file.to_owned(), cause })
}

/// Writes the header and the tensors. The `safetensors` crate's writer is not used because it does
/// not sync the file to disk, and makes it readable by its owner only.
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
    // Storing the widest element types first keeps every tensor aligned without any padding.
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

/// Returns a unique tensor name for each array. The name is the array's path, with `#` and the
/// array's number appended if that path is already used or is reserved by safetensors.
///
/// It fails as soon as the header is certain to exceed its limit. Every path repeats its parents'
/// keys, so all the names together can be far larger than the batch.
fn names(structure: &Structure) -> Result<Vec<String>, FileError> {
    let (mut names, mut taken) = (Vec::new(), HashSet::from(["__metadata__".to_owned()]));
    let mut min_bytes = 0;
    structure.visit(|node, node_path| {
        min_bytes += match node {
            Node::Array => {
                let mut name = node_path.to_string();
                while !taken.insert(name.clone()) {
                    name = format!("{name}#{}", names.len());
                }
                2 * names.push_mut(name).len()
            }
            Node::Value(Value::Str(text)) => text.len(),
            Node::Value(Value::Bytes(bytes) | Value::BigInt(bytes)) => 2 * bytes.len(),
            Node::Value(_) | Node::Container(_) => r#"{"value":"none"}"#.len(),
        };
        if min_bytes > MAX_HEADER_BYTES { Err(FileError::HeaderTooLarge) } else { Ok(()) }
    })?;
    Ok(names)
}
