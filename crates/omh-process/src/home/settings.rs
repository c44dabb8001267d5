//! The settings of git and the package managers, as a job gets them.

use std::path::{Path, PathBuf};

use super::Layout;
use crate::HostPattern;
use crate::network::{is_public_registry, urls};
use crate::secrets::is_secret_name;

/// Settings that may name a registry.
const OF_PACKAGES: &str = ".bundle/config .bunfig.toml .cargo/config .cargo/config.toml .condarc \
    .config/go/env .config/pdm/config.toml .config/pip/pip.conf .config/pnpm/config.yaml \
    .config/pypoetry/config.toml .config/uv/uv.toml .gemrc .gradle/init.gradle .m2/settings.xml \
    .npmrc .nuget/NuGet/NuGet.Config .pip/pip.conf .yarnrc .yarnrc.yml";
/// Those of the whole system, which a job reads where they are.
const OF_SYSTEM: &str = "/etc/pip.conf /etc/xdg/pip/pip.conf /etc/uv/uv.toml /etc/npmrc \
    /usr/etc/npmrc /usr/local/etc/npmrc /etc/maven/settings.xml /etc/gemrc /etc/conda/.condarc";
const OTHERS: &str = ".asdfrc .cache/pre-commit/db.db .config/git/attributes .config/git/config \
    .config/git/ignore .config/mise/config.toml .gitconfig .rustup/settings.toml .tool-versions";

const PNPM: &str = ".config/pnpm/rc";
/// See `move_in`. pnpm before version 11 takes variables only in a form that npm warns of.
const PNPM_OWN: &str = "\nstore-dir=${PNPM_HOME}/store\npackage-import-method=clone-or-copy\n";

/// How the keys end that say where a tool writes.
const PLACES: &[&str] =
    &["cache", "cachedir", "cachefolder", "globalfolder", "localrepository", "storedir"];
/// How those end that name something for it to read.
const INPUTS: &[&str] = &[
    "attributesfile",
    "cafile",
    "cafilepath",
    "cainfo",
    "capath",
    "cert",
    "directory",
    "excludesfile",
    "findlinks",
    "hookspath",
    "localregistry",
    "nodedir",
    "sslverify",
    "template",
];

#[derive(Default)]
pub(crate) struct Settings {
    /// Each file's path in a job's home, and its text there.
    pub(super) copies: Vec<(PathBuf, Vec<u8>)>,
    /// What they name to be read, and those that hide nothing, which a tool may find by itself.
    pub(super) readable: Vec<PathBuf>,
    pub(crate) registries: Vec<HostPattern>,
    /// The proxy that one of them names.
    pub(crate) proxy: Option<String>,
}

impl Settings {
    pub(super) fn read(layout: &Layout) -> Self {
        let mut settings = Self::default();
        for path in OF_SYSTEM.split_whitespace() {
            settings.sift(&std::fs::read_to_string(path).unwrap_or_default(), true, layout);
        }
        let of_packages = OF_PACKAGES.split_whitespace().chain([PNPM]).map(|it| (it.into(), true));
        let mut files: Vec<(String, bool)> =
            of_packages.chain(OTHERS.split_whitespace().map(|it| (it.into(), false))).collect();
        while let Some((name, names_registries)) = files.pop() {
            let Some(path) = layout.users(&name) else { continue };
            let original = std::fs::read(&path).ok().filter(|_| path.is_file());
            let mut copy = original.clone().map(|bytes| match String::from_utf8(bytes) {
                Ok(text) => {
                    let known =
                        |name: &String| settings.copies.iter().any(|it| it.0 == Path::new(name));
                    files.extend(
                        included(&text, &name).filter(|it| !known(it)).map(|it| (it, false)),
                    );
                    settings.sift(&text, names_registries, layout).into_bytes()
                }
                Err(other) => other.into_bytes(),
            });
            if copy.is_some() && copy == original {
                settings.readable.push(path);
            }
            if name == PNPM {
                copy.get_or_insert_default().extend(PNPM_OWN.as_bytes());
            }
            settings.copies.extend(copy.map(|it| (name.into(), it)));
        }
        settings
    }

    /// Notes what `text` names, and gives it without what a job must not have. The only secrets
    /// that stay are those for a private registry, without which nothing could be installed.
    fn sift(&mut self, text: &str, names_registries: bool, layout: &Layout) -> String {
        let (text, mut sources) = (&without_unused_servers(text), Vec::new());
        for line in uncommented(text).lines().filter(|_| names_registries) {
            let key = key_of(line);
            if !is_proxy(&key)
                && !is_secret_name(&key)
                && !line.contains("xmlns")
                && !line.contains(".xsd")
            {
                sources.extend(HostPattern::in_text(line));
            }
        }
        let private: Vec<_> = sources.iter().filter(|it| !is_public_registry(it)).collect();
        let mut kept = String::new();
        for line in text.split_inclusive('\n') {
            let (key, value) = (key_of(line), value_of(line));
            let letters = key.replace(|c: char| !c.is_ascii_alphabetic(), "");
            if is_proxy(&key) && !is_comment(line) && value.contains(':') {
                self.proxy.get_or_insert_with(|| value.to_owned());
            }
            if INPUTS.iter().any(|it| letters.ends_with(it))
                && (names_registries || letters != "directory")
            {
                let in_home = value.strip_prefix("~/").and_then(|it| layout.users(it));
                self.readable.extend(in_home.or(Some(value.into())).filter(|it| it.is_absolute()));
            }
            let is_for_private = match line.trim_start_matches(['"', ' ']).strip_prefix("//") {
                Some(address) => {
                    private.iter().any(|it| address.split(['/', ':']).next() == Some(&it.name))
                }
                None => !private.is_empty() && !is_comment(line),
            };
            let is_secret = is_secret_name(&key) && !value.is_empty() && !is_for_private;
            if is_secret
                || is_proxy(&key)
                || PLACES.iter().any(|it| letters.ends_with(it)) && value.contains('/')
            {
                continue;
            }
            let foreign = urls(line)
                .filter(|it| it.has_secret() && it.host().is_none_or(|it| !private.contains(&&it)));
            kept += &foreign
                .filter_map(|it| it.login)
                .fold(line.to_owned(), |line, it| line.replace(&format!("{it}@"), ""));
        }
        self.registries.extend(sources);
        kept
    }
}

