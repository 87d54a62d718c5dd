//! The HTTP client, and the forms of URLs and checksums.

use std::sync::Arc;
use std::time::Duration;

use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

pub(crate) fn is_url(text: &str) -> bool {
    text.starts_with("https://") || text.starts_with("http://")
}

pub(crate) fn is_md5(text: &str) -> bool {
    text.len() == 32 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// An HTTP client that uses the system's certificates and proxies. It follows no redirect unless a request asks it to.
#[expect(deprecated, reason = "the alternative to ring, aws-lc, adds minutes to a clean build")]
pub(super) fn agent() -> Agent {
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

/// The URL without a query or a password, for messages.
pub(super) fn shown(url: &str) -> String {
    let (scheme, rest) = url.split(['?', '#']).next().unwrap_or(url).split_once("://").unwrap_or(("", url));
    let host = rest.split('/').next().unwrap_or(rest).rfind('@').map_or(0, |at| at + 1);
    format!("{scheme}://{}", &rest[host..])
}

#[cfg(test)]
mod tests {
    #[test]
    fn messages_show_no_secret() {
        assert_eq!(super::shown("https://me:secret@example.org/a@b.tsv?key=secret"), "https://example.org/a@b.tsv");
    }
}
