//! Downloads.

pub(crate) mod hub;
pub(crate) mod mirror;
mod transfer;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

use crate::error::Result;
use crate::progress;
use crate::store::Fingerprint;

pub(crate) fn is_url(text: &str) -> bool {
    text.starts_with("https://") || text.starts_with("http://")
}

pub(crate) fn is_md5(text: &str) -> bool {
    text.len() == 32 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Where in `downloads` the file of a URL is kept.
pub(crate) fn local_path(url: &str, downloads: &Path) -> PathBuf {
    let name = transfer::shown(url).rsplit('/').next().unwrap_or_default().to_owned();
    let name: String = name.chars().filter(|&c| c.is_ascii_alphanumeric() || "-_.".contains(c)).take(100).collect();
    let name = Some(name.trim_matches('.')).filter(|name| !name.is_empty()).unwrap_or("dictionary");
    downloads.join(&Fingerprint::of(&url).0[..12]).join(name)
}

/// Fetches a file unless it is here, and says whether it did. It stays as it is until a `refresh`, or another `md5`.
pub(crate) fn pinned(url: &str, path: &Path, md5: Option<&str>, refresh: bool) -> Result<bool> {
    let is_right = || md5.is_none_or(|md5| transfer::md5_of(path).is_ok_and(|found| found.eq_ignore_ascii_case(md5)));
    if !refresh && path.is_file() && is_right() {
        return Ok(false);
    }
    progress::note(format_args!("download: {}", transfer::shown(url)));
    transfer::file(&agent(), url, path, md5).map(|()| true)
}

/// An HTTP client that uses the system's certificates and proxies. It follows no redirect unless a request asks it to.
#[expect(deprecated, reason = "the alternative to ring, aws-lc, adds minutes to a clean build")]
fn agent() -> Agent {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let config = Agent::config_builder()
        .tls_config(tls.build())
        .user_agent(concat!("syngen-pipeline/", env!("CARGO_PKG_VERSION"), " (annotates PubMed)"))
        .http_status_as_error(false)
        .max_redirects(0)
        .timeout_connect(Some(Duration::from_secs(30)))
        .timeout_recv_response(Some(Duration::from_secs(300)))
        .timeout_recv_body(Some(Duration::from_secs(3600)));
    config.build().into()
}
