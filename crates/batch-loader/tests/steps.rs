//! Tests a loader with explicit steps, several views and mixing.

mod support;

use augment::steps::{
    ErasingValue, Lambda, Pad, RandomErasing, RandomHorizontalFlip, RandomInvert,
    RandomResizedCrop, Resize,
};
use augment::{Generator, Step};
use batch_loader::{Error, Loader, Mix, OnError, Recipe, Transform, Views};
use batch_structure::Tree;
use ndarray::{Array3, Array4, Axis, Ix3, s};
use resample_ops::Layout;
use sampling::{MultiScale, Sequential, Size};
use support::{Patterns, augmenting, in_order};

fn cropping(size: usize) -> Transform {
    Transform::new(size).steps([RandomResizedCrop::default().into()])
}

fn trees(loader: &Loader<Patterns>) -> Vec<Tree> {
    loader.epoch(1).map(|batch| batch.unwrap().into_tree()).collect()
}

#[test]
fn a_row_is_what_the_transform_gives_alone() {
    let transform = Transform::recipe("deit").unwrap().size(16);
    let loader: Loader<_> = Loader::builder(Patterns::new(40), in_order(40, 40), transform.clone())
        .seed(5)
        .build()
        .unwrap();
    let batch = loader.epoch(2).next().unwrap().unwrap();
    for (index, row) in batch.images().outer_iter().enumerate() {
        let alone =
            transform.apply_with(Patterns::picture(index), Generator::for_sample(5, 2, index));
        assert_eq!(row, alone.unwrap());
    }
}

#[test]
fn views_and_mixing_are_the_same_on_any_threads_and_after_resuming() {
    let dino = Recipe::named("dino").unwrap().size(14).build_as().unwrap();
    let mix = Mix { mixup: 0.8, cutmix: 1.0, ..Mix::new(23) };
    for (views, mix) in [(dino, None), (cropping(9).into(), Some(mix))] {
        let loader = |threads| {
            let builder = Loader::builder(Patterns::new(23), in_order(23, 5), views.clone());
            builder.mix(mix).threads(threads).build().unwrap()
        };
        let expected = trees(&loader(1));
        assert_eq!(trees(&loader(7)), expected);

        let mut epoch = loader(2).epoch(1);
        epoch.nth(1);
        let rest = loader(3).resume(&epoch.checkpoint()).unwrap();
        assert_eq!(rest.map(|batch| batch.unwrap().into_tree()).collect::<Vec<_>>(), expected[2..]);
    }
}

#[test]
fn views_are_independent_and_keep_their_fraction_of_each_size() {
    let scales = vec![Size::square(14), Size { height: 21, width: 28 }];
    let batches = MultiScale::new(Sequential::new(8), scales, 2).build().unwrap();
    let views = Recipe::named("dino").unwrap().build_as::<f32>().unwrap();
    for batch in Loader::new(Patterns::new(8), batches, views).unwrap().epoch(0) {
        let batch = batch.unwrap();
        let Size { height, width } = batch.plan().size().unwrap();
        let views: Vec<_> = batch.views().collect();
        assert_eq!(views.len(), 10);
        assert_eq!(views[1].dim(), (2, 3, height, width));
        assert_eq!(views[9].dim(), (2, 3, height * 3 / 7, width * 3 / 7));
        assert_ne!(views[8], views[9]);
    }
}

#[test]
fn the_shorthands_keys_get_an_axis_for_the_views() {
    let load = |views: Views| {
        let loader = Loader::new(Patterns::new(3), in_order(3, 3), views).unwrap();
        trees(&loader).remove(0)
    };
    let (alone, twice) = (load(augmenting().into()), load([augmenting(), augmenting()].into()));
    assert_eq!(twice.get("image.0"), alone.get("image"));
    let boxes = twice.array::<i64, Ix3>("box").unwrap();
    assert_eq!(boxes.dim(), (3, 2, 4));
    assert_eq!(boxes.index_axis(Axis(1), 0), alone.array::<i64, ndarray::Ix2>("box").unwrap());
    assert!(load([augmenting(), cropping(4)].into()).get("box").is_none());
}

