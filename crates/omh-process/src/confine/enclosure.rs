//! All that confines one job: its files, its home and its network.

use std::fs::{self, Permissions};
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::os::fd::OwnedFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::rules::{Right, Rules, resolve};
use super::{Mechanism, bubblewrap, seatbelt, system};
use crate::environment::Environment;
use crate::folders::remove_all;
use crate::helper::Login;
use crate::helper::protocol::{Plan, own_program};
use crate::home::{self, Needs};
use crate::network::{self, Proxy, Upstream};
use crate::{Access, Allowed, HostPattern, Provision};

/// A socket's path has 108 bytes, and tests make theirs some folders deep in the temporary one.
const LONGEST_TEMP: usize = 40;

/// What all of a launcher's sandboxes share.
pub(crate) struct Machine {
    needs: Needs,
    /// The system, without the user's home folder.
    rules: Rules,
    registries: Vec<HostPattern>,
    upstream: Arc<Upstream>,
    temp: PathBuf,
}

impl Machine {
    pub(crate) fn survey(env: &Environment) -> Self {
        let (needs, mut rules) = (Needs::find(env), Rules::default());
        system::FOLDERS.iter().for_each(|it| rules.read(it.as_ref()));
        system::roots_secrets().iter().for_each(|it| rules.hide(it));
        needs.layout.home().into_iter().for_each(|it| rules.hide(it));
        let registries = [network::registries(env), needs.settings.registries.clone()].concat();
        let upstream = Arc::new(Upstream::of(env, needs.settings.proxy.as_deref()));
        let is_usable = |it: &PathBuf| {
            it.is_dir()
                && (it.as_os_str().len() <= LONGEST_TEMP || tempfile::tempfile_in("/tmp").is_err())
        };
        let temp = env.path("TMPDIR").filter(is_usable).unwrap_or_else(|| "/tmp".into());
        Self { needs, rules, registries, upstream, temp }
    }

    /// Takes out of `env` what leads into the user's home folder, unless a job may write all of it.
    pub(crate) fn move_in(&self, env: &mut Environment, enclosure: &Enclosure, allowed: &Allowed) {
        let is_open = |home: &Path| allowed.write.iter().any(|it| home.starts_with(it));
        if !self.needs.layout.home().is_some_and(is_open) {
            home::move_in(env, &enclosure.home);
        }
        env.set("TMPDIR", enclosure.folder.join("t"));
    }
}

/// One job's sandbox, for as long as the job runs.
pub(crate) struct Enclosure {
    /// Holds its temporary folders.
    folder: PathBuf,
    home: PathBuf,
    pub(crate) proxy: Option<Proxy>,
    /// Where each of the listeners leads that the job makes as it starts.
    routes: Vec<Option<HostPattern>>,
}

