//! A network's weights as one list of named matrices, and their safetensors files.

use std::ops::Index;
use std::path::Path;

use burn::tensor::Tensor;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand_distr::{Distribution, StandardNormal};
use safetensors::tensor::{Dtype, TensorView};

use super::device::Device;
use super::kernels::bfloat16_linear;
use super::tensors::matrix;
use super::weights::Weights;
use crate::error::{AtPath, Result};
use crate::store::atomic;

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

impl Param {
    pub fn len(&self) -> usize {
        self.tensor.dims().iter().product()
    }
}

#[derive(Clone, Default)]
pub(crate) struct Params {
    pub(super) list: Vec<Param>,
    pub(super) device: Device,
    /// Whether the CPU's matrix products may round their factors to bfloat16, where that is faster.
    pub(super) allows_bfloat16: bool,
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

    /// A copy on that device.
    pub(super) fn on(&self, device: &Device) -> Self {
        let copy = |param: &Param| Param { tensor: device.copy(&param.tensor), ..param.clone() };
        Self {
            list: self.list.iter().map(copy).collect(),
            device: device.clone(),
            allows_bfloat16: self.allows_bfloat16,
        }
    }

    /// How many numbers it holds.
    pub(super) fn size(&self) -> usize {
        self.list.iter().map(Param::len).sum()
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
pub(super) enum WeightSource {
    File(Weights),
    Random(Box<ChaCha8Rng>),
}

impl WeightSource {
    pub fn random(seed: u64) -> Self {
        Self::Random(Box::new(ChaCha8Rng::seed_from_u64(seed)))
    }

    /// Reads the named matrix from the file, or makes a random one with the standard deviation `deviation`.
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

/// x·W + b.
#[derive(Clone, Copy)]
pub(super) struct Linear {
    pub weight: ParamId,
    pub bias: ParamId,
}

impl Linear {
    pub fn new(
        params: &mut Params,
        source: &mut WeightSource,
        name: &str,
        shape: [usize; 2],
        role: Role,
    ) -> Result<Self> {
        let mut add = |part, shape, deviation| {
            let name = format!("{name}.{part}");
            source.take(&name, shape, deviation).map(|tensor| params.add(name, role, tensor))
        };
        Ok(Self { weight: add("weight", shape, (shape[0] as f32).powf(-0.5))?, bias: add("bias", [1, shape[1]], 0.0)? })
    }

    /// Applies the layer. The result has the precision of `x`.
    pub fn forward(self, params: &Params, x: Tensor<2>) -> Tensor<2> {
        let (weight, bias) = (&params[self.weight], &params[self.bias]);
        if params.device.is_portable {
            let [weight, bias] = [weight, bias].map(|tensor| tensor.clone().cast(x.dtype()));
            return x.matmul(weight) + bias;
        }
        let rounded = params.allows_bfloat16.then(|| bfloat16_linear(&x, weight, bias)).flatten();
        rounded.unwrap_or_else(|| x.matmul(weight.clone()) + bias.clone())
    }
}
