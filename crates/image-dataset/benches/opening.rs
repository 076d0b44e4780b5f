//! Opens lists of 10 million lines, and prints the time and the peak memory that each takes.

mod memory;

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::time::Instant;

use image_dataset::{ImageDataset, LabelKind};
use memory::{peak_memory, reset_peak_memory};

const LINES: usize = 10_000_000;

type Line = fn(usize) -> String;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let lists: [(&str, LabelKind, Line); _] = [
        ("short.txt", LabelKind::Text, |it| format!("{it}.jpg\t{}", it % 10)),
        ("sized.txt", LabelKind::Text, |it| {
            format!("words/{it:08}.png\tλέξη {it}\t{}\t48", 1 + it % 999)
        }),
        ("imagenet.txt", LabelKind::Class, |it| {
            format!("n{:08}/{it}.JPEG {}", it % 1000, it % 1000)
        }),
        ("quoted.csv", LabelKind::Class, |it| {
            format!("photos/{it:08}.jpg,\"kind, {}\"", it % 1000)
        }),
    ];
    let folder = tempfile::tempdir()?;
    for (name, labels, line) in lists {
        let path = folder.path().join(name);
        let mut file = BufWriter::new(File::create(&path)?);
        (0..LINES).try_for_each(|number| writeln!(file, "{}", line(number)))?;
        let size = file.into_inner()?.metadata()?.len() as f64;

        let (before, start) = (reset_peak_memory(), Instant::now());
        let data = ImageDataset::builder(&path).labels(labels).open()?;
        let seconds = start.elapsed().as_secs_f64();
        assert_eq!(data.len(), LINES);
        print!("{name}: {:.0} MB in {seconds:.2} s", size / 1e6);
        match before.ok().zip(peak_memory()) {
            Some((before, after)) => println!(" and {:.2} times its size", (after - before) / size),
            None => println!(),
        }
        fs::remove_file(path)?;
    }
    Ok(())
}
