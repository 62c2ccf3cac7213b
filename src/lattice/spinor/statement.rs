//! Statements: pieces of OpenCL C that the kernels of linear algebra and of the hopping term take
//! as a definition, so that an update and its sums need no kernel of their own.

use std::ops::Range;

use num_complex::Complex64;

use crate::Result;
use crate::lattice::field::{Field, FieldOutput, HasField, Layout, define_list};
use crate::registry::{Defines, Source, embed};
use crate::runtime::{Reduction, Scalars, Wide};
use crate::{Buffer, Context};

/// `MemberScalars`. It follows the headers of complex and of wide numbers.
pub const SCALARS: Source = embed!("lattice/spinor/scalars.cl");
/// Loads and stores the fields. It follows their header.
pub const OPERANDS: Source = embed!("lattice/spinor/operands.cl");

const MOST_FIELDS: usize = 17;

/// The scalars that each member of a batch has, in their order.
#[derive(Clone, Copy, PartialEq)]
pub struct ScalarNames {
    /// Arrays of complex numbers, each with its length.
    pub arrays: &'static [(&'static str, usize)],
    pub complex: &'static [&'static str],
    pub real: &'static [&'static str],
}

impl ScalarNames {
    pub const NONE: Self = Self { arrays: &[], complex: &[], real: &[] };

    pub fn define(self, variant: Defines) -> Defines {
        let arrays = self.arrays.iter().map(|(name, len)| format!("Complex {name}[{len}]; "));
        let in_arrays: usize = self.arrays.iter().map(|array| array.1).sum();
        let complex = self.complex.iter().map(|name| format!("Complex {name}; "));
        let real = self.real.iter().map(|name| format!("Real {name}; "));
        variant
            .with("SCALAR_COUNT", 2 * (in_arrays + self.complex.len()) + self.real.len())
            // C has no empty structures.
            .with(
                "SCALAR_MEMBERS",
                String::from_iter(arrays.chain(complex).chain(real)) + "Real padding;",
            )
    }
}

/// What is done with the arrays `out`, `in` and `sums`. The kernel says what else it may use.
#[derive(Clone, Copy, PartialEq)]
pub struct Statement {
    text: &'static str,
    /// The sums that it measures for each member.
    pub sums: usize,
    scalars: ScalarNames,
    condition: &'static str,
}

impl Statement {
    pub const fn new(text: &'static str) -> Self {
        Self { text, sums: 0, scalars: ScalarNames::NONE, condition: "true" }
    }

    pub const fn summing(self, sums: usize) -> Self {
        Self { sums, ..self }
    }

    /// The member's scalars are those of the structure `own`.
    pub const fn reading(self, scalars: ScalarNames) -> Self {
        Self { scalars, ..self }
    }

    /// Members whose scalars fail the condition are left alone, and their sums are zero.
    pub const fn only_if(self, condition: &'static str) -> Self {
        Self { condition, ..self }
    }

    pub fn define(self, operands: &Operands, variant: Defines) -> Defines {
        let Operands { outputs, inputs, .. } = *operands;
        let variant = Reduction::of_sums(self.sums)
            .define(self.scalars.define(variant))
            .with("STATEMENT", self.text)
            .with("CONDITION", self.condition)
            .with("OUTPUTS", outputs.len())
            .with("INPUTS", inputs.len());
        define_list("inputs", inputs, define_list("outputs", outputs, variant))
    }

    /// Gives `launch` room for the partial sums of each member's groups, and totals those in
    /// `results`.
    pub fn sum(
        self,
        context: &Context,
        members_and_groups: [usize; 2],
        results: Option<&mut Scalars>,
        launch: impl FnOnce(&mut Buffer<Wide>) -> Result<()>,
    ) -> Result<()> {
        if self.sums == 0 {
            return launch(&mut context.empty());
        }
        let results = results.expect("a place for the sums");
        Reduction::of_sums(self.sums).run(context, members_and_groups, results, launch)
    }
}

/// What a statement works on. All fields have one lattice and element, but any precision.
#[derive(Default)]
pub struct Operands<'a> {
    pub outputs: &'a [FieldOutput<'a>],
    pub inputs: &'a [&'a Field],
    pub factor: Complex64,
    pub scalars: Option<&'a Scalars>,
    /// Where the batches differ: the members of the larger that stand for the first of the smaller.
    pub members: Option<Range<usize>>,
}

impl<'a> Operands<'a> {
    pub fn new(outputs: &'a [FieldOutput<'a>], inputs: &'a [&'a Field]) -> Self {
        Self { outputs, inputs, ..Self::default() }
    }

    pub fn fields(&self) -> impl Iterator<Item = &'a Field> {
        self.outputs.iter().map(HasField::field).chain(self.inputs.iter().copied())
    }

    /// With a statement, this decides a program.
    pub fn layouts(&self) -> [Option<Layout>; MOST_FIELDS] {
        let mut layouts = [None; MOST_FIELDS];
        self.fields().enumerate().for_each(|(index, field)| layouts[index] = Some(field.layout));
        layouts
    }
}
