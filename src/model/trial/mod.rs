//! A device's results beside the CPU's, and its rates, for `benches/gpu.py`.

mod invented;
mod parity;
mod rates;

use std::time::Duration;

pub(crate) use invented::Size;
use serde_json::{Value, json};

use super::device::Precision;
use super::source::Pooling;
use super::{Choice, DeviceSettings, Devices};
use crate::error::Result;

/// The differences are in full precision, then in half if the device has it. The rates are in the default.
pub(crate) fn run(choice: Choice, memory_gb: f64, size: Size, time: Duration) -> Result<Value> {
    let open = |precision| Devices::open(&DeviceSettings { name: vec![choice.clone()], memory_gb, precision });
    let (devices, description) = open(Precision::Auto)?;
    let mut scorers = vec![open(Precision::Full)?.0];
    scorers.extend(open(Precision::Half).ok().map(|(half, _)| half).filter(Devices::is_half));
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
