//! Compares flattening and restoring with Paddle's `_flatten_batch` and `_restore_batch`.

#[path = "../../../fixtures/cases.rs"]
mod cases;

use batch_structure::Tree;
use serde_json::Value as Json;

type Numbered = Tree<u64>;

/// Builds a tree from a fixture's JSON, in which each number represents an array.
fn build(json: &Json, tuple: fn(Vec<Numbered>) -> Numbered) -> Numbered {
    let items = |kind| json[kind].as_array().unwrap().iter();
    let children = |kind| items(kind).map(|child| build(child, tuple)).collect();
    match json {
        Json::Number(number) => Tree::Array(number.as_u64().unwrap()),
        Json::String(text) => text.as_str().into(),
        _ if json.get("list").is_some() => Tree::List(children("list")),
        _ if json.get("tuple").is_some() => tuple(children("tuple")),
        _ => {
            items("dict").map(|pair| (pair[0].as_str().unwrap(), build(&pair[1], tuple))).collect()
        }
    }
}

fn same<T: PartialEq + std::fmt::Debug>(found: &T, expected: &T) -> Result<(), String> {
    if found == expected { Ok(()) } else { Err(format!("we give {found:?}")) }
}

#[test]
fn flatten_and_restore_match_paddle() {
    cases::check_each("batch-structure/paddle.json", |case| {
        let (arrays, _) = build(&case.get("batch"), Tree::Tuple).flatten().unwrap();
        same(&arrays, &case.get("arrays"))?;
        let (_, with_lists) = build(&case.get("batch"), Tree::List).flatten().unwrap();
        let restored = with_lists.restore(0..arrays.len() as u64).unwrap();
        same(&restored, &build(&case.get("restored"), Tree::Tuple))
    });
}

#[test]
fn batches_that_paddle_corrupts_round_trip() {
    cases::check_each("batch-structure/paddle_faults.json", |case| {
        assert_ne!(case.settings["paddle"], case.settings["batch"]);
        let batch = build(&case.get("batch"), Tree::Tuple);
        let (arrays, structure) = batch.clone().flatten().unwrap();
        same(&structure.restore(arrays).unwrap(), &batch)
    });
}
