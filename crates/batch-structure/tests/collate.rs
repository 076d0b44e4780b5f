//! Collating samples, and getting them back.

mod support;

use batch_structure::{
    Collate, Error, MAX_BATCH_SIZE, MAX_DEPTH, Number, Padded, Tensor, Tree, Value, tree,
};
use half::{bf16, f16};
use ndarray::{Array, Array1, Array2, ArrayD, arr0, arr3, array, s};
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

fn padded(data: impl Into<Tree>, shapes: Array2<i64>) -> Tree {
    Padded { data: data.into(), shapes: shapes.into() }.into()
}

fn empty() -> Tree {
    Tree::List(Vec::new())
}

#[test]
fn each_kind_of_field_follows_its_rule() {
    let first = tree! {
        "image": array![bf16::ONE], "flag": true, "count": true, "weight": 1,
        "box": vec![vec![1, 2]], "none": empty(), "name": "a", "words": vec!["b"],
        "pair": Tree::Tuple(vec![1.into(), "c".into()]), "parts": vec![tree! { "id": 1 }],
    };
    let second = tree! {
        "parts": vec![tree! { "id": 2 }], "pair": Tree::Tuple(vec![2.into(), "d".into()]),
        "words": empty(), "name": Value::None, "none": empty(), "box": vec![vec![3.5, 4.0]],
        "weight": 0.5, "count": 2, "flag": false, "image": array![bf16::ZERO],
    };
    let expected = tree! {
        "image": array![[bf16::ONE], [bf16::ZERO]],
        "flag": array![true, false],
        "count": array![1_i64, 2],
        "weight": array![1.0, 0.5],
        "box": array![[[1.0, 2.0]], [[3.5, 4.0]]],
        "none": Array2::<i64>::zeros((2, 0)),
        "name": vec![Some("a"), None],
        "words": vec![vec!["b"], vec![]],
        "pair": Tree::Tuple(vec![array![1_i64, 2].into(), vec!["c", "d"].into()]),
        "parts": vec![tree! { "id": array![1_i64, 2] }],
    };
    let batch = Collate::new().run([&first, &second]).unwrap();
    assert_eq!(batch.flatten().unwrap(), expected.flatten().unwrap());
}

#[test]
fn padding_is_at_the_end_of_every_axis() {
    let whole = array![[1_u8, 2, 3], [4, 5, 6]];
    let samples = [
        tree! { "x": whole.slice(s![.., ..;-2]), "y": vec![1], "z": 1 },
        tree! { "x": whole.slice(s![1.., ..]), "y": vec![2], "z": 2 },
        tree! { "x": empty(), "y": vec![3], "z": 3 },
    ];
    let batch = Collate::new().pad_all(9).pad("y", -1).pad_to_multiple(3).run(&samples).unwrap();
    let x = arr3(&[[[3_u8, 1, 9], [6, 4, 9], [9; 3]], [[4, 5, 6], [9; 3], [9; 3]], [[9; 3]; 3]]);
    let expected = tree! {
        "x": padded(x, array![[2, 2], [1, 3], [0, 3]]),
        "y": padded(array![[1_i64, -1, -1], [2, -1, -1], [3, -1, -1]], array![[1], [1], [1]]),
        "z": array![1_i64, 2, 3],
    };
    assert_eq!(batch, expected);
    assert_eq!(batch.lengths("x").unwrap(), array![2, 1, 0]);
    assert_eq!(
        batch.mask("x").unwrap(),
        array![[1, 1, 0], [1, 0, 0], [0, 0, 0]].mapv(|it| it == 1)
    );
}

