//! Reads and writes the elements of an array as raw little-endian bytes.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};

use bytemuck::{Pod, checked};
use ndarray::{Array, ArrayD, ArrayRefD, Axis};

use crate::Element;

const _: () = assert!(cfg!(target_endian = "little"), "files hold elements as they lie in memory");

/// Writes the elements in row-major order. A non-contiguous array is copied and written in chunks,
/// because a broadcast view can be far larger than memory.
pub(super) fn write<T: Element>(array: &ArrayRefD<T>, out: &mut dyn Write) -> io::Result<()> {
    const CHUNK_LEN: usize = 1 << 16;
    if array.is_standard_layout() || array.len() <= CHUNK_LEN {
        let packed = array.as_standard_layout();
        return out.write_all(bytemuck::cast_slice(packed.as_slice().unwrap_or_default()));
    }
    match CHUNK_LEN / (array.len() / array.len_of(Axis(0))) {
        0 => array.outer_iter().try_for_each(|part| write(&part, out)),
        rows => array.axis_chunks_iter(Axis(0), rows).try_for_each(|part| write(&part, out)),
    }
}

/// Reads an array directly into its own memory. It returns `None` if the shape or an element is
/// invalid.
pub(super) fn read<T: Element<Bits: Pod>>(
    shape: &[usize],
    source: &mut BufReader<File>,
) -> io::Result<Option<ArrayD<T>>> {
    let Some(len) = super::element_count(shape) else { return Ok(None) };
    let bits = read_elements::<T::Bits>(source, len)?;
    if !bits.iter().all(T::is_valid_bit_pattern) {
        return Ok(None);
    }
    Ok(Array::from_shape_vec(shape, bits.into_iter().map(checked::cast).collect()).ok())
}

fn read_elements<T: Pod>(source: &mut BufReader<File>, len: usize) -> io::Result<Vec<T>> {
    #[cfg(target_os = "linux")]
    if len >= super::uninit::MIN_BYTES / size_of::<T>() {
        return super::uninit::read(source, len);
    }
    let mut elements =
        bytemuck::allocation::try_zeroed_vec(len).map_err(|()| io::ErrorKind::OutOfMemory)?;
    source.read_exact(bytemuck::cast_slice_mut(&mut elements))?;
    Ok(elements)
}
