//! Expands wildcards and braces in archive names, such as `train-*.tar` and `train-{000..146}.tar`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::Error;

/// The most archives that one pattern may stand for.
const MAX_MATCHES: usize = 1 << 20;

/// The longest path that is treated as a pattern; a longer one is taken literally. This bounds the
/// recursion depth of brace expansion.
const MAX_PATTERN_BYTES: usize = 1024;

/// Returns the archives that `source` matches. A path that exists is taken literally.
pub(crate) fn expand(source: &Path) -> Result<Vec<PathBuf>, Error> {
    // Only the part after the last existing folder is a pattern, so a folder's name may contain
    // `[`.
    let folder = source.ancestors().find(|it| it.exists()).unwrap_or(Path::new(""));
    let pattern = source.strip_prefix(folder).ok().and_then(Path::to_str);
    let mut found = Vec::new();
    match pattern.filter(|it| (1..=MAX_PATTERN_BYTES).contains(&it.len())) {
        Some(pattern) => expand_braces(folder, pattern, &mut found)?,
        None => found.push(source.to_owned()),
    }
    Ok(found)
}

/// Expands the first `{a,b}` or `{0..9}` in `pattern`, and recurses for the rest. Every expansion
/// must exist, so a missing shard is noticed, and a huge range fails at its first gap.
fn expand_braces(folder: &Path, pattern: &str, found: &mut Vec<PathBuf>) -> Result<(), Error> {
    let braces = pattern.split_once('{').and_then(|(it, rest)| Some((it, rest.split_once('}')?)));
    let Some((before, (inside, after))) = braces else {
        return expand_wildcards(folder, pattern, found);
    };
    let mut choose = |choice: &str| expand_braces(folder, &[before, choice, after].concat(), found);
    if let Some((first, last)) = inside.split_once("..")
        && let (Ok(start), Ok(end)) = (first.parse::<u64>(), last.parse::<u64>())
        && start <= end
    {
        let width = if first.len() > 1 && first.starts_with('0') { first.len() } else { 0 };
        return (start..=end).try_for_each(|number| choose(&format!("{number:0width$}")));
    }
    inside.split(',').try_for_each(choose)
}

fn expand_wildcards(folder: &Path, pattern: &str, found: &mut Vec<PathBuf>) -> Result<(), Error> {
    let path = folder.join(pattern);
    if pattern.contains(['*', '?', '[']) {
        let escaped = Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(pattern);
        let count = found.len();
        for matched in glob::glob(&escaped.to_string_lossy()).into_iter().flatten() {
            let matched =
                matched.map_err(|it| Error::Io { path: it.path().to_owned(), cause: it.into() })?;
            // Hidden files are left out, as in a shell.
            if !matched.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b".") {
                found.push(matched);
            }
        }
        if found.len() == count {
            let cause = io::Error::new(io::ErrorKind::NotFound, "no file matches it");
            return Err(Error::Io { path, cause });
        }
    } else {
        fs::metadata(&path).map_err(Error::unreadable(&path))?;
        found.push(path.clone());
    }
    if found.len() > MAX_MATCHES { Err(Error::TooManyArchives { path }) } else { Ok(()) }
}
