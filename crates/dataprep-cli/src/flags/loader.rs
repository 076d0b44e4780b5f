//! The flags for the loader's threads, prefetching, cache and handling of bad images.

use std::path::PathBuf;

use clap::Args;
use dataprep::loader::{LoaderBuilder, OnError, Source};
use dataprep::resample::{UnknownName, by_name};

#[derive(Args)]
#[command(next_help_heading = "Loading")]
pub(crate) struct LoaderFlags {
    /// What to do about a bad image: raise (the default) stops the job, and skip leaves it out
    #[arg(long, value_parser = on_error)]
    on_error: Option<OnError>,

    /// How many threads make batches [default: this process's share of the cores]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,

    /// How many batches are prepared in advance [default: up to 2, or more if they are small]
    #[arg(long, value_name = "N")]
    prefetch: Option<usize>,

    /// How much memory to use for caching decoded images between epochs, such as 500M or 8G. With
    /// --cache-dir, the size limit of that folder instead [default: none]
    #[arg(long, value_name = "BYTES", value_parser = bytes)]
    cache: Option<usize>,

    /// Cache decoded images in this folder, which all ranks and later runs can share
    #[arg(long, value_name = "DIR")]
    cache_dir: Option<PathBuf>,
}

fn on_error(name: &str) -> Result<OnError, UnknownName> {
    by_name("on_error", Some(name))
}

fn bytes(text: &str) -> Result<usize, &'static str> {
    let text = text.to_ascii_uppercase();
    let text = text.trim_end_matches('B');
    let mut units = [('K', 1e3), ('M', 1e6), ('G', 1e9), ('T', 1e12)].into_iter();
    let scaled = units.find_map(|(letter, unit)| Some((text.strip_suffix(letter)?, unit)));
    let (number, unit) = scaled.unwrap_or((text, 1.0));
    match number.trim().parse::<f64>().map(|number| number * unit) {
        // A fraction such as 0.5 is refused, since it would silently cache nothing.
        Ok(bytes) if bytes == 0.0 || bytes >= 1.0 => Ok(bytes as usize),
        _ => Err("expected a number of bytes, which may end in K, M, G or T"),
    }
}

impl LoaderFlags {
    pub(crate) fn apply<S: Source, T>(
        &self,
        mut loader: LoaderBuilder<S, T>,
    ) -> LoaderBuilder<S, T> {
        if let Some(bytes) = self.cache {
            loader = loader.cache(bytes);
        }
        if let Some(folder) = &self.cache_dir {
            loader = loader.cache_dir(folder);
        }
        loader
            .on_error(self.on_error.unwrap_or_default())
            .threads(self.threads)
            .prefetch(self.prefetch)
    }
}
