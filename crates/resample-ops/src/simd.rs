//! The choice of instruction set, which the kernels of `augment` share.

use std::env;
use std::sync::LazyLock;

use fearless_simd::Level;

use crate::Error;

/// Within one architecture, the slower come first.
const NAMES: [&str; 5] = ["portable", "neon", "sse4.2", "avx2", "avx512"];

/// Evaluates `$body` with `$simd` as the token of `$level`. Unlike `fearless_simd`'s macro, this
/// leaves plain SSE2 to the portable code, which spares a fifth of the time to compile.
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

/// The best instruction set of this processor, held down to the one that `DATAPREP_SIMD` names.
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

/// Asks for `len` of the `bytes` from `start` on to be brought into the second cache. They may lie
/// past the end.
#[inline(always)]
pub(crate) fn prefetch(level: Level, bytes: &[u8], start: usize, len: usize) {
    for line in 0..len.div_ceil(LINE) {
        prefetch_line(level, bytes.as_ptr().wrapping_add(start).wrapping_add(line * LINE), false);
    }
}

/// Asks for one line, which goes on into the first cache if it is wanted `soon`.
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

/// Every instruction set that this processor has.
pub fn levels() -> impl Iterator<Item = Level> {
    NAMES.into_iter().filter_map(named)
}
