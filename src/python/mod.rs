//! `syngen_pipeline._native`, the compiled half of the Python package in `python/`.

mod arrow;
mod errors;
mod job;
mod process;
mod table;
mod tagger;

use pyo3::prelude::*;

// As in `main.rs`. On macOS, two copies of mimalloc in one process would share a slot of thread-local storage, and
// pyarrow brings one too.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<arrow::ArrowTable>()?;
    module.add_class::<tagger::Tagger>()?;
    module.add_function(wrap_pyfunction!(process::command, module)?)?;
    module.add_function(wrap_pyfunction!(process::run, module)?)?;
    module.add_function(wrap_pyfunction!(table::columns_to_read, module)?)?;
    module.add_function(wrap_pyfunction!(job::take_warnings, module)?)
}
