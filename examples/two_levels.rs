//! Builds two levels of multigrid transfers, and checks that each keeps its null vectors.

use hepcl::lattice::{Lattice, Shape, SiteOrder, SpinorField, Transfer};
use hepcl::{Context, Result};

type Field = SpinorField<f32>;

fn largest_difference(a: &Field, b: &Field) -> Result<f32> {
    let (a, b) = (a.export(SiteOrder::Lexicographic)?, b.export(SiteOrder::Lexicographic)?);
    Ok(a.iter().zip(b).map(|(a, b)| (a - b).norm()).fold(0.0, f32::max))
}

fn main() -> Result<()> {
    let context = Context::auto()?;
    let mut shape = Shape::wilson(Lattice::new([8, 8, 8, 16])?)?;
    for (block, count) in [([4; 4], 24), ([2; 4], 32)] {
        // A solver would relax these towards the null space of this level's operator.
        let vectors = (0..count).map(|seed| Field::random(&context, shape, seed));
        let vectors = vectors.collect::<Result<Vec<_>>>()?;
        let transfer = Transfer::new(&vectors, block)?;

        let coarse = transfer.restrict(&vectors[7])?;
        let lost = largest_difference(&transfer.prolong(&coarse)?, &vectors[7])?;
        let error = transfer.orthonormality_error()?;
        println!("{shape} -> {}", coarse.shape());
        println!("  |R P - 1| = {error:.1e}, |P R B - B| = {lost:.1e}");
        assert!(error < 1e-5 && lost < 1e-5 && transfer.deficiencies().is_empty());
        shape = coarse.shape();
    }
    Ok(())
}
