//! Fuzzes COCO's JSON and YOLO's label files.

use std::ops::ControlFlow;

use image_dataset::{AnnotationSource, ImageDataset, Size};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::assert_is_data_error;
use crate::support::{folder_with, png};

/// Spaces separate the tokens, so that a mutation can replace any one of them.
const COCO: &str = r#"{
    "images": [
        { "id": 1 , "file_name": "a.png" , "width": 4 , "height": 2 } ,
        { "id": "b" , "file_name": "a.png" }
    ] ,
    "categories": [ { "id": 7 , "name": "cat" } , { "id": 1 , "name": "dog" } ] ,
    "annotations": [
        { "image_id": 1 , "category_id": 7 , "bbox": [ 0 , 0 , 1 , 2 ] , "iscrowd": 0 } ,
        { "image_id": "b" , "category_id": 1 , "bbox": [ 1 , 0.5 , 2 , 1 ] , "area": 2 }
    ]
}"#;

#[rustfmt::skip]
const JSON_VALUES: &[&str] = &[
    "0", "1", "7", "-1", "1.0", "0.5", "1e38", "3e38", "1e308", "1e999", "9223372036854775808", "NaN",
    "null", "true", "[]", "{}", "[1,2,3,4]", r#""""#, r#""b""#, r#""a\u0000b""#, r#""\u001b""#, r#""\ud800""#,
    "", "[", r#""id":"#,
];

#[rustfmt::skip]
const YOLO_WORDS: &[&str] = &[
    "0", "0", "1", "1", "0.5", "0.5", "0.5", "0.25", "0.25", "0.25", "1.01", "-0", "-1", "4294967296",
    "1e308", "1e-320", "nan", "inf", "0,5", "\x1b", "\0", "\u{feff}",
];

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_mutated_coco_file_gives_valid_boxes_or_a_data_error(
        edits in vec((any::<Index>(), select(JSON_VALUES)), 1..3),
    ) {
        let mut tokens: Vec<_> = COCO.split_whitespace().collect();
        let is_value = |&index: &usize| !tokens[index].ends_with([':', ',', '{', '}', '[', ']']);
        let values: Vec<_> = (0..tokens.len()).filter(is_value).collect();
        for (index, value) in edits {
            tokens[*index.get(&values)] = value;
        }
        let folder = folder_with(&[("a.json", tokens.concat().as_bytes()), ("a.png", &png(4, 2))]);
        let source = AnnotationSource::Coco(folder.path().join("a.json"));
        let builder = ImageDataset::builder(&folder).annotations(source);
        let report = builder.clone().check().run(|_| ControlFlow::Continue(()));
        let Ok(data) = builder.open().inspect_err(assert_is_data_error) else {
            prop_assert!(report.is_err() || !report?.problems.is_empty());
            return Ok(());
        };
        prop_assert_eq!((data.paths().count(), report?.samples), (2, 2));
        for index in 0..2 {
            let boxes = data.boxes(index, Size::from((2, 4))).inspect_err(assert_is_data_error);
            for found in boxes.into_iter().flatten().flatten() {
                let [left, top, right, bottom] = found.edges;
                prop_assert!(found.edges.iter().all(|edge| edge.is_finite()));
                prop_assert!(left <= right && top <= bottom && found.label < 2);
            }
        }
    }

    #[test]
    fn each_yolo_line_gives_a_box_within_the_image_or_a_data_error(
        lines in vec(select(&[0_usize, 1, 5, 5, 5, 6, 7, 9][..])
            .prop_flat_map(|words| vec(select(YOLO_WORDS), words)), 1..3),
        ending in select(&["\n", "\r\n", "\r"][..]),
    ) {
        let text = lines.iter().map(|words| words.join(" ")).collect::<Vec<_>>().join(ending);
        let folder = folder_with(&[("a.png", b""), ("a.txt", text.as_bytes())]);
        let boxes = ImageDataset::from_yolo(&folder)?.boxes(0, Size::from((2, 4)));
        let Ok(Some(boxes)) = boxes.inspect_err(assert_is_data_error) else { return Ok(()) };
        prop_assert_eq!(boxes.len(), lines.iter().filter(|words| words.len() > 1).count());
        for [left, top, right, bottom] in boxes.iter().map(|found| found.edges) {
            prop_assert!([0.0, left, right, 4.0].is_sorted() && [0.0, top, bottom, 2.0].is_sorted());
        }
    }
}
