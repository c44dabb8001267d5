//! What a confined job can reach: a loopback of its own, and some hosts through a proxy.

mod hosts;
mod proxy;
mod registries;
#[cfg(target_os = "linux")]
pub(crate) mod sockets;

use std::net::{Ipv4Addr, SocketAddr};

pub(crate) use hosts::urls;
pub use hosts::{HostPattern, InvalidHost};
pub(crate) use proxy::{Proxy, Upstream};
pub(crate) use registries::{is_public_registry, is_registry_variable, registries};

use crate::environment::Environment;

/// The addresses on the machine's loopback that `hosts` show to a job, each with the name by which
/// the machine knows it. A host without a port shows whatever listens there now.
pub(crate) fn shown(hosts: &[HostPattern]) -> Vec<(SocketAddr, String)> {
    let mut shown = Vec::new();
    for host in hosts {
        let Some(address) = host.loopback() else { continue };
        #[cfg(target_os = "linux")]
        let listening = || sockets::bound("tcp").into_iter().map(|it| it.0).collect();
        #[cfg(not(target_os = "linux"))]
        let listening = Vec::new;
        let ports: Vec<u16> = host.port.map_or_else(listening, |port| vec![port]);
        shown.extend(ports.into_iter().map(|port| ((address, port).into(), host.name.clone())));
    }
    shown.sort();
    shown.dedup_by_key(|it| it.0);
    shown
}

/// Sends the tools that a job runs to the proxy at `port`.
pub(crate) fn use_proxy(env: &mut Environment, port: u16, overrides_settings: bool) {
    const LOCAL: &str = "localhost,127.0.0.1,::1,0.0.0.0,.localhost";
    let url = format!("http://{}:{port}", Ipv4Addr::LOCALHOST);
    env.0.retain(|name, _| {
        let name = name.to_string_lossy().to_lowercase();
        !name.ends_with("_proxy") && !name.ends_with("_noproxy")
    });
    let usual = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"];
    // These are needed only against a system-wide file, and make pip ignore `NO_PROXY`.
    let own = ["PIP_PROXY", "npm_config_proxy", "npm_config_https_proxy", "CARGO_HTTP_PROXY"];
    let own = own.into_iter().filter(|_| overrides_settings);
    for name in usual.into_iter().chain(["YARN_HTTP_PROXY", "YARN_HTTPS_PROXY"]).chain(own) {
        env.set(name, &url);
    }
    ["NO_PROXY", "no_proxy"].into_iter().for_each(|name| env.set(name, LOCAL));
    env.set("NODE_USE_ENV_PROXY", "1");
    let java =
        ["http", "https"].map(|it| format!("-D{it}.proxyHost=127.0.0.1 -D{it}.proxyPort={port}"));
    env.append("GRADLE_OPTS", &java.join(" "));
    env.append("MAVEN_OPTS", &java.join(" "));
    env.append("MAVEN_OPTS", "-Daether.connector.http.useSystemProperties=true");
}
