//! Tests list files in the encodings and formats that editors and spreadsheets save.

use std::fs;

use image_dataset::{AnyLabels, ImageDataset};

const CLEAN: &str = "a/1.jpg\t007\nmy 2.png\t \"ἀρχή\", b.jpg \n";
const CLEAN_CSV: &str = "a/1.jpg,007\nmy 2.png,\" \"\"ἀρχή\"\", b.jpg \"\n";

/// Opens `bytes` as a list called `name`. Returns its samples as tab-separated lines, or the error.
fn read_as(name: &str, bytes: impl AsRef<[u8]>) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    let list = folder.path().join(name);
    fs::write(&list, bytes).unwrap();
    fs::write(folder.path().join("no-extension"), "").unwrap();
    let data = ImageDataset::open(&list).map_err(|error| {
        error
            .to_string()
            .replace(&format!("{list:?}"), "LIST")
            .replace(&format!("{:?}", folder.path()), "ROOT")
    })?;
    let lines = data.paths().enumerate().map(|(index, path)| {
        let path = path.strip_prefix(&folder).unwrap().display();
        match data.labels() {
            AnyLabels::Texts(texts) => format!("{path}\t{}\n", texts.get(index).unwrap()),
            _ => format!("{path}\n"),
        }
    });
    Ok(lines.collect())
}

fn read(bytes: impl AsRef<[u8]>) -> Result<String, String> {
    read_as("list.txt", bytes)
}

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

#[test]
fn every_way_of_saving_gives_the_same_samples() {
    let texts = [
        CLEAN.to_owned(),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\n\n \n\t\t\n"),
        CLEAN.replace('\n', "\t\t\n"),
        CLEAN.replace('\n', "\t320\t48.0\n"),
        CLEAN.replace('/', "\\"),
        CLEAN.replace("my", "\u{feff}my"),
        CLEAN.trim_end_matches('\n').to_owned(),
        format!("\u{feff}{CLEAN}"),
        format!("Words, batch 3\n\nImage\tText\n{CLEAN}"),
        format!("# Scans, v2.1\tMarch\n{CLEAN}"),
        format!("picture\tcaption\n{CLEAN}"),
        "text\timg_path\n007\ta/1.jpg\n \"ἀρχή\", b.jpg \tmy 2.png\n".to_owned(),
        "id\tLABEL\tpath\n1\t007\ta/1.jpg\n2\t \"ἀρχή\", b.jpg \tmy 2.png\n".to_owned(),
    ];
    for text in texts {
        assert_eq!(read(&text).as_deref(), Ok(CLEAN), "{text:?}");
    }
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        assert_eq!(read(utf16(&format!("\u{feff}{CLEAN}"), to_bytes)).as_deref(), Ok(CLEAN));
    }
}

#[test]
fn every_way_of_saving_a_csv_gives_the_same_samples() {
    let semicolons = CLEAN_CSV.replace("g,", "g;");
    let texts = [
        CLEAN_CSV.to_owned(),
        CLEAN_CSV.replace("g,", "g\t"),
        CLEAN_CSV.replace("png,", "png, "),
        CLEAN_CSV.replace('\n', ",,\r\n,,,\r\n"),
        CLEAN_CSV.replace("a/1.jpg,007", "\u{feff}\"a\\1.jpg\",\"007\""),
        format!("\"Words, batch 3\",\nFile,Label\n{CLEAN_CSV}"),
        format!("Words, batch 3\n{semicolons}"),
        format!("sep=;\n\"path\";\"text\"\n{semicolons}"),
        format!(",path,label\n0,{}", CLEAN_CSV.replace("my", "1,my")),
        semicolons,
    ];
    for text in texts {
        assert_eq!(read_as("list.CSV", &text).as_deref(), Ok(CLEAN), "{text:?}");
    }
    let broken = read_as("list.csv", "a,1.jpg;\"x\r\n\r\n\"\"y\"\"\r\nz\"\r\nb.jpg;1,5");
    assert_eq!(broken.as_deref(), Ok("a,1.jpg\tx\n\n\"y\"\nz\nb.jpg\t1,5\n"));
}

