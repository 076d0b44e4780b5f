//! `cargo xtask fixtures`: regenerates the expected values in `fixtures/`.
//!
//! Most come from running the reference implementations, such as Pillow and PyTorch. The rest are
//! *pins*: snapshots of results that only dataprep defines, such as a seed's order. A pin is written
//! once and never changed.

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
    /// The group's generator module in `xtask/python/fixtures`, and the packages that it imports.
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

    /// The `cargo test` arguments that select the tests of the group's pins, if it has any.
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
            // The generators load single files from these packages, so no dependencies are needed.
            python.add_bare(&["modelscope", "paddleocr"])?;
        }
        let mut generate = python.module("fixtures");
        generate
            .arg(module)
            .args(check.then_some("--check"))
            .current_dir(root().join("xtask/python"));
        // Without these settings, OpenCV's and PyTorch's floating-point results depend on the CPU.
        run(generate.env("OPENCV_IPP", "disabled").env("ATEN_CPU_CAPABILITY", "default"))?;

        let Some(tests) = self.pins() else { return Ok(()) };
        // In `unseen` mode, insta writes a missing pin, but fails on one that differs.
        let update = if check { "no" } else { "unseen" };
        run(cargo(&format!("test --quiet {tests}")).env("INSTA_UPDATE", update))
    }
}

/// Updates or checks one group, or all. It continues after a group fails, so that one run reports
/// every stale fixture.
pub(crate) fn update(only: Option<Group>, check: bool) -> Result<()> {
    let groups = only.as_ref().map_or(Group::value_variants(), std::slice::from_ref);
    let fails =
        |group: &&Group| group.update(check).inspect_err(|error| eprintln!("{error:#}")).is_err();
    let failed: Vec<_> = groups.iter().filter(fails).collect();
    ensure!(failed.is_empty(), "these groups of fixtures failed: {failed:?}");
    Ok(())
}
