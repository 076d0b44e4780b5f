//! A seeded mutator for JSON documents and binary files.

use sampling::Generator;
use serde_json::{Value, json};

/// Values at and around the limits of common types and settings.
const EDGE_VALUES: &str = r#"[
    0, 1, 2, 3, 4, 7, 180, 255, 256, 1025, 16385, 16777217, 2147483648, 4294967296,
    9223372036854775808, 18446744073709551615, -1, -2147483649, -0.0, 0.001, 0.5, 0.999, 1.5,
    1e-308, 1e-40, 1e9, 1e39, 1e308, -1e308, true, false, null, "", "\u001b", [], {}, [[]],
    "gray", "bgr", "hwc", "uint8", "float16", "opencv", "torch", "nearest", "lanczos", "area",
    "random", "reflect", "pad_width", "random_crop", "stretch", "drop", "pad", "uneven"
]"#;

pub(crate) struct Mutator {
    generator: Generator,
    edge_values: Vec<Value>,
}

impl Mutator {
    /// One mutator for each round of a test. `DATAPREP_FUZZ_ROUNDS` replaces the number of `rounds`.
    pub(crate) fn rounds(rounds: usize) -> impl Iterator<Item = Self> {
        let rounds = std::env::var("DATAPREP_FUZZ_ROUNDS").map_or(rounds, |it| it.parse().unwrap());
        let edge_values: Vec<Value> = serde_json::from_str(EDGE_VALUES).unwrap();
        (0..rounds).map(move |round| Self {
            generator: Generator::for_sample(1, 0, round),
            edge_values: edge_values.clone(),
        })
    }

    pub(crate) fn below(&mut self, len: usize) -> usize {
        self.generator.up_to(len.saturating_sub(1))
    }

    pub(crate) fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }

    /// Changes one to three nodes of `document`, and sometimes also damages the resulting text.
    /// Replacements may be copied from `donor`.
    pub(crate) fn json(&mut self, mut document: Value, donor: &Value) -> Vec<u8> {
        for _ in 0..=self.below(3) {
            let pointer = self.pick(&pointers(&document)).clone();
            let borrowed = donor.pointer(self.pick(&pointers(donor)).as_str()).unwrap();
            self.change(document.pointer_mut(&pointer).unwrap(), borrowed);
        }
        let mut text = document.to_string().into_bytes();
        if self.below(10) == 0 {
            self.bytes(&mut text);
        }
        text
    }

    fn change(&mut self, node: &mut Value, borrowed: &Value) {
        let choice = self.below(10);
        match (choice, &mut *node) {
            (0, _) => node.clone_from(borrowed),
            (1, _) => *node = json!([node, node]),
            (2..6, Value::Array(items)) if !items.is_empty() => {
                let (first, second) = (self.below(items.len()), self.below(items.len()));
                match choice {
                    2 => drop(items.remove(first)),
                    3 => items.swap(first, second),
                    _ => items.insert(first, items[second].clone()),
                }
            }
            (2..6, Value::Object(fields)) if !fields.is_empty() => {
                let keys: Vec<_> = fields.keys().cloned().collect();
                fields.remove(self.pick(&keys));
            }
            (2..5, Value::Number(number)) => {
                let factor = *self.pick(&[-1.0, 0.1, 0.5, 2.0, 10.0]);
                let scaled = number.as_f64().unwrap() * factor;
                *node = if number.is_f64() { json!(scaled) } else { json!(scaled as i64) };
            }
            _ => {
                let index = self.below(self.edge_values.len());
                node.clone_from(&self.edge_values[index]);
            }
        }
    }

    /// Flips a bit, truncates, appends or overwrites. Half of the changes hit the first 16 bytes,
    /// where headers are.
    pub(crate) fn bytes(&mut self, bytes: &mut Vec<u8>) {
        let span = *self.pick(&[16, usize::MAX]);
        let at = self.below(bytes.len().min(span));
        let filler = *self.pick(&[0, 1, b'9', 0xff]);
        match self.below(4) {
            0 if !bytes.is_empty() => bytes[at] ^= 1 << self.below(8),
            1 => bytes.truncate(at),
            2 => bytes.resize(bytes.len() + 1 + self.below(100), filler),
            _ => bytes[at..].iter_mut().take(4).for_each(|byte| *byte = filler),
        }
    }
}

/// The JSON pointer of every node in `value`.
fn pointers(value: &Value) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Array(items) => {
            items.iter().enumerate().map(|(i, it)| (i.to_string(), it)).collect()
        }
        Value::Object(fields) => fields.iter().map(|(key, it)| (key.clone(), it)).collect(),
        _ => Vec::new(),
    };
    let nested = children.into_iter().flat_map(|(key, child)| {
        pointers(child).into_iter().map(move |rest| format!("/{key}{rest}"))
    });
    nested.chain([String::new()]).collect()
}
