//! Choosing the rule for a column: what all the samples hold at one path.

use indexmap::IndexSet;

use super::survey::{Held, Survey};
use super::{Collate, Sample, Stack};
use crate::trail::Trail;
use crate::{CollateError, Difference, Error, Nested};

pub(super) type Place<'a, N> = Trail<'a, <N as Nested>::Container>;

/// One collation under way.
pub(super) struct Run<'a, B> {
    pub(super) settings: &'a Collate,
    pub(super) builder: &'a mut B,
    /// The paths to pad that no field has had yet.
    pub(super) unused: IndexSet<&'a str>,
    /// The first field with differing shapes. It waits for the end, when `unused` is known.
    pub(super) needs_pad: Option<CollateError>,
}

impl<B> Run<'_, B> {
    pub(super) fn column<N: Sample>(
        &mut self,
        nodes: &[N],
        place: &Place<'_, N>,
    ) -> Result<B::Node, N::Error>
    where
        B: Stack<N>,
    {
        if let Some(survey) = Survey::of_numbers(nodes, place) {
            let numbers = survey.tensor(survey.dtype(), 0..nodes.len(), 0, &[nodes.len()])?;
            return self.builder.array(numbers);
        }
        if self.pad_value(place).is_none()
            && let Some(stacked) = self.builder.stack_alike(nodes)?
        {
            return Ok(stacked);
        }
        let mut survey = Survey::at(place);
        let mut held = Vec::with_capacity(nodes.len());
        for node in nodes {
            held.push(survey.look(node)?);
        }

        if let Some(model) = held.iter().position(|it| matches!(it, Held::Fields(..))) {
            return self.fields(nodes, held, model, survey, place);
        }
        if let Some(sample) = held.iter().position(|it| matches!(it, Held::Uneven)) {
            let error = CollateError::Uneven { path: place.to_string(), sample };
            return Err(Error::from(error).into());
        }
        let Some(value) = held.iter().position(|it| matches!(it, Held::Value(_) | Held::Values))
        else {
            return self.arrays(held, &survey, place);
        };
        let is_array = |it: &Held<N>| match it {
            Held::Numbers(block) => !block.is_empty(),
            other => matches!(other, Held::Array(_)),
        };
        if let Some(array) = held.iter().position(is_array) {
            let samples = [array, value].map(|it| (it, held[it].describe(&survey.numbers)));
            return Err(Error::from(CollateError::unlike(place, Difference::Kind, samples)).into());
        }

        let entries = nodes.iter().zip(&held).map(|(node, held)| match held {
            Held::Value(value) => self.builder.value(value),
            _ => super::copy(self.builder, node),
        });
        let entries = entries.collect::<Result<_, _>>()?;
        self.builder.list(entries)
    }
}
