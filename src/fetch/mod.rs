//! Downloads.

mod backoff;
mod client;
pub(crate) mod hub;
mod hub_settings;
pub(crate) mod mirror;
mod pinned;
mod transfer;

pub(crate) use client::{is_md5, is_url};
pub(crate) use pinned::{Download, local_path};
