//! Tests how a list's header, columns, ids and leading lines are interpreted when its files exist.

mod support;

use image_dataset::{DatasetBuilder, ImageDataset};
use support::{folder_with, without_folder};
use tempfile::TempDir;

const FILES: [&str; 10] = [
    "0.png",
    "1.png",
    "2.JPEG",
    "3.png",
    "#4.png",
    "5.jpg",
    "5.png",
    "bare",
    "label.png",
    "a/1.2.png",
];

thread_local! {
    static IMAGES: TempDir = folder_with(&FILES.map(|name| (name, &b""[..])));
}

/// The samples as `path=label`, and the numbers of the skipped lines, or else the error message.
type Outcome = Result<(String, Vec<usize>), String>;

fn read_with(name: &str, text: &str, set: impl Fn(DatasetBuilder) -> DatasetBuilder) -> Outcome {
    let lists = folder_with(&[(name, text.as_bytes())]);
    let builder =
        IMAGES.with(|root| set(ImageDataset::builder(lists.path().join(name)).root(root)));
    let data = builder.open().map_err(|error| without_folder(&lists, &error))?;
    let data = data.into_texts().ok_or("no labels")?;
    let samples = data.paths_from_root().zip(data.labels().iter());
    let samples: Vec<_> =
        samples.map(|(path, label)| format!("{}={label}", path.display())).collect();
    Ok((samples.join(" "), data.titles().map(|title| title.line).collect()))
}

/// Reads a comma-separated `table` after saving it with each supported separator. Asserts that all
/// give the same outcome, and returns it.
fn read_as_any(table: &str, set: impl Fn(DatasetBuilder) -> DatasetBuilder) -> Outcome {
    let outcome = read_with("list.csv", table, &set);
    for (name, separator) in
        [("list.csv", ";"), ("list.csv", "\t"), ("list.tsv", "\t"), ("list.txt", " ")]
    {
        let other = read_with(name, &table.replace(',', separator), &set);
        assert_eq!(
            other.map_err(|it| it.replace(name, "list.csv")),
            outcome,
            "{table:?} with {separator:?}"
        );
    }
    outcome
}

fn read(table: &str) -> Outcome {
    read_as_any(table, |builder| builder)
}

#[test]
fn every_layout_gives_the_same_samples_however_it_is_saved() {
    let tables = [
        ("", "1.png,fox\n2.JPEG,owl"),
        ("", "fox,1.png\nowl,2.JPEG"),
        ("", "1,fox\n2,owl"),
        ("", "/1.png,fox\n/2.JPEG,owl"),
        ("", "\\1,fox\n\\2,owl"),
        ("filename,words", "1.png,fox\n2.JPEG,owl"),
        ("words,image_path", "fox,1.png\nowl,2.JPEG"),
        ("id,breed", "1,fox\n2,owl"),
        ("scan,label", "1,fox\n2,owl"),
        ("id,file_name,label", "3,1.png,fox\n0,2.JPEG,owl"),
        ("id,scan,label", "3,1.png,fox\n0,2.JPEG,owl"),
        ("id,image_id,age,class", "0,1,3,fox\n1,2,3,owl"),
        ("mask,image,label", "3.png,1.png,fox\n0.png,2.JPEG,owl"),
        ("#label,path", "fox,1.png\nowl,2.JPEG"),
    ];
    let tops = [("", 0), ("Animals\n\n", 1), ("Animals,,,\n", 1), ("# as,name.jpg\n#1.png,x\n", 2)];
    for (header, rows) in tables {
        for header in [header.to_owned(), header.to_uppercase()] {
            for (top, titles) in tops {
                for ending in ["\n", "\r\n", "\r", "\n\n", "\n,,\n"] {
                    let table = format!("{top}{header}\n{rows}\n").replace('\n', ending);
                    let outcome = read(&table).map(|(samples, titles)| (samples, titles.len()));
                    assert_eq!(outcome, Ok(("1.png=fox 2.JPEG=owl".into(), titles)), "{table:?}");
                }
            }
        }
    }
}

#[test]
fn missing_first_files_stay_samples() {
    let tables = [
        ("8,fox\n9,text\n1,owl", "8=fox 9=text 1.png=owl"),
        ("id,digit\n8,3\n1,0", "8=3 1.png=0"),
        ("8,3\n1,0", "8=3 1.png=0"),
        ("8,\n1,owl", "8= 1.png=owl"),
        ("id,breed\ngone,fox\n1,owl", "gone=fox 1.png=owl"),
        ("id,label\ngone,\n1,owl", "gone= 1.png=owl"),
        ("/gone/8.png,fox\n/a/1.2,owl", "/gone/8.png=fox a/1.2.png=owl"),
    ];
    for (table, samples) in tables {
        assert_eq!(read(table), Ok((samples.into(), vec![])), "{table:?}");
    }
}

