//! Reads large arrays into uninitialized memory.
//!
//! [`Read`](std::io::Read) needs an initialized buffer, and the safe ways around that work only for
//! `Vec<u8>`. Zeroing memory that the allocator has reused adds a fifth to the time of a load.

use std::fs::File;
use std::io::{self, BufReader, Seek, SeekFrom};
use std::os::fd::AsRawFd;

use bytemuck::Pod;

/// The smallest array, in bytes, that is read into uninitialized memory. Smaller ones are zeroed
/// and read through the `BufReader`, which saves system calls.
pub(super) const MIN_BYTES: usize = 1 << 18;

/// Reads the next `len` elements of `source`, bypassing its buffer.
#[expect(unsafe_code, reason = "large arrays load as fast as with NumPy")]
pub(super) fn read<T: Pod>(source: &mut BufReader<File>, len: usize) -> io::Result<Vec<T>> {
    let mut elements = Vec::<T>::new();
    elements.try_reserve_exact(len)?;
    super::pages::prefer_huge(&mut elements);
    // A seek empties the buffer, and moves the file's offset back to the first unread byte.
    #[expect(clippy::seek_from_current, reason = "`stream_position` leaves the buffer full")]
    source.seek(SeekFrom::Current(0))?;

    let descriptor = source.get_ref().as_raw_fd();
    let size = len * size_of::<T>();
    let mut filled = 0;
    while filled < size {
        let rest = elements.as_mut_ptr().wrapping_byte_add(filled);
        // SAFETY: the vector's capacity is at least `size` bytes, so `size - filled` bytes can be
        // written at `rest`.
        let count = unsafe { libc::read(descriptor, rest.cast(), size - filled) };
        match usize::try_from(count).map_err(|_| io::Error::last_os_error()) {
            Ok(0) => return Err(io::ErrorKind::UnexpectedEof.into()),
            Ok(count) => filled += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    // SAFETY: the kernel has written all `size` bytes, and any bytes are a valid `Pod` value.
    unsafe { elements.set_len(len) };
    Ok(elements)
}
