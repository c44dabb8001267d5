//! The flags that widen or narrow what roles and checks have.

use omh_core::{Manifest, SandboxPolicy, Size};

use crate::values::{filled, word};

#[derive(clap::Args)]
#[command(next_help_heading = "Confinement")]
pub(crate) struct SandboxArgs {
    /// Let roles and checks read this path
    #[arg(long, value_name = "PATH", value_parser = filled)]
    allow_read: Vec<String>,
    /// Let them read and write this path
    #[arg(long, value_name = "PATH", value_parser = filled)]
    allow_write: Vec<String>,
    /// Give them this variable, though it looks like a secret
    #[arg(long, value_name = "NAME", value_parser = filled, value_delimiter = ',')]
    allow_env: Vec<String>,
    /// Let them reach this host; 127.0.0.1:PORT is a port of this machine, and * is everything
    #[arg(long, value_name = "HOST[:PORT]", value_parser = filled, value_delimiter = ',')]
    allow_host: Vec<String>,
    /// The most memory for one of them, such as 300M [default: half of the machine's]
    #[arg(long, value_name = "SIZE", overrides_with = "max_memory")]
    max_memory: Option<Size>,
    /// The most processes and threads for one of them [default: 4096]
    #[arg(long, value_name = "N", overrides_with = "max_processes", value_parser = clap::value_parser!(u64).range(1..))]
    max_processes: Option<u64>,
    /// The most that one of them may write [default: half of the free space, up to 50G]
    #[arg(long, value_name = "SIZE", overrides_with = "max_disk")]
    max_disk: Option<Size>,
    /// off runs them with all your rights [default: default]
    #[arg(long, value_name = "default|off", overrides_with = "sandbox", value_parser = word::<SandboxPolicy>)]
    sandbox: Option<SandboxPolicy>,
}

impl SandboxArgs {
    pub(crate) fn add_to(&self, settings: &mut Manifest) {
        let given = |list: &Vec<String>| Some(list.clone()).filter(|it| !it.is_empty());
        (settings.allow_read, settings.allow_write) =
            (given(&self.allow_read), given(&self.allow_write));
        (settings.allow_env, settings.allow_host) =
            (given(&self.allow_env), given(&self.allow_host));
        (settings.max_memory, settings.max_disk) = (self.max_memory, self.max_disk);
        (settings.max_processes, settings.sandbox) = (self.max_processes, self.sandbox);
    }
}