#[test]
fn a_pad_value_must_suit_the_type() {
    fn holds(tensor: impl Into<Tensor<'static>>, value: impl Into<Number>) -> bool {
        Collate::new().pad_all(value).run([&Tree::Array(tensor.into())]).is_ok()
    }
    assert!(holds(array![true], 1) && !holds(array![true], 2));
    assert!(holds(array![0_u8], 255.0) && !holds(array![0_u8], -1) && !holds(array![0_u8], 0.5));
    assert!(holds(array![0_u64], u64::MAX) && !holds(array![0_i64], f64::INFINITY));
    assert!(holds(array![f16::ONE], 0.1) && holds(array![f16::ONE], f64::NAN));
    assert!(!holds(array![f16::ONE], 1e5) && !holds(array![f16::ONE], 2049));
}

#[test]
fn batches_can_be_collated_again() {
    let inner = Collate::new().pad_all(0).run(&[vec![1, 2].into(), vec![3].into()]).unwrap();
    let samples = [inner.clone(), inner];
    for collate in [Collate::new(), Collate::new().pad_all(0)] {
        assert_eq!(collate.run(&samples).unwrap().uncollate().unwrap(), samples);
    }
}

#[test]
fn errors_name_the_path_and_the_samples() {
    fn refused(collate: &Collate, usual: impl Into<Tree>, odd: impl Into<Tree>) -> String {
        let (usual, odd) = (tree! { "a": usual.into() }, tree! { "a": odd.into() });
        assert!(collate.run([&odd, &usual]).is_err());
        collate.run([&usual, &usual, &odd]).unwrap_err().to_string()
    }
    let (plain, pad) = (Collate::new(), |path, value| Collate::new().pad(path, value));
    let deep = (0..MAX_DEPTH).fold(Tree::from(1), |inner, _| vec![inner].into());
    let messages = [
        plain.run([]).unwrap_err().to_string(),
        plain.run(&[1.into(), "text".into()]).unwrap_err().to_string(),
        refused(&plain, array![1_u8], array![1_i8]),
        refused(&plain, array![1_f32], vec![1.0]),
        refused(&plain, array![1_u8], array![[1_u8]]),
        refused(&plain, 1, empty()),
        refused(&plain, vec![1], vec![1, 2]),
        refused(&plain, array![1_u8], Value::None),
        refused(&plain, vec![1], vec![Some(1), None]),
        refused(&plain, vec![vec![1]], vec![vec![1], vec![]]),
        refused(&plain, 1, u64::MAX),
        refused(&plain, vec![0.5, 1.0], vec![0, i64::MAX]),
        refused(&plain, tree! { "b": 1, "c": 1 }, tree! { "c": 1 }),
        refused(&plain, tree! { "b": 1 }, tree! { "c": 1, "b": 1 }),
        refused(&plain, vec![array![1_u8]], empty()),
        refused(&plain, vec![array![1_u8]], Tree::Tuple(vec![array![1_u8].into()])),
        refused(&plain, tree! {}, Value::None),
        refused(&plain, 1, deep),
        refused(&pad("a", -1), array![1_u8], array![1_u8]),
        refused(&pad("a", 0), vec![1], vec![1, u64::MAX]),
        refused(&pad("b", 0), vec![1], vec![1, 2]),
        refused(&pad("a", 0), 1, 2),
        refused(&pad("a", 0).pad_to_multiple(0), vec![1], vec![1]),
        refused(&pad("a", 0).pad_to_multiple(usize::MAX), vec![1], vec![1]),
        refused(&pad("a", 0).pad_to_multiple(1 << 31), array![1_i64], array![1_i64]),
        refused(&pad("a", 0), Array2::<u8>::zeros((1 << 17, 1)), Array2::<u8>::zeros((1, 1 << 17))),
        plain.run(std::iter::repeat(&Tree::from(1))).unwrap_err().to_string(),
        refused(&Collate::new().pad_to_multiple(8), vec![1], vec![1]),
    ];
    insta::assert_snapshot!(messages.join("\n"));
}

