//! Telling a mistyped path from the words of a title.

use crate::dataset::has_image_extension;

/// Longer than any image's extension.
const MAX_LETTERS: usize = 5;

/// What follows the last dot, unless that is a version's number or more words.
pub(super) fn extension(path: &str) -> Option<&str> {
    let (_, extension) = path.rsplit_once('.')?;
    let is_word = extension.starts_with(char::is_alphabetic) && !extension.contains(' ');
    is_word.then_some(extension)
}

/// Whether an image's extension has more after it, or two of its letters swapped.
pub(super) fn resembles_image(word: &str) -> bool {
    let is_known = |letters: &[char]| {
        has_image_extension(format!("a.{}", String::from_iter(letters)).as_str())
    };
    let letters: Vec<_> = extension(word).unwrap_or_default().chars().take(MAX_LETTERS).collect();
    (1..letters.len()).any(|at| {
        let mut swapped = letters.clone();
        swapped.swap(at - 1, at);
        is_known(&letters[..at]) || is_known(&swapped)
    })
}
