//! Finds the devices that this build and this machine have. All code that depends on a Cargo feature is here.

use burn::tensor::DType;

use super::Device;
use super::settings::Backend;
use crate::error::{Error, Result, catch_panic};
use crate::nn::tensors::values;
use crate::nn::{Choice, Precision};
use crate::progress;

/// A device that has not been started yet.
struct Listed {
    burn: burn::tensor::Device,
    is_gpu: bool,
}

impl Backend {
    /// Returns the name of the back end's Cargo feature, and whether this build has it.
    fn feature(self) -> (&'static str, bool) {
        match self {
            Self::Cuda => ("cuda", cfg!(feature = "cuda")),
            Self::TchCuda | Self::TchCpu => ("tch", cfg!(feature = "tch")),
            Self::Metal => ("metal", cfg!(feature = "metal")),
            Self::Vulkan => ("vulkan", cfg!(feature = "vulkan")),
        }
    }

    fn remedy(self) -> &'static str {
        match self {
            Self::Cuda => "check that `nvidia-smi` lists the GPU, and that CUDA_VISIBLE_DEVICES does not hide it",
            Self::TchCuda => "check that `nvidia-smi` lists the GPU, and that libtorch is a CUDA build",
            Self::Metal => "Metal needs a Mac",
            Self::Vulkan => {
                "install the GPU's Vulkan driver and the Vulkan loader, and check that `vulkaninfo` lists it"
            }
            Self::TchCpu => "libtorch has one CPU device",
        }
    }

    /// Lists the back end's devices, GPUs first. The list is empty if the driver fails.
    fn list(self) -> Vec<Listed> {
        catch_panic(|| Ok(self.enumerate())).unwrap_or_default()
    }

    fn enumerate(self) -> Vec<Listed> {
        #[cfg(any(feature = "cuda", feature = "metal", feature = "tch", feature = "vulkan"))]
        let of_type = |kind: burn::tensor::DeviceType| {
            burn::tensor::Device::enumerate(kind).into_iter().map(|burn| Listed { burn, is_gpu: true })
        };
        match self {
            #[cfg(feature = "cuda")]
            Self::Cuda => of_type(burn::tensor::DeviceType::Cuda).collect(),
            #[cfg(feature = "metal")]
            Self::Metal => of_type(burn::tensor::DeviceType::Metal).collect(),
            #[cfg(feature = "vulkan")]
            Self::Vulkan => {
                let software = burn::tensor::Device::vulkan(burn::tensor::DeviceKind::Cpu);
                let all = of_type(burn::tensor::DeviceType::Vulkan);
                all.map(|Listed { burn, .. }| Listed { is_gpu: burn != software, burn }).collect()
            }
            #[cfg(feature = "tch")]
            Self::TchCuda => of_type(burn::tensor::DeviceType::LibTorch).collect(),
            #[cfg(feature = "tch")]
            #[expect(deprecated, reason = "burn prefers its own kernels, but libtorch's are the best tried on CUDA")]
            Self::TchCpu => vec![Listed { burn: burn::tensor::Device::libtorch(), is_gpu: false }],
            #[allow(unreachable_patterns, reason = "a build may have every feature")]
            _ => Vec::new(),
        }
    }
}

/// Opens the chosen devices, and returns them with a line that describes them. The list is empty for the CPU.
pub(super) fn choose(choice: &Choice, precision: Precision) -> Result<(Vec<Device>, String)> {
    let wanted = match choice {
        Choice::Cpu => return Ok((Vec::new(), "cpu".into())),
        Choice::Auto => return Ok(first_gpu(precision)),
        Choice::Tch if Backend::TchCuda.list().is_empty() => vec![(Backend::TchCpu, 0)],
        Choice::Tch => vec![(Backend::TchCuda, 0)],
        Choice::Numbered(wanted) => wanted.clone(),
    };
    let (devices, lines): (Vec<_>, Vec<_>) =
        wanted.into_iter().map(|(backend, number)| open(backend, number, precision)).collect::<Result<_>>()?;
    Ok((devices, lines.join(", ")))
}

