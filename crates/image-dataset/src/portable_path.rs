//! Paths in a form that is the same on every platform, for sorting and hashing.
//!
//! Windows separates folders with `\`, which sorts after the digits and the capital letters, while
//! `/` sorts before them. Comparing native paths would therefore put `a/b` before `a1` on Linux and
//! after it on Windows, and a seed would pick different samples on the two.

use std::borrow::Cow;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

/// The bytes of `path`, with `/` between its components on every platform.
pub fn portable_bytes(path: &Path) -> Cow<'_, [u8]> {
    with_slashes(path, MAIN_SEPARATOR)
}

/// Sorts `paths` by their [`portable_bytes`].
pub(crate) fn sort(paths: &mut [PathBuf]) {
    sort_with_separator(paths, MAIN_SEPARATOR);
}

fn sort_with_separator(paths: &mut [PathBuf], separator: char) {
    paths.sort_unstable_by(|a, b| with_slashes(a, separator).cmp(&with_slashes(b, separator)));
}

/// Replaces each `separator` by `/`. The separator is a parameter so that tests can apply Windows'
/// rule on any platform.
fn with_slashes(path: &Path, separator: char) -> Cow<'_, [u8]> {
    let bytes = path.as_os_str().as_encoded_bytes();
    if separator == '/' {
        return bytes.into();
    }
    bytes.iter().map(|&byte| if char::from(byte) == separator { b'/' } else { byte }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_paths_sort_as_linux_paths_do() {
        // This is the order that Python's `sorted` gives, and so torchvision's on Linux.
        let expected = ["cat/a b/x", "cat/a.x", "cat/a/b/x", "cat/a1/x", "cat/aZ/x", "cat/a_/x"];
        for separator in ['/', '\\'] {
            let expected =
                expected.map(|path| PathBuf::from(path.replace('/', &separator.to_string())));
            let mut paths = expected.clone();
            paths.reverse();
            sort_with_separator(&mut paths, separator);
            assert_eq!(paths, expected);
        }
    }

    #[test]
    fn a_backslash_is_replaced_only_where_it_is_the_separator() {
        let path = Path::new(r"café\a/b.jpg");
        assert_eq!(with_slashes(path, '\\'), "café/a/b.jpg".as_bytes());
        assert_eq!(with_slashes(path, '/'), r"café\a/b.jpg".as_bytes());
    }
}
