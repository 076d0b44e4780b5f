//! `cargo xtask test`.

use anyhow::Result;

use crate::python::Environment;
use crate::shell::{cargo, command, run, target};

/// Resampling's fixtures are checked again with dispatch held down to each of these.
const INSTRUCTION_SETS: [&str; 3] = ["avx2", "sse4.2", "portable"];
const EXAMPLES: [&str; 5] = ["sample", "flatten", "resample", "train", "serve"];

const TOOLS: &[&str] = &["maturin", "mypy", "numpy", "pytest", "safetensors"];
const FRAMEWORKS: &[&str] = &[
    "accelerate",
    "datasets",
    "lightning",
    "paddlepaddle",
    "pillow",
    "timm",
    "torch",
    "torchdata",
    "torchvision",
    "transformers",
    "webdataset",
];
/// What PaddleOCR's `ppocr.data` imports.
const FOR_PADDLEOCR: &[&str] = &[
    "albumentations",
    "lmdb",
    "opencv-python-headless",
    "pyclipper",
    "pyyaml",
    "rapidfuzz",
    "requests",
    "scikit-image",
    "shapely",
    "tqdm",
];

/// Everything that needs no framework, in an environment that has none.
pub(crate) fn alone() -> Result<()> {
    run(&mut cargo("test --workspace --locked"))?;
    for name in INSTRUCTION_SETS {
        let mut fixtures = cargo("test --workspace --locked --quiet --test originals");
        run(fixtures.env("DATAPREP_SIMD", name))?;
    }
    for example in EXAMPLES {
        // The tests have built them.
        run(&mut command(target().join("debug/examples").join(example)))?;
    }

    let python = Environment::with("test", TOOLS)?;
    python.add_dataprep("dev")?;
    run(&mut python.module("pytest crates/dataprep-py/tests"))
}

pub(crate) fn with_peers() -> Result<()> {
    let python = Environment::with("peers", &[TOOLS, FRAMEWORKS, FOR_PADDLEOCR].concat())?;
    python.add_bare(&["paddleocr"])?;
    python.add_dataprep("dev")?;
    // Those that skip without a framework now run.
    run(&mut python.module("pytest crates/dataprep-py/tests"))?;
    run(&mut python.module("pytest crates/dataprep-py/tests/peers"))
}

pub(crate) fn installs() -> Result<()> {
    let python = Environment::with("test", TOOLS)?;
    run(&mut python.module("pytest --verbose crates/dataprep-py/tests/installs"))
}
