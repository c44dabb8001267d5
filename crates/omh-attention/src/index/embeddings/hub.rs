//! Downloads a model from the Hugging Face hub, once.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use ureq::tls::{RootCerts, TlsConfig};

use super::model::FILES;
use crate::index::fault::Fault;

const ENDPOINT: &str = "https://huggingface.co";
const LARGEST_FILE: u64 = 2 << 30;
const PATIENCE: Duration = Duration::from_secs(20 * 60);

/// The folder that holds the model's files.
pub(super) fn fetch(
    model: &str,
    cache: &Path,
    env: &[(OsString, OsString)],
) -> Result<PathBuf, Fault> {
    let is_name = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    if !model.splitn(2, '/').all(is_name) {
        return Err("a model's name has the form OWNER/NAME".into());
    }
    let variable = |name: &str| {
        let found =
            env.iter().find(|(key, value)| key.eq_ignore_ascii_case(name) && !value.is_empty());
        found.and_then(|(_, value)| value.to_str())
    };
    let folder = cache.join(model.replace('/', "--"));
    for name in FILES.iter().filter(|name| !folder.join(name).exists()) {
        if variable("HF_HUB_OFFLINE").is_some_and(|value| value != "0") {
            return Err("it is not downloaded yet, and HF_HUB_OFFLINE is set".into());
        }
        let endpoint = variable("HF_ENDPOINT").unwrap_or(ENDPOINT).trim_end_matches('/');
        tracing::info!(model, name, "downloading");
        let mut request =
            agent(variable("HTTPS_PROXY"))?.get(format!("{endpoint}/{model}/resolve/main/{name}"));
        if let Some(token) = variable("HF_TOKEN") {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        let body =
            request.call().map_err(|cause| format!("downloading {name}: {cause}"))?.into_body();
        fs::create_dir_all(&folder)?;
        let mut partial = tempfile::NamedTempFile::new_in(&folder)?;
        io::copy(&mut body.into_with_config().limit(LARGEST_FILE).reader(), &mut partial)?;
        partial.as_file().sync_all()?;
        partial.persist(folder.join(name))?;
    }
    Ok(folder)
}

/// Trusts the system's certificates, as a company's proxy requires.
#[allow(
    deprecated,
    reason = "the alternative, aws-lc, is a large C library to build for three public files"
)]
fn agent(proxy: Option<&str>) -> Result<ureq::Agent, Fault> {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let config = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .proxy(proxy.map(ureq::Proxy::new).transpose()?)
        .timeout_connect(Some(Duration::from_secs(30)))
        .timeout_global(Some(PATIENCE));
    Ok(config.build().into())
}
