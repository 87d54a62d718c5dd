//! Where tensors live and networks run.
//!
//! A network's weights are kept on the CPU. Each other device gets a copy when it is first needed, so saving and
//! loading never involve a device.

mod budget;
mod handle;
mod pool;
mod probe;
mod settings;

pub(super) use budget::Footprint;
pub(super) use handle::{Device, fixed_size, unpadded};
pub(crate) use pool::Devices;
pub(super) use pool::Replicas;
pub(crate) use settings::{Choice, DeviceSettings, Precision};
