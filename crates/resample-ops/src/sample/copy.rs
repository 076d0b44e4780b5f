//! Sampling the nearest pixel, whatever its type.

use std::hint::select_unpredictable;

use bytemuck::{Pod, bytes_of, bytes_of_mut};

use super::cells::Cells;
use super::line::{BLOCK, CHUNK};

/// Copies the pixel of each cell to `target`, or `fill` for a point outside the `image`.
pub(super) fn run(cells: &Cells<f32>, image: &[u8], fill: &[u8], target: &mut [u8]) {
    // One load takes an odd pixel along with a little of the next, if there is one.
    let copy: &[Copier] = match fill.len() {
        1 => &[copy_as::<u8, 1>],
        2 => &[copy_as::<u16, 2>],
        3 => &[copy_as::<u32, 3>, copy_as::<[u8; 3], 3>],
        4 => &[copy_as::<u32, 4>],
        6 => &[copy_as::<u64, 6>],
        8 => &[copy_as::<u64, 8>],
        12 => &[copy_as::<Twelve, 12>],
        16 => &[copy_as::<u128, 16>],
        _ => &[],
    };
    let done = copy.iter().find_map(|copy| copy(cells, image, fill, target)).unwrap_or(0);
    for (point, pixel) in (done..).zip(target[done * fill.len()..].chunks_exact_mut(fill.len())) {
        let own = &image[cells.origins.each()[point] as usize..][..fill.len()];
        pixel.copy_from_slice(if cells.covered[point] == 1.0 { own } else { fill });
    }
}

#[derive(Clone, Copy, Pod, bytemuck::Zeroable)]
#[repr(C, packed)]
struct Twelve(u64, u32);

/// Gives how many points it has done, or `None` if it would read past the image.
type Copier = fn(&Cells<f32>, &[u8], &[u8], &mut [u8]) -> Option<usize>;

/// Copies whole chunks of pixels of `LEN` bytes, each as a `T` that is at least as long.
fn copy_as<T: Pod, const LEN: usize>(
    cells: &Cells<f32>,
    image: &[u8],
    fill: &[u8],
    target: &mut [u8],
) -> Option<usize> {
    let (reader, mut filler) = (cells.origins.reader::<T, 1>([image])?, T::zeroed());
    bytes_of_mut(&mut filler)[..LEN].copy_from_slice(fill);
    for (chunk, pixels) in (0..BLOCK / CHUNK).zip(target.chunks_exact_mut(CHUNK * LEN)) {
        let read = |point| reader.read(0, chunk * CHUNK + point);
        let covered = &cells.covered[chunk * CHUNK..][..CHUNK];
        if cells.edge_chunks >> chunk & 1 == 0 {
            write::<T, LEN>(pixels, read);
        } else if covered.iter().fold(0, |any, share| any | share.to_bits()) == 0 {
            write::<T, LEN>(pixels, |_| filler);
        } else {
            write::<T, LEN>(pixels, |it| {
                select_unpredictable(covered[it] == 1.0, read(it), filler)
            });
        }
    }
    Some(cells.count / CHUNK * CHUNK)
}

/// Each pixel overwrites the spare bytes of the one before.
#[inline(always)]
fn write<T: Pod, const LEN: usize>(chunk: &mut [u8], pixel: impl Fn(usize) -> T) {
    for point in 0..CHUNK - 1 {
        chunk[point * LEN..][..size_of::<T>()].copy_from_slice(bytes_of(&pixel(point)));
    }
    chunk[(CHUNK - 1) * LEN..][..LEN].copy_from_slice(&bytes_of(&pixel(CHUNK - 1))[..LEN]);
}
