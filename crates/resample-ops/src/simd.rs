//! Chooses the SIMD instruction set at run time. The kernels of `augment` use this module too.

use std::env;
use std::sync::LazyLock;

use fearless_simd::Level;

use crate::Error;

/// The values of `DATAPREP_SIMD`. Within one architecture, slower sets come first.
const NAMES: [&str; 5] = ["portable", "neon", "sse4.2", "avx2", "avx512"];

/// Evaluates `$body`, compiled for the instruction set `$level`, with `$simd` bound to its token.
/// Unlike `fearless_simd`'s macro, this uses the portable code for plain SSE2, which cuts compile
/// time by a fifth.
#[doc(hidden)]
#[macro_export]
macro_rules! dispatch {
    ($level:expr, $simd:pat => $body:expr) => {
        $crate::dispatch!(@ $level, $simd => $body; "x86_64" Avx512, "x86_64" Avx2, "x86_64" Sse4_2, "aarch64" Neon)
    };
    (@ $level:expr, $simd:pat => $body:expr; $($architecture:literal $name:ident),*) => {
        match $level {
            $(#[cfg(target_arch = $architecture)]
            fearless_simd::Level::$name(token) => $crate::dispatch!(@ token, $simd => $body),)*
            _ => $crate::dispatch!(@ fearless_simd::Fallback::new(), $simd => $body),
        }
    };
    (@ $token:expr, $simd:pat => $body:expr) => {{
        let $simd = $token;
        fearless_simd::Simd::vectorize(
            $token,
            #[inline(always)]
            || $body,
        )
    }};
}
pub use dispatch;

/// Returns the best instruction set that this CPU supports, capped by `DATAPREP_SIMD` if it is set.
///
/// # Errors
/// If the variable names no instruction set.
pub fn level() -> Result<Level, Error> {
    static CHOSEN: LazyLock<Result<Level, Error>> = LazyLock::new(|| {
        let Some(limit) = env::var_os("DATAPREP_SIMD").filter(|value| !value.is_empty()) else {
            return Ok(Level::new());
        };
        let unknown = || Error::UnknownInstructionSet { value: limit.display().to_string() };
        let place = NAMES.iter().position(|name| limit.eq_ignore_ascii_case(name));
        NAMES[..=place.ok_or_else(unknown)?]
            .iter()
            .rev()
            .find_map(|name| named(name))
            .ok_or_else(unknown)
    });
    CHOSEN.clone()
}

fn named(name: &str) -> Option<Level> {
    match name {
        "portable" => Some(Level::fallback()),
        #[cfg(target_arch = "aarch64")]
        "neon" => Level::new().as_neon().map(Level::Neon),
        #[cfg(target_arch = "x86_64")]
        "sse4.2" => Level::new().as_sse4_2().map(Level::Sse4_2),
        #[cfg(target_arch = "x86_64")]
        "avx2" => Level::new().as_avx2().map(Level::Avx2),
        #[cfg(target_arch = "x86_64")]
        "avx512" => Level::new().as_avx512().map(Level::Avx512),
        _ => None,
    }
}

/// The size of a cache line.
pub(crate) const LINE: usize = 64;

/// Prefetches `len` bytes from offset `start` of `bytes` into the L2 cache. The range may extend
/// past the end of the slice.
#[inline(always)]
pub fn prefetch(level: Level, bytes: &[u8], start: usize, len: usize) {
    for line in 0..len.div_ceil(LINE) {
        prefetch_line(level, bytes.as_ptr().wrapping_add(start).wrapping_add(line * LINE), false);
    }
}

/// Prefetches one cache line: into L1 if it is needed `soon`, otherwise into L2.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables, reason = "only x86 is asked"))]
pub(crate) fn prefetch_line(level: Level, address: *const u8, soon: bool) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse2) = level.as_sse2() {
        use std::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};
        fearless_simd::kernel!(
            #[inline(always)]
            fn ask(_simd: Sse2, address: *const u8, soon: bool) {
                if soon {
                    _mm_prefetch::<_MM_HINT_T0>(address.cast());
                } else {
                    _mm_prefetch::<_MM_HINT_T1>(address.cast());
                }
            }
        );
        ask(sse2, address, soon);
    }
}

/// Returns every instruction set that this CPU supports, for tests.
pub fn levels() -> impl Iterator<Item = Level> {
    NAMES.into_iter().filter_map(named)
}
