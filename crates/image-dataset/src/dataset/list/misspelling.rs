//! Telling a mistyped path from the words of a title.

use crate::dataset::IMAGE_EXTENSIONS;
use crate::dataset::fields::Fields;

/// Whether more than a version's number or further words follows the last dot.
pub(super) fn has_extension(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| {
        extension.starts_with(char::is_alphabetic) && !extension.contains(' ')
    })
}

/// The word that shows a line to be meant for a sample, though its `path` names no file.
pub(super) fn find<'a>(path: &'a str, fields: &'a Fields) -> Option<&'a str> {
    if has_extension(path) && !path.contains(' ') {
        return Some(path);
    }
    let dotted = fields.iter().flat_map(str::split_whitespace).filter(|word| word.contains('.'));
    let mut words = path.split_whitespace().next_back().into_iter().chain(dotted);
    words.find(|word| resembles_image(&word.to_ascii_lowercase()))
}

/// Whether an image's extension has more after it, or is only one slip away.
fn resembles_image(word: &str) -> bool {
    IMAGE_EXTENSIONS.iter().any(|known| {
        // Without its dot, this ends too many words: motif, plaintiff, GeoTIFF.
        let may_slip = word.contains('.') || !known.starts_with(".tif");
        word.contains(known) || (may_slip && nearly_ends_with(word.as_bytes(), known.as_bytes()))
    })
}

/// Allows for one byte that is lost, changed or added, or for two that are swapped.
fn nearly_ends_with(word: &[u8], ending: &[u8]) -> bool {
    match (word, ending) {
        (_, []) => true,
        ([], _) => false,
        ([word @ .., last], [ending @ .., due]) if last == due => nearly_ends_with(word, ending),
        ([word @ .., a, b], [ending @ .., c, d]) if (a, b) == (d, c) && word.ends_with(ending) => {
            true
        }
        ([shorter @ .., _], [rest @ .., _]) => {
            word.ends_with(rest) || shorter.ends_with(rest) || shorter.ends_with(ending)
        }
    }
}