impl Enclosure {
    pub(crate) fn new(machine: &Machine, access: &Access, dir: &Path) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        builder.prefix("omh-").permissions(Permissions::from_mode(0o700));
        let folder = builder.tempdir_in(resolve(&machine.temp).0)?.keep();
        let home = access.home.as_ref().map_or(folder.join("home"), |it| dir.join(it));
        let enclosure = Self { folder, home, proxy: None, routes: Vec::new() };
        remove_all(&enclosure.home)?;
        fs::create_dir_all(&enclosure.home)?;
        fs::set_permissions(&enclosure.home, Permissions::from_mode(0o700))?;
        ["t", "tmp", "shm"]
            .into_iter()
            .try_for_each(|it| fs::create_dir(enclosure.folder.join(it)))?;
        Ok(enclosure)
    }

    /// Changes `plan` so that its job runs in this sandbox.
    pub(crate) fn enclose(
        &mut self,
        plan: &mut Plan,
        (mechanism, machine): (&Mechanism, &Machine),
        access: &Access,
        allowed: &Allowed,
    ) -> io::Result<()> {
        let dir = PathBuf::from(&plan.job.dir);
        let cache = access.cache.as_ref().map_or(self.folder.join("cache"), |it| dir.join(it));
        let own = [self.home.clone(), cache.clone(), self.folder.join("t")];
        let rules = rules(machine, access, allowed, &dir, &own)?;
        (plan.job.home, plan.job.entries) =
            (self.home.clone(), machine.needs.entries(access, allowed, &cache));
        plan.job.entries.extend(home::profiles(&plan.job.env));
        for (name, provision) in &access.provisions {
            if let Provision::Login(path) = provision {
                let given = plan.job.entries.iter().find_map(|it| match &it.1 {
                    home::Content::File(bytes) if it.0 == *name => Some(bytes.clone()),
                    _ => None,
                });
                plan.logins.extend(given.map(|it| Login::new(name.clone(), resolve(path).0, it)));
            }
        }
        plan.temporary = Some(self.folder.clone());
        plan.disposable.extend([self.home.clone(), cache, self.folder.clone()]);

        let hosts = [&machine.registries[..], &access.hosts, &allowed.hosts].concat();
        let is_open = hosts.iter().any(HostPattern::is_everything);
        let (shown, mut port) = (network::shown(&hosts), 0);
        if !is_open {
            let mut proxy = Proxy::new(hosts, access.unreported.clone(), machine.upstream.clone());
            if let Mechanism::Bubblewrap(_) = mechanism {
                let is_free = |port: &u16| shown.iter().all(|it| it.0.port() != *port);
                port = (bubblewrap::PROXY_PORT..).find(is_free).unwrap_or_default();
                plan.job.listeners.push((Ipv4Addr::LOCALHOST, port).into());
                self.routes.push(None);
                for (address, name) in &shown {
                    plan.job.listeners.push(*address);
                    self.routes
                        .push(Some(HostPattern { name: name.clone(), port: Some(address.port()) }));
                }
            } else {
                let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
                port = listener.local_addr()?.port();
                proxy.serve(listener, None)?;
            }
            network::use_proxy(&mut plan.job.env, port, machine.needs.settings.proxy.is_some());
            self.proxy = Some(proxy);
        }
        let ports = (!is_open)
            .then(|| shown.iter().map(|it| it.0.port()).chain([port]).collect::<Vec<_>>());
        match mechanism {
            Mechanism::Bubblewrap(bwrap) => {
                plan.wrapper = bubblewrap::command(bwrap, &rules, &self.folder, ports.as_deref());
            }
            #[cfg(target_os = "linux")]
            Mechanism::Landlock => super::landlock::enclose(plan, &rules, ports),
            Mechanism::Seatbelt => plan.wrapper = seatbelt::command(&rules, ports.is_none()),
            Mechanism::None => {}
        }
        plan.is_confined = true;
        Ok(())
    }

    /// Serves the `listeners` that the job has made on its own loopback.
    pub(crate) fn connect(&mut self, listeners: Vec<OwnedFd>) -> io::Result<()> {
        let Some(proxy) = &mut self.proxy else { return Ok(()) };
        let mut routes = listeners.into_iter().zip(self.routes.drain(..));
        routes.try_for_each(|(listener, to)| proxy.serve(listener.into(), to))
    }
}

impl Drop for Enclosure {
    /// The keeper has done this already, unless the job never started.
    fn drop(&mut self) {
        let _ = remove_all(&self.folder);
    }
}

fn rules(
    machine: &Machine,
    access: &Access,
    allowed: &Allowed,
    dir: &Path,
    own: &[PathBuf],
) -> io::Result<Rules> {
    let anchored = |paths: &[PathBuf]| paths.iter().map(|it| dir.join(it)).collect::<Vec<_>>();
    let (hidden, protected) = (anchored(&access.hidden), anchored(&access.protected));
    let real = |paths: &[PathBuf]| paths.iter().map(|it| resolve(it).0).collect::<Vec<_>>();
    let kept = [real(&hidden), real(&protected)].concat();
    let mut rules = machine.rules.clone();
    hidden.iter().for_each(|it| rules.hide(it));

    // A variable such as PYTHONPATH may name the checkout, which is no tool.
    let mut tools = machine.needs.readable(access);
    tools.retain(|it| !kept.contains(&resolve(it).0));
    let own_program = own_program().canonicalize().ok();
    let mut readable =
        [tools, anchored(&access.readable), own_program.into_iter().collect(), vec![dir.into()]]
            .concat();
    readable.sort();
    readable.iter().for_each(|it| rules.read(it));

    let mut write = allowed.write.clone();
    write.sort();
    for path in &write {
        let is_kept = kept.iter().any(|it| resolve(path).0.starts_with(it));
        rules.allow(path, if is_kept { Right::Read } else { Right::Write })?;
    }
    allowed.read.iter().try_for_each(|it| rules.allow(it, Right::Read))?;
    for path in &hidden {
        if rules.right(&resolve(path).0) == Right::Write {
            rules.set(path, Right::Read)?;
        }
    }
    let writable = [anchored(&access.writable), own.into()].concat();
    let mut exact: Vec<_> = writable.iter().map(|it| (resolve(it).0, false, it)).collect();
    exact.extend(protected.iter().map(|it| (resolve(it).0, true, it)));
    // Parents come first, and protection comes last.
    exact.sort();
    for (_, is_protected, path) in exact {
        rules.set(path, if is_protected { Right::Read } else { Right::Write })?;
    }
    Ok(rules)
}
