//! A seeded, structure-aware fuzzer for steps as JSON. It mutates valid steps, and then parses,
//! builds and runs them. Each stage may return an error, but none may panic or produce an
//! inconsistent result.

mod support;

use std::panic::{self, AssertUnwindSafe};

use augment::{Annotations, Boxes, Canvas, ChannelOrder, Compose, Error, Generator};
use augment::{Scratch, Size, Step};
use ndarray::{Array2, Array3};
use resample_ops::Like;
use serde_json::{Value, json};

/// Replacement values that are invalid, or else cheap to run.
const CHEAP: &str = r#"[
    0, -0.0, 1, -1, 2, 3, -7, 16, 31, 90, 180, 0.5, -0.5, 0.001, 0.999, 1e-6, 5e-324, 89.9, 1e6, -1e7,
    1e308, 16385, 18446744073709551615, -9223372036854775808, null, true, false, [], {}, [0, 0],
    [1, 1], [0.001, 0.001], [1, 40], [250, 0, 9], [-1, 2, -3, 4], "", "random", "nearest", "bicubic",
    "box", "lanczos", "edge", "reflect", "symmetric", "floor", "stretch", "rand-", "rand-é1",
    "rand-m1000-mmax1000-n9-p1", "rand-m1000-mmax1000-n9-p1-inc1", "rand-mstdinf", "rand-mstd1e308"
]"#;

/// Valid values that can make an image of a gigabyte.
const COSTLY: &str = "[100, 255, 256, 1000, 1023, 3600, 16384, -16384, [1, 16384], [16384, 1]]";

struct Fuzzer {
    random: Generator,
    /// Steps with all their settings written out, so that each setting can be mutated.
    corpus: Vec<Value>,
    replacements: Vec<Value>,
}

impl Fuzzer {
    fn new(replacements: &[&str]) -> Self {
        let with_partners = [json!({"Mosaic": {}}), json!({"JoinWords": {"p": 1}})];
        let examples = support::examples().into_iter().map(|(_, step)| step).chain(with_partners);
        let with_defaults = |step| json!(serde_json::from_value::<Step>(step).unwrap());
        let parse = |list: &&str| serde_json::from_str::<Vec<Value>>(list).unwrap();
        Self {
            random: Generator::for_sample(0, 0, 0),
            corpus: examples.map(with_defaults).collect(),
            replacements: replacements.iter().flat_map(parse).collect(),
        }
    }

    /// Generates one to four steps, with a few mutations between them.
    fn steps(&mut self) -> Value {
        let count = 1 + self.random.up_to(3);
        let mut steps = (0..count).map(|_| pick(&mut self.random, &self.corpus)).collect();
        for _ in 0..=self.random.up_to(2) {
            self.mutate(&mut steps);
        }
        steps
    }

    /// Walks down to a random node, usually a leaf, and changes it.
    fn mutate(&mut self, node: &mut Value) {
        let mut children: Vec<_> = match node {
            Value::Array(list) => list.iter_mut().collect(),
            Value::Object(map) => map.values_mut().collect(),
            _ => Vec::new(),
        };
        if !children.is_empty() && self.random.up_to(7) > 0 {
            let child = self.random.up_to(children.len() - 1);
            return self.mutate(children.swap_remove(child));
        }
        match (self.random.up_to(3), &mut *node) {
            (0, Value::Array(list)) => list.extend(list.last().cloned()),
            (1, Value::Array(list)) => list.reverse(),
            (0, Value::Object(_)) => *node = json!({"RandomApply": {"transforms": [node]}}),
            (1, Value::Object(_)) => {
                let other = pick(&mut self.random, &self.corpus);
                *node = json!({"RandomChoice": {"transforms": [node, other]}});
            }
            _ => *node = pick(&mut self.random, &self.replacements),
        }
    }

    fn size(&mut self) -> Size {
        let mut side = || pick(&mut self.random, &[1, 2, 3, 20, 23, 47]);
        Size { height: side(), width: side() }
    }

