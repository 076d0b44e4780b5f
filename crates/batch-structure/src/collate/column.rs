//! Chooses the collation rule for a column. A *column* is what all the samples hold at one path.

use indexmap::IndexSet;

use super::scanner::{Content, Scanner};
use super::{Collate, Sample, Stack};
use crate::path::NodePath;
use crate::{CollateError, Difference, Error, Nested};

/// The path of a column within the samples.
pub(super) type Place<'a, N> = NodePath<'a, <N as Nested>::Container>;

/// The state of one call to [`Collate::run_with`].
pub(super) struct Collator<'a, B> {
    pub(super) settings: &'a Collate,
    pub(super) builder: &'a mut B,
    /// The paths given to [`Collate::pad`] that have not matched a field yet.
    pub(super) unused: IndexSet<&'a str>,
    /// The error for the first unpadded field whose shapes differ. It is held back until the end,
    /// because a misspelled path in `unused` would be the better error to report.
    pub(super) needs_pad: Option<CollateError>,
}

impl<B> Collator<'_, B> {
    /// Collates `nodes`, which are the samples' nodes at `place`, into one node of the batch.
    pub(super) fn column<N: Sample>(
        &mut self,
        nodes: &[N],
        place: &Place<'_, N>,
    ) -> Result<B::Node, N::Error>
    where
        B: Stack<N>,
    {
        if let Some(scanner) = Scanner::of_numbers(nodes, place) {
            let numbers = scanner.tensor(scanner.dtype(), 0..nodes.len(), 0, &[nodes.len()])?;
            return self.builder.array(numbers);
        }
        if self.pad_value(place).is_none()
            && let Some(stacked) = self.builder.stack_uniform(nodes)?
        {
            return Ok(stacked);
        }
        let mut scanner = Scanner::at(place);
        let mut content = Vec::with_capacity(nodes.len());
        for node in nodes {
            content.push(scanner.classify(node)?);
        }

        if let Some(reference) = content.iter().position(|it| matches!(it, Content::Fields(..))) {
            return self.fields(nodes, content, reference, scanner, place);
        }
        if let Some(sample) = content.iter().position(|it| matches!(it, Content::Uneven)) {
            let error = CollateError::Uneven { path: place.to_string(), sample };
            return Err(Error::from(error).into());
        }
        let Some(value) =
            content.iter().position(|it| matches!(it, Content::Value(_) | Content::Values))
        else {
            return self.arrays(content, &scanner, place);
        };
        let is_array = |it: &Content<N>| match it {
            Content::Numbers(block) => !block.is_empty(),
            other => matches!(other, Content::Array(_)),
        };
        if let Some(array) = content.iter().position(is_array) {
            let samples = [array, value].map(|it| (it, content[it].describe(&scanner.numbers)));
            return Err(
                Error::from(CollateError::mismatch(place, Difference::Kind, samples)).into()
            );
        }

        let entries = nodes.iter().zip(&content).map(|(node, content)| match content {
            Content::Value(value) => self.builder.value(value),
            _ => super::copy(self.builder, node),
        });
        let entries = entries.collect::<Result<_, _>>()?;
        self.builder.list(entries)
    }
}
