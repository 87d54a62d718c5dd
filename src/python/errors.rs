//! The crate's errors as the package's exceptions.

use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::{PyErr, import_exception};

use crate::error::Error;

import_exception!(syngen_pipeline._errors, UsageError);
import_exception!(syngen_pipeline._errors, InputError);
import_exception!(syngen_pipeline._errors, LockedError);
import_exception!(syngen_pipeline._errors, InternalError);

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        match error {
            Error::Usage(_) => UsageError::new_err(message),
            Error::Locked(_) => LockedError::new_err(message),
            Error::Stopped(_) => PyKeyboardInterrupt::new_err(message),
            Error::Panic(_) => InternalError::new_err(message),
            Error::File { .. }
            | Error::DamagedTable { .. }
            | Error::Newer { .. }
            | Error::Unreachable { .. }
            | Error::Failed(_) => InputError::new_err(message),
        }
    }
}
