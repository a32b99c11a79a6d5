//! The client for addresses that the user has configured.

pub fn client() -> reqwest::Result<reqwest::Client> {
    prepare_tls();
    reqwest::Client::builder().build()
}

/// Must come before any client is built.
#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange, but needs only a C compiler"
)]
pub fn prepare_tls() {
    // It fails only when it has been installed before.
    let _ = rustls::crypto::ring::default_provider().install_default();
}