    /// Generates an image, with either a text or boxes and a mask.
    fn sample(&mut self, has_text: bool) -> (Array3<u8>, Annotations) {
        let Size { height, width } = self.size();
        let shape = (height, width, pick(&mut self.random, &[1, 3]));
        let image = Array3::from_shape_simple_fn(shape, || self.random.up_to(255) as u8);
        let mut annotations = Annotations::default();
        if has_text {
            annotations.text = Some("word".to_owned());
        } else {
            let edges = vec![[0.0, 0.0, width as f64, height as f64], [0.5, 0.0, 9.0, 7.5]];
            annotations.targets.boxes = Boxes::new(edges, None).ok();
            annotations.targets.mask = Some(Array2::<i32>::ones((height, width)).into());
        }
        (image, annotations)
    }

    /// Returns whether the steps were valid, and ran without an error.
    fn check(&mut self, json: &Value) -> bool {
        let Ok(steps) = serde_json::from_str::<Vec<Step>>(&json.to_string()) else { return false };
        let library = pick(&mut self.random, &["pillow", "opencv", "torch"]);
        let like = Like::from_names(Some(library), None).unwrap();
        let Ok(compose) = Compose::like(steps.clone(), like) else { return false };
        assert_eq!(serde_json::from_value::<Vec<Step>>(json!(steps)).unwrap(), steps);
        let compose = compose.size(self.size());
        self.run(&compose).is_ok()
    }

    /// Runs a batch of two through both phases, as a loader does, and checks the first result.
    fn run(&mut self, compose: &Compose) -> Result<(), Error> {
        let order = Some(ChannelOrder::Bgr);
        let has_text = self.random.up_to(1) == 0;
        let mut scratch = Scratch::default();
        let mut partners = Vec::new();
        for row in 0..2 {
            let (image, annotations) = self.sample(has_text);
            let mut canvas = Canvas::new(image.view(), order, &mut scratch)?;
            canvas.annotate(annotations)?;
            compose.run_before_partners(&mut canvas, None, self.random.fork(row))?;
            partners.push(canvas.into_partner()?);
        }
        let partners: Vec<_> = partners.iter().collect();
        let mut canvas = Canvas::resume(partners[0], order, &mut scratch)?;
        compose.run_with_partners(&mut canvas, &partners, None, self.random.fork(0))?;
        let result = canvas.finish_as_bytes()?;

        let (height, width, channels) = result.pixels.dim();
        let size = Size { height, width };
        assert!(!size.is_empty() && channels == 3);
        assert_eq!(compose.output_size(None).unwrap_or(size), size, "the predicted size");
        let targets = &result.annotations.targets;
        assert_eq!(
            targets.mask.as_ref().map_or(size, augment::Mask::size),
            size,
            "the mask's size"
        );
        for &[left, top, right, bottom] in targets.boxes.iter().flat_map(Boxes::edges) {
            assert!(0.0 <= left && left < right && right <= size.width as f64);
            assert!(0.0 <= top && top < bottom && bottom <= size.height as f64);
        }
        Ok(())
    }

    /// Checks each of the `cases`, and returns how many of them ran without an error.
    fn fuzz(&mut self, cases: usize) -> usize {
        let ran = (0..cases).filter(|&case| {
            self.random = Generator::for_sample(0, 0, case);
            let steps = self.steps();
            let outcome = panic::catch_unwind(AssertUnwindSafe(|| self.check(&steps)));
            outcome.unwrap_or_else(|_| panic!("case {case} failed: {steps}"))
        });
        ran.count()
    }
}

fn pick<T: Clone>(random: &mut Generator, choices: &[T]) -> T {
    choices[random.up_to(choices.len() - 1)].clone()
}

#[test]
fn mutated_steps_are_refused_or_keep_their_promises() {
    assert!(Fuzzer::new(&[CHEAP]).fuzz(10_000) > 500);
}

#[test]
#[ignore = "it takes minutes: run it under `ulimit -v`, to test running out of memory too"]
fn so_are_many_more_with_large_settings() {
    assert!(Fuzzer::new(&[CHEAP, COSTLY]).fuzz(200_000) > 10_000);
}
