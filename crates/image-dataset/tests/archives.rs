//! Tests data sets in tar and zip archives. The Python tests cover archives that the real `tar`,
//! `zip` and `webdataset` write.

mod support;

use std::fs;
use std::io::Write;
use std::ops::ControlFlow;

use flate2::Compression;
use flate2::write::DeflateEncoder;
use image_dataset::{
    AnnotationSource, ArchiveError, DatasetBuilder, Error, ImageDataset, LabelKind, Labels, Report,
};
use support::archives::{Members, read, tar, zip};
use support::{folder_with, png, without_folder};
use tempfile::TempDir;

/// A zip of one deflated member, which claims to have `size` bytes.
fn deflated_zip(name: &str, bytes: &[u8], size: u32) -> Vec<u8> {
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    let mut archive = zip(&[(name, &encoder.finish().unwrap())]);
    let mut checksum = flate2::Crc::new();
    checksum.update(bytes);
    let header = archive.windows(4).rposition(|it| it == b"PK\x01\x02").unwrap();
    archive[header + 10] = 8;
    archive[header + 16..][..4].copy_from_slice(&checksum.sum().to_le_bytes());
    archive[header + 24..][..4].copy_from_slice(&size.to_le_bytes());
    archive
}

/// Writes tars called `0.tar`, `1.tar` and so on. Each of `archives` lists one tar's members, and
/// each member's content is its own name.
fn tars_of_names(archives: &[&str]) -> (TempDir, DatasetBuilder) {
    let folder = folder_with(&[]);
    for (number, names) in archives.iter().enumerate() {
        let members: Vec<_> = names.split_whitespace().map(|it| (it, it.as_bytes())).collect();
        fs::write(folder.path().join(format!("{number}.tar")), tar(&members)).unwrap();
    }
    let builder = ImageDataset::builder(folder.path().join("*.tar"));
    (folder, builder)
}

fn only_archive(name: &str, bytes: &[u8]) -> (TempDir, DatasetBuilder) {
    let folder = folder_with(&[(name, bytes)]);
    let builder = ImageDataset::builder(folder.path().join(name));
    (folder, builder)
}

fn check(builder: DatasetBuilder) -> Result<Report, Error> {
    builder.check().run(|_| ControlFlow::Continue(()))
}

#[test]
fn the_layout_decides_the_samples_and_their_labels() {
    let cases: &[&[&str]] = &[
        // These archives are WebDataset shards.
        &["b.png a.txt v1.0/c.png a.png v1.0/c.txt b.txt a.seg.txt notes.txt ._a.png"],
        &["a.png a.txt a.cls", "", "a.png a.cls"],
        &["cat/a.png cat/a.json dog/a.png"],
        &["a.png a.mask.png a.cls"],
        &["a.png a.cls b.png"],
        &["a.png a.cls b.cls"],
        &["a.png a.cls", "b.png b.txt"],
        &["a.png a.cls", "b.png"],
        // These archives are packed folders.
        &["dog/1.png cat/x/1.png cat/2.png cat/2.png list.txt __MACOSX/cat/._2.png"],
        &["README.md all/ all/dog/1.png all/cat/1.png"],
        &["data/train/dog/1.png data/train/cat/1.png"],
        &["all/cat/1.png"],
        &["all/2.png all/1.png"],
        &["all/1.png all/cat/1.png"],
        &["cat/1.png dog/"],
        &["notes.txt"],
        &["dog/1.png", "cat/1.png"],
        &["part1/dog/1.png", "part2/cat/1.png part2/dog/1.png"],
        &["cat/1.png", "cat/2.png dog/1.png"],
    ];
    let outcomes = cases.iter().map(|archives| {
        let (folder, builder) = tars_of_names(archives);
        let outcome = builder.open().map_or_else(
            |error| error.to_string(),
            |data| {
                let indices: Vec<_> = (0..data.len()).collect();
                let bytes =
                    |&index: &usize| String::from_utf8(read(&data, index).unwrap()).unwrap();
                let images: Vec<_> = indices.iter().map(bytes).collect();
                assert!(data.paths().zip(&images).all(|(path, name)| path.ends_with(name)));
                let labels = data.labels();
                format!("{images:?} {:?} {:?}", labels.select(&indices), labels.class_names())
            },
        );
        format!("{archives:?}\n    {}\n", without_folder(&folder, &outcome))
    });
    insta::assert_snapshot!(outcomes.collect::<String>());
}

