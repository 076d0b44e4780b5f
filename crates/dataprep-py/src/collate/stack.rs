//! Stacking into NumPy's arrays.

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
use crate::nodes::{Builder, Node, padded_type};
use crate::tensors::{FOREIGN, as_numpy, dtype_of, give, is_pytorch};

/// Below this many bytes, copying takes less time than winning the interpreter's lock back may.
const WORTH_DETACHING: usize = 1 << 20;

pub(crate) struct Row<'py> {
    array: Untyped<'py>,
    element_type: ElementType,
    /// A copy, since Python code can reshape an array in place.
    shape: IxDyn,
}

impl Row<'_> {
    /// Marks it as holding the bits of a type that NumPy lacks.
    pub(super) fn standing_for(self, element_type: ElementType) -> Self {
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

    fn adopt(&mut self, numbers: Tensor<'static>) -> Result<Row<'py>> {
        self.read(give(self.0, numbers)?)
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
            batch.call_method1("fill", (give(py, fill)?.get_item(0)?,))?;
        }
        if !copy_packed(rows, batch.cast().map_err(PyErr::from)?) {
            for (index, row) in rows.iter().enumerate() {
                batch.set_item(row_index(py, index, row.shape.slice())?, &row.array)?;
            }
        }
        Ok(batch)
    }

    fn stack_alike(&mut self, nodes: &[Node<'py>]) -> Result<Option<Object<'py>>> {
        Ok(stack_tensors(nodes, false)?)
    }

    fn array(&mut self, tensor: Tensor<'static>) -> Result<Object<'py>> {
        Ok(give(self.0, tensor)?)
    }

    fn list(&mut self, entries: Vec<Object<'py>>) -> Result<Object<'py>> {
        Ok(PyList::new(self.0, entries)?.into_any())
    }

    fn padded(&mut self, data: Object<'py>, shapes: Object<'py>) -> Result<Object<'py>> {
        Ok(padded_type(self.0)?.call1((data, shapes))?)
    }
}

/// Has PyTorch stack its own tensors, since handing a small one to NumPy costs more than that.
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
        // PyTorch would convert them to a common type.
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

/// Copies each row as one run of bytes if all are such runs, as is usual, and tells whether they
/// were. NumPy's assignment takes any array, but costs more than copying a small one.
fn copy_packed(rows: &[Row<'_>], batch: &Untyped<'_>) -> bool {
    let dtype = batch.dtype();
    let Some((&count, most)) = batch.shape().split_first() else { return false };
    if dtype_of(&dtype).is_none() || !batch.is_c_contiguous() || count != rows.len() {
        return false;
    }
    let size = dtype.itemsize();
    let step = most.iter().product::<usize>() * size;
    let mut runs = Vec::with_capacity(rows.len());
    for Row { array, .. } in rows {
        let (shape, len) = (array.shape(), array.len() * size);
        let fits = shape.get(1..) == most.get(1..) && len <= step;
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
            // SAFETY: `rows` keeps each source alive, and it is one run of `len` bytes that hold no
            // objects. As in NumPy's own copies, which also let go of the interpreter's lock, no
            // other thread may resize or write to a source meanwhile. The batch is new, so nothing
            // else reaches it, and it has `step` bytes, which is at least `len`, for each run.
            unsafe {
                ptr::copy_nonoverlapping(source, target, len);
            }
        }
    };
    if rows.len() * step >= WORTH_DETACHING {
        batch.py().detach(copy);
    } else {
        copy();
    }
    true
}

/// Where an array's first element lies.
fn address(array: &Untyped<'_>) -> usize {
    #[expect(unsafe_code, reason = "only typed arrays tell it safely")]
    // SAFETY: the pointer is to the array object, which `array` keeps alive.
    unsafe { (*_PyArray_GET_ITEM_DATA(array.as_array_ptr())).data }.expose_provenance()
}
