//! MPI's communicators as [`Team`]s.

use std::collections::VecDeque;

use mpi::collective::SystemOperation;
use mpi::datatype::PartitionMut;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Equivalence, Source};
use mpi::{Count, Rank, Tag};

use crate::team::Team;

/// The tag of all messages between two ranks. Every MPI has tags up to 32,767.
const TAG: Tag = 28_517;
/// MPI counts in 32 bits.
const LONGEST_MESSAGE: usize = 1 << 30;
const LONGEST_SUM: usize = 1 << 20;

impl<C: Communicator> Team for C {
    fn own_rank(&self) -> usize {
        self.rank() as usize
    }

    fn ranks(&self) -> usize {
        self.size() as usize
    }

    fn rank_on_node(&self) -> usize {
        self.split_shared(self.rank()).rank() as usize
    }

    fn gather_bytes(&self, own: &[u8]) -> Vec<Vec<u8>> {
        let mut counts: Vec<Count> = vec![0; self.ranks()];
        self.all_gather_into(&(own.len() as Count), &mut counts[..]);
        let start = |sum: &mut Count, count: &Count| Some(std::mem::replace(sum, *sum + count));
        let starts: Vec<_> = counts.iter().scan(0, start).collect();
        let mut all = vec![0u8; counts.iter().sum::<Count>() as usize];
        self.all_gather_varcount_into(
            own,
            &mut PartitionMut::new(&mut all[..], &counts[..], &starts[..]),
        );
        starts
            .iter()
            .zip(&counts)
            .map(|(&start, &count)| all[start as usize..][..count as usize].into())
            .collect()
    }

    fn pass_bytes(&self, send: Option<(usize, &[u8])>, receive: Option<(usize, &mut [u8])>) {
        let ((to, sent), (from, received)) =
            (send.unwrap_or_default(), receive.unwrap_or_default());
        let [to, from] = [to, from].map(|rank| self.process_at_rank(rank as Rank));
        mpi::request::scope(|scope| {
            let pieces = sent.chunks(LONGEST_MESSAGE);
            let requests: Vec<_> =
                pieces.map(|piece| to.immediate_send_with_tag(scope, piece, TAG)).collect();
            for piece in received.chunks_mut(LONGEST_MESSAGE) {
                from.receive_into_with_tag(piece, TAG);
            }
            requests.into_iter().for_each(|request| request.wait_without_status());
        });
    }

    fn pass_many<'a>(
        &self,
        sends: &mut dyn Iterator<Item = (usize, &'a [u8])>,
        receives: &mut dyn Iterator<Item = (usize, &'a mut [u8])>,
        arrived: &mut dyn FnMut(&'a [u8]),
    ) {
        let process = |rank| self.process_at_rank(rank as Rank);
        mpi::request::scope(|scope| {
            let receive =
                |(from, bytes)| process(from).immediate_receive_into_with_tag(scope, bytes, TAG);
            let (mut expected, mut sent) = (VecDeque::from_iter(receives.map(receive)), vec![]);
            for (to, bytes) in sends {
                sent.push(process(to).immediate_send_with_tag(scope, bytes, TAG));
                while let Some(next) = expected.pop_front() {
                    match next.test_with_data() {
                        Ok((_, bytes)) => arrived(bytes),
                        Err(next) => {
                            expected.push_front(next);
                            break;
                        }
                    }
                }
            }
            expected.into_iter().for_each(|request| arrived(request.wait_for_data()));
            sent.into_iter().for_each(|request| request.wait_without_status());
        });
    }

    fn add_counts(&self, counts: &mut [u64]) {
        add(self, counts);
    }

    fn add_reals(&self, values: &mut [f64]) {
        add(self, values);
    }
}

fn add<T: Equivalence + Clone>(communicator: &impl Communicator, values: &mut [T]) {
    for sums in values.chunks_mut(LONGEST_SUM) {
        communicator.all_reduce_into(&sums.to_vec()[..], sums, SystemOperation::sum());
    }
}
