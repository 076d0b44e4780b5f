//! Stacks into PyTorch tensors by way of NumPy arrays. NumPy has no `bfloat16`, so those elements
//! travel as their raw `uint16` bits.

use std::vec;

use dataprep::half::bf16;
use dataprep::structure::{Assemble, DType, ElementType, Stack, Tensor};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

use super::stack::{Row, stack_tensors};
use crate::arguments::Object;
use crate::containers::Container;
use crate::errors::{Exception, Result};
use crate::foreign::FOREIGN;
use crate::nodes::{Builder, Leaf, Node};

const BFLOAT16: ElementType = ElementType::Known(DType::Bf16);

/// Builds the same batch as [`Builder`], but with PyTorch tensors in place of NumPy arrays.
pub(super) struct TorchBuilder<'py>(pub(super) Builder<'py>);

impl<'py> Assemble<Leaf, Container> for TorchBuilder<'py> {
    type Node = Object<'py>;
    type Error = Exception;

    fn value(&mut self, value: &Leaf) -> Result<Object<'py>> {
        self.0.value(value)
    }

    fn container(
        &mut self,
        container: &Container,
        children: vec::Drain<'_, Object<'py>>,
    ) -> Result<Object<'py>> {
        self.0.container(container, children)
    }
}

impl<'py> Stack<Node<'py>> for TorchBuilder<'py> {
    type Row = Row<'py>;

    fn read(&mut self, array: Object<'py>) -> Result<Row<'py>> {
        static BITS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        if !array.is_instance_of::<numpy::PyUntypedArray>() {
            let bits = BITS.import(array.py(), FOREIGN, "bfloat16_bits")?.call1((&array,))?;
            if !bits.is_none() {
                return Ok(self.0.read(bits)?.with_element_type(BFLOAT16));
            }
        }
        self.0.read(array)
    }

    fn row_from_numbers(&mut self, numbers: Tensor<'static>) -> Result<Row<'py>> {
        let element_type = ElementType::Known(numbers.dtype());
        Ok(self.0.row_from_numbers(for_numpy(numbers))?.with_element_type(element_type))
    }

    fn element_type(row: &Row<'py>) -> ElementType {
        Builder::element_type(row)
    }

    fn shape<'r>(row: &'r Row<'py>) -> &'r [usize] {
        <Builder<'py> as Stack<_>>::shape(row)
    }

    fn stack(
        &mut self,
        rows: &[Row<'py>],
        shape: &[usize],
        fill: Option<Tensor<'static>>,
    ) -> Result<Object<'py>> {
        let is_bfloat16 = rows.first().is_some_and(|row| Self::element_type(row) == BFLOAT16);
        as_torch(self.0.stack(rows, shape, fill.map(for_numpy))?, is_bfloat16)
    }

    fn stack_uniform(&mut self, nodes: &[Node<'py>]) -> Result<Option<Object<'py>>> {
        Ok(stack_tensors(nodes, true)?)
    }

    fn array(&mut self, tensor: Tensor<'static>) -> Result<Object<'py>> {
        as_torch(self.0.array(tensor)?, false)
    }

    fn list(&mut self, entries: Vec<Object<'py>>) -> Result<Object<'py>> {
        self.0.list(entries)
    }

    fn padded(&mut self, data: Object<'py>, shapes: Object<'py>) -> Result<Object<'py>> {
        self.0.padded(data, shapes)
    }
}

fn for_numpy(tensor: Tensor<'static>) -> Tensor<'static> {
    match tensor {
        Tensor::Bf16(array) => array.mapv(bf16::to_bits).into(),
        other => other,
    }
}

fn as_torch(array: Object<'_>, is_bfloat16: bool) -> Result<Object<'_>> {
    static AS_TORCH: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    Ok(AS_TORCH.import(array.py(), FOREIGN, "as_torch")?.call1((array, is_bfloat16))?)
}
