//! Allocates byte buffers that are reused between images. Running out of memory is an error rather
//! than an abort.

use crate::error::{DecodeError, Result};

/// The largest buffer that is kept for reuse, so that one huge image does not hold memory for the
/// rest of a run.
const MAX_KEPT_BYTES: usize = 1 << 27;

pub(crate) fn release_if_huge(bytes: &mut Vec<u8>) {
    if bytes.capacity() > MAX_KEPT_BYTES {
        *bytes = Vec::new();
    }
}

/// Returns the first `len` bytes of `bytes`, reallocating it if it is too short. Their contents are
/// unspecified. The OS commits new pages only when they are written, so a file that falsely claims
/// to be large uses little memory.
pub(crate) fn allocate(bytes: &mut Vec<u8>, len: usize) -> Result<&mut [u8]> {
    if bytes.len() < len {
        *bytes = Vec::new();
        *bytes = bytemuck::try_zeroed_vec(len).map_err(|()| DecodeError::OUT_OF_MEMORY)?;
        #[cfg(target_os = "linux")]
        prefer_huge_pages(bytes);
    }
    Ok(&mut bytes[..len])
}

/// Joins `parts`, and fails instead of aborting if memory runs out.
pub(crate) fn concat(parts: &[&[u8]]) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let len = parts.iter().map(|part| part.len()).sum();
    bytes.try_reserve_exact(len).map_err(|_| DecodeError::OUT_OF_MEMORY)?;
    for part in parts {
        bytes.extend_from_slice(part);
    }
    Ok(bytes)
}

/// Asks for transparent huge pages, as NumPy does. Without them, a large photo's page faults take
/// half as long as decoding it.
#[cfg(target_os = "linux")]
fn prefer_huge_pages(bytes: &mut [u8]) {
    const HUGE_PAGE: usize = 2 << 20;
    let skipped = bytes.as_ptr().align_offset(HUGE_PAGE);
    let len = bytes.len().saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if len > 0 {
        #[expect(unsafe_code, reason = "large photos decode a third faster")]
        // SAFETY: the range lies within the slice, and this advice changes no contents.
        unsafe {
            libc::madvise(bytes[skipped..].as_mut_ptr().cast(), len, libc::MADV_HUGEPAGE);
        }
    }
}