#[test]
fn given_classes_resolve_an_ambiguous_layout() {
    let one_each = ["cat/images/1.png", "dog/images/1.png"];
    let unclear = tars_of_names(&one_each);
    assert!(matches!(unclear.1.open(), Err(Error::UnclearWrappers { .. })));

    let wrapped = ["train/cat/1.png", "valid/dog/1.png"];
    for archives in [&one_each[..], &wrapped, &["cat/1.png cat/1.json dog/1.png dog/1.json"]] {
        let (_folder, builder) = tars_of_names(archives);
        let data = builder.classes(["dog", "cat"]).open().unwrap();
        assert_eq!(data.labels().select(&[0, 1]), image_dataset::LabelColumn::Classes(vec![1, 0]));
    }
}

#[test]
fn a_class_without_images_is_found_without_an_entry_of_its_own() {
    for other in ["dog/notes.md", "dog/.gitkeep", "dog/x/1.xml"] {
        let (folder, builder) = tars_of_names(&[&format!("cat/1.png {other} emu/1.png")]);
        let Err(Error::EmptyClass { path }) = builder.open() else { panic!("{other} is missed") };
        assert_eq!(path, folder.path().join("0.tar/dog"));
    }
}

#[test]
fn settings_choose_a_shards_labels() {
    let members: Members<'_> = &[("a.png", b""), ("a.cls", b"1\n"), ("a.txt", b" A dog. ")];
    for (name, bytes) in [("a.tar", tar(members)), ("a.ZIP", zip(members))] {
        let (_folder, builder) = only_archive(name, &bytes);
        let label = |builder: DatasetBuilder| builder.open().unwrap().labels().select(&[0]);
        assert_eq!(label(builder.clone()), vec![1].into());
        assert_eq!(label(builder.clone().classes(["cat", "dog"])), vec![1].into());
        assert_eq!(label(builder.clone().classes(["1", "2"])), vec![0].into());
        assert_eq!(
            label(builder.clone().labels(LabelKind::Text)),
            vec![" A dog. ".to_owned()].into()
        );
        assert!(matches!(builder.clone().classes(["cat"]).open(), Err(Error::Label { .. })));
        assert!(matches!(builder.root(".").open(), Err(Error::ListSettingForArchive { .. })));
    }
}

#[test]
fn an_archive_of_annotated_images_is_refused_as_such() {
    let (_folder, builder) = only_archive("a.zip", &zip(&[("images/a.png", b"")]));
    let error = builder.annotations(AnnotationSource::Yolo).open().unwrap_err();
    assert_eq!(error.to_string(), "an archive cannot be given with boxes or masks: unpack it");
}

