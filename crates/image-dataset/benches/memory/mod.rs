//! The most memory that this process has held.

use std::{fs, io};

/// Only Linux tells.
pub(crate) fn peak_memory() -> Option<f64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
    Some(kibibytes.parse::<f64>().ok()? * 1024.0)
}

pub(crate) fn reset_peak_memory() -> io::Result<f64> {
    fs::write("/proc/self/clear_refs", "5")?;
    peak_memory().ok_or_else(|| io::ErrorKind::Unsupported.into())
}
