//! A batch whose samples the workers have loaded, and the last steps that the caller's thread takes
//! to finish it.

use augment::text::Encoded;
use augment::{Annotations, Mixing};
use sampling::Size;

use super::Shared;
use super::sample::SampleOutput;
use crate::batch::Contents;
use crate::targets::TargetLayout;
use crate::transform::{Choices, Definition};
use crate::{Error, Images, MAX_BAD_RUN, OnError, Skipped, Source};

/// The results of a job. A worker collects them, because with small images and many threads the
/// caller's thread is the bottleneck.
pub(super) struct Loaded<S: Source> {
    pub(super) plan: sampling::Batch,
    /// The output size of each view.
    pub(super) sizes: Vec<Size>,
    pub(super) views: Vec<Images>,
    pub(super) mixing: Mixing,
    pub(super) stamps: Vec<Option<u64>>,
    pub(super) columns: Columns<S>,
    /// The row in the plan and the error of each bad sample, in ascending order.
    pub(super) failures: Vec<(usize, Error)>,
}

/// The results of the good samples, with one vector for each field.
pub(super) struct Columns<S: Source> {
    records: Vec<S::Record>,
    indices: Vec<usize>,
    choices: Vec<Choices>,
    annotations: Vec<Annotations>,
    encoded: Vec<Encoded>,
    classes: Vec<usize>,
}

impl<S: Source> Columns<S> {
    pub(super) fn with_capacity(samples: usize) -> Self {
        Self {
            records: Vec::with_capacity(samples),
            indices: Vec::with_capacity(samples),
            choices: Vec::with_capacity(samples),
            annotations: Vec::with_capacity(samples),
            encoded: Vec::new(),
            classes: Vec::new(),
        }
    }

    pub(super) fn push(&mut self, index: usize, record: S::Record, output: SampleOutput) {
        self.records.push(record);
        self.indices.push(index);
        self.choices.extend_from_slice(&output.choices);
        self.annotations.push(output.annotations);
        self.encoded.extend(output.encoded);
        self.classes.extend(output.class);
    }
}

impl<S: Source> Loaded<S> {
    /// Applies the policy for bad samples, and asks the source for the labels. `consecutive_skips`
    /// carries the count of consecutive skipped samples between batches.
    pub(super) fn finish(
        self,
        shared: &Shared<S>,
        consecutive_skips: &mut usize,
    ) -> Result<Contents<S::Labels>, Error> {
        let Self { plan, sizes, views, mixing, stamps, columns, failures } = self;
        let Columns { records, indices, choices, annotations, encoded, classes } = columns;
        let first_repeat = plan.indices().len() - plan.repeats();
        let bad_repeats = failures.iter().filter(|&&(row, _)| row >= first_repeat).count();
        let skipped = skip(failures, plan.indices(), shared.on_error, consecutive_skips)?;

        let no_memory = || Error::OutOfMemory { samples: indices.len(), size: sizes[0] };
        let mixed =
            shared.mix.map(|mix| mix.labels(&classes, mixing, sizes[0]).ok_or_else(no_memory));
        let kinds = shared.source.target_kinds();
        let size = sizes.first().copied();
        let definition = shared.pipelines.first().map(|pipeline| &pipeline.definition);
        Ok(Contents {
            uses_text: definition.is_some_and(Definition::uses_text),
            encoded: definition.and_then(|it| Some((it.encoder.clone()?, encoded))),
            targets: TargetLayout::of(&annotations, kinds, size, shared.transforms_targets())?,
            mixed_labels: mixed.transpose()?,
            labels: shared.source.labels(records).map_err(Error::Source)?,
            is_list: shared.is_list,
            choice_kinds: shared.pipelines.iter().map(|pipeline| pipeline.choices(None)).collect(),
            repeats: plan.repeats() - bad_repeats,
            plan,
            views,
            annotations,
            indices,
            choices,
            skipped,
            stamps,
        })
    }
}

/// Returns the `failures` among the planned `indices` as skipped samples, or the error of the first
/// one that may not be skipped.
fn skip(
    failures: Vec<(usize, Error)>,
    indices: &[usize],
    on_error: OnError,
    consecutive_skips: &mut usize,
) -> Result<Vec<Skipped>, Error> {
    let mut skipped = Vec::new();
    let mut next_row = 0;
    for (row, reason) in failures {
        if row > next_row {
            *consecutive_skips = 0;
        }
        next_row = row + 1;
        let index = indices[row];
        if on_error != OnError::Skip || !reason.kind().is_skippable() {
            return Err(reason.of_sample(index));
        }
        *consecutive_skips += 1;
        if *consecutive_skips >= MAX_BAD_RUN {
            let last = reason.of_sample(index).into();
            return Err(Error::BadRun { count: *consecutive_skips, last });
        }
        skipped.push(Skipped { index, reason });
    }
    if next_row < indices.len() {
        *consecutive_skips = 0;
    }
    Ok(skipped)
}
