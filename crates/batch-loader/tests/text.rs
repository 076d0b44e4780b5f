//! Compares text encoders, warps and word joining with PaddleOCR, and pins the `ppocr-rec` recipe.

#[path = "../../../fixtures/cases.rs"]
mod cases;
mod support;

use std::fs;

use augment::steps::{JoinWords, PadWidth};
use augment::text::{Encoder, EncoderSettings, Encoding, Unknown, dictionary_lines};
use augment::{Annotations, ControlPoint, moving_least_squares};
use batch_loader::{
    Batch, Fit, Image, Loader, Normalize, OnError, Source, SourceError, Transform, read_dictionary,
};
use cases::check_each;
use ndarray::{Array3, Axis};
use resample_ops::{Like, opencv};
use sampling::Size;
use support::{Patterns, in_order};
use xxhash_rust::xxh3::xxh3_64;

struct Words(Vec<(Array3<u8>, String)>);

impl Words {
    fn new(labels: impl IntoIterator<Item: Into<String>>) -> Self {
        let words = labels.into_iter().enumerate();
        Self(words.map(|(index, label)| (Patterns::picture(index), label.into())).collect())
    }

    /// 26 samples, each labelled with a different letter repeated one to four times.
    fn alphabet() -> Self {
        Self::new(('a'..='z').zip(0..).map(|(letter, at)| letter.to_string().repeat(1 + at % 4)))
    }

    fn batch(self, transform: Transform, threads: usize) -> Batch<f32, ()> {
        let batches = in_order(self.len(), self.len());
        let loader = Loader::builder(self, batches, transform).on_error(OnError::Skip);
        loader.seed(3).threads(threads).build().unwrap().epoch(1).next().unwrap().unwrap()
    }
}

impl Source for Words {
    type Record = usize;
    type Labels = ();

    fn len(&self) -> usize {
        self.0.len()
    }

    fn fetch(&self, index: usize) -> Result<usize, SourceError> {
        Ok(index)
    }

    fn read(&self, &index: &usize) -> Result<Image<'_>, SourceError> {
        Ok(self.0[index].0.view().into())
    }

    fn annotations(&self, &index: &usize) -> Result<Annotations, SourceError> {
        let mut annotations = Annotations::default();
        annotations.text = Some(self.0[index].1.clone());
        Ok(annotations)
    }

    fn labels(&self, _: Vec<usize>) -> Result<(), SourceError> {
        Ok(())
    }
}

fn encoder(encodings: &[Encoding], max_length: usize) -> Encoder {
    let encodings = encodings.into();
    Encoder::new(EncoderSettings { encodings, max_length, ..Default::default() }).unwrap()
}

#[test]
fn ids_match_paddleocr_and_decode_to_the_same_text() {
    check_each("batch-loader/text_encoders.json", |case| {
        let encoding = case.get("encoding");
        let encoder = Encoder::new(EncoderSettings {
            dictionary: case.get::<Option<String>>("file").map(|file| dictionary_lines(&file)),
            space: case.get("space"),
            encodings: vec![encoding],
            max_length: case.get("max_length"),
            unknown: Unknown::Drop,
        })
        .unwrap();
        assert_eq!(encoder.num_classes(encoding), case.get::<usize>("classes"));
        for (label, expected) in case.get::<Vec<(String, Option<(Vec<i64>, usize)>)>>("rows") {
            let accepted = encoder.encode(&label).ok();
            let found =
                accepted.as_ref().map(|it| (encoder.row(encoding, it).collect(), it.length()));
            if found != expected {
                return Err(format!("{label:?} gives {found:?}"));
            }
            let decoded = found.map(|(row, _)| encoder.decode(encoding, row).unwrap());
            assert_eq!(decoded.map(|text| encoder.encode(&text).unwrap()), accepted);
        }
        Ok(())
    });
}

#[test]
fn warps_are_within_a_level_of_paddleocrs() {
    check_each("batch-loader/text_warps.safetensors", |case| {
        let source: Array3<u8> = case.array("source");
        let points = case.get::<Vec<[[f64; 2]; 2]>>("points").into_iter();
        let points: Vec<_> = points.map(|[from, to]| ControlPoint { from, to }).collect();
        let size = Size { height: source.dim().0, width: source.dim().1 };
        case.expect(&moving_least_squares(&points, size).unwrap().run(&source).unwrap())
    });
}

