//! One kernel for every update of colour-spinor fields, with the sums that it measures on the way.

use num_complex::Complex;

use super::statement::{OPERANDS, Operands, SCALARS, Statement};
use crate::lattice::field::kernels::{FIELD, SITES};
use crate::lattice::field::real::{arithmetic, convert};
use crate::lattice::field::{Field, FieldOutput, Layout};
use crate::lattice::{Parity, Real};
use crate::registry::headers::{COMPLEX, REDUCE, WIDE};
use crate::registry::{Class, Grid, Kernel, embed};
use crate::runtime::{Arguments, Scalars, Wide, reduce};
use crate::{Buffer, Result, arguments};

/// A thread takes a site's numbers together up to this many, which a Wilson spinor has.
const MOST_OWN_NUMBERS: usize = 12;

arguments! {
    struct UpdateArguments<'a, T: Real> {
        outputs: &'a [FieldOutput<'a>],
        inputs: &'a [&'a Field],
        factor: Complex<T>,
        scalars: &'a Scalars,
        first_parity: u32,
        first_member: u32,
        members: u32,
        partials: &'a mut Buffer<Wide>,
    }
}

/// Updates fields number by number, and sums terms over each member of their batch.
pub static UPDATE: Kernel = Kernel::new(
    "spinor_update",
    &[COMPLEX, WIDE, REDUCE, SITES, FIELD, SCALARS, OPERANDS, embed!("lattice/spinor/update.cl")],
)
.arguments(UpdateArguments::<f32>::SIGNATURE)
.tags(&["f32 f64"])
.min_blocks(|_| 2, &[1, 2, 4, 8])
.constraints(&[reduce::FITS]);

impl Statement {
    /// Does it for each number, on the sites that all fields have, in the arithmetic of `T`. It may use
    /// `factor`. `results` gets the sums of each member.
    pub(in crate::lattice) fn update<T: Real>(
        self,
        operands: Operands,
        results: Option<&mut Scalars>,
    ) -> Result<()> {
        let layouts = || operands.fields().map(|field| field.layout);
        let first = operands.fields().next().expect("a field");
        let (context, Layout { lattice, element, is_checkerboard, .. }) =
            (&first.context, first.layout);
        let parity = layouts().find_map(|layout| layout.parity);
        let batch = layouts().map(|layout| layout.batch).min().unwrap_or(1);
        let is_whole = element.numbers <= MOST_OWN_NUMBERS
            || layouts().any(|layout| layout.element.bits == 16);
        let own_numbers = if is_whole {
            element.numbers
        } else {
            layouts().map(|layout| layout.word_numbers).max().unwrap_or(1)
        };

        let program = context.cached((self, operands.layouts(), T::BITS), || {
            let variant = self
                .define(&operands, arithmetic::<T>())
                .with("OWN_NUMBERS", own_numbers)
                .with("BATCH", batch)
                .with("PARITIES", if is_checkerboard && parity.is_none() { 2 } else { 1 });
            context.program(&UPDATE, &Class::new(T::NAME), variant)
        })?;
        let Operands { outputs, inputs, factor, scalars, members } = operands;
        let members = members.unwrap_or(0..batch);
        let items =
            (lattice.volume() >> usize::from(is_checkerboard)) * (element.numbers / own_numbers);
        let mut groups = program.groups(Grid::Items(items));
        if self.sums > 0 {
            // Few partial sums, which still fill the device.
            groups = groups.min((4 * program.groups(Grid::Automatic)).div_ceil(members.len()));
        }
        let no_scalars = Scalars::new(context);
        self.sum(context, [members.len(), groups], results, |partials| {
            let arguments = UpdateArguments::<T> {
                outputs,
                inputs,
                factor: convert(factor),
                scalars: scalars.unwrap_or(&no_scalars),
                first_parity: parity.unwrap_or(Parity::Even) as u32,
                first_member: members.start as u32,
                members: members.len() as u32,
                partials,
            };
            // SAFETY: the fields are alike and have that parity and those members, and each group has
            // its totals.
            unsafe { program.run(Grid::Groups(members.len() * groups), arguments) }
        })
    }
}

/// Copies the sites that both fields have, between any precisions. `T` is the arithmetic of `from`.
pub(in crate::lattice) fn copy<T: Real>(from: &Field, to: &mut Field) -> Result<()> {
    Statement::new("out[0] = in[0]").update::<T>(Operands::new(&[FieldOutput(to)], &[from]), None)
}
