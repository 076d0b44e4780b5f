//! `cargo xtask bench`: installs the peers of each benchmark suite, and runs it on a release build.

use std::env;
use std::ffi::OsString;

use anyhow::Result;
use clap::ValueEnum;

use crate::python::Environment;
use crate::shell::{cargo, root, run, target};

/// A benchmark suite, which is a module in `xtask/python/bench`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Suite {
    Recipes,
    Steps,
    Kernels,
    Samplers,
    Batches,
    Loader,
}

impl Suite {
    /// The suite's module name, the packages that it needs, and further packages that are installed
    /// without their dependencies.
    const fn needs(self) -> (&'static str, &'static [&'static str], &'static [&'static str]) {
        match self {
            // Only the data loading of PaddleOCR and ultralytics is imported. Their full
            // dependencies include a second build of OpenCV, and clients of online services.
            Self::Recipes => (
                "recipes",
                &[
                    "albumentationsx",
                    "kornia-rs",
                    "lmdb",
                    "matplotlib",
                    "opencv-python-headless",
                    "paddlepaddle",
                    "psutil",
                    "pyclipper",
                    "requests",
                    "scikit-image",
                    "shapely",
                    "timm",
                ],
                &["paddleocr", "ultralytics"],
            ),
            Self::Steps => (
                "steps",
                &["albumentationsx", "kornia-rs", "opencv-python-headless", "torchvision"],
                &[],
            ),
            // OpenVINO depends on a package that reports its use over the network.
            Self::Kernels => (
                "kernels",
                &["onnx", "onnxruntime", "opencv-python-headless", "pillow", "torch"],
                &["openvino"],
            ),
            Self::Samplers => {
                ("samplers", &["paddlepaddle", "torch"], &["modelscope", "paddleocr"])
            }
            Self::Batches => {
                ("batches", &["jax", "optree", "paddlepaddle", "safetensors", "torch"], &[])
            }
            Self::Loader => ("loader", &["opencv-python-headless", "torchvision"], &[]),
        }
    }
}

/// The settings that hold OpenCV, PyTorch and OpenVINO to AVX2.
const PEERS_ON_AVX2: [(&str, &str); 4] = [
    ("OPENCV_CPU_DISABLE", "AVX512-SKX,AVX512-CLX"),
    ("OPENCV_IPP", "avx2"),
    ("ATEN_CPU_CAPABILITY", "avx2"),
    ("ONEDNN_MAX_CPU_ISA", "AVX2"),
];

/// Runs the suites. With `DATAPREP_SIMD=avx2`, the peers are held to AVX2 along with dataprep.
pub(crate) fn race(only: Option<Suite>, options: &[OsString]) -> Result<()> {
    let suites = only.as_ref().map_or(Suite::value_variants(), std::slice::from_ref);
    let python = Environment::with("bench", &["maturin", "numpy"])?;
    python.add_dataprep("release")?;
    let rust_peers = target().join("rust-peers");
    let is_avx2 = env::var("DATAPREP_SIMD").is_ok_and(|name| name.eq_ignore_ascii_case("avx2"));

    for &suite in suites {
        let (name, peers, bare) = suite.needs();
        Environment::with("bench", peers)?;
        if !bare.is_empty() {
            python.add_bare(bare)?;
        }
        if suite == Suite::Kernels {
            let mut build =
                cargo("build --release --locked --manifest-path xtask/rust-peers/Cargo.toml");
            build.args(is_avx2.then_some("--no-default-features"));
            run(build.arg("--target-dir").arg(&rust_peers))?;
        }
        let mut bench = python.module("bench");
        bench
            .env("PYTHONPATH", root().join("xtask/python"))
            .env("RUST_PEERS", rust_peers.join("release"));
        if is_avx2 {
            bench.envs(PEERS_ON_AVX2);
        }
        // Run in the caller's directory, so that relative paths in the options work.
        run(bench.arg(name).args(options).current_dir(env::current_dir()?))?;
    }
    Ok(())
}
