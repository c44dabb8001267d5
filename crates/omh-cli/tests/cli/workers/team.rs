//! A Temporal server, a project with a remote, and machines that work for it.

use std::net::TcpListener;

use serde_json::Value;

use crate::world::{OMH, Running, World, wait_until};

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

pub struct Temporal {
    pub address: String,
    /// The folder with its database.
    pub home: World,
    /// The words before a command that put it on the server's network.
    enter: Vec<String>,
    process: Option<Running>,
}

impl Temporal {
    pub fn start() -> Self {
        Self::at(format!("127.0.0.1:{}", free_port()), Vec::new())
    }

    pub fn at(address: String, enter: Vec<String>) -> Self {
        let mut server = Self { address, home: World::bare(), enter, process: None };
        server.home.install("temporal");
        server.restart();
        server
    }

    pub fn kill(&mut self) {
        self.process = None;
    }

    pub fn restart(&mut self) {
        self.kill();
        let port = self.address.split_once(':').unwrap().1;
        // Its parts reach each other on loopback, so in a namespace it must listen there too.
        let ip = if self.enter.is_empty() { "127.0.0.1" } else { "0.0.0.0" };
        let line = format!("temporal server start-dev --headless -f db --ip {ip} --port {port}");
        let words = self.enter.iter().map(String::as_str).chain(line.split(' '));
        let mut process = self.home.spawn_program(&words.collect::<Vec<_>>());
        wait_until("the server", || {
            assert!(process.child.try_wait().unwrap().is_none(), "{}", process.stderr());
            self.home.read("../out").contains("Server:")
        });
        self.process = Some(process);
    }
}

/// A project whose approved remote is a bare repository. Its workers may be silent for 5 seconds.
pub fn project(flags: &[&str]) -> World {
    let world = World::with(&[]);
    world.sh("git init -q --bare -b main ../forge/project.git
        git remote add origin \"$(cd ../forge/project.git; pwd)\"");
    world.omh(&[&["init", "--remote", "origin"], flags].concat()).exits(0);
    world.write("../state/config.yaml", "timeouts:\n  worker: 5s\n");
    world
}

impl World {
    /// Another machine with a clone of this project's remote.
    pub fn machine(&self) -> Self {
        let other = Self::bare();
        other.sh(&format!("git clone -q '{}' .", self.sh("git remote get-url origin")));
        other
    }

    pub fn work_for(&self, server: &Temporal, flags: &[&str]) -> Running {
        let line = [&[OMH, "worker", "--temporal", &server.address], flags].concat();
        let mut worker = self.spawn_program(&line);
        worker.wait_for("The worker ");
        worker
    }

    pub fn run_with(&self, server: &Temporal, flags: &[&str]) -> Running {
        self.spawn(&[&["--temporal", &server.address], flags].concat())
    }

    /// Queues a task that owns the one file which the scripted executor writes for it.
    pub fn small_task(&self, title: &str) -> String {
        self.task(&[title, "--criterion", "c", "--owns", &format!("{title}.txt")])
    }

    pub fn executor_calls(&self) -> usize {
        self.calls().iter().filter(|it| it.starts_with("executor")).count()
    }

    /// Waits until an executor here has called `hold NAME`.
    pub fn reach(&self, name: &str, run: &mut Running) {
        run.wait_until(name, || self.agent(name).exists());
        assert!(self.has_agent());
    }

    fn has_agent(&self) -> bool {
        let mark = format!("play.sh\0{}/agent", self.root.display());
        let all = std::fs::read_dir("/proc").unwrap().flatten();
        let mut lines =
            all.filter_map(|it| std::fs::read_to_string(it.path().join("cmdline")).ok());
        lines.any(|it| it.contains(&mark))
    }

    pub fn see_agent_end(&self) {
        wait_until("the agent's end", || !self.has_agent());
    }

    pub fn workers(&self) -> Vec<Value> {
        self.json(&["status"])["workers"].as_array().cloned().unwrap_or_default()
    }
}

impl Running {
    #[track_caller]
    pub fn wait_for(&mut self, words: &str) {
        let output = self.output[1].clone();
        self.wait_until(words, || std::fs::read_to_string(&output).unwrap().contains(words));
    }
}
