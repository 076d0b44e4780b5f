//! The format of a disk cache entry: a header, followed by the pixels in row-major order.
//!
//! The checksum covers the key, the shape and the pixels. A file that is truncated, damaged, half
//! written or renamed therefore counts as a cache miss.

use std::fs::File;
use std::io::{self, Read, Write};

use bytemuck::{Pod, Zeroable};
use ndarray::ArrayView3;

/// How many bytes are read at a time. Each chunk is checksummed while it is still in the CPU cache.
const CHUNK: usize = 1 << 17;

/// An entry's header, in native byte order. On a machine with the other order it is a cache miss.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    /// Height, width and channels.
    shape: [u32; 3],
    checksum: u32,
}

fn start_checksum(key: u128, shape: [u32; 3]) -> crc32fast::Hasher {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&key.to_le_bytes());
    hasher.update(bytemuck::bytes_of(&shape));
    hasher
}

/// The size of an entry whose image has this many bytes.
pub(super) fn file_len(pixels: usize) -> u64 {
    (pixels as u64).saturating_add(size_of::<Header>() as u64)
}

/// Reads the image from a `file` of `len` bytes into `buffer`. Returns `None` if the entry is
/// invalid.
pub(super) fn read(
    mut file: File,
    len: u64,
    key: u128,
    buffer: &mut Vec<u8>,
) -> Option<ArrayView3<'_, u8>> {
    let mut header = Header::zeroed();
    file.read_exact(bytemuck::bytes_of_mut(&mut header)).ok()?;
    let shape = header.shape.map(|side| side as usize);
    let count = shape.into_iter().try_fold(1, usize::checked_mul)?;
    let is_image = count > 0 && matches!(shape[2], 1 | 3);
    if !is_image || file_len(count) != len {
        return None;
    }
    if buffer.len() < count {
        *buffer = bytemuck::try_zeroed_vec(count).ok()?;
    }
    let mut checksum = start_checksum(key, header.shape);
    for chunk in buffer[..count].chunks_mut(CHUNK) {
        file.read_exact(chunk).ok()?;
        checksum.update(chunk);
    }
    let pixels = ArrayView3::from_shape(shape, &buffer[..count]).ok()?;
    (checksum.finalize() == header.checksum).then_some(pixels)
}

/// Overwrites `file` in place. Two processes can safely do so at once, since they write the same
/// bytes.
pub(super) fn write(mut file: File, key: u128, pixels: &ArrayView3<'_, u8>) -> io::Result<()> {
    let bytes = pixels.as_slice().ok_or(io::ErrorKind::InvalidInput)?;
    let shape = <[usize; 3]>::from(pixels.dim()).map(|side| side as u32);
    let mut checksum = start_checksum(key, shape);
    checksum.update(bytes);
    file.write_all(bytemuck::bytes_of(&Header { shape, checksum: checksum.finalize() }))?;
    file.write_all(bytes)?;
    // A damaged file may have been longer than the entry.
    file.set_len(file_len(bytes.len()))
}