#[test]
fn one_space_may_separate_the_path_and_the_label() {
    let expected = "n01/a.JPEG\t0\nmy b.png\tgolden retriever\nc.jpg\tmask.png\n";
    let plain = expected.replace('\t', " ");
    let sized = plain.replace('\n', " 320 48\n");
    for text in [format!("Image list\n{plain}"), format!("path label width height\n{sized}"), plain]
    {
        assert_eq!(read(&text).as_deref(), Ok(expected), "{text:?}");
    }
    assert_eq!(read("no-extension 3\n").as_deref(), Ok("no-extension\t3\n"));
}

#[test]
fn a_header_may_put_the_label_first_between_spaces() {
    assert_eq!(read("label path\ncat a.jpg\ndog b.jpg").as_deref(), Ok("a.jpg\tcat\nb.jpg\tdog\n"));
    assert_eq!(
        read("label path\ncat a.jpg\nbig cat b.jpg").unwrap_err(),
        "LIST, line 3: \"cat\" names neither an image nor an existing file"
    );
}

#[test]
fn labels_and_extensions_are_optional() {
    assert_eq!(read("no-extension\na.jpg b.jpg\n").as_deref(), Ok("no-extension\na.jpg b.jpg\n"));
    assert_eq!(read("path\twidth\theight\na.jpg\t320\t48\n").as_deref(), Ok("a.jpg\n"));
}

#[test]
fn a_mistyped_first_sample_is_not_skipped() {
    let paths = ["a.jgp", "a.jpg_large", "a.jpg?w=3", "my a.jog", "scans/a", "001", "a.dng"];
    for path in paths {
        for text in [format!("{path}\ttext\nb.jpg\tdog"), format!("Scans\n{path}\nb.jpg")] {
            let cause = format!("{path:?} names neither an image nor an existing file");
            assert!(read(&text).unwrap_err().contains(&cause), "{text:?}");
        }
    }
    assert!(read("a.jgp hello world\nb.jpg dog").unwrap_err().starts_with("LIST, line 1: "));
}

#[test]
fn an_empty_text_is_a_label() {
    for (name, separator) in [("list.txt", "\t"), ("list.txt", " "), ("list.csv", ",")] {
        for clean in ["a.jpg\tx\nb.jpg\t\n", "a.jpg\t\nb.jpg\tx\n"] {
            assert_eq!(read_as(name, clean.replace('\t', separator)).as_deref(), Ok(clean));
        }
    }
    assert_eq!(read("path\tlabel\na.jpg\t\n").as_deref(), Ok("a.jpg\t\n"));
    assert_eq!(read("a.jpg\t\nb.jpg\t\n").as_deref(), Ok("a.jpg\nb.jpg\n"));
}

#[test]
fn titles_are_skipped_and_reported() {
    let folder = tempfile::tempdir().unwrap();
    let list = folder.path().join("list.txt");
    let titles = [
        "Made from scans.zip, v2.1",
        "GeoTIFF",
        "All JPG/PNG files",
        "PNG",
        "202599",
        "# Exported from example.com\t2024-01-05",
        "# format: name.jpg label",
        "#a.jpg x",
        "labels.txt",
        "https://example.com/data",
    ];
    fs::write(&list, format!("{}\npath label\nb.jpg y", titles.join("\n"))).unwrap();
    let data = ImageDataset::open(&list).unwrap();
    assert!(data.paths().eq([folder.path().join("b.jpg")]));
    assert!(data.titles().map(|it| (it.line, &*it.text)).eq((1..).zip(titles)));
}

#[test]
fn paths_may_be_absolute_or_under_another_root() {
    let (folder, root) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let (list, absolute) = (folder.path().join("list.txt"), folder.path().join("b.jpg"));
    fs::write(&list, format!("a.jpg\tx\n{}\ty\n", absolute.display())).unwrap();
    let data = ImageDataset::builder(&list).root(&root).open().unwrap();
    assert!(data.paths().eq([root.path().join("a.jpg"), absolute]));

    let error = ImageDataset::builder(&list).root("no/such/root").open().unwrap_err();
    assert!(error.to_string().starts_with("cannot read \"no/such/root"), "{error}");
}