#[test]
fn joined_words_are_paddleocrs() {
    let join = JoinWords { p: 1.0, partners: 2, size: (12, 64).into(), max_length: 8 };
    let transform = Transform::new(Size { height: 10, width: 48 })
        .steps([join.into(), PadWidth::default().into()])
        .like(Like::OpenCv(opencv::Filter::Linear))
        .normalize(Normalize::new(0.5, 0.5));
    check_each("batch-loader/join_words.safetensors", |case| {
        let batch =
            Words(vec![(case.array("source"), case.get("label"))]).batch(transform.clone(), 1);
        assert_eq!(batch.texts().unwrap(), [case.get::<String>("joined")]);
        case.expect(&batch.images().index_axis(Axis(0), 0))
    });
}

#[test]
fn the_pad_width_step_matches_the_pad_width_fit() {
    let plain = Transform::new(Size { height: 12, width: 30 });
    let step = Words::alphabet().batch(plain.clone().steps([PadWidth::default().into()]), 1);
    let fit = Words::alphabet().batch(plain.fit(Fit::PadWidth), 1);
    assert_eq!(step.images(), fit.images());
    assert_eq!(step.valid_widths().unwrap(), fit.valid_widths().unwrap());
}

#[test]
fn a_bad_label_costs_only_its_own_sample_and_joins_always_fit() {
    let join = JoinWords { p: 1.0, partners: 3, ..JoinWords::default() };
    let transform = Transform::new(32).steps([join.into(), PadWidth::default().into()]);
    let words = Words::new(["a", "b?", "cc", "toolong", "d", "e", "f!", "g"]);
    let batch = words.batch(transform.encoder(encoder(&[Encoding::Ctc, Encoding::Nrtr], 5)), 2);
    assert_eq!(batch.indices(), [0, 2, 4, 5, 7]);
    let texts = batch.texts().unwrap();
    assert_eq!(texts.iter().map(String::len).max(), Some(3));
    let fields = batch.fields().map(|(name, _)| name);
    assert!(fields.eq(["label_ctc", "label_nrtr", "length", "index", "valid_width"]));
    let reasons: Vec<_> = batch.skipped().iter().map(|it| it.reason.to_string()).collect();
    insta::assert_snapshot!(reasons.join("\n"));
}

#[test]
fn a_dictionary_has_the_same_entries_however_it_was_saved() {
    let folder = tempfile::tempdir().unwrap();
    let read = |bytes: &[u8]| {
        fs::write(folder.path().join("dictionary"), bytes).unwrap();
        read_dictionary(folder.path().join("dictionary"))
    };
    let windows = "\u{feff}é\r\n \r\n\r\n中\r\n";
    let utf16: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in ["é\n \n\n中".as_bytes(), windows.as_bytes(), &utf16] {
        assert_eq!(read(bytes).unwrap(), ["é", " ", "", "中"]);
    }
    assert!(read(b"\xe9\n").unwrap_err().to_string().ends_with("must be saved as UTF-8"));
}

#[test]
fn a_transform_keeps_its_dictionary_in_its_json() {
    let settings = EncoderSettings { dictionary: Some(vec!["é".into()]), ..Default::default() };
    let transform = Transform::recipe("ppocr-rec").unwrap();
    let transform = transform.encoder(Encoder::new(settings).unwrap());
    assert_eq!(Transform::from_json(&transform.to_json().unwrap()).unwrap(), transform);
}

/// The snapshot is frozen: if this test fails, fix the code and leave the snapshot alone.
#[test]
fn pin_of_ppocr_rec() {
    let transform = Transform::recipe("ppocr-rec").unwrap().encoder(encoder(&[Encoding::Sar], 10));
    let [batch, on_threads] = [1, 3].map(|it| Words::alphabet().batch(transform.clone(), it));
    assert_eq!(batch.images(), on_threads.images());
    let (texts, widths) = (batch.texts().unwrap(), batch.valid_widths().unwrap());
    let rows = (0..texts.len()).map(|row| {
        let pixels = batch.images().index_axis_move(Axis(0), row).to_slice().unwrap();
        let hash = xxh3_64(bytemuck::cast_slice(pixels));
        format!("{}, {} wide: {hash:016x}", texts[row], widths[row])
    });
    insta::with_settings!({
        snapshot_path => concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/batch-loader/pins"),
        prepend_module_to_snapshot => false,
        omit_expression => true,
    }, { insta::assert_snapshot!("recipe_ppocr-rec", rows.collect::<Vec<_>>().join("\n")) });
}