#[test]
fn a_line_that_may_be_a_header_or_a_missing_id_is_an_error() {
    for table in ["gone,9\n1,8", "gone,fox\nbare,owl", "gone,fox\n1,owl", "gone\n1"] {
        let error = read(table).unwrap_err();
        assert!(
            error.contains(r#"line 1: "gone" names no file, so this line is either"#),
            "{error}"
        );
    }
    assert_eq!(read("# 1.png\n3.png,owl"), Ok(("3.png=owl".into(), vec![1])));
    assert_eq!(read("#gone,fox\n1,owl"), Ok(("1.png=owl".into(), vec![1])));
    let named = read_as_any("scan,kind\n1,owl", |it| it.path_column("scan"));
    assert_eq!(named, Ok(("1.png=owl".into(), vec![])));
}

#[test]
fn column_numbers_from_pandas_are_not_a_sample() {
    for table in ["0,1\n1.png,fox", "0,1\n1,fox", ",0,1\n0,1.png,fox"] {
        let error = read_with("list.csv", table, |it| it).unwrap_err();
        assert!(error.contains("line 1: this line is either a sample or the column"), "{error}");
        let chosen = read_with("list.csv", table, |it| it.path_column("0"));
        assert_eq!(chosen, Ok(("1.png=fox".into(), vec![])), "{table:?}");
    }
    assert_eq!(read("id,label\n0,1\n1,0"), Ok(("0.png=1 1.png=0".into(), vec![])));
}

#[test]
fn a_height_without_a_width_is_a_label() {
    assert_eq!(read("path,height\n1.png,1.85"), Ok(("1.png=1.85".into(), vec![])));
    assert_eq!(read("path,label,height\n1.png,fox,tall"), Ok(("1.png=fox".into(), vec![])));
}

#[test]
fn a_bad_first_line_below_a_header_is_not_skipped() {
    assert!(read("id,label\n8\n1,owl").unwrap_err().contains("line 2: the label is missing"));
}

#[test]
fn a_title_with_known_words_swaps_no_columns() {
    for title in ["Label file", "Class list"] {
        let error = read_with("list.txt", &format!("{title}\n1.png 3"), |it| it).unwrap_err();
        assert!(error.contains("start a title with #"), "{error}");
    }
}

#[test]
fn a_header_without_a_known_name_is_reported() {
    assert_eq!(read("picture,caption\n1.png,fox"), Ok(("1.png=fox".into(), vec![1])));
}

#[test]
fn a_sample_may_start_like_a_comment() {
    assert_eq!(read("#4.png,fox\n1.png,owl"), Ok(("#4.png=fox 1.png=owl".into(), vec![])));
    let colors = read_with("list.csv", "label,path\n#ff0000,1.png", |builder| builder);
    assert_eq!(colors, Ok(("1.png=#ff0000".into(), vec![])));
}

#[test]
fn columns_without_known_names_must_be_chosen() {
    let table = "scan,patient,age,Is_Malignant\n1.png,77,45,1\n3.png,78,50,2";
    assert!(read(table).unwrap_err().contains("label_column"));
    let chosen = read_as_any(table, |it| it.label_column("is malignant"));
    assert_eq!(chosen, Ok(("1.png=1 3.png=2".into(), vec![])));

    let table = "kind,scan\n0,1\n3,2";
    assert!(read_with("list.csv", table, |it| it).unwrap_err().contains("path_column"));
    let chosen = read_as_any(table, |it| it.path_column("scan"));
    assert_eq!(chosen, Ok(("1.png=0 2.JPEG=3".into(), vec![])));

    let table = "image,view2,label,text\n0.png,1.png,fox,red";
    let chosen = read_as_any(table, |it| it.path_column("view2").label_column("text"));
    assert_eq!(chosen, Ok(("1.png=red".into(), vec![])));
}

#[test]
fn a_label_with_spaces_does_not_spill_into_the_column_before() {
    let list = "path class text\n1.png 3 owl\n3.png 4 red fox";
    let error = read_with("list.txt", list, |it| it.label_column("text")).unwrap_err();
    assert!(error.contains("line 3: it has 4 fields, but expected 3 as on line 1"), "{error}");
}

#[test]
fn a_column_of_row_numbers_is_neither_path_nor_label() {
    for table in [",id,breed\n0,1,fox\n1,2,owl", "#,id,label\n0,1,fox\n1,2,owl"] {
        let outcome = read_with("list.csv", table, |builder| builder);
        assert_eq!(outcome, Ok(("1.png=fox 2.JPEG=owl".into(), vec![])), "{table:?}");
    }
}

#[test]
fn ambiguous_ids_and_wrong_separators_are_refused() {
    assert!(
        read("1,fox\n5,owl")
            .unwrap_err()
            .contains(r#"line 2: the id matches both "5.jpg" and "5.png""#)
    );
    for (name, text) in
        [("list.txt", "fox,1.png"), ("list.csv", "fox 1.png"), ("list.csv", "fox|1.png")]
    {
        let error = read_with(name, text, |builder| builder).unwrap_err();
        assert!(error.contains("line 1: the path is next to"), "{error}");
    }
}
