//! The package registries: the public ones, and the mirrors that variables name.

use super::HostPattern;
use crate::environment::Environment;

const PUBLIC: &str = "\
    crates.io index.crates.io static.crates.io static.rust-lang.org \
    registry.npmjs.org registry.npmjs.com registry.yarnpkg.com repo.yarnpkg.com nodejs.org \
    jsr.io npm.jsr.io \
    pypi.org pypi.python.org files.pythonhosted.org releases.astral.sh \
    conda.anaconda.org repo.anaconda.com \
    proxy.golang.org sum.golang.org \
    repo.maven.apache.org repo1.maven.org \
    plugins.gradle.org plugins-artifacts.gradle.org services.gradle.org \
    rubygems.org index.rubygems.org api.nuget.org packagist.org repo.packagist.org \
    repo.hex.pm builds.hex.pm pub.dev hackage.haskell.org";

/// How the names begin of the variables through which package managers are configured.
const TOOLS: &str = "bun_ bundle_ cargo_ composer_ conda_ corepack_ goproxy gosumdb hex_ maven_ \
    mvnw_ npm_ nvm_ pdm_ pip_ pipenv_ pnpm_ poetry_ pub_ rustup_ uv_ yarn_";
/// What such a name holds if its value says where packages come from.
const SOURCES: &str =
    "channel find_links goproxy gosumdb hosted index mirror registr repo server disturl";

pub(crate) fn is_registry_variable(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    TOOLS.split(' ').any(|it| name.starts_with(it))
        && SOURCES.split(' ').any(|it| name.contains(it))
        && !name.starts_with("npm_package_")
        && !name.starts_with("cargo_pkg_")
}

pub(crate) fn is_public_registry(host: &HostPattern) -> bool {
    PUBLIC.split(' ').any(|name| name == host.name)
}

pub(crate) fn registries(env: &Environment) -> Vec<HostPattern> {
    let public = PUBLIC
        .split(' ')
        .flat_map(|name| [80, 443].map(|port| HostPattern { name: name.into(), port: Some(port) }));
    let named = env.texts().filter(|it| is_registry_variable(it.0));
    public.chain(named.flat_map(|it| HostPattern::in_text(it.1))).collect()
}
