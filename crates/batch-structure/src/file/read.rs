//! Loads a batch from a safetensors file.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::Path;

use safetensors::tensor::Metadata;
use serde::Deserialize;

use super::{Description, METADATA_KEY, VERSION};
use crate::{DType, Error, FileError, MAX_HEADER_BYTES, Tensor, Tree};

/// Reads a file that [`save`](crate::save) wrote. Any other safetensors file gives a flat map,
/// sorted by name.
///
/// # Errors
/// [`Error::Load`] if the file cannot be read, is damaged, or is from a later release.
pub fn load(file: impl AsRef<Path>) -> Result<Tree, Error> {
    let file = file.as_ref();
    read(file).map_err(|cause| Error::Load { file: file.to_owned(), cause })
}

/// Reads a batch file. The whole header is validated before any tensor is read, so that a damaged
/// file fails without allocating the memory that it claims to need.
fn read(file: &Path) -> Result<Tree, FileError> {
    // Opening a named pipe could block forever, so it is refused first. A directory is left to fail
    // with the operating system's own error.
    if fs::metadata(file).is_ok_and(|it| !it.is_file() && !it.is_dir()) {
        return Err(super::not_a_file().into());
    }
    let file = File::open(file)?;
    let (size, mut source) = (file.metadata()?.len(), BufReader::new(file));
    let metadata = header(&mut source, size)?;
    let json = metadata.metadata().as_ref().and_then(|keys| keys.get(METADATA_KEY));
    let description = json.map(|json| parse(json)).transpose()?;

    let stored = metadata.offset_keys();
    let mut sorted: Vec<_> = stored.iter().collect();
    sorted.sort_unstable();
    if let Some(Description { tensors, structure, .. }) = &description {
        let mut described: Vec<_> = tensors.iter().collect();
        described.sort_unstable();
        if described != sorted || structure.array_count() != sorted.len() {
            return Err(FileError::damaged(
                "its structure does not match the tensors that it holds",
            ));
        }
    }

    let tensors = stored.iter().map(|name| Ok((name, tensor(&metadata, name, &mut source)?)));
    let mut tensors = tensors.collect::<Result<HashMap<_, _>, FileError>>()?;
    let Some(Description { tensors: names, structure, .. }) = &description else {
        let entry = |name: &String| Some((name.clone(), Tree::Array(tensors.remove(name)?)));
        return Ok(sorted.into_iter().filter_map(entry).collect());
    };
    structure
        .restore(names.iter().filter_map(|name| tensors.remove(name)))
        .map_err(FileError::damaged)
}

/// Reads and validates the header of a file of `size` bytes. The `safetensors` crate's reader is
/// not used because it needs the whole file in memory.
fn header(source: &mut impl Read, size: u64) -> Result<Metadata, FileError> {
    let truncated = |needed: u64| FileError::CutShort { size, needed };
    let mut prefix = [0; 8];
    source.read_exact(&mut prefix).map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => truncated(8),
        _ => error.into(),
    })?;
    let len = u64::from_le_bytes(prefix);
    if len > MAX_HEADER_BYTES as u64 {
        let other_kind = || FileError::damaged("it does not start with the length of a header");
        return Err(if len < size { FileError::HeaderTooLarge } else { other_kind() });
    }
    if 8 + len > size {
        return Err(truncated(8 + len));
    }
    let mut json = vec![0; len as usize];
    source.read_exact(&mut json)?;
    let metadata: Metadata = serde_json::from_slice(&json).map_err(FileError::damaged)?;
    match (8 + len).saturating_add(metadata.data_len() as u64) {
        needed if needed > size => Err(truncated(needed)),
        needed if needed < size => {
            Err(FileError::damaged("it has extra bytes after its last tensor"))
        }
        _ => Ok(metadata),
    }
}

/// Parses the JSON description of the batch's structure. The version is parsed first and by itself,
/// because a later format version may change every other field.
fn parse(json: &str) -> Result<Description, FileError> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    match serde_json::from_str::<Versioned>(json).map_err(FileError::damaged)?.version {
        0 => Err(FileError::damaged("there is no format version 0")),
        VERSION => serde_json::from_str(json).map_err(FileError::damaged),
        found => Err(FileError::LaterVersion { found, supported: VERSION }),
    }
}

/// Reads the tensor that comes next in `source`.
fn tensor(
    metadata: &Metadata,
    name: &str,
    source: &mut BufReader<File>,
) -> Result<Tensor<'static>, FileError> {
    let invalid = || FileError::damaged(format_args!("the tensor {name:?} is not valid"));
    let info = metadata.info(name).ok_or_else(invalid)?;
    let dtype = DType::from_stored(info.dtype).ok_or_else(|| FileError::UnsupportedDType {
        name: name.to_owned(),
        dtype: info.dtype.to_string(),
    })?;
    Tensor::read_bytes(dtype, &info.shape, source)?.ok_or_else(invalid)
}