/// Loads a batch of eight samples, of which sample 2 is skipped. Returns its pixels and, if it is
/// mixed, the soft label of row 2.
fn with_a_gap(layout: Layout, mix: Option<Mix>, seed: u64) -> (Array4<f32>, Option<Vec<f32>>) {
    let source = Patterns { damaged: Some(2), ..Patterns::new(8) };
    let loader = Loader::builder(source, in_order(8, 8), cropping(10).layout(layout));
    let loader = loader.mix(mix).seed(seed).on_error(OnError::Skip).build().unwrap();
    let batch = loader.epoch(0).next().unwrap().unwrap();
    let shares = batch.mixed_labels().map(|labels| labels.row(2).to_vec());
    (batch.into_array(), shares)
}

#[test]
fn mixup_blends_each_good_row_with_the_same_row_of_the_reversed_batch() {
    let (plain, _) = with_a_gap(Layout::Chw, None, 1);
    let (mixed, shares) = with_a_gap(Layout::Chw, Some(Mix { mixup: 4.0, ..Mix::new(8) }), 1);
    // The rows are samples 0, 1, 3, 4, 5, 6 and 7, so row 2 is sample 3, and its partner sample 5.
    let [0.0, 0.0, 0.0, own, 0.0, other, 0.0, 0.0] = shares.unwrap()[..] else { panic!() };
    assert!(own > 0.0 && other > 0.0 && (own + other - 1.0).abs() < 1e-6);
    let mut expected = &plain * own + &plain.slice(s![..;-1, .., .., ..]) * other;
    expected.index_axis_mut(Axis(0), 3).assign(&plain.index_axis(Axis(0), 3));
    assert_eq!(mixed, expected);
}

#[test]
fn cutmix_exchanges_one_box_under_either_layout() {
    let mix = Some(Mix { cutmix: 4.0, ..Mix::new(8) });
    for seed in 0..5 {
        let (plain, _) = with_a_gap(Layout::Chw, None, seed);
        let (mixed, shares) = with_a_gap(Layout::Chw, mix, seed);
        assert_eq!(with_a_gap(Layout::Hwc, mix, seed).0.permuted_axes([0, 3, 1, 2]), mixed);

        let partners = plain.slice(s![..;-1, .., .., ..]);
        let places = (0..100).map(|place| s![.., .., place / 10, place % 10]);
        let pasted: Vec<_> =
            places.filter(|place| mixed.slice(place) != plain.slice(place)).collect();
        assert!(pasted.iter().all(|place| mixed.slice(place) == partners.slice(place)));
        assert!((shares.unwrap()[5] - pasted.len() as f32 / 100.0).abs() < 1e-6);
    }
}

#[test]
fn random_erasing_gives_the_same_noise_in_both_layouts() {
    let erasing = RandomErasing { p: 1.0, value: ErasingValue::Random, ..Default::default() };
    let transform = Transform::new(64).steps([Resize::default().into(), erasing.into()]);
    let apply = |layout| {
        let transform = transform.clone().layout(layout);
        transform.apply_with(Array3::zeros((9, 9, 3)), Generator::for_sample(0, 0, 0)).unwrap()
    };
    let planes = apply(Layout::Chw);
    assert!(planes.iter().any(|&value| value < -2.0) && planes.iter().any(|&value| value == 0.0));
    assert_eq!(apply(Layout::Hwc).permuted_axes([2, 0, 1]), planes);
}

