//! One kernel for every update of colour-spinor fields, with the sums that it measures on the way.

use num_complex::Complex;

use crate::lattice::field::kernels::{FIELD, SITES};
use crate::lattice::field::real::arithmetic;
use crate::lattice::field::{Field, FieldOutput, HasField, Layout, define_list};
use crate::lattice::{Parity, Real};
use crate::registry::headers::{COMPLEX, REDUCE, WIDE};
use crate::registry::{Class, Grid, Kernel, embed};
use crate::runtime::{Arguments, Reduction, Scalars, Wide, reduce};
use crate::{Buffer, Result, arguments};

/// A thread takes a site's numbers together up to this many, which a Wilson spinor has.
const MOST_OWN_NUMBERS: usize = 12;
const MOST_FIELDS: usize = 8;

arguments! {
    struct UpdateArguments<'a, T: Real> {
        outputs: &'a [FieldOutput<'a>],
        inputs: &'a [&'a Field],
        factor: Complex<T>,
        scalars: &'a Scalars,
        first_parity: u32,
        partials: &'a mut Buffer<Wide>,
    }
}

/// Updates fields number by number, and sums terms over each member of their batch.
pub static UPDATE: Kernel = Kernel::new(
    "spinor_update",
    &[COMPLEX, WIDE, REDUCE, SITES, FIELD, embed!("lattice/spinor/update.cl")],
)
.arguments(UpdateArguments::<f32>::SIGNATURE)
.tags(&["f32 f64"])
.min_blocks(|_| 2, &[1, 2, 4, 8])
.constraints(&[reduce::FITS]);

/// What is done with each number of some fields.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::lattice) struct Update {
    /// OpenCL C on the arrays `out`, `in` and `sums`. It may use `factor`, and `scalar` for the member's
    /// own complex one.
    pub statement: &'static str,
    pub sums: usize,
}

/// What an update works on. All fields have one lattice, element and batch, but any precision.
pub(in crate::lattice) struct Operands<'a, T> {
    pub outputs: &'a [FieldOutput<'a>],
    pub inputs: &'a [&'a Field],
    pub factor: Complex<T>,
    /// A complex number for each member, if the statement needs those.
    pub scalars: Option<&'a Scalars>,
}

impl Update {
    /// Computes in `T`, on the sites that all fields have. `results` gets the sums of each member.
    pub fn run<T: Real>(self, operands: Operands<T>, results: Option<&mut Scalars>) -> Result<()> {
        let Operands { outputs, inputs, factor, scalars } = operands;
        let mut layouts = [None; MOST_FIELDS];
        let fields = || outputs.iter().map(HasField::field).chain(inputs.iter().copied());
        fields().enumerate().for_each(|(index, field)| layouts[index] = Some(field.layout));
        let first = fields().next().expect("a field");
        let (context, Layout { lattice, element, batch, is_checkerboard, .. }) =
            (first.context.clone(), first.layout);
        let parity = fields().find_map(|field| field.layout.parity);
        let is_whole = element.numbers <= MOST_OWN_NUMBERS
            || fields().any(|field| field.layout.element.bits == 16);
        let own_numbers = if is_whole {
            element.numbers
        } else {
            fields().map(|field| field.layout.word_numbers).max().unwrap_or(1)
        };
        let reduction = Reduction::of_sums(self.sums);

        let program = context.cached((self, layouts, outputs.len(), T::BITS), || {
            let variant = reduction
                .define(arithmetic::<T>())
                .with("STATEMENT", self.statement)
                .with("OWN_NUMBERS", own_numbers)
                .with("PARITIES", if is_checkerboard && parity.is_none() { 2 } else { 1 })
                .with("OUTPUTS", outputs.len())
                .with("INPUTS", inputs.len());
            let variant = define_list("inputs", inputs, define_list("outputs", outputs, variant));
            context.program(&UPDATE, &Class::new(T::NAME), variant)
        })?;
        let items =
            (lattice.volume() >> usize::from(is_checkerboard)) * (element.numbers / own_numbers);
        let mut groups = program.groups(Grid::Items(items));
        if self.sums > 0 {
            // Few partial sums, which still fill the device.
            groups = groups.min((4 * program.groups(Grid::Automatic)).div_ceil(batch));
        }
        let no_scalars = Scalars::new(&context);
        let launch = |partials: &mut Buffer<Wide>| {
            let (scalars, first_parity) =
                (scalars.unwrap_or(&no_scalars), parity.unwrap_or(Parity::Even) as u32);
            // SAFETY: the fields are alike and have that parity, and each group has its totals.
            unsafe {
                program.run(
                    Grid::Groups(batch * groups),
                    UpdateArguments { outputs, inputs, factor, scalars, first_parity, partials },
                )
            }
        };
        match results {
            Some(results) => reduction.run(&context, [batch, groups], results, launch),
            None => {
                assert_eq!(self.sums, 0);
                launch(&mut context.empty())
            }
        }
    }
}