/// The files in the home folder that git's settings at `name` bring in.
fn included<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = String> + 'a {
    let paths = text
        .lines()
        .filter(move |it| name.contains("git") && key_of(it) == "path" && !is_comment(it));
    paths.map(value_of).filter(|it| !it.starts_with('/') && !it.contains("..")).filter_map(
        move |path| {
            let beside = || Path::new(name).with_file_name(path).to_str().map(str::to_owned);
            path.strip_prefix("~/").map(str::to_owned).or_else(beside).filter(|it| it != name)
        },
    )
}

/// Maven's settings without the logins that none of their mirrors or repositories uses.
fn without_unused_servers(text: &str) -> String {
    let mut parts = text.split("<server>");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |kept, part| {
        let (server, rest) = part.split_once("</server>").unwrap_or((part, ""));
        let id = server.split_once("<id>").and_then(|it| it.1.split_once("</id>"));
        match id.is_some_and(|it| text.matches(&format!("<id>{}</id>", it.0)).count() > 1) {
            true => format!("{kept}<server>{part}"),
            false => kept + rest,
        }
    })
}

fn is_proxy(key: &str) -> bool {
    key.ends_with("proxy")
        && !["goproxy", "noproxy", "no_proxy", "no-proxy"].contains(&key)
        && !key.starts_with('<')
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with(['#', ';'])
}

fn uncommented(text: &str) -> String {
    let mut parts = text.split("<!--");
    let first = parts.next().unwrap_or_default().to_owned();
    let text = parts.fold(first, |text, it| text + it.split_once("-->").map_or("", |it| it.1));
    text.split_inclusive('\n').filter(|it| !is_comment(it)).collect()
}

/// A line's key and value, as INI, TOML, YAML and XML write them.
fn split(line: &str) -> (&str, &str) {
    let line = line.trim().trim_start_matches(['\u{feff}', '#', ';', ' ']);
    // npm and Yarn put a registry's address before the key.
    let line = match line.trim_start_matches('"').starts_with("//") {
        true => line.split_once("/:").map_or(line, |it| it.1),
        false => line,
    };
    let line = line.strip_prefix("<add key=").unwrap_or(line);
    let (key, value) = line.split_once(['=', ':', ' ', '>']).unwrap_or((line, ""));
    (key, value.trim_matches([' ', '\t', '=', '"', '\'']))
}

fn key_of(line: &str) -> String {
    split(line).0.trim_matches(['"', '\t']).to_lowercase()
}

fn value_of(line: &str) -> &str {
    split(line).1
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::environment::Environment;

    #[test]
    fn only_a_private_registry_keeps_its_secret() {
        // A line that starts with `-` goes.
        let rows = [
            ("-//registry.npmjs.org/:_authToken=SECRET\n-_auth = SECRET\nfund=false\n", ""),
            (
                "registry=https://mirror.test:8443/npm/\n//mirror.test:8443/npm/:_authToken=own\n\
                 -//npm.pkg.github.com/:_authToken=SECRET\n-cache=/home/pat/npm\n-; _auth=SECRET\n",
                "mirror.test:8443",
            ),
            (
                "[global]\r\nindex-url = http://u:p@mirror.test/simple\r\n-proxy = http://out.test:3128\r\n",
                "mirror.test:80",
            ),
            ("[registry]\n-token = \"SECRET\"\n# index = \"https://old.test\"\n", ""),
            ("-npmAuthToken: SECRET\nenableGlobalCache: true\n", ""),
            ("<!--\n<url>http://old.test</url> -->\n-<password>SECRET</password>\n", ""),
        ];
        let layout = Layout::of(&Environment::default());
        for (row, registries) in rows {
            let lines = || row.split_inclusive('\n');
            let text: String = lines().map(|it| it.trim_start_matches('-')).collect();
            let mut settings = Settings::default();
            let kept = settings.sift(&text, true, &layout);
            assert_eq!(kept, lines().filter(|it| !it.starts_with('-')).collect::<String>());
            assert_eq!(
                settings.registries.iter().map(ToString::to_string).collect::<String>(),
                registries
            );
            assert_eq!(settings.proxy.is_some(), row.contains("proxy"));
        }
        let maven = "<server><id>own</id>A</server><server><id>release</id>B</server>\
                     <mirror><id>own</id></mirror>";
        let kept = Settings::default().sift(maven, true, &layout);
        assert_eq!(kept, maven.replace("<server><id>release</id>B</server>", ""));
        let git =
            "[url \"https://SECRET@forge.test/\"]\n\textraHeader = Bearer SECRET\n\tname = Pat\n";
        let kept = Settings::default().sift(git, false, &layout);
        assert_eq!(kept, "[url \"https://forge.test/\"]\n\tname = Pat\n");
    }
}