#[test]
fn an_error_from_a_lambda_is_never_skipped() {
    let failing = Lambda::new(|_: Array3<u8>, _: &mut Generator| Err("a bug".into()));
    let shrinking = Lambda::new(|_: Array3<u8>, _: &mut Generator| Ok(Array3::zeros((2, 2, 3))));
    let messages = [failing, shrinking].map(|lambda| {
        let transform = Transform::new(4).steps([Resize::default().into(), lambda.into()]);
        let loader = Loader::builder(Patterns::new(2), in_order(2, 2), transform);
        let mut epoch = loader.on_error(OnError::Skip).build().unwrap().epoch(0);
        epoch.next().unwrap().unwrap_err().to_string()
    });
    assert_eq!(messages[0], "sample 0: a bug");
    assert!(messages[1].starts_with("sample 0: the steps gave 2x2 instead of 4x4"));
}

#[test]
fn what_a_loader_refuses_is_named() {
    fn refusal<T>(views: impl Into<Views<T>>, mix: Option<Mix>) -> String {
        let loader = Loader::builder(Patterns::new(4), in_order(4, 4), views).mix(mix).build();
        let batch = loader.and_then(|loader| loader.epoch(0).next().unwrap().map(drop));
        batch.as_ref().map_err(Error::to_string).unwrap_err()
    }
    let of_steps = |steps: Vec<Step>| refusal(Transform::new(8).steps(steps), None);
    let shorter_side = Resize { size: Some(8.into()), ..Default::default() };
    let pad = Pad { padding: 1.into(), ..Default::default() };
    let noise = RandomErasing { value: ErasingValue::Random, ..Default::default() };
    let messages = [
        of_steps(vec![RandomHorizontalFlip::default().into()]),
        of_steps(vec![shorter_side.into()]),
        of_steps(vec![Resize::default().into(), pad.into()]),
        of_steps(vec![noise.clone().into(), RandomInvert::default().into()]),
        refusal(Transform::default().steps([Resize::default().into()]), None),
        refusal(cropping(8).flip(0.5), None),
        refusal(Transform::new(8).steps([noise.into()]).dtype::<u8>(), None),
        refusal(Vec::<Transform>::new(), None),
        refusal([cropping(8), cropping(8).exif(false)], None),
        refusal([cropping(8), cropping(8)], Some(Mix::new(4))),
        refusal(cropping(8).dtype::<u8>(), Some(Mix::new(4))),
        refusal(cropping(8), Some(Mix { p: 2.0, ..Mix::new(4) })),
        refusal(cropping(8), Some(Mix::new(3))),
    ];
    insta::assert_snapshot!(messages.join("\n"));
}

#[test]
fn json_round_trips() {
    let stretched = Transform::new((3, 4)).fit(batch_loader::Fit::Stretch).layout(Layout::Hwc);
    for transform in
        [augmenting(), stretched, Transform::default(), Transform::recipe("deit").unwrap()]
    {
        assert_eq!(Transform::from_json(&transform.to_json().unwrap()), Ok(transform));
    }
}

#[test]
fn bad_json_is_named() {
    let nested = |depth| {
        let open = r#"[{"RandomApply": {"transforms": "#.repeat(depth);
        format!(r#"{{"steps": {open}[]{}}}"#, "}}]".repeat(depth))
    };
    let texts = [
        "",
        "7",
        "[{}, {}]",
        r#"{"version": 2, "novelty": 1}"#,
        r#"{"size": "224"}"#,
        r#"{"dtype": "uint8"}"#,
        r#"{"steps": [{"Pad": {"padding": 1}}, {"Pad": {"pading": 1}}]}"#,
        r#"{"steps": [{"Pad": {"padding": 1000000}}]}"#,
        r#"{"steps": [{"GaussianBlur": {"sigma": 1e9}}]}"#,
        r#"{"steps": [{"Resize": {"size": [100000, 5]}}]}"#,
        r#"{"steps": [], "flip": 0}"#,
        &nested(17),
        &nested(10_000),
    ];
    let messages = texts.map(|text| Transform::from_json(text).unwrap_err().to_string());
    insta::assert_snapshot!(messages.join("\n"));
}
