//! Downloads.

mod client;
pub(crate) mod hub;
pub(crate) mod mirror;
mod pinned;
mod transfer;

pub(crate) use client::{is_md5, is_url};
pub(crate) use pinned::{local_path, pinned};
