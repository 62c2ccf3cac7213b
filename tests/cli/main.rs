//! The `hepcl` command, as a user runs it.

mod benchmarks;
#[path = "../common/mod.rs"]
mod common;
mod devices;
mod ensembles;
mod flow;
mod gauge;
mod hist;
mod mesons;
#[cfg(feature = "mpi")]
mod mpi;
mod ortho;
mod process;
mod tables;
mod track;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

fn gzipped(text: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(vec![], Default::default());
    encoder.write_all(text.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// A folder to run commands in.
struct Shell {
    folder: TempDir,
    environment: Vec<(&'static str, PathBuf)>,
    ranks: Option<usize>,
}

impl Shell {
    fn new() -> Self {
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache");
        Self {
            folder: tempfile::tempdir().unwrap(),
            environment: vec![("HEPCL_CACHE_DIR", cache)],
            ranks: None,
        }
    }

    fn with(mut self, variable: &'static str, value: impl Into<PathBuf>) -> Self {
        self.environment.push((variable, value.into()));
        self
    }

    /// Runs the commands from now on under `mpirun`, or without it.
    #[cfg(feature = "mpi")]
    fn on_ranks(&mut self, ranks: Option<usize>) -> &Self {
        self.ranks = ranks;
        self
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn command(&self, arguments: &str) -> Command {
        let hepcl = env!("CARGO_BIN_EXE_hepcl");
        let mut command = Command::new(if self.ranks.is_some() { "mpirun" } else { hepcl });
        if let Some(ranks) = self.ranks {
            command.args(format!("--oversubscribe --timeout 600 -n {ranks}").split(' ')).arg(hepcl);
        }
        command
            .env_remove("HEPCL_DEVICE")
            .env_remove("HEPCL_PROFILE")
            .envs(self.environment.clone());
        command.args(arguments.split_whitespace()).current_dir(&self.folder);
        command
    }

    fn output(&self, arguments: &str) -> Output {
        self.command(arguments).output().unwrap()
    }

    /// Standard error of a command that succeeds.
    #[track_caller]
    fn remarks(&self, arguments: &str) -> String {
        let Output { status, stderr, .. } = self.output(arguments);
        let remarks = String::from_utf8(stderr).unwrap();
        assert!(status.success(), "{remarks}");
        remarks
    }

    /// As [`Self::json`], with `input` on a pipe.
    fn piped(&self, arguments: &str, input: &[u8]) -> Value {
        let mut command = self.command(&format!("{arguments} --json"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap()
    }

    /// Standard output, or standard error if it fails. A panic is neither.
    fn run(&self, arguments: &str) -> Result<String, String> {
        let output = self.output(arguments);
        let [out, error] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(matches!(output.status.code(), Some(0..=2)), "{arguments}: {error}");
        if output.status.success() { Ok(out) } else { Err(error) }
    }

    #[track_caller]
    fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{arguments} --json")).unwrap()).unwrap()
    }

    #[track_caller]
    fn fails(&self, arguments: &str, cause: &str) {
        let message = self.run(arguments).expect_err(cause);
        assert!(message.contains(cause), "`{message}` does not mention `{cause}`");
    }
}
