//! How the command behaves when it is killed, and with full disks, closed pipes and unusual names.

#![cfg(target_os = "linux")]

mod support;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Stdio;
use std::time::Instant;
use std::{io, thread};

use support::{PICTURES, command, dataprep, in_shell, outcome};
use tempfile::tempdir;

fn contents(folder: &Path) -> BTreeMap<OsString, Vec<u8>> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    entries.map(|it| (it.file_name(), fs::read(it.path()).unwrap())).collect()
}

#[test]
fn a_job_that_is_killed_at_any_moment_ends_with_the_files_of_a_clean_run() {
    const MOMENTS: u32 = 16;
    let folder = tempdir().unwrap();
    let job =
        |out| format!("batches --out {out} --size 24 --fit random_crop --batch-size 2 --epochs 3");
    let started = Instant::now();
    assert_eq!(dataprep(&folder, &job(MOMENTS), &[]).0, 0);
    let (whole_run, clean) =
        (started.elapsed(), contents(&folder.path().join(MOMENTS.to_string())));

    for moment in 0..MOMENTS {
        let mut running = command(&folder, &job(moment)).stdout(Stdio::null()).spawn().unwrap();
        thread::sleep(whole_run * moment / MOMENTS);
        running.kill().unwrap();
        running.wait().unwrap();
        assert_eq!(dataprep(&folder, &job(moment), &[]).0, 0);
        assert!(contents(&folder.path().join(moment.to_string())) == clean, "at moment {moment}");
    }
}

/// `ulimit -f` makes a write fail halfway, which simulates a full disk.
#[test]
fn a_write_that_fails_is_named_and_leaves_no_part_of_a_file() {
    let folder = tempdir().unwrap();
    let call = "trap '' XFSZ; ulimit -f 100; exec \"$@\" batches --out out";
    let (status, _, errors) = outcome(&mut in_shell(&folder, call));
    assert!(
        status == 1 && errors.contains("step-0000000.safetensors\": File too large"),
        "{errors}"
    );
    assert!(
        contents(&folder.path().join("out"))
            .into_keys()
            .eq(["dataprep.json", "stamps-epoch-0000-rank-0000.txt"])
    );

    for out in ["out", "clean"] {
        assert_eq!(dataprep(&folder, &format!("batches --out {out}"), &[]).0, 0);
    }
    assert!(contents(&folder.path().join("out")) == contents(&folder.path().join("clean")));
}

#[test]
fn a_preview_too_large_for_memory_is_an_error() {
    let folder = tempdir().unwrap();
    let call = "ulimit -v 900000; exec \"$@\" batches --out out --size 16000 --fit stretch \
                --color gray --dtype uint8 --batch-size 1 --threads 1 --prefetch 1";
    let mut limited = in_shell(&folder, call);
    // Each extra thread gets its own malloc arena, which would use up the limited address space.
    limited.env("RAYON_NUM_THREADS", "1").env("MALLOC_ARENA_MAX", "1");
    let (status, _, errors) = outcome(&mut limited);
    assert!(status == 1 && errors.contains("there is no memory for"), "{errors}");
}

#[test]
fn failing_to_print_the_report_is_an_error_but_the_batches_stay() {
    let folder = tempdir().unwrap();
    let closed = || io::pipe().unwrap().1;
    for call in ["check PICTURES", "batches --out out --size 8"] {
        let (status, _, errors) = outcome(command(&folder, call).stdout(closed()));
        assert!(status == 1 && errors.contains("cannot print the report: Broken pipe"), "{errors}");
    }
    assert!(dataprep(&folder, "batches --out out --size 8", &[]).1.contains("kept 1 step"));
    assert_eq!(outcome(command(&folder, "check nowhere").stderr(closed())).0, 1);

    let full = File::create("/dev/full").unwrap();
    let (status, _, errors) = outcome(command(&folder, "check PICTURES").stdout(full));
    assert!(status == 1 && errors.contains("cannot print the report: No space left"), "{errors}");
}

#[test]
fn unusual_names_and_labels_load_and_are_printed_without_control_codes() {
    let folder = tempdir().unwrap();
    let odd = OsStr::from_bytes(b"\xff\x1b[2J\x7f\xc2\x9b\"\r");
    let class = folder.path().join("photos").join(odd);
    fs::create_dir_all(&class).unwrap();
    fs::copy(Path::new(PICTURES).join("gray/text.png"), class.join(odd).with_extension("png"))
        .unwrap();
    fs::write(class.join(odd).with_extension("jpg"), "junk").unwrap();

    let batch = Path::new(odd).join("epoch-0000-rank-0000-step-0000000.safetensors");
    let calls = [
        ("batches photos --labels text --on-error skip --out", odd, 0),
        ("inspect", batch.as_os_str(), 0),
        ("check", OsStr::new("photos"), 1),
    ];
    for (call, last, expected) in calls {
        for flags in [&[][..], &["--json"]] {
            let (status, output, errors) = outcome(command(&folder, call).arg(last).args(flags));
            assert!(status == expected && output.contains("[2J"), "{call}: {output}{errors}");
            assert!(!(errors + &output).contains(|it: char| it.is_control() && it != '\n'));
            assert_eq!(
                serde_json::from_str::<serde_json::Value>(&output).is_ok(),
                !flags.is_empty()
            );
        }
    }
    let (status, _, errors) = outcome(command(&folder, "inspect one").arg(odd));
    assert!(status == 2 && !errors.contains(['\x1b', '\r', '\u{9b}']), "{errors}");
}

#[test]
fn skipped_samples_get_one_warning_and_are_reported() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("list.txt"), "gone.jpg\tx\n").unwrap();
    let call = "batches list.txt --out out --on-error skip --epochs 2 --json";
    let (status, output, errors) = outcome(&mut command(&folder, call));
    let reason = "cannot read \"gone.jpg\": No such file or directory (os error 2)";
    assert_eq!((status, errors), (0, format!("warning: skipped sample 0: {reason}\n")));
    let report: serde_json::Value = serde_json::from_str(&output).unwrap();
    assert_eq!(report["skipped"], serde_json::json!([{ "index": 0, "reason": reason }]));
    assert_eq!([&report["samples"], &report["steps"]], [0, 2]);
}
