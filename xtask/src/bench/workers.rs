//! Independent tasks with eight workers against one, where the agents only wait.

use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::Result;
use crate::scratch::Scratch;

const TASKS: usize = 64;
const EXECUTOR_SECONDS: u32 = 10;
const TARGET: f64 = 0.2;

pub(super) fn run(omh: &Path) -> Result<bool> {
    let together = time(omh, 8)?;
    println!("{TASKS} tasks whose executors wait {EXECUTOR_SECONDS} s each");
    println!("8 workers {together:.1} s");
    let alone = time(omh, 1)?;
    println!("1 worker {alone:.1} s");
    println!("ratio {:.2} (target: at most {TARGET})", together / alone);
    Ok(together / alone <= TARGET)
}

fn time(omh: &Path, workers: usize) -> Result<f64> {
    let place = Scratch::with_files(10, omh)?;
    place.play("executor", &format!(r#"sleep {EXECUTOR_SECONDS}; echo work >"$title""#))?;
    place.sh(r#"git init -q --bare -b main ../remote; git remote add origin "$HOME/remote""#)?;
    place.omh(&["init", "--remote", "origin"])?;
    for file in (0..TASKS).map(|it| format!("{it}.txt")) {
        place.omh(&["task", "add", &file, "--owns", &file])?;
    }
    let (_server, address) = start_server(&place)?;
    let start_worker = |number| {
        let clone = format!("../worker{number}");
        place.sh(&format!("git clone -q ../remote {clone}"))?;
        let flags = ["--temporal", &address, "--agent-command", &place.agent()];
        Background::start(place.command().args(["-C", &clone, "worker"]).args(flags))
    };
    let _workers = (0..workers).map(start_worker).collect::<Result<Vec<_>>>()?;

    let start = Instant::now();
    let report = place.omh(&["run", "--temporal", &address, "--max-rounds", "100"])?;
    if report["checkpoints"].as_array().map(Vec::len) != Some(TASKS) {
        return Err(format!("not every task landed: {report}").into());
    }
    Ok(start.elapsed().as_secs_f64())
}

fn start_server(place: &Scratch) -> Result<(Background, String)> {
    let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
    let mut command = Command::new("temporal");
    command.args(["server", "start-dev", "--headless", "--port", &address.port().to_string()]);
    let server = Background::start(command.env("HOME", place.at("")))?;
    for _ in 0..60 {
        let is_up = TcpStream::connect(address).is_ok();
        // Its namespace is made a moment after the port opens.
        sleep(Duration::from_secs(2));
        if is_up {
            return Ok((server, address.to_string()));
        }
    }
    Err("the Temporal server did not start".into())
}

struct Background(Child);

impl Background {
    fn start(command: &mut Command) -> Result<Self> {
        let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        Ok(Self(child.map_err(|it| format!("{}: {it}", command.get_program().display()))?))
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
