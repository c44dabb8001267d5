//! Choosing a confinement, and putting a job under it.

mod bubblewrap;
mod enclosure;
#[cfg(target_os = "linux")]
pub(crate) mod landlock;
mod rules;
mod seatbelt;
#[cfg(target_os = "linux")]
pub(crate) mod seccomp;
mod system;
mod trial;

use std::path::PathBuf;

pub(crate) use self::enclosure::{Enclosure, Machine};
pub(crate) use self::rules::Right;
pub(crate) use self::system::is_system;
use crate::environment::Environment;
use crate::{Confinement, Options, Sandbox};

/// A confinement that has been seen to work here.
#[derive(Clone, Debug)]
pub(crate) enum Mechanism {
    Bubblewrap(PathBuf),
    #[cfg(target_os = "linux")]
    Landlock,
    Seatbelt,
    None,
}

impl Mechanism {
    pub(crate) fn probe(options: &Options, env: &Environment) -> Self {
        if options.sandbox == Sandbox::Off {
            return Self::None;
        }
        let working = |confinement| match confinement {
            Confinement::Bubblewrap => bubblewrap::probe(env).map(Self::Bubblewrap),
            #[cfg(target_os = "linux")]
            Confinement::Landlock => landlock::probe().then_some(Self::Landlock),
            #[cfg(not(target_os = "linux"))]
            Confinement::Landlock => None,
            Confinement::Seatbelt => seatbelt::probe().then_some(Self::Seatbelt),
            Confinement::None => Some(Self::None),
        };
        options.prefer.into_iter().chain(Confinement::ALL).find_map(working).unwrap_or(Self::None)
    }

    pub(crate) fn confinement(&self) -> Confinement {
        match self {
            Self::Bubblewrap(_) => Confinement::Bubblewrap,
            #[cfg(target_os = "linux")]
            Self::Landlock => Confinement::Landlock,
            Self::Seatbelt => Confinement::Seatbelt,
            Self::None => Confinement::None,
        }
    }

    pub(crate) fn gaps(&self) -> Vec<&'static str> {
        match self {
            #[cfg(target_os = "linux")]
            Self::Landlock => landlock::gaps(),
            Self::Seatbelt => seatbelt::GAPS.into(),
            Self::Bubblewrap(_) | Self::None => Vec::new(),
        }
    }
}
