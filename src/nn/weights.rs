//! The floating-point tensors of a safetensors file or a PyTorch checkpoint.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use pytorch_reader::{DType, PytorchReader};
use safetensors::tensor::{Dtype, SafeTensors};

use crate::error::{AtPath, Error, Result};

pub(super) struct Weights {
    pub path: PathBuf,
    pub tensors: BTreeMap<String, (Vec<usize>, Vec<f32>)>,
}

impl Weights {
    /// A `.bin` file is PyTorch's, in its zip format or the one before. No code in its pickle is run.
    pub fn read(path: &Path) -> Result<Self> {
        let (file, mut start) = (File::open(path).at(path)?, Vec::new());
        (&file).take(32).read_to_end(&mut start).at(path)?;
        if start.starts_with(b"version https://git-lfs") {
            return Err(Error::file(
                path,
                "it is a Git LFS pointer, not the weights: run `git lfs pull` in its folder",
            ));
        }
        let mut weights = Self { path: path.to_owned(), tensors: BTreeMap::new() };
        match path.extension().is_some_and(|extension| extension == "bin") {
            true => weights.add_pytorch().map_err(|error| format!("not a whole PyTorch checkpoint ({error})")),
            false => weights.add_safetensors().map_err(|error| format!("not a whole safetensors file ({error})")),
        }
        .at(path)?;
        Ok(weights)
    }

    fn add_safetensors(&mut self) -> Result<(), Box<dyn std::error::Error>> {
        // The file is not memory-mapped, because overwriting a mapped file would end the process with SIGBUS.
        let bytes = std::fs::read(&self.path)?;
        for (name, view) in SafeTensors::deserialize(&bytes)?.iter() {
            self.add(name, view.shape(), view.dtype(), view.data());
        }
        Ok(())
    }

    fn add_pytorch(&mut self) -> Result<(), Box<dyn std::error::Error>> {
        for (name, tensor) in PytorchReader::new(&self.path)?.tensors() {
            let dtype = match tensor.dtype() {
                DType::F32 => Dtype::F32,
                DType::F16 => Dtype::F16,
                DType::BF16 => Dtype::BF16,
                _ => continue,
            };
            self.add(name, tensor.shape(), dtype, &tensor.read()?);
        }
        Ok(())
    }

    fn add(&mut self, name: &str, shape: &[usize], dtype: Dtype, bytes: &[u8]) {
        let halves = || bytes.as_chunks().0.iter().copied();
        let values = match dtype {
            Dtype::F32 => bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect(),
            Dtype::F16 => halves().map(|bytes| half::f16::from_le_bytes(bytes).to_f32()).collect(),
            Dtype::BF16 => halves().map(|bytes| half::bf16::from_le_bytes(bytes).to_f32()).collect(),
            _ => return,
        };
        self.tensors.insert(name.to_owned(), (shape.to_vec(), values));
    }

    pub fn take(&mut self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let cause = match self.tensors.remove(name) {
            Some((found, _)) if found != shape => {
                format!("the tensor {name} has the shape {found:?}, but the configuration needs {shape:?}")
            }
            Some((_, values)) if values.iter().fold(true, |so_far, value| so_far & value.is_finite()) => {
                return Ok(values);
            }
            Some(_) => format!("the tensor {name} holds a value that is not a finite number"),
            None => format!("the tensor {name} is missing, or is not of f32, f16 or bf16"),
        };
        Err(Error::file(&self.path, cause))
    }
}
