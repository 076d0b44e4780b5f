//! `dataprep check` and `dataprep inspect`.

mod support;

use std::fs;

use dataprep::ndarray::array;
use dataprep::tree;
use support::{command, outcome};
use tempfile::{TempDir, tempdir};

fn transcript(folder: &TempDir, calls: &[&str]) -> String {
    let entries = calls.iter().map(|call| {
        let (status, output, errors) = outcome(&mut command(folder, call));
        format!("$ dataprep {call}\n{output}{errors}[{status}]\n")
    });
    entries.collect::<Vec<_>>().join("\n").replace(support::PICTURES, "PICTURES")
}

#[cfg(unix)]
#[test]
fn check_lists_every_problem_and_summarises_the_rest() {
    let folder = tempdir().unwrap();
    let list = "gray/text.png\tx\ngone.png\tyy\ngray/brick.png\nCREDITS.md\tx\n";
    fs::write(folder.path().join("list.txt"), list).unwrap();
    let calls = [
        "check PICTURES",
        "check PICTURES/gray --max-pixels 10 --threads 1",
        "check list.txt --root PICTURES",
        "check list.txt --root PICTURES --labels class --json",
        "check nowhere",
    ];
    insta::assert_snapshot!(transcript(&folder, &calls));
}

#[test]
fn a_line_that_is_treated_as_a_title_is_reported() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("list.txt"), "Gray bricks\x1b\tx\ngray/text.png\ty\n").unwrap();
    let note = r#"note: "list.txt", line 1: "Gray bricks\u{1b}\tx" names no file, so it is taken"#;
    for call in ["check list.txt --root PICTURES", "batches list.txt --root PICTURES --out out"] {
        let printed = transcript(&folder, &[call]);
        assert!(printed.contains(note) && printed.ends_with("[0]\n"), "{printed}");
    }
}

#[test]
fn flags_choose_the_columns() {
    let folder = tempdir().unwrap();
    let list = "before,after,age,kind\ngone.png,gray/text.png,45,page\n";
    fs::write(folder.path().join("list.csv"), list).unwrap();
    let call = "check list.csv --root PICTURES --labels class --path-column after";
    let printed = transcript(&folder, &[call, &format!("{call} --label-column kind")]);
    assert!(printed.contains("--label-column)") && printed.contains("\"page\" 1"), "{printed}");
    assert!(printed.ends_with("1 good of 1 sample, with 0 problems\n[0]\n"), "{printed}");
}

#[test]
fn inspect_outlines_a_saved_batch() {
    let folder = tempdir().unwrap();
    let batch = tree! { "image": array![[1_u8, 2]], "label": vec!["a"], "loss": f64::NAN };
    dataprep::save(folder.path().join("batch"), &batch).unwrap();
    fs::write(folder.path().join("junk"), "no batch at all").unwrap();
    let calls = ["inspect batch", "inspect batch --json", "inspect junk"];
    insta::assert_snapshot!(transcript(&folder, &calls));
}

#[test]
fn a_dictionary_refuses_labels_and_encodes_the_rest() {
    let folder = tempdir().unwrap();
    let list = "gray/text.png\ta b\ngray/brick.png\tañ¿\ngray/text.png\tabab\n";
    fs::write(folder.path().join("list.txt"), list).unwrap();
    fs::write(folder.path().join("ab.txt"), "\u{feff}a\r\nb\r\n").unwrap();
    let flags = "list.txt --root PICTURES --dictionary ab.txt --encodings ctc,sar --max-length 5";
    let batches = format!("batches {flags} --recipe ppocr-rec --on-error skip --out out");
    assert!(transcript(&folder, &[&batches]).contains("skipped 2 bad samples"));
    let calls = [
        &format!("check {flags}"),
        "check list.txt --root PICTURES --dictionary none.txt",
        "check PICTURES --dictionary ab.txt",
        "inspect out/epoch-0000-rank-0000-step-0000000.safetensors",
    ];
    insta::assert_snapshot!(transcript(&folder, &calls));
}
