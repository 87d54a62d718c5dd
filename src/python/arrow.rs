//! Arrow tables to and from Python, by the Arrow PyCapsule interface.

use std::ffi::CStr;

use arrow_array::cast::AsArray;
use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::types::{Float32Type, Int32Type};
use arrow_array::{Array, RecordBatch, RecordBatchIterator, RecordBatchReader};
use arrow_schema::{ArrowError, DataType, SchemaRef};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyList, PyTuple};

use crate::error::{Error, catch_panic};

const STREAM: &CStr = c"arrow_array_stream";

/// A table that any library of Arrow can read without a copy.
#[pyclass(frozen, module = "syngen_pipeline._native")]
pub(super) struct ArrowTable {
    pub schema: SchemaRef,
    pub batches: Vec<RecordBatch>,
}

impl ArrowTable {
    pub fn import(table: &Bound<PyAny>) -> PyResult<Self> {
        let capsule = table.call_method0("__arrow_c_stream__")?;
        let pointer = capsule.cast::<PyCapsule>()?.pointer_checked(Some(STREAM))?;
        // SAFETY: a capsule of this name holds such a stream. It is left released, as the interface asks.
        let stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer.cast().as_ptr()) };
        let unreadable = |error: ArrowError| Error::Failed(format!("cannot read the table: {error}"));
        let mut reader = RecordBatchStreamReader::try_new(stream).map_err(unreadable)?;
        let (py, schema, mut batches) = (table.py(), reader.schema(), Vec::new());
        while let Some(batch) = py.detach(|| catch_panic(|| Ok(reader.next())))? {
            batches.push(batch.map_err(unreadable)?);
            py.check_signals()?;
        }
        Ok(Self { schema, batches })
    }
}

#[pymethods]
impl ArrowTable {
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        // The interface leaves a cast to the reader.
        drop(requested_schema);
        let reader = RecordBatchIterator::new(self.batches.clone().into_iter().map(Ok), self.schema.clone());
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(reader)), STREAM)
    }

    /// The rows as tuples of Python values.
    fn rows<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyTuple>>> {
        let tuple = |(batch, row): (&RecordBatch, usize)| {
            let cells = batch.columns().iter().map(|column| value(py, column, row));
            PyTuple::new(py, cells.collect::<PyResult<Vec<_>>>()?)
        };
        self.batches.iter().flat_map(|batch| (0..batch.num_rows()).map(move |row| (batch, row))).map(tuple).collect()
    }
}

/// A cell of one of the types that `mentions` has.
fn value<'py>(py: Python<'py>, column: &dyn Array, row: usize) -> PyResult<Bound<'py, PyAny>> {
    match column.data_type() {
        _ if column.is_null(row) => Ok(py.None().into_bound(py)),
        DataType::Utf8 => column.as_string::<i32>().value(row).into_bound_py_any(py),
        DataType::Int32 => column.as_primitive::<Int32Type>().value(row).into_bound_py_any(py),
        DataType::Float32 => column.as_primitive::<Float32Type>().value(row).into_bound_py_any(py),
        DataType::Boolean => column.as_boolean().value(row).into_bound_py_any(py),
        DataType::List(_) => {
            let items = column.as_list::<i32>().value(row);
            let items = (0..items.len()).map(|at| value(py, &items, at)).collect::<PyResult<Vec<_>>>()?;
            Ok(PyList::new(py, items)?.into_any())
        }
        other => Err(Error::Panic(format!("no Python value for {other}")).into()),
    }
}
