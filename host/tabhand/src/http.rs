//! The client for addresses that the user has configured.

#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange, but needs only a C compiler"
)]
pub fn client() -> reqwest::Result<reqwest::Client> {
    // It fails only when it has been installed before.
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder().build()
}
