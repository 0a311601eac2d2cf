//! One `appset controller` process.

use std::fs::{self, File};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::Child;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU16, Ordering};

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process};

use super::{Run, fetch, until, until_some};

/// A port on loopback below the ephemeral range, where no outgoing connection takes it before its server starts.
pub fn free_port() -> u16 {
    static NEXT: LazyLock<AtomicU16> = LazyLock::new(|| AtomicU16::new(fastrand::u16(20_000..30_000)));
    let ports = std::iter::repeat_with(|| NEXT.fetch_add(1, Ordering::Relaxed));
    // Not by listening on it: a process that another test starts just then would hold the socket until its `exec`.
    ports.take(2000).find(|port| TcpStream::connect(("127.0.0.1", *port)).is_err()).unwrap()
}

/// Dropping it kills the process, and prints its log if the test is failing.
pub struct Controller {
    /// Where it serves metrics and probes: `http://127.0.0.1:PORT`.
    pub url: String,
    log: PathBuf,
    process: Mutex<Child>,
}

impl Controller {
    /// Starts the command with a `--metrics-addr`, and waits until it listens there.
    pub(super) fn spawn(run: Run, logs: &std::path::Path) -> Self {
        let port = free_port();
        let log = logs.join(format!("controller-{port}.log"));
        let file = File::create(&log).unwrap();
        let mut run = run.args([format!("--metrics-addr=127.0.0.1:{port}")]);
        let process = Mutex::new(run.0.stdout(file.try_clone().unwrap()).stderr(file).spawn().unwrap());
        let controller = Self { url: format!("http://127.0.0.1:{port}"), log, process };
        until("the controller listens", || {
            assert_eq!(controller.process.lock().try_wait().unwrap(), None, "the controller exited");
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        controller
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap_or_default()
    }

    /// Status and body of a path such as `/metrics`.
    pub fn get(&self, path: &str) -> (u16, String) {
        fetch("GET", &format!("{}{path}", self.url), &[], "")
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.process.lock()), signal).unwrap();
    }

    /// Waits for the process to end, and returns its exit status unless a signal killed it.
    pub fn wait(&self) -> Option<i32> {
        until_some("the controller exits", || self.process.lock().try_wait().unwrap()).code()
    }
}

impl Drop for Controller {
    fn drop(&mut self) {
        let process = self.process.get_mut();
        let _ = process.kill().and_then(|()| process.wait());
        if std::thread::panicking() {
            let log = self.log();
            let lines: Vec<_> = log.lines().collect();
            println!("The end of the controller's log:\n{}", lines[lines.len().saturating_sub(60)..].join("\n"));
        }
    }
}
