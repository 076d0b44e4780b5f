//! Tests saving batches to safetensors files and loading them.

mod support;

use std::path::{Path, PathBuf};
use std::{fs, io};

use batch_structure::{
    Collate, Existing, MAX_HEADER_BYTES, Tree, Value, load, save, tree, write_whole,
};
use half::{bf16, f16};
use ndarray::{Array, Array2, arr0, array, s};
use num_complex::{Complex32, Complex64};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use tempfile::tempdir;

const PINS: [&str; 2] =
    ["pins/version_1.snap.safetensors", "pins/version_1_padded.snap.safetensors"];

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/batch-structure").join(name)
}

fn one_of_each_kind() -> Tree {
    tree! {
        "unsigned": vec![Tree::from(array![1_u8]), array![2_u16].into(), array![3_u32].into(), array![u64::MAX].into()],
        "signed": vec![Tree::from(array![-1_i8]), array![-2_i16].into(), array![-3_i32].into(), array![i64::MIN].into()],
        "floats": tree! {
            16: Tree::Tuple(vec![array![f16::MAX].into(), array![bf16::MIN].into()]),
            32: array![[1.5_f32, -2.0], [f32::INFINITY, 0.0]],
            64: arr0(0.1_f64),
        },
        "complex": array![Complex32::new(1.0, -1.0)],
        "mask": array![true, false],
        "empty": Array2::<f32>::zeros((0, 3)),
        "values": vec![
            Value::None, Value::Bool(true), Value::Int(u64::MAX.into()), Value::Int(-1),
            Value::Float(0.1), Value::Float(f64::NAN), Value::Float(f64::NEG_INFINITY),
            Value::Str("007 \"ἀρχή\"\n".into()), Value::Bytes(vec![0, 255]),
        ],
        "__metadata__": array![1_u8],
        "floats.32": array![2_u8],
    }
}

fn saved(batch: &Tree) -> Vec<u8> {
    let folder = tempdir().unwrap();
    save(folder.path().join("batch"), batch).unwrap();
    fs::read(folder.path().join("batch")).unwrap()
}

fn loaded(bytes: &[u8]) -> Result<Tree, String> {
    let folder = tempdir().unwrap();
    let file = folder.path().join("batch");
    fs::write(&file, bytes).unwrap();
    load(&file).map_err(|error| error.to_string().replace(&format!("{file:?}"), "FILE"))
}

fn with_header(header: &str, data: &[u8]) -> Vec<u8> {
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), data].concat()
}

fn with_description(json: &str) -> Vec<u8> {
    let header = serde_json::json!({
        "__metadata__": { "dataprep": json },
        "a": { "dtype": "BOOL", "shape": [1], "data_offsets": [0, 1] },
    });
    with_header(&header.to_string(), &[2])
}

