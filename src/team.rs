//! Processes that share a job. With the feature `mpi`, every communicator is a [`Team`].

use std::fs::File;
use std::io;
use std::ops::Range;
use std::time::UNIX_EPOCH;

use bytemuck::Pod;
use positioned_io::ReadAt;

use crate::{Error, Result};

/// How the processes of a job, its ranks, reach each other.
///
/// A function that takes a team is collective: all ranks must call it, in the same order.
pub trait Team {
    /// This process, from 0.
    fn own_rank(&self) -> usize;

    /// The number of processes.
    fn ranks(&self) -> usize;

    /// This process's number among those on its machine.
    fn rank_on_node(&self) -> usize;

    /// What each rank gives, in order.
    fn gather_bytes(&self, own: &[u8]) -> Vec<Vec<u8>>;

    /// Sends to a rank and receives from a rank at the same time. Only those take part.
    fn pass_bytes(&self, send: Option<(usize, &[u8])>, receive: Option<(usize, &mut [u8])>);

    /// As [`Self::pass_bytes`] for pairs of messages, which may all be under way at once. `sends` waits
    /// until its next message is ready, and `arrived` gets each of `receives` when it is filled.
    fn pass_many<'a>(
        &self,
        sends: &mut dyn Iterator<Item = (usize, &'a [u8])>,
        receives: &mut dyn Iterator<Item = (usize, &'a mut [u8])>,
        arrived: &mut dyn FnMut(&'a [u8]),
    ) {
        for (send, (from, received)) in sends.zip(receives) {
            self.pass_bytes(Some(send), Some((from, received)));
            arrived(received);
        }
    }

    /// Replaces each count by its sum over the ranks.
    fn add_counts(&self, counts: &mut [u64]);

    /// Replaces each value by its sum over the ranks.
    fn add_reals(&self, values: &mut [f64]);
}

/// The team of a process that works alone.
#[derive(Clone, Copy, Debug)]
pub struct Solo;

impl Team for Solo {
    fn own_rank(&self) -> usize {
        0
    }

    fn ranks(&self) -> usize {
        1
    }

    fn rank_on_node(&self) -> usize {
        0
    }

    fn gather_bytes(&self, own: &[u8]) -> Vec<Vec<u8>> {
        vec![own.into()]
    }

    fn pass_bytes(&self, send: Option<(usize, &[u8])>, receive: Option<(usize, &mut [u8])>) {
        if let Some(((_, from), (_, to))) = send.zip(receive) {
            let len = to.len().min(from.len());
            to[..len].copy_from_slice(&from[..len]);
        }
    }

    fn add_counts(&self, _: &mut [u64]) {}

    fn add_reals(&self, _: &mut [f64]) {}
}

/// This rank's stretch of `count` items, such as samples or events. It is not collective.
pub fn share(team: &dyn Team, count: usize) -> Range<usize> {
    let start = |rank: usize| (count as u128 * rank as u128 / team.ranks() as u128) as usize;
    start(team.own_rank())..start(team.own_rank() + 1)
}

/// Each rank's values, in order.
///
/// # Errors
/// On every rank if any brings one, so that none is left waiting: the first as [`Error::Team`], unless
/// it is [`Error::Unusable`].
pub fn collect<T: Pod>(team: &dyn Team, own: Result<Vec<T>>) -> Result<Vec<Vec<T>>> {
    const HAS_FAILED: u8 = 1;
    const AFTER_DEVICE: char = '\0';
    if team.ranks() == 1 {
        return own.map(|values| vec![values]);
    }
    let failure = |text: String| [&[HAS_FAILED], text.as_bytes()].concat();
    let all = team.gather_bytes(&match own {
        Ok(values) => [&[0], bytemuck::cast_slice(&values)].concat(),
        Err(Error::Unusable { device, cause }) => failure(format!("{device}{AFTER_DEVICE}{cause}")),
        Err(error) => failure(error.to_string().replace(AFTER_DEVICE, " ")),
    });
    let Some(rank) = all.iter().position(|message| message[0] == HAS_FAILED) else {
        return Ok(all.iter().map(|message| bytemuck::pod_collect_to_vec(&message[1..])).collect());
    };
    let cause = String::from_utf8_lossy(&all[rank][1..]);
    let is_unanimous = all.iter().all(|message| *message == all[rank]);
    let text = if is_unanimous { cause.into() } else { format!("rank {rank}: {cause}") };
    Err(match text.split_once(AFTER_DEVICE) {
        Some((device, cause)) => Error::Unusable { device: device.into(), cause: cause.into() },
        None => Error::Team(text),
    })
}

/// This rank's result, unless any rank has failed; see [`collect`].
pub fn agree<T>(team: &dyn Team, own: Result<T>) -> Result<T> {
    match own {
        _ if team.ranks() == 1 => own,
        Ok(value) => collect::<u8>(team, Ok(vec![])).map(|_| value),
        Err(error) => {
            Err(collect::<u8>(team, Err(error)).err().unwrap_or(Error::Team(String::new())))
        }
    }
}

/// Whether `is_here` holds on any rank.
pub fn any(team: &dyn Team, is_here: bool) -> bool {
    let mut count = [is_here.into()];
    team.add_counts(&mut count);
    count != [0]
}

/// [`agree`] and [`check_same`] in one exchange.
pub(crate) fn agree_on<T>(
    team: &dyn Team,
    own: Result<T>,
    values: &[usize],
    what: &str,
) -> Result<T> {
    match own {
        Ok(own) if team.ranks() > 1 => check_same(team, Ok(values.into()), what).map(|()| own),
        alone_or_failed => agree(team, alone_or_failed),
    }
}

/// Refuses a file that is not the same on all ranks, as one under a local path may not be.
pub fn check_same_file(team: &dyn Team, file: &File) -> Result<()> {
    /// Files that agree in these, in their length and in their time of writing are not read further.
    const FIRST_BYTES: u64 = 16 << 20;
    const WHAT: &str = "the file that they see under this name";
    if team.ranks() == 1 {
        return Ok(());
    }
    let failed = |error: io::Error| Error::Invalid(error.to_string());
    let describe = || -> io::Result<_> {
        let metadata = file.metadata()?;
        let written = metadata.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
        Ok((metadata.len(), checksum(file, metadata.len().min(FIRST_BYTES))?, written.as_nanos()))
    };
    let (len, first, written) = agree(team, describe().map_err(failed))?;
    check_same(team, Ok(vec![len, first.into()]), WHAT)?;
    check_same(team, Ok(vec![written]), WHAT).or_else(|_| {
        check_same(team, checksum(file, len).map(|all| vec![all]).map_err(failed), WHAT)
    })
}

/// The CRC of a file's first `len` bytes.
fn checksum(file: &File, len: u64) -> io::Result<u32> {
    const PIECE_BYTES: u64 = 1 << 20;
    let (mut sum, mut piece) = (crc32fast::Hasher::new(), vec![]);
    for offset in (0..len).step_by(PIECE_BYTES as usize) {
        piece.resize(PIECE_BYTES.min(len - offset) as usize, 0);
        file.read_exact_at(offset, &mut piece)?;
        sum.update(&piece);
    }
    Ok(sum.finalize())
}

/// Refuses `values` that differ between the ranks, and says that they are `what`.
pub fn check_same<T: Pod + PartialEq>(
    team: &dyn Team,
    values: Result<Vec<T>>,
    what: &str,
) -> Result<()> {
    let all = collect(team, values)?;
    match all.iter().position(|values| *values != all[0]) {
        Some(rank) => Err(Error::Team(format!("ranks 0 and {rank} differ in {what}"))),
        None => Ok(()),
    }
}
