//! A team of threads, for grids with more ranks than MPI could start quickly.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use hepcl::team::Team;

pub struct Thread {
    rank: usize,
    to: Vec<Sender<Vec<u8>>>,
    from: Vec<Receiver<Vec<u8>>>,
}

/// What `work` returns on each rank.
pub fn run<R: Send>(ranks: usize, work: impl Fn(&Thread) -> R + Sync) -> Vec<R> {
    let mut team: Vec<_> =
        (0..ranks).map(|rank| Thread { rank, to: vec![], from: vec![] }).collect();
    for pair in 0..ranks * ranks {
        let (sender, receiver) = channel();
        team[pair / ranks].to.push(sender);
        team[pair % ranks].from.push(receiver);
    }
    let work = &work;
    std::thread::scope(|scope| {
        let threads: Vec<_> =
            team.into_iter().map(|own| scope.spawn(move || (work(&own), own))).collect();
        let ended: Vec<_> = threads.into_iter().map(|thread| thread.join().unwrap()).collect();
        assert!(ended.iter().flat_map(|own| &own.1.from).all(|from| from.try_recv().is_err()));
        ended.into_iter().map(|own| own.0).collect()
    })
}

impl Thread {
    fn receive(&self, rank: usize) -> Vec<u8> {
        self.from[rank].recv_timeout(Duration::from_secs(300)).expect("a rank was left waiting")
    }

    fn add<T: bytemuck::Pod + std::iter::Sum>(&self, values: &mut [T]) {
        let all = self.gather_bytes(bytemuck::cast_slice(values));
        let all: Vec<Vec<T>> =
            all.iter().map(|bytes| bytemuck::pod_collect_to_vec(bytes)).collect();
        (0..values.len()).for_each(|index| values[index] = all.iter().map(|own| own[index]).sum());
    }
}

impl Team for Thread {
    fn own_rank(&self) -> usize {
        self.rank
    }

    fn ranks(&self) -> usize {
        self.to.len()
    }

    fn rank_on_node(&self) -> usize {
        self.rank
    }

    fn gather_bytes(&self, own: &[u8]) -> Vec<Vec<u8>> {
        self.to.iter().for_each(|to| to.send(own.into()).unwrap());
        (0..self.ranks()).map(|rank| self.receive(rank)).collect()
    }

    fn pass_bytes(&self, send: Option<(usize, &[u8])>, receive: Option<(usize, &mut [u8])>) {
        send.into_iter()
            .filter(|own| !own.1.is_empty())
            .for_each(|(rank, bytes)| self.to[rank].send(bytes.into()).unwrap());
        receive.into_iter().for_each(|(rank, bytes)| bytes.copy_from_slice(&self.receive(rank)));
    }

    fn add_counts(&self, counts: &mut [u64]) {
        self.add(counts);
    }

    fn add_reals(&self, values: &mut [f64]) {
        self.add(values);
    }
}
