//! Tests flattening and restoring trees, and looking up their nodes by path.

mod support;

use batch_structure::{Collate, MAX_DEPTH, Structure, Tensor, Tree, Value, tree};
use ndarray::{ArrayView1, Ix1, Ix2, array};
use proptest::prelude::*;

fn sample() -> Tree {
    tree! {
        "image": array![[1.5_f32, 2.5]],
        "targets": tree! { "boxes": vec![array![1_i64], array![2]], "scale": 0.5 },
        "pair": Tree::Tuple(vec![array![true].into(), Value::None.into()]),
        "path": "a\n.jpg",
        7: tree! { "layer.0": array![3_u8], "empty": Tree::List(Vec::new()) },
    }
}

fn nested(levels: usize) -> Tree {
    (0..levels).fold(Tree::from(1), |inner, _| Tree::List(vec![inner]))
}

#[test]
fn restoring_gives_back_what_was_flattened() {
    let (arrays, structure) = sample().flatten().unwrap();
    assert_eq!(
        structure.paths(),
        ["image", "targets.boxes.0", "targets.boxes.1", "pair.0", "7.layer.0"]
    );
    assert_eq!(structure.restore(arrays).unwrap(), sample());
    assert_eq!(batch_structure::flatten(&sample()).unwrap().1, structure);
    insta::assert_snapshot!("outline", structure);
    insta::assert_snapshot!("outline_with_shapes", sample());
}

#[test]
fn every_path_leads_to_its_array() {
    let (arrays, structure) = sample().flatten().unwrap();
    for (path, array) in structure.paths().iter().zip(arrays) {
        assert_eq!(sample().get(path), Some(&Tree::Array(array)));
    }
    let batch = sample();
    let boxes: ArrayView1<i64> = batch.array("targets.boxes.1").unwrap();
    assert_eq!(boxes, array![2]);
}

#[test]
fn a_tensor_converts_only_to_its_own_element_type() {
    let tensor = Tensor::from(array![1_i64, 2]).into_array::<f32>().unwrap_err();
    assert_eq!(tensor.into_array::<i64>().unwrap(), array![1, 2].into_dyn());
}

#[test]
fn arrays_can_be_mapped_to_any_type() {
    let ranks = sample().map_arrays(|array| array.shape().len()).unwrap();
    assert_eq!(ranks.flatten().unwrap(), (vec![2, 1, 1, 1, 1], sample().flatten().unwrap().1));
}

#[test]
fn the_depth_limit_is_the_same_in_memory_and_in_json() {
    let (_, deepest) = Tree::List(vec![nested(MAX_DEPTH - 1); 2]).flatten().unwrap();
    let json = serde_json::to_string(&deepest).unwrap();
    assert_eq!(serde_json::from_str::<Structure>(&json).unwrap(), deepest);

    let in_memory = nested(MAX_DEPTH + 1).flatten().unwrap_err().to_string();
    assert!(in_memory.starts_with("the batch is nested more than 128 levels deep"));
    let deeper = json.replacen('[', r#"[{"container":{"list":1}},"#, 1);
    assert_eq!(serde_json::from_str::<Structure>(&deeper).unwrap_err().to_string(), in_memory);
}

#[test]
fn errors_name_the_place() {
    let (batch, (_, structure)) = (sample(), sample().flatten().unwrap());
    let parsed = |json| serde_json::from_str::<Structure>(json).unwrap_err().to_string();
    let messages = [
        structure.restore(0..4).unwrap_err().to_string(),
        structure.restore(0..6).unwrap_err().to_string(),
        batch.array::<f32, Ix1>("targets.scale").unwrap_err().to_string(),
        batch.array::<f64, Ix2>("image").unwrap_err().to_string(),
        batch.array::<f32, Ix1>("image").unwrap_err().to_string(),
        parsed("[]"),
        parsed(r#"["array", "array"]"#),
        parsed(r#"[{"container": {"map": ["a", "b"]}}, "array"]"#),
        parsed(r#"[{"container": {"map": ["a", "a"]}}, "array", "array"]"#),
    ];
    insta::assert_snapshot!(messages.join("\n"));
}

#[test]
fn keys_and_text_are_escaped_in_outlines_and_errors() {
    let text = "\u{1b}[2J\u{9b}\r";
    let [batch, other] = [Tree::from(text), tree! {}].map(|it| Tree::from_iter([(text, it)]));
    let shown = [
        batch.to_string(),
        batch.uncollate().unwrap_err().to_string(),
        batch.array::<u8, Ix1>(text).unwrap_err().to_string(),
        Collate::new().run([&batch, &other]).unwrap_err().to_string(),
        Collate::new().run([&batch, &tree! {}]).unwrap_err().to_string(),
    ];
    for shown in shown {
        assert!(shown.contains(r"\u{1b}[2J") && !shown.contains(['\u{1b}', '\u{9b}', '\r']));
    }
}

proptest! {
    #![proptest_config(support::seeded())]

    #[test]
    fn any_tree_is_restored_as_it_was(batch in support::trees()) {
        let (arrays, structure) = batch.clone().flatten().unwrap();
        let json = serde_json::to_string(&structure).unwrap();
        let restored = serde_json::from_str::<Structure>(&json).unwrap().restore(arrays).unwrap();
        // Unlike `==`, this looks at the order of keys too.
        assert_eq!(format!("{restored:?}"), format!("{batch:?}"));
    }
}
