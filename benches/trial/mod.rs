//! A device's results beside the CPU's, and its rates, for `benches/gpu.py`.

mod invented;
mod parity;
mod rates;

use std::time::Duration;

pub(crate) use invented::Size;
use serde_json::{Value, json};

use super::pretrained::Pooling;
use super::{DeviceSettings, Devices, Precision};
use crate::error::Result;

/// Compares the device with the CPU, and times it unless `time` is zero. Results are compared in full precision, and
/// then in half precision if the device has it and the settings allow it.
pub(crate) fn run(settings: &DeviceSettings, size: Size, time: Duration) -> Result<Value> {
    let (devices, description) = Devices::open(settings)?;
    let open = |precision| Devices::open(&DeviceSettings { precision, ..settings.clone() }).map(|(devices, _)| devices);
    let mut scorers = vec![open(Precision::Full)?];
    if settings.precision != Precision::Full {
        scorers.extend(open(Precision::Half).ok().filter(Devices::is_half));
    }
    let parity = parity::check(&devices, &scorers, size)?;
    drop(scorers);
    Ok(json!({
        "devices": devices.names(),
        "description": description,
        "half": devices.is_half(),
        "threads": rayon::current_num_threads(),
        "encoder": invented::encoder(size, Pooling::Cls, &devices)?.config.bert,
        "parity": parity,
        "rates": (!time.is_zero()).then(|| rates::measure(&devices, size, time)).transpose()?,
    }))
}
