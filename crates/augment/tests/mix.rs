//! Tests of mixup, cutmix and erasing, which work on normalised pixels.

use augment::{Erasure, Generator, Mix, Mixing, Paint, Size};
use ndarray::{Array3, ShapeBuilder, array, s};
use resample_ops::Rect;

const SIZE: Size = Size { height: 4, width: 8 };

fn draws(mix: Mix, size: Size) -> impl Iterator<Item = Mixing> {
    (0..20_000).map(move |position| mix.draw(size, Generator::for_sample(0, 0, position)))
}

#[test]
fn labels_follow_the_weight_and_the_smoothing() {
    let mix = Mix { label_smoothing: 0.5, ..Mix::new(4) };
    // The middle row is its own partner.
    let expected =
        array![[0.5, 0.125, 0.125, 0.25], [0.125, 0.625, 0.125, 0.125], [0.25, 0.125, 0.125, 0.5]];
    let quarter = Rect { left: 3, top: 1, right: 7, bottom: 3 };
    for mixing in [Mixing::Blend(0.75), Mixing::Paste(quarter)] {
        assert_eq!(mix.labels(&[0, 1, 3], mixing, SIZE).unwrap(), expected);
    }
    let one_hot = Mix::new(2).labels(&[1, 0], Mixing::None, SIZE).unwrap();
    assert_eq!(one_hot, array![[0.0, 1.0], [1.0, 0.0]]);
    assert_eq!(mix.labels(&[], Mixing::Blend(0.5), SIZE).unwrap().dim(), (0, 4));
}

#[test]
fn out_of_range_input_gives_no_labels() {
    let paste = |left, top, right, bottom| Mixing::Paste(Rect { left, top, right, bottom });
    for mixing in [
        Mixing::Blend(f64::NAN),
        Mixing::Blend(1.5),
        Mixing::Blend(-0.1),
        paste(5, 0, 2, 1),
        paste(0, 3, 1, 2),
        paste(0, 0, 9, 1),
        paste(0, 0, usize::MAX, usize::MAX),
    ] {
        assert_eq!(Mix::new(2).labels(&[0, 1], mixing, SIZE), None, "{mixing:?}");
    }
    assert_eq!(Mix::new(2).labels(&[0, 1], paste(0, 0, 0, 0), Size::square(0)), None);
    assert_eq!(Mix::new(2).labels(&[0, 2], Mixing::None, SIZE), None);
    for mix in [Mix::new(0), Mix::new(usize::MAX), Mix { label_smoothing: 2.0, ..Mix::new(2) }] {
        assert_eq!(mix.labels(&[0], Mixing::None, SIZE), None);
    }
}

#[test]
fn each_kind_of_mixing_has_its_chance() {
    for (mixup, cutmix, chances) in [
        (0.8, 1.0, [0.2, 0.6, 0.2]),
        (0.8, 0.0, [0.2, 0.8, 0.0]),
        (0.0, 1.0, [0.2, 0.0, 0.8]),
        (0.0, 0.0, [1.0, 0.0, 0.0]),
        (f64::NAN, 1.0, [1.0, 0.0, 0.0]),
    ] {
        let mut counts = [0.0_f64; 3];
        for mixing in draws(Mix { mixup, cutmix, p: 0.8, switch: 0.25, ..Mix::new(2) }, SIZE) {
            counts[match mixing {
                Mixing::None => 0,
                Mixing::Blend(_) => 1,
                Mixing::Paste(_) => 2,
            }] += 1.0;
        }
        let total: f64 = counts.iter().sum();
        let mut pairs = counts.iter().zip(chances);
        assert!(pairs.all(|(count, chance)| (count / total - chance).abs() < 0.015), "{counts:?}");
    }
}

#[test]
fn every_mixing_that_is_drawn_has_labels_that_add_up_to_one() {
    for size in [Size::square(0), Size::square(1), SIZE, Size::square(usize::MAX)] {
        for alpha in [1e-6, 1.0, 1e6] {
            let mix = Mix { mixup: alpha, cutmix: alpha, label_smoothing: 0.1, ..Mix::new(3) };
            for mixing in draws(mix, size).take(500) {
                let labels = mix.labels(&[0, 2], mixing, size).unwrap();
                assert!(labels.outer_iter().all(|row| (row.sum() - 1.0).abs() < 1e-6));
            }
        }
    }
}

/// Take a rectangle whose sides are the fraction `s` of the image's, with a uniformly random
/// centre. On average, clipping leaves `s - s² / 4` of each side. If `s²` is uniform, the mean of
/// the square of that is 1/2 - 1/5 + 1/48.
#[test]
fn a_pasted_box_has_the_right_mean_area() {
    let shares = draws(Mix { cutmix: 1.0, ..Mix::new(2) }, Size::square(1000)).map(|mixing| {
        let Mixing::Paste(Rect { left, top, right, bottom }) = mixing else { panic!("{mixing:?}") };
        ((right - left) * (bottom - top)) as f64 / 1e6
    });
    let mean = ndarray::Array1::from_iter(shares).mean().unwrap();
    assert!((mean - (0.5 - 0.2 + 1.0 / 48.0)).abs() < 0.006, "{mean}");
}

#[test]
fn erasing_paints_only_what_lies_in_both_its_box_and_the_image() {
    for paint in [Paint::Value([1.0, f32::INFINITY, -3.0]), Paint::Noise(u64::MAX)] {
        let places = [0, 1, 3, 4, usize::MAX];
        for number in 0..places.len().pow(4) {
            let [left, top, right, bottom] = [1, 5, 25, 125].map(|unit| places[number / unit % 5]);
            let erasure = Erasure { rect: Rect { left, top, right, bottom }, paint: paint.clone() };
            for shape in [(2, 3, 3), (1, 1, 1), (0, 3, 3), (2, 2, 0)] {
                let mut pixels = Array3::zeros(shape);
                erasure.apply(pixels.view_mut(), |value| value);
                for ((y, x, _), &value) in pixels.indexed_iter() {
                    let is_inside = (top..bottom).contains(&y) && (left..right).contains(&x);
                    assert_eq!(value != 0.0, is_inside, "{erasure:?}");
                }
            }
        }
    }
}

#[test]
fn noise_is_standard_normal_and_the_same_in_any_layout() {
    let erasure = Erasure { rect: Size::square(200).into(), paint: Paint::Noise(3) };
    let [noise, transposed] = [false, true].map(|is_transposed| {
        let mut pixels = Array3::zeros((200, 200, 3).set_f(is_transposed));
        erasure.apply(pixels.view_mut(), f64::from);
        pixels
    });
    assert_eq!(noise, transposed);
    for (power, moment, tolerance) in [(1, 0.0, 0.015), (2, 1.0, 0.02), (4, 3.0, 0.15)] {
        assert!((noise.powi(power).mean().unwrap() - moment).abs() < tolerance);
    }
    for neighbors in [s![1.., ..-1, ..-1], s![..-1, 1.., ..-1], s![..-1, ..-1, 1..]] {
        let products = &noise.slice(neighbors) * &noise.slice(s![..-1, ..-1, ..-1]);
        assert!(products.mean().unwrap().abs() < 0.02);
    }
}
