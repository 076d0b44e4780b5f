//! Stacks the samples' arrays into a NumPy array for `collate`.

use std::ptr;

use dataprep::ndarray::{Dimension, IxDyn};
use dataprep::structure::{ElementType, Stack, Tensor};
use numpy::npyffi::_PyArray_GET_ITEM_DATA;
use numpy::{PyArrayDescr, PyArrayDescrMethods, PyUntypedArrayMethods};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyList, PyTuple};

use super::split::row_index;
use crate::arguments::Object;
use crate::arrays::Untyped;
use crate::errors::Result;
use crate::foreign::{FOREIGN, as_numpy, is_pytorch};
use crate::nodes::{Builder, Node, padded_type};
use crate::tensors::{dtype_of, into_numpy};

/// Smaller copies keep the GIL, because reacquiring it can take longer than the copy.
const MIN_BYTES_TO_RELEASE_GIL: usize = 1 << 20;

/// One sample's array.
pub(crate) struct Row<'py> {
    array: Untyped<'py>,
    element_type: ElementType,
    /// A copy of the array's shape, because Python code can reshape the array in place.
    shape: IxDyn,
}

impl Row<'_> {
    /// Overrides the element type, for an array that holds the raw bits of a type that NumPy lacks.
    pub(super) fn with_element_type(self, element_type: ElementType) -> Self {
        Self { element_type, ..self }
    }
}

impl<'py> Stack<Node<'py>> for Builder<'py> {
    type Row = Row<'py>;

    #[inline(always)]
    fn read(&mut self, array: Object<'py>) -> Result<Row<'py>> {
        let array = as_numpy(array)?;
        let element_type = match dtype_of(&array.dtype()) {
            Some(dtype) => ElementType::Known(dtype),
            None => ElementType::Other(native_dtype(&array)?.to_string()),
        };
        Ok(Row { shape: IxDyn(array.shape()), array, element_type })
    }

    fn row_from_numbers(&mut self, numbers: Tensor<'static>) -> Result<Row<'py>> {
        self.read(into_numpy(self.0, numbers)?)
    }

    #[inline]
    fn element_type(row: &Row<'py>) -> ElementType {
        row.element_type.clone()
    }

    #[inline]
    fn shape<'r>(row: &'r Row<'py>) -> &'r [usize] {
        row.shape.slice()
    }

    fn stack(
        &mut self,
        rows: &[Row<'py>],
        shape: &[usize],
        fill: Option<Tensor<'static>>,
    ) -> Result<Object<'py>> {
        static EMPTY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let py = self.0;
        let dtype = rows.first().map(|row| native_dtype(&row.array)).transpose()?;
        let batch = EMPTY.import(py, "numpy", "empty")?.call1((PyTuple::new(py, shape)?, dtype))?;
        if let Some(fill) = fill {
            batch.call_method1("fill", (into_numpy(py, fill)?.get_item(0)?,))?;
        }
        if !copy_contiguous(rows, batch.cast().map_err(PyErr::from)?) {
            for (index, row) in rows.iter().enumerate() {
                batch.set_item(row_index(py, index, row.shape.slice())?, &row.array)?;
            }
        }
        Ok(batch)
    }

    fn stack_uniform(&mut self, nodes: &[Node<'py>]) -> Result<Option<Object<'py>>> {
        Ok(stack_tensors(nodes, false)?)
    }

    fn array(&mut self, tensor: Tensor<'static>) -> Result<Object<'py>> {
        Ok(into_numpy(self.0, tensor)?)
    }

    fn list(&mut self, entries: Vec<Object<'py>>) -> Result<Object<'py>> {
        Ok(PyList::new(self.0, entries)?.into_any())
    }

    fn padded(&mut self, data: Object<'py>, shapes: Object<'py>) -> Result<Object<'py>> {
        Ok(padded_type(self.0)?.call1((data, shapes))?)
    }
}

/// Stacks PyTorch tensors with `torch.stack`, which for small tensors is faster than converting
/// each one to NumPy. It returns `None` if the general path must be used.
pub(super) fn stack_tensors<'py>(
    nodes: &[Node<'py>],
    as_tensor: bool,
) -> PyResult<Option<Object<'py>>> {
    static STACK: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let Some(Node(first)) = nodes.first().filter(|Node(it)| is_pytorch(it)) else {
        return Ok(None);
    };
    let (py, tensors) = (first.py(), nodes.iter().map(|Node(it)| it));
    let (name, dtype) = (intern!(py, "dtype"), first.getattr("dtype")?);
    for tensor in tensors.clone() {
        // `torch.stack` would promote mixed dtypes silently, whereas `collate` reports them.
        if !is_pytorch(tensor) || !tensor.getattr(name)?.is(&dtype) {
            return Ok(None);
        }
    }
    let stack = STACK.import(py, FOREIGN, "stack_tensors")?;
    Ok(Some(stack.call1((PyTuple::new(py, tensors)?, as_tensor))?).filter(|it| !it.is_none()))
}

fn native_dtype<'py>(array: &Untyped<'py>) -> PyResult<Bound<'py, PyArrayDescr>> {
    let dtype = array.dtype();
    if dtype.is_native_byteorder() == Some(false) || dtype.has_fields() {
        return Ok(dtype.call_method1("newbyteorder", ("=",))?.cast_into()?);
    }
    Ok(dtype)
}

/// The fast path for stacking: if every row is contiguous, copies each with one `memcpy` and
/// returns true. NumPy's item assignment handles any layout, but its overhead exceeds the cost of
/// copying a small array.
fn copy_contiguous(rows: &[Row<'_>], batch: &Untyped<'_>) -> bool {
    let dtype = batch.dtype();
    let Some((&count, row_shape)) = batch.shape().split_first() else { return false };
    if dtype_of(&dtype).is_none() || !batch.is_c_contiguous() || count != rows.len() {
        return false;
    }
    let size = dtype.itemsize();
    let step = row_shape.iter().product::<usize>() * size;
    let mut runs = Vec::with_capacity(rows.len());
    for Row { array, .. } in rows {
        let (shape, len) = (array.shape(), array.len() * size);
        let fits = shape.get(1..) == row_shape.get(1..) && len <= step;
        if !(fits && array.is_c_contiguous() && array.dtype().is_equiv_to(&dtype)) {
            return false;
        }
        runs.push((address(array), len));
    }

    let start = address(batch);
    let copy = || {
        for (index, &(source, len)) in runs.iter().enumerate() {
            let source = ptr::with_exposed_provenance::<u8>(source);
            let target = ptr::with_exposed_provenance_mut(start + index * step);
            #[expect(unsafe_code, reason = "typed views cost more than copying a small array")]
            // SAFETY: `rows` keeps each source alive, and each source is `len` contiguous bytes
            // that hold no Python objects. As in NumPy's own copies, which also release the GIL, no
            // other thread may resize or write to a source meanwhile. The batch is new, so nothing
            // else refers to it, and it has `step >= len` bytes for each row.
            unsafe {
                ptr::copy_nonoverlapping(source, target, len);
            }
        }
    };
    if rows.len() * step >= MIN_BYTES_TO_RELEASE_GIL {
        batch.py().detach(copy);
    } else {
        copy();
    }
    true
}

/// Returns the address of an array's first element.
fn address(array: &Untyped<'_>) -> usize {
    #[expect(unsafe_code, reason = "only typed arrays have a safe accessor")]
    // SAFETY: the pointer is to the array object, which `array` keeps alive.
    unsafe { (*_PyArray_GET_ITEM_DATA(array.as_array_ptr())).data }.expose_provenance()
}