/// The header of a file with one tensor of `len` bytes.
fn claiming(len: u64) -> Vec<u8> {
    with_header(
        &format!(r#"{{"a":{{"dtype":"U8","shape":[{len}],"data_offsets":[0,{len}]}}}}"#),
        &[],
    )
}

/// The pinned files were written by release 0.1.0, and every later release must open them.
#[test]
fn version_1_is_written_and_read() {
    let wide = Value::BigInt([&[1], &[0; 16][..]].concat());
    let samples = [tree! { "ids": vec![1, 2] }, tree! { "ids": vec![3] }];
    let padded = tree! { "batch": Collate::new().pad_all(-1).run(&samples).unwrap(), "wide": wide };
    for (pin, batch) in PINS.into_iter().zip([one_of_each_kind(), padded]) {
        let name = pin.replace("pins/", "").replace(".snap", "");
        insta::with_settings!({
            snapshot_path => fixture("pins"),
            prepend_module_to_snapshot => false,
            omit_expression => true,
        }, { insta::assert_binary_snapshot!(name.as_str(), saved(&batch)) });
        assert_eq!(load(fixture(pin)).unwrap(), batch);
    }
}

#[test]
fn a_foreign_file_is_a_flat_map() {
    let expected = tree! { "0.bias": array![1_i64, 2], "0.weight": array![[0.5_f32], [1.5]] };
    assert_eq!(load(fixture("foreign.safetensors")).unwrap(), expected);
}

#[test]
fn strided_views_are_saved_in_row_major_order() {
    let (folder, whole) = (tempdir().unwrap(), array![[1_i32, 2, 3], [4, 5, 6]]);
    let file = folder.path().join("batch");
    save(&file, &tree! { "part": whole.slice(s![.., ..;-2]).reversed_axes() }).unwrap();
    assert_eq!(load(&file).unwrap(), tree! { "part": array![[3, 6], [1, 4]] });
}

/// Large arrays bypass the read buffer, which must not lose or repeat the bytes around them.
#[test]
fn large_and_small_arrays_are_loaded_side_by_side() {
    let counting = |len: i32| ndarray::Array1::from_iter(0..len);
    let batch = tree! {
        "a": counting(3), "b": counting(100_003), "c": counting(70_001), "d": counting(5),
        "e": counting(300_000).mapv(|it| it % 3 == 0),
    };
    assert!(loaded(&saved(&batch)).unwrap() == batch);
}

#[test]
fn large_strided_views_are_saved_in_pieces() {
    let (folder, numbers) = (tempdir().unwrap(), Array::from_iter(0..70_001_u32));
    let (file, backwards) = (folder.path().join("batch"), numbers.slice(s![..;-1]));
    let view = backwards.broadcast((2, 2, 70_001)).unwrap();
    save(&file, &view.into()).unwrap();
    assert_eq!(load(&file).unwrap(), view.to_owned().into());
}

#[cfg(unix)]
#[test]
fn links_and_permissions_survive_and_only_files_are_replaced() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempdir().unwrap();
    let [file, link] = ["file", "link"].map(|name| folder.path().join(name));
    fs::write(&file, "old").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o600)).unwrap();
    symlink(&file, &link).unwrap();
    save(&link, &Tree::from(1)).unwrap();
    assert_eq!((link.is_symlink(), load(&file).unwrap()), (true, Tree::from(1)));
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);

    let kind = |path, existing| write_whole(path, existing, |_| Ok(())).unwrap_err().kind();
    assert_eq!(kind(&file, Existing::Refuse), io::ErrorKind::AlreadyExists);
    assert_eq!(kind(folder.path(), Existing::Replace), io::ErrorKind::InvalidInput);
}

#[cfg(unix)]
#[test]
fn a_dangling_link_is_followed_and_not_replaced() {
    let folder = tempdir().unwrap();
    let at = |name| folder.path().join(name);
    fs::create_dir(at("in")).unwrap();
    let links = [("first", "in/second"), ("in/second", "file"), ("loop", "loop"), ("lost", "no/x")];
    for (link, target) in links {
        std::os::unix::fs::symlink(target, at(link)).unwrap();
    }
    let refusal = write_whole(&at("first"), Existing::Refuse, |_| Ok(())).unwrap_err();
    assert_eq!(refusal.kind(), io::ErrorKind::AlreadyExists);

    let saved = ["first", "loop", "lost"].map(|link| save(at(link), &Tree::from(1)).is_ok());
    assert_eq!((saved, load(at("in/file")).unwrap()), ([true, false, false], Tree::from(1)));
    assert!(links.iter().all(|(link, _)| at(link).is_symlink()));
}

