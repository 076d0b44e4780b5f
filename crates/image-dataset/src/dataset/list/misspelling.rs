//! Telling a mistyped path from the words of a title.

use super::separator::Separator;
use crate::dataset::IMAGE_EXTENSIONS;
use crate::dataset::fields::Fields;

/// A title may be the name of a list or a note.
const TEXT_EXTENSIONS: [&str; 4] = ["csv", "md", "tsv", "txt"];

/// The word that shows a line to be meant for a sample, though its `path` names no file.
pub(super) fn find<'a>(path: &'a str, fields: &'a Fields, separator: Separator) -> Option<&'a str> {
    let (has_more, is_spaced) = (fields.len() > 1, separator == Separator::Space);
    // Before a space, it may be only a title's first word.
    let least_signs = if has_more && is_spaced { 2 } else { 1 };
    if signs_of_a_path(path) >= least_signs {
        return Some(path);
    }
    let whole = (has_more && !is_spaced).then_some(path);
    let dotted = fields.iter().flat_map(str::split_whitespace).filter(|word| word.contains('.'));
    let words = path.split_whitespace().next_back().into_iter().chain(dotted);
    words.chain(whole).find(|word| resembles_image(&word.to_ascii_lowercase()))
}

/// How many it has of a folder and an extension, if it is one word and no web address.
fn signs_of_a_path(text: &str) -> usize {
    let extension = text.rsplit_once('.').map_or("", |(_, extension)| extension);
    if text.contains(' ') || text.contains("://") || TEXT_EXTENSIONS.contains(&extension) {
        return 0;
    }
    usize::from(text.contains('/')) + usize::from(extension.starts_with(char::is_alphabetic))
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
