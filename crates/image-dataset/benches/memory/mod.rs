//! Measures the peak resident memory of this process.

use std::{fs, io};

/// The peak resident memory in bytes, from `/proc`. Returns `None` on systems other than Linux.
pub(crate) fn peak_memory() -> Option<f64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
    Some(kibibytes.parse::<f64>().ok()? * 1024.0)
}

pub(crate) fn reset_peak_memory() -> io::Result<f64> {
    fs::write("/proc/self/clear_refs", "5")?;
    peak_memory().ok_or_else(|| io::ErrorKind::Unsupported.into())
}
