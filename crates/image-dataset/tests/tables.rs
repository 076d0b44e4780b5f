//! Tests float labels, multi-label classes, subsets and splits.

mod support;

use std::ops::ControlFlow;

use image_dataset::{AnyLabels, ImageDataset, LabelColumn, LabelKind, LabelSummary, Labels};
use ndarray::{Array2, Array3, array};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use support::folder_with;

fn floats(rows: Array2<f32>) -> LabelColumn {
    LabelColumn::Floats(rows.into())
}

fn with_classes(ids: Vec<i64>) -> ImageDataset {
    ImageDataset::from_arrays(Array3::zeros((ids.len(), 1, 1)), ids).unwrap()
}

#[test]
fn a_bad_number_invalidates_only_its_own_row() {
    let table = b"path,x,y\na.jpg,1,2\nb.jpg,3,nan\nc.jpg,9,\nd.jpg,1e39,0\ne.jpg,-5,0.5\n";
    let folder = folder_with(&[("table.csv", table)]);
    let builder = ImageDataset::builder(folder.path().join("table.csv"));
    let check = builder.label_columns(["x", "y"]).labels(LabelKind::Float).check();
    let report = check.run(|_| ControlFlow::Continue(())).unwrap();
    assert!(report.problems.iter().filter_map(|it| it.line).eq([3, 4, 5]));
    assert_eq!(report.labels, LabelSummary::Float { columns: 2, min: -5.0, max: 2.0 });
}

#[test]
fn sets_of_integers_are_sorted_by_value_unless_classes_are_given() {
    let folder = folder_with(&[("list.txt", b"a.jpg\t10 2\nb.jpg\t9\n")]);
    let builder = ImageDataset::builder(folder.path().join("list.txt")).labels(LabelKind::Multi);
    let data = builder.open().unwrap();
    assert_eq!(data.labels().class_names().unwrap(), ["2", "9", "10"]);
    assert_eq!(data.labels().select(&[1, 0]), floats(array![[0.0, 1.0, 0.0], [1.0, 0.0, 1.0]]));

    let data = builder.clone().classes(["10", "7", "2", "9"]).open().unwrap();
    assert_eq!(data.labels().select(&[0]), floats(array![[1.0, 0.0, 1.0, 0.0]]));
    let error = builder.classes(["10", "9"]).open().unwrap_err().to_string();
    assert!(error.ends_with(r#"line 1: the label "2" is not among the classes"#), "{error}");
}

#[test]
fn a_subset_keeps_the_sizes_of_its_list() {
    let folder = folder_with(&[("list.txt", b"a.jpg\tx\t1\t2\nb.jpg\ty\t3\t1\n")]);
    let data = ImageDataset::from_list(folder.path().join("list.txt")).unwrap();
    let subset = data.subset(&[1, 1, 0]).unwrap();
    assert_eq!(subset.aspect_ratios().unwrap(), [3.0, 3.0, 0.5]);
    assert!(subset.labels().iter().eq(["y", "y", "x"]));
    assert_eq!(subset.path(3), None);
}

#[test]
fn a_seed_keeps_its_split() {
    let data = with_classes((0..20).map(|index| index % 3).collect());
    assert_eq!(data.split_indices(0.25, 0).unwrap().1, [8, 10, 12, 14, 19]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn each_class_is_split_to_within_one_sample(
        ids in prop::collection::vec(0..12_i64, 10..200),
        share in 0.1..0.9,
        seed: u64,
    ) {
        let (rest, drawn) = with_classes(ids.clone()).split(share, seed)?;
        let mut all: Vec<_> = [&rest, &drawn]
            .into_iter()
            .flat_map(|part| (0..).map_while(|index| part.original_index(index)))
            .collect();
        all.sort_unstable();
        prop_assert!(all.into_iter().eq(0..ids.len()));
        prop_assert_eq!(drawn.len() as f64, (ids.len() as f64 * share).round());

        let AnyLabels::Classes(drawn) = drawn.labels() else { unreachable!() };
        for class in 0..12 {
            let count = |ids: &[i64]| ids.iter().filter(|&&id| id == class).count() as f64;
            prop_assert!((count(drawn.ids()) - count(&ids) * share).abs() < 1.0);
        }
    }
}
