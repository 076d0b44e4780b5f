//! Decodes every image of a data set, and reports all its problems at once.

mod report;
mod tally;

use std::collections::BTreeMap;
use std::fmt;
use std::num::NonZero;
use std::ops::ControlFlow;
use std::sync::Arc;

pub use report::{LabelSummary, Problem, Report, Spread};
use tally::Tally;

use crate::{
    AnyLabels, DatasetBuilder, Error, Header, ImageReader, Labels, Location, Progress,
    SampleDecoder, threads,
};

/// A check of every line and image of a data set, from [`DatasetBuilder::check`].
///
/// ```no_run
/// use std::ops::ControlFlow;
///
/// let report = image_dataset::ImageDataset::builder("labels.txt").check().run(|progress| {
///     eprint!("\r{} of {}", progress.done, progress.total);
///     ControlFlow::Continue(())
/// })?;
/// report.problems.iter().for_each(|problem| println!("{problem}"));
/// # Ok::<(), image_dataset::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Check {
    source: DatasetBuilder,
    reader: ImageReader,
    threads: Option<NonZero<usize>>,
    text_rule: Option<TextRule>,
}

/// A user's check of text labels. It returns a description of the problem, or `None` for a good
/// label.
#[derive(Clone)]
struct TextRule(Arc<FindProblem>);

type FindProblem = dyn Fn(&str) -> Option<String> + Send + Sync;

impl fmt::Debug for TextRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("TextRule")
    }
}

impl DatasetBuilder {
    /// Prepares a check of every line and image. Unlike opening, it continues past bad ones.
    pub fn check(self) -> Check {
        Check { source: self, reader: ImageReader::default(), threads: None, text_rule: None }
    }
}

impl Check {
    /// Decodes with the settings of this `reader`, such as its limit on pixels.
    pub fn reader(self, reader: ImageReader) -> Self {
        Self { reader, ..self }
    }

    /// Decodes on this many threads, up to 1,024, rather than on all cores.
    pub fn threads(self, threads: NonZero<usize>) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Also counts a sample as bad if `rule` refuses its label, which must be a text.
    pub fn texts<E: fmt::Display>(
        self,
        rule: impl Fn(&str) -> Result<(), E> + Send + Sync + 'static,
    ) -> Self {
        let rule = move |text: &str| rule(text).err().map(|cause| cause.to_string());
        Self { text_rule: Some(TextRule(Arc::new(rule))), ..self }
    }

    /// Decodes every image, and reads any boxes or masks. `progress` is called on this thread, at
    /// least ten times a second.
    ///
    /// # Errors
    /// If the source cannot be opened as a data set at all, or [`Error::Stopped`] if `progress`
    /// returns `Break`. Bad lines and files are listed in the report instead.
    pub fn run(&self, progress: impl FnMut(Progress) -> ControlFlow<()>) -> Result<Report, Error> {
        self.run_with(|_| ControlFlow::Continue(()), progress)
    }

    /// Like [`run`](Self::run), but also calls `indexing` with the progress of opening the data
    /// set, as [`DatasetBuilder::open_with`] does.
    ///
    /// # Errors
    /// As for [`run`](Self::run).
    pub fn run_with(
        &self,
        mut indexing: impl FnMut(Progress) -> ControlFlow<()>,
        progress: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Report, Error> {
        let mut problems = Vec::new();
        let mut passed_over = Vec::new();
        let mut on_problem = |error| {
            problems.push(Problem::new(error, None)?);
            Ok(())
        };
        let data =
            self.source.open_with_handler(&mut passed_over, &mut on_problem, &mut indexing)?;
        // The callback may own a progress bar, which must be cleared before the next one appears.
        drop(indexing);

        let texts = match (&self.text_rule, data.labels()) {
            (None, _) => None,
            (Some(TextRule(rule)), AnyLabels::Texts(texts)) => Some((rule, texts)),
            _ => return Err(Error::NoLabels { path: data.root().into(), wanted: "text labels" }),
        };
        let reader = self.reader.keep_gray(true);
        let decode = |decoder: &mut SampleDecoder, index| {
            let (header, _) = match data.location(index) {
                Some(Location::File(path)) => decoder.file(&path, &reader)?,
                Some(Location::Member(member)) => decoder.member(member, &reader)?,
                _ => unreachable!("a builder finds only files and members"),
            };
            Ok((header, tally::read_classes(&data, index, header, &reader)?))
        };
        let (mut formats, mut widths, mut heights) = (BTreeMap::new(), Vec::new(), Vec::new());
        let mut good = 0;
        let mut tally = Tally::default();
        let keep = |index, outcome: Result<(Header, Vec<u32>), Error>| {
            let error = texts.and_then(|(rule, texts)| rule(texts.get(index)?));
            good += usize::from(outcome.is_ok() && error.is_none());
            if let Some((cause, path)) = error.zip(data.path(index)) {
                problems.push(Problem { path: path.into(), line: None, index: Some(index), cause });
            }
            match outcome {
                Ok((header, classes)) => {
                    tally.add(&classes);
                    *formats.entry(header.format()).or_default() += 1;
                    widths.push(header.width());
                    heights.push(header.height());
                }
                Err(error) => problems.push(Problem::new(error, Some(index))?),
            }
            Ok(())
        };
        threads::for_each(data.len(), self.threads, decode, keep, progress)?;

        Ok(Report {
            samples: data.len(),
            good,
            problems,
            titles: data.titles().cloned().collect(),
            passed_over,
            formats,
            width: Spread::of(widths),
            height: Spread::of(heights),
            labels: match data.labels().annotations() {
                Some(annotations) => tally.summarize(annotations),
                None => LabelSummary::of(data.labels()),
            },
        })
    }
}
