//! Tests data sets that are built by scanning folders.

#[path = "../../../fixtures/cases.rs"]
mod cases;

use std::fs;
use std::path::Path;

use image_dataset::{AnyLabels, Error, ImageDataset, LabelKind};
use tempfile::TempDir;

fn folder_of(files: &[impl AsRef<Path>]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for file in files.iter().map(|file| folder.path().join(file)) {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, "").unwrap();
    }
    folder
}

fn paths<L>(data: &ImageDataset<L>, folder: &TempDir) -> Vec<String> {
    let relative = |path: &Path| path.strip_prefix(folder).unwrap().display().to_string();
    data.paths().map(|path| relative(&path).replace('\\', "/")).collect()
}

#[test]
fn class_folders_come_in_torchvisions_order() {
    cases::check_each("image-dataset/folder.json", |case| {
        let folder = folder_of(&case.get::<Vec<String>>("files"));
        let data = ImageDataset::from_class_folders(&folder).map_err(|error| error.to_string())?;
        assert_eq!(paths(&data, &folder), case.get::<Vec<String>>("paths"));
        assert_eq!(data.labels().ids(), case.get::<Vec<i64>>("ids"));
        assert_eq!(data.labels().names(), case.get::<Vec<String>>("classes"));
        Ok(())
    });
}

#[test]
fn hidden_files_are_skipped_but_undecodable_formats_are_kept() {
    let skipped = ["README.txt", ".hidden.jpg", "a/._1.jpg", "a/.cache/1.jpg", "__MACOSX/a/1.jpg"];
    let folder = folder_of(
        &[&skipped[..], &["a/docs/a.pdf", "a/1.jpg", "a/2.pnm", "z.jpg/2.HEIC"]].concat(),
    );
    let data = ImageDataset::from_class_folders(&folder).unwrap();
    assert_eq!(paths(&data, &folder), ["a/1.jpg", "a/2.pnm", "z.jpg/2.HEIC"]);
    assert_eq!(data.labels().names(), ["a", "z.jpg"]);
}

#[test]
fn a_class_without_images_shifts_no_label() {
    for empty in ["bee/notes.txt", "bee/.a.jpg", "bee/deep/a.jpg_large", "zebra/notes.txt"] {
        let folder = folder_of(&["ant/deep/a.jpg", empty, "cat/a.jpg"]);
        let class = folder.path().join(empty.split('/').next().unwrap());
        let builder = ImageDataset::builder(&folder);
        assert!(matches!(builder.open(), Err(Error::EmptyClass { path }) if path == class));
        assert_eq!(builder.clone().labels(LabelKind::Text).open().unwrap().len(), 2);
        let given = builder.classes(["ant", "bee", "cat"]).open().unwrap();
        assert_eq!(given.into_classes().unwrap().labels().ids(), [0, 2]);
    }
}

#[test]
fn a_relative_source_gives_absolute_paths() {
    let data = ImageDataset::open("../dataprep-cli/pictures/gray").unwrap();
    assert!(data.root().is_absolute() && data.paths().all(|it| it.is_absolute() && it.is_file()));
    assert!(data.paths_from_root().eq(["brick.png", "text.png"].map(Path::new)));
}

#[test]
fn a_plain_folder_has_no_labels() {
    let folder = folder_of(&["b.png", "a.jpg", "docs/notes.txt"]);
    let data = ImageDataset::open(&folder).unwrap();
    assert_eq!(
        (paths(&data, &folder), data.labels()),
        (vec!["a.jpg".into(), "b.png".into()], &AnyLabels::None)
    );
}

#[cfg(unix)]
#[test]
fn links_are_followed_unless_they_loop_or_dangle() {
    use std::os::unix::fs::symlink;
    let (folder, elsewhere) = (folder_of(&["a/1.jpg"]), folder_of(&["2.jpg"]));
    symlink(elsewhere.path(), folder.path().join("b")).unwrap();
    symlink("nowhere", folder.path().join(".lock")).unwrap();
    symlink("nowhere", folder.path().join("README.txt")).unwrap();
    assert_eq!(paths(&ImageDataset::open(&folder).unwrap(), &folder), ["a/1.jpg", "b/2.jpg"]);

    let bad_link = folder.path().join("a/link");
    symlink(folder.path(), &bad_link).unwrap();
    assert!(
        matches!(ImageDataset::open(&folder), Err(Error::LinkLoop { link, .. }) if link == bad_link)
    );
    fs::remove_file(&bad_link).unwrap();
    symlink("nowhere", &bad_link).unwrap();
    assert!(matches!(ImageDataset::open(&folder), Err(Error::Io { path, .. }) if path == bad_link));
}

#[cfg(target_os = "linux")]
#[test]
fn names_need_not_be_utf8() {
    use std::os::unix::ffi::OsStrExt;
    let files =
        [b"caf\xe8/\xff.jpg", b"caf\xe9/\xfe.jpg"].map(|it| std::ffi::OsStr::from_bytes(it));
    let folder = folder_of(&files);
    let data = ImageDataset::from_class_folders(&folder).unwrap();
    assert!(data.paths().eq(files.map(|file| folder.path().join(file))));
    assert_eq!(data.labels().names(), ["caf\\xe8", "caf\\xe9"]);
}

#[cfg(unix)]
#[test]
fn errors_name_the_place() {
    let message = |files: &[&str], source| {
        let folder = folder_of(files);
        let error = ImageDataset::from_class_folders(folder.path().join(source)).unwrap_err();
        error.to_string().replace(folder.path().to_str().unwrap(), "")
    };
    let messages = [
        message(&[], "photos"),
        message(&["photos/a/notes.txt"], "photos"),
        message(&["shards/README.md", "shards/train-0.tar"], "shards"),
        message(&["photos/1.jpg"], "photos"),
        message(&["photos/1.jpg", "photos/a/2.jpg"], "photos"),
    ];
    insta::assert_snapshot!(messages.join("\n"));
}
