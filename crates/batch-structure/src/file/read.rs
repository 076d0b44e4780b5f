use std::fs;
use std::path::Path;

use safetensors::SafeTensors;
use safetensors::tensor::Metadata;
use serde::Deserialize;

use super::{Description, METADATA_KEY, VERSION};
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

fn read(file: &Path) -> Result<Tree, FileError> {
    let bytes = fs::read(file)?;
    let (_, metadata) = SafeTensors::read_metadata(&bytes).map_err(FileError::damaged)?;
    let data = &bytes[bytes.len() - metadata.data_len()..];
    let mut names = metadata.offset_keys();
    names.sort_unstable();

    let Some(json) = metadata.metadata().as_ref().and_then(|keys| keys.get(METADATA_KEY)) else {
        let entry = |name: String| tensor(&metadata, data, &name).map(|it| (name, Tree::Array(it)));
        return names.into_iter().map(entry).collect();
    };
    let description = parse(json)?;
    let mut described: Vec<_> = description.tensors.iter().collect();
    described.sort_unstable();
    if !described.into_iter().eq(&names) {
        return Err(FileError::damaged("its structure names other tensors than it holds"));
    }
    let tensors = description.tensors.iter().map(|name| tensor(&metadata, data, name));
    description
        .structure
        .restore(tensors.collect::<Result<Vec<_>, _>>()?)
        .map_err(FileError::damaged)
}

/// The version is read on its own first, since a later one may change all the rest.
fn parse(json: &str) -> Result<Description, FileError> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    match serde_json::from_str::<Versioned>(json).map_err(FileError::damaged)?.version {
        found if found > VERSION => Err(FileError::LaterVersion { found, supported: VERSION }),
        _ => serde_json::from_str(json).map_err(FileError::damaged),
    }
}

fn tensor(metadata: &Metadata, data: &[u8], name: &str) -> Result<Tensor<'static>, FileError> {
    let invalid = || FileError::damaged(format_args!("the tensor {name:?} is not valid"));
    let info = metadata.info(name).ok_or_else(invalid)?;
    let dtype = DType::from_stored(info.dtype).ok_or_else(|| FileError::UnsupportedDType {
        name: name.to_owned(),
        dtype: info.dtype.to_string(),
    })?;
    let bytes = data.get(info.data_offsets.0..info.data_offsets.1).ok_or_else(invalid)?;
    Tensor::from_bytes(dtype, &info.shape, bytes).ok_or_else(invalid)
}
