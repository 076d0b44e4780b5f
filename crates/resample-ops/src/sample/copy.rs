//! Nearest-neighbour sampling, which copies pixels as bytes and so works for every element type.

use bytemuck::{Pod, bytes_of};

use super::cells::{Cells, set_bits};
use super::line::CHUNK;

/// Copies the nearest pixel of each point, of `pixel_len` bytes, to `target`. The caller overwrites
/// the points that are outside the `image`.
pub(super) fn run(cells: &Cells<f32>, image: &[u8], pixel_len: usize, target: &mut [u8]) {
    // A pixel of 3 or 6 bytes is moved with one wider load, unless that would pass the image's end.
    let copiers: &[Copier] = match pixel_len {
        1 => &[copy_as::<u8, 1>],
        2 => &[copy_as::<u16, 2>],
        3 => &[copy_as::<u32, 3>, copy_as::<[u8; 3], 3>],
        4 => &[copy_as::<u32, 4>],
        6 => &[copy_as::<u64, 6>],
        8 => &[copy_as::<u64, 8>],
        12 => &[copy_as::<TwelveBytes, 12>],
        16 => &[copy_as::<u128, 16>],
        _ => &[],
    };
    let done = copiers.iter().find_map(|copy| copy(cells, image, target)).unwrap_or(0);
    let pixels = target[done * pixel_len..].chunks_exact_mut(pixel_len);
    for (pixel, &offset) in pixels.zip(&cells.origins.offsets()[done..]) {
        pixel.copy_from_slice(&image[offset as usize..][..pixel_len]);
    }
}

/// A pixel of three `f32`, which a volatile read loads in two steps rather than byte by byte.
#[derive(Clone, Copy, Pod, bytemuck::Zeroable)]
#[repr(C, packed)]
struct TwelveBytes(u64, u32);

/// The type of [`copy_as`] once its generic parameters are chosen.
type Copier = fn(&Cells<f32>, &[u8], &mut [u8]) -> Option<usize>;

/// Copies whole chunks of pixels of `LEN` bytes, moving each as a `T` that is at least as long.
/// Returns how many points are done, or `None` if a `T` would reach past the end of the image.
fn copy_as<T: Pod, const LEN: usize>(
    cells: &Cells<f32>,
    image: &[u8],
    target: &mut [u8],
) -> Option<usize> {
    let reader = cells.origins.reader::<T, 1>([image])?;
    let chunks = target.as_chunks_mut::<LEN>().0.as_chunks_mut().0;
    for chunk in set_bits(cells.sampled_chunks) {
        let Some(pixels) = chunks.get_mut(chunk) else { break };
        let reader = reader.points(chunk * CHUNK, CHUNK);
        write_chunk(pixels, |point| reader.read(point)[0]);
    }
    Some(cells.count / CHUNK * CHUNK)
}

/// Writes the first `LEN` bytes of each `pixel`. All but the last are stored as a whole `T`, whose
/// excess bytes the next store overwrites.
#[inline(always)]
fn write_chunk<T: Pod, const LEN: usize>(
    chunk: &mut [[u8; LEN]; CHUNK],
    pixel: impl Fn(usize) -> T,
) {
    for point in 0..CHUNK - 1 {
        chunk.as_flattened_mut()[point * LEN..][..size_of::<T>()]
            .copy_from_slice(bytes_of(&pixel(point)));
    }
    chunk[CHUNK - 1].copy_from_slice(&bytes_of(&pixel(CHUNK - 1))[..LEN]);
}
