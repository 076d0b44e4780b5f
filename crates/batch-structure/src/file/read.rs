use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::Path;

use safetensors::tensor::Metadata;
use serde::Deserialize;

use super::{Description, MAX_HEADER_BYTES, METADATA_KEY, VERSION};
use crate::{DType, Error, FileError, Tensor, Tree};

/// Reads a file that [`save`](crate::save) wrote. Any other safetensors file gives a flat map,
/// sorted by name.
///
/// # Errors
/// [`Error::Load`] if the file cannot be read, is damaged, or is from a later release.
pub fn load(file: impl AsRef<Path>) -> Result<Tree, Error> {
    let file = file.as_ref();
    read(file).map_err(|cause| Error::Load { file: file.to_owned(), cause })
}

/// All that the header claims is checked before a tensor is read, so a bad file costs little.
fn read(file: &Path) -> Result<Tree, FileError> {
    // Opening a pipe could wait for ever. A folder is left to the system's own error.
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
            return Err(FileError::damaged("its structure names other tensors than it holds"));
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

/// Reads the header of a file of `size` bytes. `safetensors` would want all of them in memory.
fn header(source: &mut impl Read, size: u64) -> Result<Metadata, FileError> {
    let cut_short = |needed: u64| FileError::CutShort { size, needed };
    let mut prefix = [0; 8];
    source.read_exact(&mut prefix).map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => cut_short(8),
        _ => error.into(),
    })?;
    let len = u64::from_le_bytes(prefix);
    if len > MAX_HEADER_BYTES as u64 {
        let other_kind = || FileError::damaged("it does not start with the length of a header");
        return Err(if len < size { FileError::HeaderTooLarge } else { other_kind() });
    }
    if 8 + len > size {
        return Err(cut_short(8 + len));
    }
    let mut json = vec![0; len as usize];
    source.read_exact(&mut json)?;
    let metadata: Metadata = serde_json::from_slice(&json).map_err(FileError::damaged)?;
    match (8 + len).saturating_add(metadata.data_len() as u64) {
        needed if needed > size => Err(cut_short(needed)),
        needed if needed < size => Err(FileError::damaged("it goes on past its last tensor")),
        _ => Ok(metadata),
    }
}

/// The version is read on its own first, since a later one may change all the rest.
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
    source: &mut dyn Read,
) -> Result<Tensor<'static>, FileError> {
    let invalid = || FileError::damaged(format_args!("the tensor {name:?} is not valid"));
    let info = metadata.info(name).ok_or_else(invalid)?;
    let dtype = DType::from_stored(info.dtype).ok_or_else(|| FileError::UnsupportedDType {
        name: name.to_owned(),
        dtype: info.dtype.to_string(),
    })?;
    Tensor::read_bytes(dtype, &info.shape, source)?.ok_or_else(invalid)
}
