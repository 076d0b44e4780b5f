//! Transparent huge pages for large arrays. With 4 KiB pages, the page faults on newly allocated
//! memory take longer than filling it.

/// Advises the kernel to back the capacity of `elements` with huge pages, as NumPy does.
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
