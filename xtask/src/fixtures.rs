//! `cargo xtask fixtures`.

use anyhow::{Result, ensure};
use clap::ValueEnum;

use crate::python::Environment;
use crate::shell::{cargo, root, run};

/// A crate that has a folder in `fixtures/`.
#[derive(Debug, Clone, Copy, ValueEnum)]
pub(crate) enum Group {
    Sampling,
    BatchStructure,
    ResampleOps,
    ImageDecode,
    ImageDataset,
    Augment,
    BatchLoader,
}

impl Group {
    /// Its module in `xtask/python/fixtures`, and the original systems that this runs.
    const fn generator(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::Sampling => ("sampling", &["paddlepaddle", "torch"]),
            Self::BatchStructure => ("batch_structure", &["paddlepaddle"]),
            Self::ResampleOps => (
                "resample_ops",
                &[
                    "onnx",
                    "onnxruntime",
                    "opencv-python-headless",
                    "pillow",
                    "torch",
                    "torchvision",
                ],
            ),
            Self::ImageDecode => ("image_decode", &["opencv-python-headless", "pillow"]),
            Self::ImageDataset => ("image_dataset", &["torchvision"]),
            Self::Augment => {
                ("augment", &["opencv-python-headless", "pillow", "timm", "torchvision"])
            }
            Self::BatchLoader => {
                ("batch_loader", &["opencv-python-headless", "pillow", "torchvision"])
            }
        }
    }

    /// The tests that pin what only we define.
    const fn pins(self) -> Option<&'static str> {
        match self {
            Self::Sampling => Some("--package dataprep-sampling --test pins"),
            Self::BatchStructure => Some("--package batch-structure --test files version_"),
            Self::Augment => Some("--package dataprep-augment --test pins"),
            Self::BatchLoader => Some("--package batch-loader --test pins"),
            Self::ResampleOps | Self::ImageDecode | Self::ImageDataset => None,
        }
    }

    fn update(self, check: bool) -> Result<()> {
        let (module, originals) = self.generator();
        let python =
            Environment::with("fixtures", &[&["numpy", "safetensors"], originals].concat())?;
        if let Self::Sampling | Self::ResampleOps | Self::BatchLoader = self {
            // Only single files of these are loaded.
            python.add_bare(&["modelscope", "paddleocr"])?;
        }
        let mut generate = python.module("fixtures");
        generate
            .arg(module)
            .args(check.then_some("--check"))
            .current_dir(root().join("xtask/python"));
        // Otherwise the originals' floats vary with the processor.
        run(generate.env("OPENCV_IPP", "disabled").env("ATEN_CPU_CAPABILITY", "default"))?;

        let Some(tests) = self.pins() else { return Ok(()) };
        // `unseen` writes a missing pin, and fails on one that differs.
        let update = if check { "no" } else { "unseen" };
        run(cargo(&format!("test --quiet {tests}")).env("INSTA_UPDATE", update))
    }
}

/// Goes on after a group fails, so that one run shows all that is stale.
pub(crate) fn update(only: Option<Group>, check: bool) -> Result<()> {
    let groups = only.as_ref().map_or(Group::value_variants(), std::slice::from_ref);
    let fails =
        |group: &&Group| group.update(check).inspect_err(|error| eprintln!("{error:#}")).is_err();
    let failed: Vec<_> = groups.iter().filter(fails).collect();
    ensure!(failed.is_empty(), "these groups of fixtures failed: {failed:?}");
    Ok(())
}
