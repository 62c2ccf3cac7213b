//! The coarse operator's hops and site terms, for a batch.

use num_complex::Complex;

use super::common::{HOPS, MATRICES, NEIGHBOURS, defines};
use super::pack::SiteHalo;
use crate::lattice::Parity;
use crate::lattice::field::kernels::{FACES, FIELD, PARTS, SITES};
use crate::lattice::field::{AsReal, Field};
use crate::parts::divisor;
use crate::registry::headers::COMPLEX;
use crate::registry::{Class, Grid, Kernel, Parameter, embed};
use crate::runtime::Arguments;
use crate::{Buffer, Result, arguments};

/// The rows of one matrix that a thread takes at a time.
const TASK_ROWS: usize = 4;

arguments! {
    struct Multiply<'a> {
        matrices: &'a Field,
        input: &'a Field,
        halo: &'a Buffer<Complex<f32>>,
        addend: &'a Field,
        output: &'a mut Field,
        weight: AsReal<f32>,
        addend_weight: AsReal<f32>,
        output_weight: AsReal<f32>,
        parity: u32,
    }
}

/// Multiplies coarse fields by the links onto each site, or by a matrix there.
pub static MULTIPLY: Kernel = Kernel::new(
    "coarse_multiply",
    &[
        COMPLEX,
        SITES,
        FIELD,
        FACES,
        PARTS,
        NEIGHBOURS,
        MATRICES,
        embed!("lattice/multigrid/multiply.cl"),
    ],
)
.arguments(Multiply::SIGNATURE)
.tags(&["single batch narrow wide"])
.max_threads(|target| target.default_threads().min(128), &[64, 96, 128])
.min_blocks(|_| 1, &[1, 2, 4, 5, 8])
.parameters(&[
    Parameter::integer(
        "group_members",
        "the most members of a batch that share the reading of a site's matrices",
        [1, 32],
        |_| 6,
        &[3, 4, 6, 12],
    )
    .host_only(),
    Parameter::integer(
        "columns",
        "the most columns of a matrix that a thread reads at a time",
        [1, 16],
        |_| 2,
        &[2, 4, 8],
    )
    .host_only(),
]);

/// Those of a product and of the output as it was, in their sum with any addend.
#[derive(Clone, Copy, Debug)]
pub struct Weights {
    pub product: f64,
    pub output: f64,
}

impl Weights {
    pub const PRODUCT: Self = Self { product: 1.0, output: 0.0 };
}

/// A product that replaces the sites of one parity of an output.
pub struct Product<'a> {
    pub input: &'a Field,
    pub addend: Option<&'a Field>,
    pub output: &'a mut Field,
    pub parity: Parity,
    pub weights: Weights,
}

impl Product<'_> {
    /// `matrices` are the links, for which `halo` has the faces of the input; or one for each site.
    pub(in crate::lattice::multigrid) fn run(
        self,
        matrices: &Field,
        halo: &SiteHalo,
    ) -> Result<()> {
        let Self { input, addend, output, parity, weights } = self;
        let (addend_weight, addend) = addend.map_or((0.0, input), |own| (1.0, own));
        let (context, layout) = (&matrices.context, output.layout);
        let (numbers, batch) = (layout.element.numbers, layout.batch);
        let is_alike = |field: &&Field| {
            let own = field.layout;
            (own.lattice, own.element, own.batch) == (layout.lattice, layout.element, batch)
        };
        assert!([input, addend].iter().all(is_alike) && matrices.layout.lattice == layout.lattice);

        let key = (MULTIPLY.name, [matrices, input, addend, output].map(|own| own.layout));
        let plan = context.cached((key, halo.faces), || {
            let terms = matrices.layout.element.numbers / numbers.pow(2);
            assert!(terms == 1 || terms == HOPS);
            let batch_tag = if batch > 1 { "batch" } else { "single" };
            let class = format!("{batch_tag} {}", if numbers <= 48 { "narrow" } else { "wide" });
            let values = context.values(&MULTIPLY, &Class::new(&class))?;
            let [members, columns] =
                ["group_members", "columns"].map(|name| values.integer(name) as usize);
            let own_tasks = (terms * numbers / TASK_ROWS).div_ceil(values.threads() as usize);
            let member_bytes = terms * (numbers + 2) * size_of::<Complex<f32>>();
            let fitting = context.target().limits.local_bytes as usize / member_bytes;
            let members = divisor(batch, fitting.min(members.div_ceil(own_tasks)));
            let variant = defines(numbers / 2, halo.faces)
                .with("TERMS", terms)
                .with("GROUP_MEMBERS", members)
                .with("STEP_COLUMNS", divisor(numbers, columns));
            let variant = input.define("input", matrices.define("matrices", variant));
            let variant = output.define("output", addend.define("addend", variant));
            let groups = layout.lattice.volume() / 2 * (batch / members);
            Ok((context.compile(&values, variant)?, groups))
        })?;
        let arguments = Multiply {
            matrices,
            input,
            halo: halo.incoming(),
            addend,
            output,
            weight: AsReal(weights.product as f32),
            addend_weight: AsReal(addend_weight),
            output_weight: AsReal(weights.output as f32),
            parity: parity as u32,
        };
        // SAFETY: the fields are alike, and one of one parity has room for the sites of either.
        unsafe { plan.0.run(Grid::Groups(plan.1), arguments) }
    }
}
