//! Indexes archives of up to a million members, and prints the time and the memory that each takes.

mod memory;

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::time::Instant;

use image_dataset::ImageDataset;
use memory::{peak_memory, reset_peak_memory};
use zip::write::SimpleFileOptions;

/// A function that makes the name and the content of a member from its index.
type Member = fn(usize) -> (String, &'static [u8]);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Each archive is opened in a new process, so that it reuses no memory of an earlier one.
    if let Some(path) = std::env::var_os("ARCHIVE") {
        return measure(Path::new(&path));
    }
    let of_shard: Member = |it| {
        let (extension, bytes) = if it % 2 == 0 { ("cls", &b"17"[..]) } else { ("jpg", &b"x"[..]) };
        (format!("{:09}.{extension}", scrambled(it / 2)), bytes)
    };
    let of_folder: Member = |it| (format!("train/n{:08}/{}.JPEG", it / 1000, scrambled(it)), b"x");
    let archives = [
        ("shard.tar", of_shard),
        ("shard.pax.tar", of_shard),
        ("folder.tar", of_folder),
        ("shard.zip", of_shard),
        ("folder.zip", of_folder),
    ];
    let folder = tempfile::tempdir()?;
    for (name, member) in archives {
        for count in [100_000, 1_000_000] {
            let path = folder.path().join(format!("{count}-{name}"));
            write(&path, (0..count).map(member))?;
            std::process::Command::new(std::env::current_exe()?).env("ARCHIVE", &path).status()?;
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

/// Permutes the numbers in names, because names that are already sorted would be indexed faster.
const fn scrambled(number: usize) -> usize {
    number * 7919 % 1_000_003
}

fn write(path: &Path, members: impl Iterator<Item = (String, &'static [u8])>) -> io::Result<()> {
    let file = BufWriter::with_capacity(1 << 20, File::create(path)?);
    if path.extension().is_some_and(|it| it == "zip") {
        let mut archive = zip::ZipWriter::new_stream(file);
        for (name, bytes) in members {
            archive.start_file(name, SimpleFileOptions::default())?;
            archive.write_all(bytes)?;
        }
        return archive.finish()?.flush();
    }
    let mut archive = tar::Builder::new(file);
    for (name, bytes) in members {
        // The `webdataset` library writes a PAX header like this one before each member.
        if path.to_string_lossy().ends_with(".pax.tar") {
            archive.append_pax_extensions([("mtime", &b"1700000000.123456"[..])])?;
        }
        let mut header = tar::Header::new_ustar();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, name, bytes)?;
    }
    archive.into_inner()?.flush()
}

fn measure(path: &Path) -> Result<(), Box<dyn std::error::Error>> {
    let before = reset_peak_memory();
    let start = Instant::now();
    let samples = ImageDataset::open(path)?.len();
    let seconds = start.elapsed().as_secs_f64();
    let name = path.file_name().unwrap_or_default().display();
    print!("{name}: {samples} samples in {seconds:.2} s");
    if let (Ok(before), Some(after), Some(busy)) = (before, peak_memory(), processor_seconds()) {
        print!(" ({busy:.2} s of processor time) and {:.1} MB at the peak", (after - before) / 1e6);
    }
    println!();
    Ok(())
}

/// The CPU time that this process has used, from `/proc`. Returns `None` on systems other than
/// Linux.
fn processor_seconds() -> Option<f64> {
    let status = fs::read_to_string("/proc/self/stat").ok()?;
    let user_and_system = status.rsplit_once(')')?.1.split_whitespace().skip(11).take(2);
    user_and_system.map(|ticks| Some(ticks.parse::<f64>().ok()? / 100.0)).sum()
}
