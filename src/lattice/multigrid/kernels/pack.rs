//! Halos that hold all the numbers of a site.

use num_complex::Complex;

use super::common::NEIGHBOURS;
use crate::lattice::field::kernels::{FACES, FIELD, SITES};
use crate::lattice::field::real::arithmetic;
use crate::lattice::field::{Faces, Field, Halo};
use crate::lattice::{Parity, Partition, Shape};
use crate::registry::headers::COMPLEX;
use crate::registry::{Class, Grid, Kernel, embed};
use crate::runtime::Arguments;
use crate::{Buffer, Context, Result, arguments, team};

const THREAD_NUMBERS: usize = 2;

arguments! {
    struct Pack<'a> {
        input: &'a Field,
        halo: &'a mut Buffer<Complex<f32>>,
        parity: u32,
    }
}

/// Copies the faces of a field that the neighbouring ranks need.
pub static PACK: Kernel = Kernel::new(
    "coarse_pack",
    &[COMPLEX, SITES, FIELD, FACES, NEIGHBOURS, embed!("lattice/multigrid/pack.cl")],
)
.arguments(Pack::SIGNATURE)
.min_blocks(|_| 0, &[]);

#[derive(Debug)]
pub struct SiteHalo {
    pub(super) faces: Faces,
    /// Those of a site, through the whole batch.
    numbers: usize,
    halo: Halo<f32>,
}

impl SiteHalo {
    fn new(context: &Context, faces: Faces, numbers: usize) -> Result<Self> {
        Ok(Self { faces, numbers, halo: faces.halo(context, numbers)? })
    }

    /// For one parity of such fields.
    pub fn for_hops(context: &Context, partition: &Partition, shape: Shape) -> Result<Self> {
        Self::new(context, Faces::of_one_parity(partition), shape.batch() * shape.site_numbers())
    }

    /// Both parities of `field`, exchanged once. It is collective.
    pub fn of_all_sites(partition: &Partition, field: &Field) -> Result<Self> {
        let numbers = field.layout.batch * field.layout.element.numbers;
        let made = Self::new(&field.context, Faces::of_all_sites(partition), numbers);
        let mut own = team::agree(partition.team, made)?;
        team::agree(partition.team, own.exchange(partition, field, Parity::Even, Ok(())))?;
        Ok(own)
    }

    pub(super) fn incoming(&self) -> &Buffer<Complex<f32>> {
        self.halo.incoming()
    }

    /// Exchanges the faces of `input`: those of `parity`, unless it holds both. After an error
    /// `so_far`, it only keeps the neighbours from waiting.
    pub fn exchange(
        &mut self,
        partition: &Partition,
        input: &Field,
        parity: Parity,
        so_far: Result<()>,
    ) -> Result<()> {
        assert_eq!(self.numbers, input.layout.batch * input.layout.element.numbers);
        let Some(sites) = self.faces.largest() else { return so_far };
        let begun = so_far.and_then(|()| {
            let program = input.context.cached((PACK.name, input.layout, self.faces), || {
                let variant = input.define("input", arithmetic::<f32>().and(self.faces.defines()));
                input.context.program(&PACK, &Class::default(), variant)
            })?;
            let arguments = Pack { input, halo: self.halo.outgoing(), parity: parity as u32 };
            // SAFETY: the halo has room for that many numbers at each site of these faces.
            unsafe { program.run(Grid::Items(sites * self.numbers / THREAD_NUMBERS), arguments) }?;
            self.halo.begin()
        });
        begun.and(self.halo.finish(partition))
    }
}
