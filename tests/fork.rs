//! A process that forks after it has used threads and a driver. It is alone in its test program, as
//! other tests' threads could hold locks.

#![cfg(unix)]

mod common;

use hepcl::histogram::{Axis, Histogram};
use hepcl::{Context, Error};

fn count(selector: &str) -> hepcl::Result<Vec<u64>> {
    let context = Context::open_with(selector, &common::options())?;
    let mut histogram = Histogram::new(&context, Axis::even(2, 0..2)?)?;
    histogram.fill(&[0u8, 1, 1, 1].repeat(1 << 22))?;
    Ok(histogram.counts()?.bins)
}

#[test]
fn the_host_works_in_a_child_and_a_device_is_refused() {
    let expected = [1 << 22, 3 << 22];
    assert!(["host", "0"].iter().all(|selector| count(selector).unwrap() == expected));
    let mut status = -1;
    // SAFETY: the other threads are idle, and the child ends without returning to the test harness.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::alarm(60);
            let works = |selector| count(selector).is_ok_and(|counts| counts == expected);
            let is_refused = matches!(count("0"), Err(Error::Unusable { .. }));
            libc::_exit((!(works("host") && works("auto") && is_refused)).into());
        }
        libc::waitpid(child, &mut status, 0);
    }
    assert_eq!(status, 0);
}
