//! Memory that serves one image after another.

/// One rare giant must not hold more than this for the rest of a run.
const MAX_KEPT_BYTES: usize = 1 << 27;

pub(super) fn release_if_huge(bytes: &mut Vec<u8>) {
    if bytes.capacity() > MAX_KEPT_BYTES {
        *bytes = Vec::new();
    }
}

/// The first `len` of `bytes`, with any contents. New pages cost nothing until they are written, so
/// a file that only claims to be large takes little.
pub(super) fn room(bytes: &mut Vec<u8>, len: usize) -> Option<&mut [u8]> {
    if bytes.len() < len {
        *bytes = Vec::new();
        *bytes = bytemuck::try_zeroed_vec(len).ok()?;
        prefer_huge_pages(bytes);
    }
    Some(&mut bytes[..len])
}

/// As NumPy does. Otherwise a large photo's page faults take half as long as decoding it.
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

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages(_: &mut [u8]) {}
