//! Input that exceeds a limit gets an error that names the limit, using little memory and time.

#![cfg(target_os = "linux")]

mod support;

use std::fs;
use std::path::Path;

use support::{PICTURES, in_shell, outcome};
use tempfile::{TempDir, tempdir};

/// Runs the command with at most 1.5 GB of address space and 10 s of CPU time. Returns the call,
/// its exit status and the first line that it printed.
fn capped(folder: &TempDir, call: &str) -> String {
    let script = format!("ulimit -v 1500000; ulimit -t 10; exec \"$@\" {call} --threads 1");
    let (status, output, errors) = outcome(&mut in_shell(folder, &script));
    format!("$ dataprep {call}\n[{status}] {}\n", (errors + &output).lines().next().unwrap())
}

#[test]
fn each_limit_is_named() {
    let folder = tempdir().unwrap();
    let mut photo = fs::read(Path::new(PICTURES).join("color/coffee.jpg")).unwrap();
    let frame = photo.windows(2).position(|it| it == b"\xff\xc0").unwrap();
    for (name, side) in [("past", 60_000_u16), ("within", 16_000)] {
        photo[frame + 5..frame + 9].copy_from_slice([side.to_be_bytes(); 2].as_flattened());
        fs::create_dir(folder.path().join(name)).unwrap();
        fs::write(folder.path().join(name).join("a.jpg"), &photo).unwrap();
    }
    let calls = [
        "batches past --out out",
        "check past",
        "batches within --out out",
        "check /dev/zero",
        "batches --out out --size 20000000",
        "batches --out out --size 100000",
        "batches --out out --size 20000",
        "batches --out out --size 10000",
        "batches --out out --batch-size 1000000 --tail pad",
        "batches --out out --batch-size 100000000",
    ];
    insta::assert_snapshot!(calls.map(|call| capped(&folder, call)).join("\n"));
}
