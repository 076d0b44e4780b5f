//! Tests class labels, data sets made of several lists, and aspect ratios.

mod support;

use std::ops::ControlFlow;

use image_dataset::{DatasetBuilder, Error, ImageDataset, LabelKind};
use support::{folder_with, jpeg, png};

fn classes(builder: &DatasetBuilder) -> (Vec<i64>, Vec<String>) {
    let data = builder.open().unwrap().into_classes().unwrap();
    (data.labels().ids().to_vec(), data.labels().names().to_vec())
}

#[test]
fn integers_are_the_ids_and_names_are_numbered_in_sorted_order() {
    let folder = folder_with(&[
        ("integers.txt", b"a.jpg 10\nb.jpg 007\nc.jpg -1\nd.jpg 2.0\n"),
        ("names.csv", b"a.jpg,dog\nb.jpg,cat\nc.jpg, dog \n"),
        ("more/names.txt", b"d.jpg\tZebra\n"),
    ]);
    let open = |name| ImageDataset::builder(folder.path().join(name)).labels(LabelKind::Class);
    assert_eq!(classes(&open("integers.txt")), (vec![10, 7, -1, 2], vec![]));

    let both = open("names.csv").list(folder.path().join("more/names.txt"));
    assert_eq!(classes(&both), (vec![2, 1, 2, 0], ["Zebra", "cat", "dog"].map(From::from).into()));
    let paths = ["a.jpg", "b.jpg", "c.jpg", "more/d.jpg"].map(|it| folder.path().join(it));
    assert!(both.open().unwrap().paths().eq(paths));
}

#[test]
fn given_classes_fix_the_numbering() {
    let list = b"a.jpg\tdog\nb.jpg\t7\n";
    let folder = folder_with(&[("list.txt", list), ("dog/a.jpg", b""), ("7/b.jpg", b"")]);
    let names = ["dog", "cat", "7"].map(String::from).to_vec();
    let open = |name| ImageDataset::builder(folder.path().join(name)).classes(&names);
    assert_eq!(classes(&open("list.txt")), (vec![0, 2], names.clone()));
    assert_eq!(classes(&open("")), (vec![2, 0], names.clone()));
}

#[test]
fn names_that_differ_only_in_unicode_form_are_one_class() {
    let (composed, decomposed) = ("\u{e9}t\u{e9}", "e\u{301}te\u{301}");
    let list = format!("a.jpg\t{decomposed}\nb.jpg\tfall\nc.jpg\t{composed}\n");
    let images = [decomposed, "fall", composed].map(|class| format!("{class}/a.jpg"));
    let files = images.each_ref().map(|name| (&**name, &b""[..]));
    let folder = folder_with(&[&files[..], &[("list.txt", list.as_bytes())]].concat());
    // On a file system that normalises names, there are only two folders.
    let sources = if cfg!(target_os = "linux") { &["list.txt", ""][..] } else { &["list.txt"] };
    for source in sources {
        let builder = ImageDataset::builder(folder.path().join(source)).labels(LabelKind::Class);
        assert_eq!(classes(&builder), (vec![1, 0, 1], vec!["fall".into(), composed.into()]));
        for name in [composed, decomposed] {
            assert_eq!(classes(&builder.clone().classes([name, "fall"])).0, [0, 1, 0]);
        }
    }
    // A class name that occurs in only one Unicode normalisation form keeps its spelling, and so
    // its place in torchvision's order.
    let one_form = folder_with(&files[..2]);
    let names = classes(&ImageDataset::builder(&one_form)).1;
    assert_eq!(names, [decomposed, "fall"]);
}

#[test]
fn class_folders_can_give_their_names_as_texts() {
    let folder = folder_with(&[("dog/a.jpg", b""), ("cat/deep/b.jpg", b"")]);
    let data = ImageDataset::builder(&folder).labels(LabelKind::Text).open().unwrap();
    assert!(data.into_texts().unwrap().labels().iter().eq(["cat", "dog"]));
}

#[test]
fn ratios_come_from_the_columns_or_else_the_headers() {
    let plain = "wide.png\ttall.jpg\tjunk.jpg\t".replace('\t', "\tx\n").repeat(100);
    let folder = folder_with(&[
        ("sized.csv", b"height,width,path,text\n48,320,gone.jpg,x\n"),
        ("plain.txt", plain.as_bytes()),
        ("lost.txt", b"wide.png\nfirst.jpg\nsecond.jpg\n"),
        ("wide.png", &png(6, 4)),
        ("tall.jpg", &jpeg(16_000, 64_000, 0, false)),
        ("junk.jpg", b"junk"),
    ]);
    let at = |name| folder.path().join(name);
    let data = ImageDataset::builder(at("plain.txt")).list(at("sized.csv")).open().unwrap();
    let expected = [[1.5, 0.25, 1.0].repeat(100), vec![320.0 / 48.0]].concat();
    assert_eq!(data.aspect_ratios().unwrap(), expected);
    assert!(matches!(data.aspect_ratios_with(|_| ControlFlow::Break(())), Err(Error::Stopped)));

    let lost = ImageDataset::open(at("lost.txt")).unwrap().aspect_ratios();
    assert!(matches!(lost, Err(Error::Io { path, .. }) if path == at("first.jpg")));
}

#[cfg(unix)]
#[test]
fn errors_name_the_place_and_the_cause() {
    let folder = folder_with(&[
        ("names.txt", b"a.jpg\tcat\nb.jpg\tdog\nc.jpg\t3\n"),
        ("integers.txt", b"a.jpg\t3\nb.jpg\t3.5\n"),
        ("rounded.txt", b"a.jpg\t5.00E+02\n"),
        ("bare.txt", b"a.jpg\n"),
        ("empty.txt", b"a.jpg\tcat\nb.jpg\t\n"),
        ("wide.csv", b"scan,patient,age\na.jpg,7,45\n"),
        ("zoo/ant/notes.txt", b""),
        ("zoo/bee/a.jpg", b""),
        ("pets/dog/a.jpg", b""),
    ]);
    let at = |name| folder.path().join(name);
    let open = |name| ImageDataset::builder(at(name));
    let builders = [
        open("names.txt").labels(LabelKind::Class),
        open("integers.txt").labels(LabelKind::Class),
        open("rounded.txt").labels(LabelKind::Class),
        open("names.txt").classes(["cat"]),
        open("pets").classes(["cat"]),
        open("pets").classes(["dog", "dog"]),
        open("pets").classes(["dog"]).labels(LabelKind::Text),
        open("pets/dog").classes(["dog"]),
        open("bare.txt").labels(LabelKind::Text),
        open("bare.txt").list(at("names.txt")),
        open("bare.txt").list(at("pets")),
        open("bare.txt").root(at("names.txt")),
        open("empty.txt").labels(LabelKind::Class),
        open("zoo"),
        open("wide.csv"),
        open("wide.csv").label_column("sex"),
        open("names.txt").label_column("kind"),
        open("pets").path_column("scan"),
    ];
    insta::assert_snapshot!(
        builders.map(|it| support::without_folder(&folder, &it.open().unwrap_err())).join("\n")
    );
}
