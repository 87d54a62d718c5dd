//! The run's devices, each with one thread that does all its work.
//!
//! Burn keeps a queue and a memory pool for each thread that uses a GPU. Other threads prepare
//! batches, and then wait for whichever device is free.

use std::sync::{Arc, OnceLock};

use crossbeam_channel::{Receiver, Sender, bounded};
use rayon::ThreadPool;

use super::{Device, Footprint, probe};
use crate::error::{Error, Result, catch_panic};
use crate::nn::params::Params;
use crate::nn::{Choice, DeviceSettings};
use crate::parallel;

/// The devices that networks run on. The default is the CPU alone, where each calling thread does its own work.
#[derive(Clone, Default)]
pub(crate) struct Devices(Option<Arc<Pool>>);

struct Pool {
    workers: Vec<(Device, ThreadPool)>,
    release: Sender<usize>,
    idle: Receiver<usize>,
    memory_gb: f64,
}

/// A device that is in use until this is dropped.
struct Lease<'a>(&'a Pool, usize);

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.0.release.send(self.1).expect("the pool holds both ends");
    }
}

impl Devices {
    /// Opens the devices, and also returns a line that describes them to the user.
    pub fn open(settings: &DeviceSettings) -> Result<(Self, String)> {
        let choice = Choice::join(&settings.name).map_err(Error::Usage)?;
        let (devices, line) = probe::choose(&choice, settings.precision)?;
        Ok((Self::of(devices, settings.memory_gb), line))
    }

    fn of(devices: Vec<Device>, memory_gb: f64) -> Self {
        let ((release, idle), threads) = (bounded(devices.len()), rayon::current_num_threads());
        let start = |(index, device)| {
            release.send(index).expect("there is room for all");
            let thread = parallel::pool(1);
            thread.install(|| probe::limit_threads(threads));
            (device, thread)
        };
        let workers: Vec<_> = devices.into_iter().enumerate().map(start).collect();
        Self((!workers.is_empty()).then(|| Arc::new(Pool { workers, release, idle, memory_gb })))
    }

    /// Makes `count` pretend devices that run the code for GPUs on the CPU, so that tests need no GPU.
    #[cfg(test)]
    pub(in crate::nn) fn portable(count: usize, is_half: bool) -> Self {
        Self::of(vec![Device { is_portable: true, is_half, ..Device::default() }; count], 64.0)
    }

    /// Returns the number of devices other than the CPU, which is 0 when networks run on the CPU.
    pub fn len(&self) -> usize {
        self.0.as_ref().map_or(0, |pool| pool.workers.len())
    }

    pub fn is_cpu(&self) -> bool {
        self.0.is_none()
    }

    /// Whether any of the devices scores in half precision.
    pub fn is_half(&self) -> bool {
        self.0.as_ref().is_some_and(|pool| pool.workers.iter().any(|(device, _)| device.is_half))
    }

    pub fn names(&self) -> Vec<String> {
        let names = |pool: &Arc<Pool>| pool.workers.iter().map(|(device, _)| device.name.to_string()).collect();
        self.0.as_ref().map_or_else(|| vec![Device::default().name.to_string()], names)
    }

    /// How many threads should prepare batches: one for each core, and one to wait on each device.
    pub fn worker_threads(&self) -> usize {
        rayon::current_num_threads() + self.len()
    }

    /// Returns how many f32 numbers fit in each device's memory budget, or `None` for the CPU.
    pub(in crate::nn) fn capacity(&self) -> Option<usize> {
        self.0.as_ref().map(|pool| (pool.memory_gb * f64::from(1 << 28)) as usize)
    }

    /// The word pieces in a batch that fits every device. `None` for the CPU.
    pub(in crate::nn) fn batch_pieces(&self, footprint: Footprint) -> Result<Option<usize>> {
        let Some(pool) = &self.0 else { return Ok(None) };
        let sizes = pool.workers.iter().map(|(device, _)| footprint.pieces(device, pool.memory_gb));
        Ok(sizes.collect::<Result<Vec<_>>>()?.into_iter().min())
    }

    /// Runs `work` on the first device that is free, and gives it that device's position.
    pub(in crate::nn) fn run<T: Send>(&self, work: impl FnOnce(usize, &Device) -> T + Send) -> T {
        let Some(pool) = &self.0 else { return work(0, &Device::default()) };
        let lease = Lease(pool, pool.idle.recv().expect("the pool holds both ends"));
        pool.run(lease.1, |device| work(lease.1, device))
    }

    /// Runs `work` on the first device. Training uses this, because its state stays on one device.
    pub(in crate::nn) fn run_on_first<T: Send>(&self, work: impl FnOnce(&Device) -> T + Send) -> T {
        match &self.0 {
            Some(pool) => pool.run(0, work),
            None => work(&Device::default()),
        }
    }
}

impl Pool {
    /// Runs `work` on a device's own thread. Burn panics if a device runs out of memory or is lost, so a panic is
    /// turned into an error that says what to do.
    fn run<T: Send>(&self, index: usize, work: impl FnOnce(&Device) -> T + Send) -> T {
        let (device, thread) = &self.workers[index];
        thread.install(|| catch_panic(|| Ok(work(device)))).unwrap_or_else(|error| match error {
            Error::Panic(cause) => Error::Failed(format!(
                "the device {} failed: {cause}\nIf it ran out of memory, lower `device.memory_gb` (now {}). \
                 Otherwise use `--device cpu`, and please report it",
                device.name, self.memory_gb
            ))
            .raise(),
            error => error.raise(),
        })
    }
}

/// A network's copies on the devices.
#[derive(Clone)]
pub(in crate::nn) struct Replicas {
    pub devices: Devices,
    copies: Arc<[OnceLock<Params>]>,
}

impl Replicas {
    pub fn new(devices: &Devices) -> Self {
        Self { devices: devices.clone(), copies: (0..devices.len()).map(|_| OnceLock::new()).collect() }
    }

    /// Runs `work` with a free device's copy of `params`, which must be the same in every call.
    pub fn run<T: Send>(&self, params: &Params, work: impl FnOnce(&Params) -> T + Send) -> T {
        if self.devices.is_cpu() {
            return work(params);
        }
        self.devices.run(|index, device| work(self.copies[index].get_or_init(|| params.on(device))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_devices_work_at_once() {
        let (devices, barrier) = (Devices::portable(2, false), std::sync::Barrier::new(2));
        let work = || devices.run(|index, _| (barrier.wait(), index).1);
        let used = std::thread::scope(|scope| [scope.spawn(work), scope.spawn(work)].map(|t| t.join().unwrap()));
        assert_eq!(used[0] + used[1], 1);
    }

    #[test]
    fn a_failed_device_gives_a_remedy_and_is_free_again() {
        let devices = Devices::portable(1, false);
        let error = catch_panic(|| devices.run(|_, _| -> Result<()> { panic!("no memory left") })).unwrap_err();
        assert!(error.to_string().starts_with("the device cpu failed: no memory left\nIf it ran out of memory, lower"));
        assert_eq!(devices.run(|index, _| index), 0);
    }
}