fn first_gpu(precision: Precision) -> (Vec<Device>, String) {
    for backend in Backend::ALL.into_iter().filter(|backend| backend.list().first().is_some_and(|first| first.is_gpu)) {
        match open(backend, 0, precision) {
            Ok((device, line)) => return (vec![device], line),
            Err(error) => progress::warn(error),
        }
    }
    let has_backend = Backend::ALL.into_iter().any(|backend| backend.feature().1);
    let reason = if has_backend { "no usable GPU was found" } else { "this build has no GPU back end" };
    (Vec::new(), format!("cpu ({reason})"))
}

fn open(backend: Backend, number: usize, precision: Precision) -> Result<(Device, String)> {
    let name = Choice::Numbered(vec![(backend, number)]).to_string();
    if let (feature, false) = backend.feature() {
        return Err(Error::Usage(format!(
            "the device {name} is not compiled in: install again with `cargo install --features {feature}` \
             (see docs/gpu.md), or use `--device cpu`"
        )));
    }
    let failed = |cause: String| Error::Failed(format!("the device {name} {cause}, or use `--device cpu`"));
    let all = backend.list();
    let Listed { burn, is_gpu } = match all.len() {
        0 => return Err(failed(format!("was not found: {}", backend.remedy()))),
        count => all.into_iter().nth(number).ok_or_else(|| {
            failed(format!("was not found: the numbers go from 0 to {}. Name one of those", count - 1))
        })?,
    };
    let is_libtorch = matches!(backend, Backend::TchCpu | Backend::TchCuda);
    let mut device =
        Device { burn, name: name.as_str().into(), is_portable: true, is_libtorch, is_gpu, is_half: false };
    // Try a small calculation, because a driver may list a GPU that it cannot compile for. It includes an exponential,
    // which on CUDA also needs the toolkit.
    let start = || {
        let square = device.matrix(vec![0.0, 1.0, 1.0, 0.0], 2);
        let trace: f32 = values(square.clone().matmul(square).exp()).iter().step_by(3).sum();
        match (trace - 2.0 * std::f32::consts::E).abs() < 0.01 {
            true => Ok((device.burn.supports_dtype(DType::F16), model_name(&device.burn))),
            false => Err(Error::Failed("a small calculation came out wrong".into())),
        }
    };
    let (has_half, model) = catch_panic(start).map_err(|error| {
        let cause = if let Error::Panic(cause) = error { cause } else { error.to_string() };
        let toolkit = if backend == Backend::Cuda { ", install the CUDA toolkit and set CUDA_PATH" } else { "" };
        failed(format!("does not work ({cause}): update its driver{toolkit}"))
    })?;
    if precision == Precision::Half && !has_half {
        return Err(failed("has no half precision: set `device.precision` to full".into()));
    }
    device.is_half = precision == Precision::Half || precision == Precision::Auto && is_gpu && has_half;
    let facts = [
        model.as_deref(),
        (!is_gpu).then_some("not a GPU"),
        device.is_half.then_some("scoring in f16"),
        (!is_libtorch).then_some("the first batches take minutes, while kernels are compiled"),
    ];
    let facts: Vec<_> = facts.into_iter().flatten().collect();
    Ok((device, if facts.is_empty() { name } else { format!("{name} ({})", facts.join("; ")) }))
}

#[cfg(any(feature = "cuda", feature = "metal", feature = "vulkan"))]
fn model_name(device: &burn::tensor::Device) -> Option<String> {
    device.identity().map(|identity| identity.name)
}

#[cfg(not(any(feature = "cuda", feature = "metal", feature = "vulkan")))]
fn model_name(_: &burn::tensor::Device) -> Option<String> {
    None
}

/// libtorch has threads of its own, and would use every core.
pub(super) fn limit_threads(_threads: usize) {
    #[cfg(feature = "tch")]
    tch::set_num_threads(_threads as i32);
}
