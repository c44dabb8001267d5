//! Three workers in their own network namespaces, while processes are killed and links are cut.

use std::thread::sleep;
use std::time::Duration;

use super::team::Temporal;
use crate::world::{OMH, Running, World};

/// How many tasks an ordinary test run takes. `OMH_SOAK_TASKS` sets another number.
const SAMPLE: usize = 9;
const WORKERS: usize = 3;
const HUB: &str = "10.77.0.1";

/// Namespace 0 has the server, the remote and the run, and a bridge to the others.
struct Network {
    shell: World,
    name: String,
}

impl Network {
    fn new() -> Self {
        let (shell, name) = (World::bare(), format!("omh{}-", std::process::id()));
        shell.install("ip");
        let network = Self { shell, name };
        network.shell.sh(&format!(
            "n={}; ip netns add ${{n}}0; ip -n ${{n}}0 link set lo up
            ip -n ${{n}}0 link add hub type bridge; ip -n ${{n}}0 addr add {HUB}/24 dev hub
            ip -n ${{n}}0 link set hub address 02:00:00:00:00:01 up
            for i in 1 2 3; do
                ip netns add $n$i; ip -n $n$i link set lo up
                ip -n ${{n}}0 link add to$i type veth peer name out netns $n$i
                ip -n ${{n}}0 link set to$i master hub up
                ip -n $n$i addr add 10.77.0.1$i/24 dev out; ip -n $n$i link set out up
            done",
            network.name
        ));
        network
    }

    fn enter(&self, place: usize) -> Vec<String> {
        let ip = self.shell.root.join("bin/ip").display().to_string();
        vec![ip, "netns".into(), "exec".into(), format!("{}{place}", self.name)]
    }

    fn spawn(&self, place: usize, world: &World, line: &[&str]) -> Running {
        let enter = self.enter(place);
        world.spawn_program(&[&enter.iter().map(String::as_str).collect::<Vec<_>>(), line].concat())
    }

    fn set_link(&self, place: usize, state: &str) {
        self.shell.sh(&format!("ip -n {}0 link set to{place} {state}", self.name));
    }
}

impl Drop for Network {
    fn drop(&mut self) {
        let script = format!("for i in 0 1 2 3; do ip netns delete {}$i; done", self.name);
        let _ = self.shell.command("/bin/sh").args(["-c", &script]).output();
    }
}

#[test]
#[ignore = "needs Temporal, and root for network namespaces"]
fn every_task_lands_exactly_once_through_kills_and_cut_links() {
    let tasks = std::env::var("OMH_SOAK_TASKS").map_or(SAMPLE, |it| it.parse().unwrap());
    let (network, address) = (Network::new(), format!("{HUB}:7233"));
    let mut server = Temporal::at(address.clone(), network.enter(0));
    let (forge, world, url) = (World::bare(), World::with(&[]), format!("git://{HUB}/project.git"));
    forge.sh("git init -q --bare -b main project.git");
    let daemon = format!("{}/git-daemon", forge.sh("git --exec-path"));
    let flags = ["--verbose", "--base-path=.", "--export-all", "--enable=receive-pack"];
    let mut daemon = network.spawn(0, &forge, &[&[daemon.as_str()], &flags[..]].concat());
    daemon.wait_for("Ready");
    world.sh(&format!("git remote add origin {url}"));
    let init = [OMH, "init", "--remote", "origin", "--check", "! grep wrong ./*.txt"];
    network.spawn(0, &world, &init).finish().exits(0);
    world.write("../state/config.yaml", "timeouts:\n  worker: 5s\n");
    let mut titles: Vec<_> = (0..tasks).map(|it| format!("t{it}")).collect();
    titles.iter().for_each(|it| _ = world.small_task(it));

    let machines = [1, 2, 3].map(|place| {
        let machine = World::bare();
        network.spawn(place, &machine, &["git", "clone", "-q", &url, "."]).finish().exits(0);
        machine.play(
            "executor",
            r#"sleep 3; case "$title $attempt" in *3\ 1) echo wrong ;; *) echo "$title" ;; esac >"$title.txt"
            echo "$title $attempt" >>"$dir/finished""#,
        );
        machine
    });
    let work =
        |at: usize| network.spawn(at + 1, &machines[at], &[OMH, "worker", "--temporal", &address]);
    let start_run = || {
        let line = [OMH, "run", "--json", "--temporal", &address, "--max-rounds", "10000"];
        network.spawn(0, &world, &line)
    };
    let (mut workers, mut run) = ([0, 1, 2].map(|it| Some(work(it))), start_run());
    let (mut random, mut harms) = (fastrand::Rng::with_seed(23), [0; 4]);
    for step in 0.. {
        assert!(step < 10 * tasks, "it makes no progress:\n{}", run.stderr());
        sleep(Duration::from_millis(random.u64(3000..7000)));
        if run.child.try_wait().unwrap().is_some() {
            break;
        }
        // Every kind comes once before chance takes over.
        let harm = if step < 4 { step } else { [0, 0, 1, 1, 2, 2, 3][random.usize(..7)] };
        let at = random.usize(..WORKERS);
        harms[harm] += 1;
        match harm {
            0 => {
                workers[at] = None;
                workers[at] = Some(work(at));
            }
            1 => {
                network.set_link(at + 1, "down");
                sleep(Duration::from_millis(random.u64(2000..9000)));
                network.set_link(at + 1, "up");
            }
            2 => {
                drop(run);
                run = start_run();
            }
            _ => server.restart(),
        }
    }
    run.finish().ends("queue-empty");

    let mut landed = world.landed();
    landed.sort();
    titles.sort();
    assert_eq!(landed, titles);
    titles.iter().for_each(|it| assert_eq!(world.read(format!("{it}.txt")).trim(), it));
    assert_eq!(forge.sh("git -C project.git rev-parse main"), world.sh("git rev-parse main"));
    let finished = machines.each_ref().map(|it| it.sh("cat ../agent/finished || true")).join("\n");
    let mut calls: Vec<_> = finished.lines().filter(|it| !it.is_empty()).collect();
    let made = calls.len();
    calls.sort_unstable();
    calls.dedup();
    // A call is made again only where its worker was gone before it could hand it over.
    assert!(made - calls.len() <= harms[0] + harms[1], "{finished}");
    eprintln!(
        "{tasks} tasks; kills of workers, cut links, kills of the run and of the server: {harms:?}; \
         {} of {made} calls were made again",
        made - calls.len()
    );
}
