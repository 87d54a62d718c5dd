//! A network's weights as one list of named matrices, and their safetensors files.

use std::collections::BTreeMap;
use std::fs::File;
use std::ops::Index;
use std::path::{Path, PathBuf};

use burn::tensor::{Device, Int, Tensor, TensorData};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand_distr::{Distribution, StandardNormal};
use safetensors::tensor::{Dtype, SafeTensors, TensorView};

use super::kernels::coarse_linear;
use crate::error::{AtPath, Error, Result};
use crate::store::atomic;

pub(super) fn matrix(values: Vec<f32>, columns: usize) -> Tensor<2> {
    let rows = values.len() / columns;
    Tensor::from_data(TensorData::new(values, [rows, columns]), &Device::flex())
}

pub(super) fn indices(positions: impl IntoIterator<Item = usize>) -> Tensor<1, Int> {
    let positions: Vec<i32> = positions.into_iter().map(|position| position as i32).collect();
    let length = positions.len();
    Tensor::from_data(TensorData::new(positions, [length]), &Device::flex())
}

pub(super) fn values<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.into_data().try_into_vec().expect("all tensors are f32")
}

/// How training treats a matrix.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Frozen,
    Pretrained,
    /// Starts from random values, and so learns faster.
    New,
}

#[derive(Clone, Copy)]
pub(super) struct ParamId(usize);

#[derive(Clone)]
pub(super) struct Param {
    pub name: String,
    pub role: Role,
    pub tensor: Tensor<2>,
}

#[derive(Clone, Default)]
pub(crate) struct Params {
    pub(super) list: Vec<Param>,
    /// Whether matrix products may round their factors to half precision, where that is faster.
    pub(super) is_coarse: bool,
}

impl Index<ParamId> for Params {
    type Output = Tensor<2>;

    fn index(&self, id: ParamId) -> &Tensor<2> {
        &self.list[id.0].tensor
    }
}

impl Params {
    pub(super) fn add(&mut self, name: String, role: Role, tensor: Tensor<2>) -> ParamId {
        self.list.push(Param { name, role, tensor });
        ParamId(self.list.len() - 1)
    }

    pub(super) fn save(&self, path: &Path) -> Result<()> {
        let data: Vec<_> = self.list.iter().map(|param| param.tensor.to_data()).collect();
        let views = self.list.iter().zip(&data).map(|(param, data)| {
            TensorView::new(Dtype::F32, param.tensor.dims().to_vec(), data.as_bytes()).map(|view| (&param.name, view))
        });
        let bytes = safetensors::serialize(views.collect::<Result<Vec<_>, _>>().at(path)?, None).at(path)?;
        atomic::write(path, &bytes)
    }
}

/// Where a network under construction gets its matrices.
pub(super) enum Source {
    File(Weights),
    Random(Box<ChaCha8Rng>),
}

impl Source {
    pub fn random(seed: u64) -> Self {
        Self::Random(Box::new(ChaCha8Rng::seed_from_u64(seed)))
    }

    /// `deviation` is that of the values of a new matrix.
    pub fn take(&mut self, name: &str, [rows, columns]: [usize; 2], deviation: f32) -> Result<Tensor<2>> {
        let values = match self {
            Self::File(weights) => weights.take(name, &[rows, columns])?,
            Self::Random(rng) => {
                StandardNormal.sample_iter(rng).take(rows * columns).map(|value: f32| value * deviation).collect()
            }
        };
        Ok(matrix(values, columns))
    }
}

/// The floating-point tensors of a safetensors file.
pub(super) struct Weights {
    pub path: PathBuf,
    pub tensors: BTreeMap<String, (Vec<usize>, Vec<f32>)>,
}

impl Weights {
    pub fn read(path: &Path) -> Result<Self> {
        // SAFETY: weight files are replaced by renaming, never written in place, and the map ends with this function.
        let bytes = unsafe { memmap2::Mmap::map(&File::open(path).at(path)?) }.at(path)?;
        let file = SafeTensors::deserialize(&bytes).map_err(|error| format!("not a whole safetensors file ({error})"));
        let mut tensors = BTreeMap::new();
        for (name, view) in file.at(path)?.iter() {
            let halves = || view.data().as_chunks().0.iter().copied();
            let values = match view.dtype() {
                Dtype::F32 => view.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect(),
                Dtype::F16 => halves().map(|bytes| half::f16::from_le_bytes(bytes).to_f32()).collect(),
                Dtype::BF16 => halves().map(|bytes| half::bf16::from_le_bytes(bytes).to_f32()).collect(),
                _ => continue,
            };
            tensors.insert(name.to_owned(), (view.shape().to_vec(), values));
        }
        Ok(Self { path: path.to_owned(), tensors })
    }

    pub fn take(&mut self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let cause = match self.tensors.remove(name) {
            Some((found, values)) if found == shape => return Ok(values),
            Some((found, _)) => {
                format!("the tensor {name} has the shape {found:?}, but the configuration needs {shape:?}")
            }
            None => format!("the tensor {name} is missing"),
        };
        Err(Error::file(&self.path, cause))
    }
}

/// x·W + b.
#[derive(Clone, Copy)]
pub(super) struct Linear {
    pub weight: ParamId,
    pub bias: ParamId,
}

impl Linear {
    pub fn new(params: &mut Params, source: &mut Source, name: &str, shape: [usize; 2], role: Role) -> Result<Self> {
        let mut add = |part, shape, deviation| {
            let name = format!("{name}.{part}");
            source.take(&name, shape, deviation).map(|tensor| params.add(name, role, tensor))
        };
        Ok(Self { weight: add("weight", shape, (shape[0] as f32).powf(-0.5))?, bias: add("bias", [1, shape[1]], 0.0)? })
    }

    pub fn forward(self, params: &Params, x: Tensor<2>) -> Tensor<2> {
        let (weight, bias) = (&params[self.weight], &params[self.bias]);
        let coarse = params.is_coarse.then(|| coarse_linear(&x, weight, bias)).flatten();
        coarse.unwrap_or_else(|| x.matmul(weight.clone()) + bias.clone())
    }
}
