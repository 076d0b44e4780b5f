//! `dataprep check`, which decodes a whole data set and reports its problems and statistics.

use std::fmt;
use std::num::NonZero;
use std::path::PathBuf;

use clap::Args;
use dataprep::Error;
use dataprep::dataset::{self, ImageReader, LabelSummary, Spread};

use crate::flags::{DataFlags, TextFlags};
use crate::output::{Report, count, follow_indexing, progress_bar, progress_callback};

/// The maximum number of classes, or of ignored files, that the text report lists by name.
const MAX_SHOWN: usize = 20;

#[derive(Args)]
pub(crate) struct Check {
    /// A folder of class folders, a folder of images, lists of paths and labels, or .tar or .zip
    /// archives
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,

    /// Report images with more than N pixels as bad [default: 2^28]
    #[arg(long, value_name = "N")]
    max_pixels: Option<usize>,

    /// Do not apply the images' EXIF orientation
    #[arg(long)]
    no_exif: bool,

    /// How many threads decode [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<NonZero<usize>>,

    #[command(flatten)]
    data: DataFlags,

    #[command(flatten)]
    text: TextFlags,
}

impl Check {
    pub(crate) fn run(&self) -> Result<Findings, Error> {
        let mut check = self.data.builder(&self.sources).expect("a source is required").check();
        let reader = ImageReader::default().exif(!self.no_exif);
        check = check.reader(self.max_pixels.map_or(reader, |most| reader.max_pixels(most)));
        if let Some(threads) = self.threads {
            check = check.threads(threads);
        }
        if let Some(encoder) = self.text.encoder()? {
            check = check.texts(move |text| encoder.encode(text).map(drop));
        }
        Ok(Findings(check.run_with(follow_indexing(), progress_callback(progress_bar("images")))?))
    }
}

pub(crate) struct Findings(dataset::Report);

impl Report for Findings {
    fn to_json(&self) -> serde_json::Value {
        serde_json::json!(self.0)
    }

    fn found_problems(&self) -> bool {
        !self.0.problems.is_empty()
    }
}

/// The summary comes last, where a long list of problems does not push it off the screen.
impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dataset::Report {
            samples,
            good,
            problems,
            titles,
            passed_over,
            formats,
            width,
            height,
            labels,
            ..
        } = &self.0;
        for problem in problems {
            writeln!(f, "{problem}")?;
        }
        for title in titles {
            writeln!(f, "note: {title}")?;
        }
        if !passed_over.is_empty() {
            let files = count(passed_over.len(), "file");
            let names = abridge(passed_over.iter().map(|path| format!("{path:?}")));
            writeln!(
                f,
                "note: ignored {files} with a hidden name or without an image extension: {names}"
            )?;
        }
        if self.found_problems() || !titles.is_empty() || !passed_over.is_empty() {
            writeln!(f)?;
        }
        if let Some((width, height)) = width.zip(*height) {
            let formats: Vec<_> =
                formats.iter().map(|(format, it)| format!("{it} {format}")).collect();
            writeln!(f, "formats: {}", formats.join(", "))?;
            writeln!(f, "widths:  {}\nheights: {}", spread(width), spread(height))?;
        }
        writeln!(f, "labels:  {}", summarize(labels))?;
        let (samples, problems) = (count(samples, "sample"), count(problems.len(), "problem"));
        write!(f, "{good} good of {samples}, with {problems}")
    }
}

fn spread(Spread { min, median, max }: Spread) -> String {
    if min == max { min.to_string() } else { format!("{min} to {max} (median {median})") }
}

fn abridge(items: impl ExactSizeIterator<Item = String>) -> String {
    let hidden = items.len().saturating_sub(MAX_SHOWN);
    let more = (hidden > 0).then(|| format!("and {hidden} more, which --json lists"));
    items.take(MAX_SHOWN).chain(more).collect::<Vec<_>>().join(", ")
}

fn by_class(counts: &[(String, usize)]) -> String {
    abridge(counts.iter().map(|(name, it)| format!("{name:?} {it}")))
}

fn summarize(labels: &LabelSummary) -> String {
    match labels {
        LabelSummary::None => "none".to_owned(),
        LabelSummary::Float { columns, min, max } => {
            format!("{} for each sample, from {min} to {max}", count(columns, "number"))
        }
        LabelSummary::Class { counts } | LabelSummary::Multi { counts } => {
            format!("classes {}", by_class(counts))
        }
        LabelSummary::Boxes { counts, without_boxes } => {
            format!("boxes of {}; {} without any", by_class(counts), count(without_boxes, "image"))
        }
        LabelSummary::Masks { counts } => format!("masks with {}", by_class(counts)),
        LabelSummary::Text { distinct, characters, length } => format!(
            "{} of length {}, which use {}",
            count(distinct, "different text"),
            spread(*length),
            count(characters, "character"),
        ),
    }
}
