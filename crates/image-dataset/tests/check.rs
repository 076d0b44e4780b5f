//! Checking a whole data set.

#![cfg(unix)]

mod support;

use std::num::NonZero;
use std::ops::ControlFlow;
use std::os::unix::fs::symlink;

use image_dataset::{AnnotationSource, Check, Error, ImageDataset, Report};
use support::{folder_with, jpeg, png, without_folder};

fn run(check: &Check) -> Report {
    check.run(|_| ControlFlow::Continue(())).unwrap()
}

#[test]
fn every_bad_line_and_file_is_listed_on_any_number_of_threads() {
    let list = b"path,label\na.png,ab\nb.jpg\nb.jpg,caf\xe9\ncut.png,\"x\n\
        gone.jpg,ab\nb.jpg,\x1bc d\ncut.png,e\n";
    let folder = folder_with(&[
        ("list.csv", list),
        ("a.png", &png(6, 4)),
        ("b.jpg", &jpeg(8, 16, 2, false)),
        ("cut.png", &png(6, 4)[..50]),
    ]);
    let check = ImageDataset::builder(folder.path().join("list.csv")).check();
    let report = run(&check);
    for threads in [1, 2, 7].into_iter().filter_map(NonZero::new) {
        assert_eq!(run(&check.clone().threads(threads)), report);
    }
    let json = serde_json::to_string_pretty(&report).unwrap();
    assert_eq!(serde_json::from_str::<Report>(&json).unwrap(), report);
    insta::assert_snapshot!(without_folder(&folder, &json));
}

#[cfg(target_os = "linux")]
#[test]
fn odd_names_and_links_break_neither_the_terminal_nor_the_json() {
    use std::os::unix::ffi::OsStrExt;
    let folder = folder_with(&[("cat/a.png", &png(2, 2)), ("d\x1bg/a.png", &png(2, 2))]);
    std::fs::write(folder.path().join(std::ffi::OsStr::from_bytes(b"cat/\xff\n.jpg")), "").unwrap();
    symlink(folder.path(), folder.path().join("cat/loop")).unwrap();

    let report = run(&ImageDataset::builder(&folder).classes(["cat", "owl"]).check());
    let mut lines: Vec<_> = report.problems.iter().map(ToString::to_string).collect();
    lines.push(serde_json::to_string(&report).unwrap());
    insta::assert_snapshot!(without_folder(&folder, &lines.join("\n")));
}

#[test]
fn files_that_are_passed_over_and_empty_classes_are_named() {
    let image = png(2, 2);
    let names = ["a/1.png", "a/.2.png", "a/3.png?w=640", ".git/4.png", "b/notes.txt"];
    let folder = folder_with(&names.map(|name| (name, &image[..])));
    let report = run(&ImageDataset::builder(&folder).check());
    let passed_over = ["a/3.png?w=640", "b/notes.txt", ".git", "a/.2.png"];
    assert_eq!(report.passed_over, passed_over.map(|name| folder.path().join(name)));
    assert!(report.problems.iter().map(|it| &it.path).eq([&folder.path().join("b")]));
}

#[test]
fn progress_counts_up_to_the_total_and_can_stop_the_work() {
    let folder = folder_with(&[("list.txt", &b"a.png\n".repeat(1000)), ("a.png", &png(2, 2))]);
    let check = ImageDataset::builder(folder.path().join("list.txt")).check();
    let mut seen = Vec::new();
    let report = check.run(|progress| {
        seen.push((progress.done, progress.total));
        ControlFlow::Continue(())
    });
    assert_eq!(report.unwrap().good, 1000);
    assert!(seen.is_sorted() && seen.starts_with(&[(0, 1000)]) && seen.ends_with(&[(1000, 1000)]));
    assert!(matches!(check.run(|_| ControlFlow::Break(())), Err(Error::Stopped)));
}

#[test]
fn a_list_with_no_good_line_still_has_a_report() {
    let folder = folder_with(&[("list.txt", b"a.jpg  x\nb.jpg  y\n")]);
    let report = run(&ImageDataset::builder(folder.path().join("list.txt")).check());
    let lines: Vec<_> = report.problems.iter().map(|problem| problem.line).collect();
    assert_eq!((report.samples, report.width, lines), (0, None, vec![Some(1), Some(2)]));
}

#[test]
fn a_folder_of_dangling_links_still_has_a_report() {
    let folder = folder_with(&[]);
    symlink("nowhere", folder.path().join("a.jpg")).unwrap();
    let report = run(&ImageDataset::builder(&folder).check());
    assert_eq!((report.samples, &report.problems[0].path), (0, &folder.path().join("a.jpg")));
}

#[test]
fn a_coco_box_wholly_outside_its_image_is_a_problem() {
    let inside = [[3, 1, 9, 9], [-1, -1, 2, 2], [4, 2, 0, 0]].map(|bbox| (bbox, 0));
    let outside = [[4, 0, 1, 1], [0, 2, 1, 1], [-1, 0, 1, 1], [0, -9, 1, 1]].map(|bbox| (bbox, 1));
    for (bbox, problems) in inside.into_iter().chain(outside) {
        let json = serde_json::json!({
            "images": [{"id": 1, "file_name": "a.png"}],
            "categories": [{"id": 1, "name": "cat"}],
            "annotations": [{"image_id": 1, "category_id": 1, "bbox": bbox}],
        });
        let folder = folder_with(&[("a.json", json.to_string().as_bytes()), ("a.png", &png(4, 2))]);
        let source = AnnotationSource::Coco(folder.path().join("a.json"));
        let report = run(&ImageDataset::builder(&folder).annotations(source).check());
        assert_eq!(report.problems.len(), problems, "{bbox:?}");
        assert!(report.problems.iter().all(|it| it.cause.contains("wholly outside")));
    }
}

#[test]
fn a_dangling_link_to_a_yolo_label_file_is_a_problem() {
    let folder = folder_with(&[("a.png", &png(4, 2)), ("a.txt", b""), ("b.png", &png(4, 2))]);
    symlink("nowhere", folder.path().join("b.txt")).unwrap();
    let report = run(&ImageDataset::builder(&folder).annotations(AnnotationSource::Yolo).check());
    assert!(report.problems.iter().map(|it| &it.path).eq([&folder.path().join("b.txt")]));
}