#[test]
fn a_list_of_texts_must_have_labels() {
    let folder = tempfile::tempdir().unwrap();
    let list = folder.path().join("list.txt");
    fs::write(&list, "a.jpg\t007\nb.jpg\tx\n").unwrap();
    assert!(ImageDataset::from_list(&list).unwrap().labels().iter().eq(["007", "x"]));
    fs::write(&list, "a.jpg\n").unwrap();
    assert!(ImageDataset::from_list(&list).unwrap_err().to_string().ends_with("has no labels"));
}

#[test]
fn a_line_break_split_between_reads_counts_once() {
    let lines = "a.jpg\tx\r\n".repeat(5000);
    assert_eq!(read(lines + "b.jpg").unwrap_err(), "LIST, line 5001: the label is missing");
}

#[test]
fn one_long_line_of_other_text_is_refused() {
    let error = read("1, ".repeat(2_000_000)).unwrap_err();
    assert!(error.starts_with("LIST, line 1: found no images") && error.len() < 400, "{error}");
}

#[test]
fn paths_are_sought_only_in_the_first_65536_columns() {
    let table = |before| format!("{0}path,label\n{0}a.jpg,x\n", ",".repeat(before));
    assert_eq!(read_as("list.csv", table(65_535)).as_deref(), Ok("a.jpg\tx\n"));
    assert!(read_as("list.csv", table(65_536)).unwrap_err().contains("found no images"));
}

#[test]
fn errors_name_the_line_and_the_cause() {
    let files: [&[u8]; _] = [
        b"",
        b"path\tlabel\n",
        b"a.jpg\tx\r\n\r\nb.jpg\r\n",
        b"a.jpg\tx\rb.jpg\r",
        b"a.jpg\tx\n\ty\n",
        b"a.jpg\tx\nb.jpg\ty\tz\n",
        b"a.jpg\tx\t320\t0\n",
        b"a.jpg\tx\nb.jpg\tcaf\xe9\n",
        &utf16("a.jpg\tx\n", u16::to_le_bytes),
        b"path,label\n\"a.jpg\",x\n",
        b"\"a.jpg\"\t\"x\"\n",
        b"a.jpg\tx\ny\tb.jpg\n",
        b"a.jpg\t3\t7\n",
        b"a.jpg\nb.jpg\ty\n",
        b"path\tid\tcaption\na.jpg\t5\tx\n",
        b"[\"a.jpg\",\"b.jpg\"]\tx\nc.jpg\ty\n",
        b"a.jpg\t\"Yes\"\nb.jpg\t\"say \"\"yes\"\"\"\n",
        b"a.jpg   0\n",
        b"a.jpg x 320 48\nb.jpg y z 100 32\n",
        b"a.jpg\tx\nb.jpg y\n",
        b"a.jpg\tx\nTotal\x1b[2J\t1\n",
        b"a.jpg\tx\t1.200\t48\n",
        b"image\ttext\tclass\na.jpg\tx\ty\n",
        &b"some prose\n".repeat(200),
        &vec![b'a'; 17 << 20],
    ];
    insta::assert_snapshot!(files.map(|bytes| read(bytes).unwrap_err()).join("\n"));
}

#[test]
fn errors_in_a_csv_name_the_line_and_the_cause() {
    let files = [
        "a.jpg,x\nb.jpg,\"y\n",
        "a.jpg,\"x\nb.jpg,y\nc.jpg,z\"\n",
        "a.jpg,\"x\" y\n",
        "a.jpg,x\nb.jpg,y, z\n",
        "a.jpg,x\nb.jpg;y\n",
        "a.jpg, x\nb.jpg, y\n",
        "a.jpg, \"x, y\"\nb.jpg, z\n",
        "a.jpg,\"x, y\"\nb.jpg, z\n",
        "a.jpg|x\n",
        "a.jpg,\"x\ny\"\nb.jpg\n",
        "id,breed\n1,fox\n2,owl\n",
        "Survey 2024,March\na.jpg,x\n",
        "path,label,width,Width\na.jpg,x,1,1\n",
    ];
    insta::assert_snapshot!(files.map(|text| read_as("list.csv", text).unwrap_err()).join("\n"));
}
