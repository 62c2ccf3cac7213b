//! Standard output and standard error. Neither a closed one nor a full one stops the work, so that
//! the files that were asked for are still written.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

/// Among MPI's ranks, only the first prints and writes what they have found together.
static IS_LEADER: AtomicBool = AtomicBool::new(true);
static MAY_RESTART: AtomicBool = AtomicBool::new(true);
static FAILURE: OnceLock<io::Error> = OnceLock::new();

pub fn set_leader(is_leader: bool) {
    IS_LEADER.store(is_leader, Ordering::Relaxed);
}

pub fn is_leader() -> bool {
    IS_LEADER.load(Ordering::Relaxed)
}

/// For when results have been printed, or a pipe has been read.
pub fn forbid_restart() {
    MAY_RESTART.store(false, Ordering::Relaxed);
}

pub fn may_restart() -> bool {
    MAY_RESTART.load(Ordering::Relaxed)
}

/// `println!` for results.
macro_rules! say {
    ($($line:tt)*) => { $crate::output::print(format_args!($($line)*)) };
}
pub(crate) use say;

/// `eprintln!` for what all ranks know.
macro_rules! remark {
    ($($line:tt)*) => {
        if $crate::output::is_leader() {
            $crate::output::print_error(format_args!($($line)*))
        }
    };
}
pub(crate) use remark;

pub fn print(line: impl Display) {
    print_with(|out| writeln!(out, "{}", printable(&line.to_string())));
}

pub fn print_error(line: impl Display) {
    let _ = io::stderr().write_all(format!("{}\n", printable(&line.to_string())).as_bytes());
}

/// Prints `value` as one line of JSON.
pub fn json(value: &impl Serialize) {
    print_with(|out| {
        value.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, Printable))?;
        writeln!(out)
    });
}

fn print_with(write: impl FnOnce(&mut io::BufWriter<io::Stdout>) -> io::Result<()>) {
    forbid_restart();
    if is_leader() && !is_closed() {
        let mut out = io::BufWriter::with_capacity(1 << 16, io::stdout());
        if let Err(error) = write(&mut out).and_then(|()| out.flush()) {
            FAILURE.get_or_init(|| error);
        }
    }
}

/// Whether printing has failed, so that work whose only result is printed may stop.
pub fn is_closed() -> bool {
    FAILURE.get().is_some()
}

/// Says why printing failed. A reader such as `head` that has seen enough needs no message.
pub fn report_failure() {
    if let Some(error) = FAILURE.get().filter(|error| error.kind() != ErrorKind::BrokenPipe) {
        print_error(format_args!("error: standard output: {error}"));
    }
}

/// `text` with JSON's escapes for what a terminal would obey or XML forbids.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        match c.is_control() && !"\t\n".contains(c)
            || reorders
            || matches!(c, '\u{fffe}' | '\u{ffff}')
        {
            true => shown += &format!("\\u{:04x}", u32::from(c)),
            false => shown.push(c),
        }
    }
    shown
}

struct Printable;

impl serde_json::ser::Formatter for Printable {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        out.write_all(printable(text).as_bytes())
    }
}

pub fn progress_bar(len: u64) -> Result<ProgressBar> {
    let bar = if is_leader() { ProgressBar::new(len) } else { ProgressBar::hidden() };
    Ok(bar.with_style(ProgressStyle::with_template("{bar:30} {percent:>3}% {msg}")?))
}
