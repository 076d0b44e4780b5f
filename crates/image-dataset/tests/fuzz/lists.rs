//! Fuzzes the list parser.

use std::ops::ControlFlow;

use image_dataset::{Error, ImageDataset, LabelKind};
use proptest::prelude::*;
use proptest::sample::select;

use crate::support::folder_with;

#[rustfmt::skip]
const PIECES: &[&[u8]] = &[
    b"a.jpg", b"a.jpg", b"b c.PNG", b"x.y", b"#", b"/", b"a", b"path", b"label", b"width", b"height", b"7", b"1.200",
    b"\t", b"\t", b",", b",", b";", b" ", b"\"", b"\"\"", b"\n", b"\n", b"\r", b"\\", b"\0",
    b"\x1b", b"\xc3\xa9", b"\xc3", b"\xef\xbb\xbf", b"\xff\xfe",
];

const PATH: &str = "[a-c][a-c ,;é]{0,4}\\.jpg";
const LABEL: &str = "[a7][a7 ,;\"\\\\é\x1b\t\n]{0,8}";

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn opening_and_checking_agree_on_any_bytes(
        pieces in prop::collection::vec(select(PIECES), 0..24),
        name in select(&["list.txt", "list.csv"][..]),
        as_classes: bool,
    ) {
        let folder = folder_with(&[(name, &pieces.concat()), ("a.jpg", b""), ("7.png", b"")]);
        let mut builder = ImageDataset::builder(folder.path().join(name));
        if as_classes {
            builder = builder.labels(LabelKind::Class);
        }
        let (opened, report) = (builder.open(), builder.check().run(|_| ControlFlow::Continue(())));
        let bad_line = report.iter().flat_map(|it| &it.problems).find_map(|it| it.line);
        match opened {
            Ok(data) => {
                prop_assert_eq!((bad_line, report?.samples), (None, data.paths().count()));
                let len = data.len();
                prop_assert!(data.into_texts().is_none_or(|it| it.labels().iter().count() == len));
            }
            Err(error) => {
                prop_assert!(!error.to_string().contains(char::is_control), "{:?}", error);
                if let (Error::Line { line, .. }, Ok(_)) = (error, &report) {
                    prop_assert_eq!(bad_line, Some(line));
                }
            }
        }
    }

    #[test]
    fn labels_come_back_exactly_as_they_were_written(
        samples in prop::collection::vec((PATH, LABEL), 1..20),
        separator in select(&[",", ";", "\t"][..]),
        ending in select(&["\n", "\r\n", "\r"][..]),
        has_header: bool,
    ) {
        let quote = |it: &str| {
            let must = it.contains(separator) || it.contains(['"', '\n']);
            if must { format!("\"{}\"", it.replace('"', "\"\"")) } else { it.to_owned() }
        };
        let header = has_header.then(|| ("path".to_owned(), "label".to_owned()));
        let lines = header.iter().chain(&samples).map(|(path, label)| [quote(path), quote(label)]);
        let text = lines.map(|it| it.join(separator)).collect::<Vec<_>>().join("\n");
        let folder = folder_with(&[("list.csv", text.replace('\n', ending).as_bytes())]);

        let data = ImageDataset::from_list(folder.path().join("list.csv"))?;
        prop_assert!(data.paths().eq(samples.iter().map(|(path, _)| folder.path().join(path))));
        prop_assert!(data.labels().iter().eq(samples.iter().map(|(_, label)| label)));
    }
}
