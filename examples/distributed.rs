//! A lattice on several ranks: `mpirun -n 2 distributed 32x32x32x64 [GRID]`.
//! It times the exchange of borders and the flow, and builds each rank's part of a transfer.

use std::time::Instant;

use hepcl::lattice::{Action, GaugeField, Lattice, Partition, SpinorField, Storage, Transfer};
use hepcl::team::{Team, agree, collect};
use hepcl::{Context, Device, Options, Result, mpi};

const REPEATS: u32 = 10;

/// In microseconds, after a first call that compiles and allocates.
fn time(context: &Context, mut work: impl FnMut() -> Result<()>) -> Result<u128> {
    work().and_then(|()| context.finish())?;
    let start = Instant::now();
    (0..REPEATS).try_for_each(|_| work()).and_then(|()| context.finish())?;
    Ok((start.elapsed() / REPEATS).as_micros())
}

fn main() -> Result<()> {
    let universe =
        mpi::initialize_with_threading(mpi::Threading::Funneled).expect("MPI starts once");
    let world = universe.0.world();
    let argument =
        |index| std::env::args().nth(index).map(|text| text.parse::<Lattice>()).transpose();
    let (whole, grid) = (argument(1)?.unwrap_or(Lattice::new([8; 4])?), argument(2)?);

    // What only some ranks may fail at is agreed on, so that none waits for the others.
    let turn = world.rank_on_node();
    let open = |device: Device| Context::with_options(&device.for_rank(turn), &Options::default());
    let context = agree(&world, Device::select("auto").and_then(open))?;
    let partition = Partition::new(&world, whole, grid.map(|grid| grid.extents()))?.with_border(1);
    let seed = world.own_rank() as u64;
    let mut links = agree(
        &world,
        GaugeField::<f64>::random(&context, partition.lattice()?, Storage::Full, seed),
    )?;

    let exchange = time(&context, || partition.fill_borders(&mut links))?;
    let border = links.lattice().whole().volume() - links.lattice().volume();
    let sent = vec![1; Storage::Full.bytes::<f64>(border) as usize];
    let (mut received, [to, from]) =
        (sent.clone(), [1, world.ranks() - 1].map(|by| (world.own_rank() + by) % world.ranks()));
    let network = time(&context, || {
        world.pass_bytes(Some((to, &sent)), Some((from, &mut received)));
        Ok(())
    })?;
    let step = time(&context, || partition.flow(&mut links, Action::Wilson, 0.02, 1))?;
    let (plaquette, charge) = (partition.plaquette(&links)?.mean, partition.clover(&links)?.charge);

    let shape = partition.shape(4, 3)?;
    let vectors = (0..4).map(|index| SpinorField::<f32>::random(&context, shape, 4 * seed + index));
    let transfer = vectors.collect::<Result<Vec<_>>>().and_then(|own| Transfer::new(&own, [2; 4]));
    let errors = collect(&world, transfer.and_then(|own| Ok(vec![own.orthonormality_error()?])))?;

    if world.own_rank() == 0 {
        let megabytes = sent.len() as f64 / 1e6;
        println!("{partition:?}: {step} us a flow step");
        println!(
            "{megabytes:.1} MB a rank: {exchange} us to exchange, of which MPI takes {network}"
        );
        println!(
            "plaquette {plaquette:.6}, charge {charge:.3}, transfers orthonormal to {errors:?}"
        );
    }
    assert!(plaquette > 0.3 && errors.concat().iter().all(|&error| error < 1e-5));
    Ok(())
}
