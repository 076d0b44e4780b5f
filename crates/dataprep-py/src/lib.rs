//! The native module of the Python package. It only converts arguments, results and errors. An
//! argument that is `None` selects the library's default.

#![expect(clippy::needless_pass_by_value, reason = "PyO3 hands arguments over by value")]

mod arguments;
mod arrays;
mod collate;
mod containers;
mod dataset;
mod errors;
mod files;
mod foreign;
mod images;
mod loader;
mod nodes;
mod resample;
mod sampling;
mod settings;
mod source;
mod steps;
mod targets;
mod tensors;
mod text;
mod transform;
mod trees;

#[pyo3::pymodule]
mod _native {
    /// Imports NumPy and registers the exit hooks. Left alone, the `numpy` crate would import NumPy
    /// on first use, and panic if Ctrl-C interrupted that import.
    #[pymodule_init]
    fn initialize(py: pyo3::Python<'_>) -> pyo3::PyResult<()> {
        crate::arrays::numpy(py)?;
        numpy::dtype::<u8>(py);
        crate::steps::guard_exit(py)
    }

    /// Runs the `dataprep` command, and gives its exit status.
    #[pyo3::pyfunction]
    fn run_command(arguments: Vec<std::ffi::OsString>) -> u8 {
        dataprep_cli::run(arguments)
    }

    #[pymodule_export]
    #[expect(non_upper_case_globals, reason = "Python's name for it")]
    const __version__: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    use crate::{
        collate::{check_padding, collate, collate_tensors, uncollate},
        dataset::{Dataset, read_paddleocr_list},
        errors::ImageError,
        files::{load, save},
        images::{PillowPixels, read_image},
        loader::Loader,
        resample::{affine_grid, grid_sample, resize, resize_image, resize_opset10, warp_image},
        sampling::{
            Batches, CountingIterator, OcrReplay, OcrSampler, Order, Plan, Shard, copy_sequence,
            epoch_number, sample_count, tick,
        },
        source::Ticket,
        steps::{check_mix, check_step},
        text::TextEncoder,
        transform::{
            PreparedTransform, check_transform, describe_transform, read_recipe, transform_json,
        },
        trees::{Structure, flatten, restore},
    };
}
