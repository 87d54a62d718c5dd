//! The pipeline file and `--set`, turned once into validated settings.

mod check;
mod defaults;
pub(crate) mod init;
mod inputs;
mod load;
mod pipeline;
mod schema;
mod slurm;
mod tree;

pub(crate) use load::Defaults;
pub(crate) use pipeline::Pipeline;
pub(crate) use slurm::Resources;

#[cfg(test)]
mod tests;