#[test]
fn uncollate_errors_name_the_path() {
    let with_shapes = |shapes| tree! { "a": padded(array![[1_u8, 2]], shapes) };
    let batches = [
        tree! {},
        tree! { "a": array![1_u8, 2], "b": tree! { "c": vec!["x"] } },
        tree! { "a": array![1_u8], "epoch": 3 },
        tree! { "a": arr0(1_u8) },
        tree! { "a": Array2::<u8>::zeros((MAX_BATCH_SIZE + 1, 0)) },
        with_shapes(array![[3]]),
        with_shapes(array![[-1]]),
        with_shapes(array![[1], [1]]),
    ];
    let mut messages = batches.map(|batch| batch.uncollate().unwrap_err().to_string()).to_vec();
    messages.push(with_shapes(array![[1, 1]]).mask("a").unwrap_err().to_string());
    messages.push(with_shapes(array![[1]]).lengths("a.data").unwrap_err().to_string());
    insta::assert_snapshot!(messages.join("\n"));
}

/// Returns a random sample with the same containers as `form`, and the value that it should have
/// after collating and uncollating.
fn sample_like(form: &Tree, random: &mut Pcg32) -> (Tree, Tree) {
    let mut fields = |children: Vec<&Tree>| -> (Vec<_>, Vec<_>) {
        children.into_iter().map(|child| sample_like(child, random)).unzip()
    };
    match form {
        Tree::Map(children) => {
            let (given, back) = fields(children.values().collect());
            let map = |fields: Vec<Tree>| children.keys().cloned().zip(fields).collect();
            (map(given), map(back))
        }
        Tree::Tuple(children) => {
            let (given, back) = fields(children.iter().collect());
            (Tree::Tuple(given), Tree::Tuple(back))
        }
        Tree::List(children) => {
            let array = Tree::from(arr0(true));
            let (given, back) = fields(children.iter().chain([&array]).collect());
            (Tree::List(given), Tree::List(back))
        }
        Tree::Array(tensor) => {
            let shape = vec![(); 3 * tensor.shape().len()];
            let shape: Vec<_> = shape.iter().map(|()| random.random_range(0..4)).collect();
            let array: ArrayD<i16> = Array::from_shape_simple_fn(shape, || random.random());
            (array.clone().reversed_axes().into(), array.reversed_axes().into())
        }
        Tree::Value(Value::Float(_)) => {
            let number: f64 = random.random();
            (number.into(), arr0(number).into())
        }
        Tree::Value(Value::Int(_)) => {
            let ids: Vec<i64> = (0..random.random_range(0..4)).map(|_| random.random()).collect();
            (ids.clone().into(), Array1::from(ids).into())
        }
        _ => {
            let words = vec![random.random::<u8>().to_string(); random.random_range(1..3)];
            (words.clone().into(), words.into())
        }
    }
}

proptest! {
    #![proptest_config(support::seeded())]

    #[test]
    fn uncollating_gives_back_the_samples(
        form in support::trees(), count in 1..5_usize, multiple in 1..4_usize, seed: u64,
    ) {
        let (form, mut random) = (tree! { "form": form, "label": 0.5 }, Pcg32::seed_from_u64(seed));
        let (samples, mut expected): (Vec<_>, Vec<_>) =
            (0..count).map(|_| sample_like(&form, &mut random)).unzip();
        let collate = Collate::new().pad_all(-1).pad_to_multiple(multiple);
        let batch = collate.run(&samples).unwrap();
        assert_eq!(batch.uncollate().unwrap(), expected);
        assert_eq!(collate.run(&batch.uncollate().unwrap()).unwrap(), batch);

        expected.reverse();
        assert_eq!(collate.run(samples.iter().rev()).unwrap().uncollate().unwrap(), expected);
    }

    #[test]
    fn any_two_trees_fare_alike_in_either_order(a in support::trees(), b in support::trees()) {
        let collate = Collate::new().pad_all(0);
        assert_eq!(collate.run([&a, &b]).is_ok(), collate.run([&b, &a]).is_ok());
        if let Err(error) = a.uncollate() {
            assert!(matches!(error, Error::Uncollate(_)));
        }
    }
}
