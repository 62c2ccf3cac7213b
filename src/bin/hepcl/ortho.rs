use std::path::PathBuf;

use anyhow::{Context as _, Result};
use hepcl::Context;
use hepcl::lattice::{Blocking, Lattice, Real, Transfer, VectorFile};
use serde_json::json;

use crate::output::{self, remark, say};
use crate::paths;
use crate::setup::Setup;

/// Below this many bytes, the host is about done when a GPU's driver has started.
const SMALL_INPUT: u64 = 64 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// Null vectors: a complex array of shape (vector, t, z, y, x, spin, colour)
    #[arg(value_name = "IN.npy")]
    input: PathBuf,
    /// The extents of a block
    #[arg(long, value_name = "X,Y,Z,T")]
    block: Lattice,
    /// Where to write the orthonormal vectors, in the same shape and precision
    #[arg(long, value_name = "OUT.npy")]
    output: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(setup: &Setup, args: &Args) -> Result<()> {
    paths::check(setup, [(&*args.output, "npy")], [&*args.input])?;
    let file = VectorFile::open(&args.input)?;
    // Before anything is read.
    Blocking::new(file.shape(), args.block.extents(), file.vectors())?;
    let context =
        setup.context_for_reals(args.input.metadata()?.len() < SMALL_INPUT, file.bits())?;
    let run = if file.bits() == 64 { orthogonalise::<f64> } else { orthogonalise::<f32> };
    run(&context, &file, args)
}

fn orthogonalise<T: Real>(context: &Context, file: &VectorFile, args: &Args) -> Result<()> {
    let transfer = Transfer::new(&file.load::<T>(context)?, args.block.extents())
        .with_context(|| args.input.display().to_string())?;
    let (blocks, error) = (transfer.blocking().blocks(), transfer.orthonormality_error()?);
    transfer.write(&args.output)?;

    let zeros = transfer.deficiencies();
    let deficient = zeros.chunk_by(|a, b| (a.site, a.chirality) == (b.site, b.chirality)).count();
    if let Some(first) = zeros.first() {
        remark!(
            "note: {deficient} of {blocks} blocks lose rank and get zero columns, first vector {} \
             in chirality {} of coarse site {:?}",
            first.vector,
            first.chirality,
            first.site
        );
    }
    if args.json {
        output::json(&json!({"blocks": blocks, "deficient_blocks": deficient, "max_error": error}));
    } else {
        say!("{blocks} blocks, {deficient} of them deficient; orthonormal to {error:.1e}");
    }
    Ok(())
}