#[test]
fn patterns_expand_in_order_and_miss_nothing_silently() {
    let shard = tar(&[("a.png", b"")]);
    let names = ["[x]/a-09.tar", "[x]/a-10.tar", "[x]/b-1.tar", "[x]/._a-09.tar", "[x]/{c}.tar"];
    let folder = folder_with(&names.map(|name| (name, &shard[..])));
    let expand = |pattern: &str| match ImageDataset::open(folder.path().join("[x]").join(pattern)) {
        Ok(data) => {
            format!("{:?}", data.paths_from_root().collect::<Vec<_>>()).replace("/a.png", "")
        }
        Err(error) => without_folder(&folder, &error),
    };
    assert_eq!(expand("*9.tar"), r#"["a-09.tar"]"#);
    assert_eq!(expand("a-{09..10}.tar"), r#"["a-09.tar", "a-10.tar"]"#);
    assert_eq!(expand("{b,a}-1*.tar"), r#"["b-1.tar", "a-10.tar"]"#);
    assert_eq!(expand("{c}.tar"), r#"["{c}.tar"]"#);
    assert!(expand("a-{09..99999999999}.tar").starts_with(r#"cannot read "/[x]/a-11.tar""#));
    assert_eq!(expand("d*.tar"), r#"cannot read "/[x]/d*.tar": no file matches it"#);
}

#[test]
fn an_archive_that_is_cut_anywhere_is_refused() {
    let members: Members<'_> = &[("a.png", &[1; 512]), ("a.cls", b"0")];
    let whole = tar(members);
    for len in (0..whole.len()).step_by(128).chain([whole.len() - 1]) {
        let error = only_archive("a.tar", &whole[..len]).1.open().unwrap_err();
        assert!(matches!(error, Error::Archive { cause: ArchiveError::CutShort, .. }), "{len}");
    }
    let whole = zip(members);
    for len in (0..whole.len()).step_by(16) {
        let error = only_archive("a.zip", &whole[..len]).1.open().unwrap_err();
        assert!(error.to_string().contains("cut short"), "{len}: {error}");
    }
}

#[test]
fn a_huge_name_is_refused() {
    for (len, cause) in [(5000, "longer than 4096 bytes"), (1 << 25, "longer than 16 MiB")] {
        let archive = tar(&[(&"a".repeat(len), b"")]);
        let error = only_archive("a.tar", &archive).1.open().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn joined_tars_lose_no_sample() {
    let joined = [tar(&[("a.png", b"a")]), tar(&[("b.png", b"b")])].concat();
    assert_eq!(only_archive("a.tar", &joined).1.open().unwrap().len(), 2);
}

#[test]
fn a_members_size_and_checksum_are_verified() {
    let outcome = |archive: &[u8]| {
        let (folder, builder) = only_archive("a.zip", archive);
        read(&builder.open().unwrap(), 0).map_err(|error| without_folder(&folder, &error))
    };
    assert_eq!(outcome(&deflated_zip("a.png", &[7; 9999], 9999)), Ok(vec![7; 9999]));
    let mut changed = zip(&[("a.png", b"pixels")]);
    let place = changed.windows(6).position(|it| it == b"pixels").unwrap();
    changed[place] = b'v';
    for (archive, cause) in [
        (changed, "its checksum is wrong"),
        (deflated_zip("a.png", &[7; 9999], 10), "its size is not"),
        (deflated_zip("a.png", &[7; 9999], 10_000), "its size is not"),
        (deflated_zip("a.png", &[7; 9999], 3 << 30), "larger than 1073741824 bytes"),
    ] {
        let error = outcome(&archive).unwrap_err();
        assert!(error.contains("/a.zip/a.png") && error.contains(cause), "{error}");
    }

    // This member claims 1 GiB but is not an image. Only its start is inflated, so the error is
    // about its format rather than its size.
    let (_folder, builder) =
        only_archive("a.zip", &deflated_zip("a.png", &vec![7; 1 << 15], 1 << 30));
    assert!(check(builder).unwrap().problems[0].cause.starts_with("it is not a JPEG"));
}

#[test]
fn reading_an_archive_that_has_changed_is_an_error() {
    let (folder, builder) = tars_of_names(&["a.png"]);
    let data = builder.open().unwrap();
    fs::write(folder.path().join("0.tar"), tar(&[("b.png", b"b"), ("a.png", b"a")])).unwrap();
    assert!(matches!(read(&data, 0), Err(Error::ArchiveChanged { .. })));
    assert!(matches!(data.aspect_ratios(), Err(Error::ArchiveChanged { .. })));
}

#[test]
fn indexing_can_be_stopped() {
    let (_folder, builder) = tars_of_names(&["a.png", "b.png"]);
    assert!(matches!(builder.open_with(|_| ControlFlow::Break(())), Err(Error::Stopped)));
}

#[test]
fn a_check_lists_every_bad_sample_of_a_shard() {
    let image = &png(4, 2)[..];
    let long = vec![b'1'; (1 << 20) + 1];
    #[rustfmt::skip]
    let shard = tar(&[
        ("a.png", image), ("a.cls", b"3"), ("b.png", &image[..40]), ("b.cls", b"3"),
        ("c.png", image), ("d.png", image), ("d.cls", b"\xff"), ("e.png", image), ("e.cls", b"cat"),
        ("f.png", image), ("f.cls", &long), ("notes.txt", b""),
    ]);
    let (folder, builder) = only_archive("a.tar", &shard);
    let report = check(builder).unwrap();
    assert_eq!((report.samples, report.good), (2, 1));
    assert_eq!(report.passed_over, [folder.path().join("a.tar/notes.txt")]);
    let problems: Vec<_> = report.problems.iter().map(|it| without_folder(&folder, it)).collect();
    insta::assert_snapshot!(problems.join("\n"));
}

#[test]
fn a_zip_that_states_too_few_members_loses_no_sample() {
    assert!(matches!(only_archive("a.zip", &zip(&[])).1.open(), Err(Error::NoSamples { .. })));
    let mut archive = zip(&[("a.png", b""), ("b.png", b"")]);
    let end_record = archive.len() - 22;
    for stated in [1, 0] {
        archive[end_record + 8..][..4].copy_from_slice(&[stated, 0, stated, 0]);
        let error = only_archive("a.zip", &archive).1.open().unwrap_err();
        assert!(matches!(error, Error::Archive { cause: ArchiveError::Miscounted { .. }, .. }));
    }
}

#[test]
fn a_nul_in_a_name_shifts_no_label() {
    let (_folder, builder) = only_archive("a.zip", &zip(&[("a\0b/1.png", b""), ("c/1.png", b"")]));
    let error = builder.labels(LabelKind::Text).open().unwrap_err();
    assert!(error.to_string().contains("a NUL character"), "{error}");
}

#[test]
fn labels_cannot_take_far_more_memory_than_their_archive() {
    let open = |samples: usize| {
        let mut archive = tar::Builder::new(Vec::new());
        let mut header = tar::Header::new_gnu();
        header.set_size(0);
        for sample in 0..samples {
            header.set_entry_type(tar::EntryType::Regular);
            archive.append_data(&mut header, format!("{sample}.png"), &b""[..]).unwrap();
            header.set_entry_type(tar::EntryType::Link);
            archive.append_link(&mut header, format!("{sample}.txt"), "long.md").unwrap();
        }
        let label = tar(&[("long.md", &vec![b'a'; 1 << 20])]);
        only_archive("a.tar", &[label, archive.into_inner().unwrap()].concat()).1.open()
    };
    assert_eq!(open(26).unwrap().len(), 26);
    assert!(matches!(
        open(27),
        Err(Error::Archive { cause: ArchiveError::LabelsTooLarge { .. }, .. })
    ));
}

#[test]
fn captions_beside_images_do_not_hide_class_folders() {
    let members = "dog/1.png dog/1.txt cat/1.png cat/1.txt";
    let labels = |builder: DatasetBuilder| builder.open().unwrap().labels().select(&[0, 1]);
    let captions = vec!["dog/1.txt".to_owned(), "cat/1.txt".to_owned()].into();
    let (_folder, shard) = tars_of_names(&[members]);
    assert_eq!(labels(shard.clone()), captions);

    let (_folder, packed_folder) = tars_of_names(&[&format!("dog/ cat/ {members}")]);
    let error = packed_folder.open().unwrap_err();
    assert!(matches!(error, Error::Archive { cause: ArchiveError::FoldersOrTexts, .. }));
    for builder in [shard, packed_folder] {
        assert_eq!(labels(builder.clone().labels(LabelKind::Text)), captions);
        assert_eq!(labels(builder.clone().classes(["dog", "cat"])), vec![1, 0].into());
        let data = builder.labels(LabelKind::Class).open().unwrap();
        assert_eq!(data.labels().class_names().unwrap(), ["cat", "dog"]);
    }
}
