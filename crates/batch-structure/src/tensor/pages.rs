//! Fresh memory for a large array, whose page faults would cost more than filling it.

/// Asks for huge pages under the room that `elements` has, as NumPy does. It is only advice.
#[cfg(target_os = "linux")]
pub(super) fn prefer_huge<T>(elements: &mut Vec<T>) {
    const HUGE_PAGE: usize = 2 << 20;
    let (start, bytes) = (elements.as_mut_ptr().cast::<u8>(), elements.capacity() * size_of::<T>());
    let skipped = start.align_offset(HUGE_PAGE);
    let len = bytes.saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if len > 0 {
        #[expect(unsafe_code, reason = "large files load three times as fast")]
        // SAFETY: the range lies within the vector's memory, and this advice changes no contents.
        unsafe {
            libc::madvise(start.add(skipped).cast(), len, libc::MADV_HUGEPAGE);
        }
    }
}

#[cfg(not(target_os = "linux"))]
pub(super) fn prefer_huge<T>(_: &mut Vec<T>) {}
