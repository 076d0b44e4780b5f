//! `cargo xtask test`: the Rust and Python test suites, and the packages that each needs.

use anyhow::Result;

use crate::python::Environment;
use crate::shell::{cargo, command, run, target};

/// Values of `DATAPREP_SIMD`. The fixture tests run again with each, because a normal run uses only
/// the best instruction set that the CPU has.
const INSTRUCTION_SETS: [&str; 3] = ["avx2", "sse4.2", "portable"];
/// The Cargo examples that run without any input files. `test_docs.py` runs the others.
const EXAMPLES: [&str; 3] = ["sample", "flatten", "resample"];

/// The Python packages that every test environment has.
const TOOLS: &[&str] = &["maturin", "mypy", "numpy", "pytest", "safetensors"];
/// The libraries that `--peers` compares dataprep with, or runs it inside.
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
/// The packages that PaddleOCR's `ppocr.data` imports. PaddleOCR itself is installed without its
/// dependencies, since the tests need only these.
const PADDLEOCR_DEPENDENCIES: &[&str] = &[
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

/// Runs the Rust tests, the examples and the Python tests. The environment has no machine-learning
/// framework, which also shows that the package works without one.
pub(crate) fn without_peers() -> Result<()> {
    run(&mut cargo("test --workspace --locked"))?;
    for name in INSTRUCTION_SETS {
        let mut fixtures = cargo("test --workspace --locked --quiet --test originals");
        run(fixtures.env("DATAPREP_SIMD", name))?;
    }
    for example in EXAMPLES {
        // `cargo test` has already built the examples.
        run(&mut command(target().join("debug/examples").join(example)))?;
    }

    let python = Environment::with("test", TOOLS)?;
    python.add_dataprep("dev")?;
    run(&mut python.module("pytest crates/dataprep-py/tests"))
}

/// Runs the Python tests with PyTorch, Paddle and the other frameworks installed.
pub(crate) fn with_peers() -> Result<()> {
    let python = Environment::with("peers", &[TOOLS, FRAMEWORKS, PADDLEOCR_DEPENDENCIES].concat())?;
    python.add_bare(&["paddleocr"])?;
    python.add_dataprep("dev")?;
    // The main suite runs again, because some of its tests are skipped without a framework.
    run(&mut python.module("pytest crates/dataprep-py/tests"))?;
    run(&mut python.module("pytest crates/dataprep-py/tests/peers"))
}

/// Installs the last commit outside the checkout in every way that users do.
pub(crate) fn installs() -> Result<()> {
    let python = Environment::with("test", TOOLS)?;
    run(&mut python.module("pytest --verbose crates/dataprep-py/tests/installs"))
}