#[test]
fn a_failed_write_leaves_the_old_file_and_nothing_else() {
    let folder = tempdir().unwrap();
    let file = folder.path().join("batch");
    fs::write(&file, "old").unwrap();
    let result = write_whole(&file, Existing::Replace, |out| {
        out.write_all(&vec![0; 100_000])?;
        Err(io::ErrorKind::StorageFull.into())
    });
    assert_eq!(result.unwrap_err().kind(), io::ErrorKind::StorageFull);
    assert_eq!(fs::read(&file).unwrap(), b"old");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn files_get_the_usual_permissions() {
    let folder = tempdir().unwrap();
    let [plain, ours] = ["plain".to_owned(), "n".repeat(255)].map(|name| folder.path().join(name));
    fs::write(&plain, "").unwrap();
    save(&ours, &Tree::from(1)).unwrap();
    assert_eq!(
        fs::metadata(ours).unwrap().permissions(),
        fs::metadata(plain).unwrap().permissions()
    );
}

#[test]
fn bad_files_are_refused_by_name() {
    let good = saved(&one_of_each_kind());
    let files = [
        Vec::new(),
        good[..good.len() - 1].to_vec(),
        good[..100].to_vec(),
        [&good[..], b"more"].concat(),
        b"a text file, not a batch".to_vec(),
        claiming(1 << 60),
        with_header(r#"{"a":{"dtype":"U8","shape":[2],"data_offsets":[0,1]}}"#, &[0]),
        with_header(
            r#"{"a":{"dtype":"U8","shape":[0,9999999999,9999999999],"data_offsets":[0,0]}}"#,
            &[],
        ),
        with_header(&format!(r#"{{"a":{}"#, "[".repeat(100_000)), &[]),
        with_description(&format!(
            r#"{{"version": 1, "tensors": ["a"], "structure": [{}"array"]}}"#,
            r#"{"container":{"list":1}},"#.repeat(100_000)
        )),
        with_description(
            r#"{"version": 1, "tensors": ["a"], "structure": [{"container": {"list": 999999999999}}]}"#,
        ),
        with_description(r#"{"version": 0, "tensors": ["a"], "structure": ["array"]}"#),
        with_description(r#"{"version": 2, "other": []}"#),
        with_description(r#"{"version": 1, "tensors": ["b"], "structure": ["array"]}"#),
        with_description(r#"{"version": 1, "tensors": ["a"], "structure": ["array"]}"#),
    ];
    insta::assert_snapshot!(files.map(|bytes| loaded(&bytes).unwrap_err()).join("\n"));
}

#[test]
fn every_truncation_of_a_file_is_reported() {
    let whole = fs::read(fixture(PINS[1])).unwrap();
    for len in 0..whole.len() {
        assert!(loaded(&whole[..len]).unwrap_err().contains("it is truncated"));
    }
}

/// The file is a sparse terabyte, so the test finishes only if nothing but its header is read.
#[cfg(target_os = "linux")]
#[test]
fn a_large_file_that_is_cut_short_is_not_read() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, claiming(1 << 40)).unwrap();
    file.as_file().set_len(1 << 40).unwrap();
    assert!(load(&file).unwrap_err().to_string().contains("it is truncated"));
}

#[test]
fn a_header_past_the_limit_is_neither_written_nor_read() {
    let file = tempfile::NamedTempFile::new().unwrap();
    // Each of the paths repeats the key, which comes to 100 GB in all.
    let repeated = Tree::from_iter([("k".repeat(1 << 20), vec![arr0(1_u8); 100_000].into())]);
    let mut errors = [repeated, Value::Bytes(vec![0; MAX_HEADER_BYTES / 2 + 1]).into()]
        .map(|batch| save(&file, &batch).unwrap_err().to_string())
        .to_vec();
    fs::write(&file, (MAX_HEADER_BYTES as u64 + 1).to_le_bytes()).unwrap();
    file.as_file().set_len(MAX_HEADER_BYTES as u64 + 9).unwrap();
    errors.push(load(&file).unwrap_err().to_string());
    assert!(errors.iter().all(|it| it.ends_with("limit of 100000000 bytes")), "{errors:?}");
}

#[test]
fn a_files_text_is_escaped_in_errors() {
    let files = [
        with_header(r#"{"a":{"dtype":"\u001b[2J","shape":[],"data_offsets":[0,0]}}"#, &[]),
        with_header(r#"{"\u001b[2J":{"dtype":"U8","shape":[],"data_offsets":[1,2]}}"#, &[]),
        with_description(r#"{"version": 1, "tensors": [], "structure": ["\u001b[2J"]}"#),
    ];
    for file in files {
        assert!(loaded(&file).unwrap_err().contains(r"\u{1b}[2J"));
    }
}

#[test]
fn a_type_that_safetensors_lacks_is_named() {
    let folder = tempdir().unwrap();
    let error =
        save(folder.path().join("batch"), &tree! { "z": array![Complex64::I] }).unwrap_err();
    assert!(
        error.to_string().ends_with(r#"the tensor "z" holds complex128, which is not supported"#)
    );
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, ..support::seeded() })]

    #[test]
    fn loading_gives_back_what_was_saved(batch in support::trees()) {
        let bytes = saved(&batch);
        let again = loaded(&bytes).unwrap();
        assert_eq!(saved(&again), bytes);
        assert_eq!(again.flatten().unwrap(), batch.flatten().unwrap());
    }

    #[test]
    fn changed_bytes_give_a_batch_or_an_error(
        pin in prop::sample::select(&PINS[..]),
        // Random digits leave the header as valid JSON more often, so they test the later checks.
        changes in vec((any::<Index>(), prop_oneof![any::<u8>(), b'0'..=b'9']), 1..4),
    ) {
        let mut bytes = fs::read(fixture(pin)).unwrap();
        for (place, byte) in changes {
            *place.get_mut(&mut bytes) = byte;
        }
        if let Err(message) = loaded(&bytes) {
            assert!(message.starts_with("cannot load FILE: "));
        }
    }
}
