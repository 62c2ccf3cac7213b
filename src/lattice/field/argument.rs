//! Fields as kernels' arguments. The program is compiled for each one's layout, and a launch with
//! another is refused.

use std::ops::Range;

use super::Field;
use super::layout::MOST_SLABS;
use crate::error::ensure;
use crate::registry::Defines;
use crate::runtime::{Arg, Binder, Uint4};
use crate::{Error, Result};

/// What is made of a [`Field`].
pub trait HasField {
    fn field(&self) -> &Field;
}

impl HasField for Field {
    fn field(&self) -> &Field {
        self
    }
}

impl HasField for &Field {
    fn field(&self) -> &Field {
        self
    }
}

impl Field {
    /// Adds what a program needs to take fields like this one as its argument `name`.
    pub fn define(&self, name: &str, variant: Defines) -> Defines {
        let slabs = Vec::from_iter((0..self.slabs.len()).map(|slab| format!("{name}_{slab}")));
        let listed = |before: &str| {
            Vec::from_iter(slabs.iter().map(|slab| format!("{before}{slab}"))).join(", ")
        };
        let extents = match self.layout.has_fixed_extents {
            true => String::new(),
            false => format!(", uint4 {name}_extents, uint4 {name}_border, uint {name}_slab_sites"),
        };
        let variant = variant
            .with(&format!("{name}_KEY"), &self.key)
            .with(&format!("{name}_LAYOUT"), self.layout.initialiser(name))
            .with(&format!("{name}_MEMORY"), listed("(global uchar *)"))
            .with(&format!("{name}_PARAMETERS(SLAB)"), listed("SLAB ") + &extents);
        if slabs.len() == 1 {
            return variant;
        }
        variant.with("FIELD_SLABS", MOST_SLABS).with("FIELD_LATER_SLABS(f)", calls(1..MOST_SLABS))
    }

    fn push(&self, binder: &mut Binder) -> Result<()> {
        self.slabs.iter().try_for_each(|slab| binder.push(Arg::input(slab)))?;
        if self.layout.has_fixed_extents {
            return Ok(());
        }
        let lattice = self.layout.lattice;
        for four in [lattice.whole().size, lattice.interior().origin] {
            binder.push(Arg::value(&Uint4(four.map(|n| n as u32))))?;
        }
        binder.push(Arg::value(&(self.layout.slab_sites() as u32)))
    }
}

/// As [`Field::define`], for a slice. The kernel sees `name0`, `name1` and so on.
pub fn define_list(name: &str, fields: &[impl HasField], mut variant: Defines) -> Defines {
    let (mut keys, mut parameters) = (String::new(), vec![]);
    for (index, field) in fields.iter().map(HasField::field).enumerate() {
        variant = field.define(&format!("{name}{index}"), variant);
        keys += &field.key;
        parameters.push(format!("{name}{index}_PARAMETERS(SLAB)"));
    }
    variant
        .with(&format!("{name}_KEY"), keys)
        .with(&format!("{name}_PARAMETERS(SLAB)"), parameters.join(", "))
        .with(&format!("{name}_EACH(f)"), calls(0..fields.len()))
}

/// The body of a macro that calls `f` with each index.
fn calls(indices: Range<usize>) -> String {
    indices.map(|index| format!(" f({index})")).collect()
}

pub fn declare(name: &str, is_output: bool, variant: &Defines, list: &mut Vec<String>) {
    // An empty slice has no parameters.
    if variant.get_joined(name, "_KEY") != Some("") {
        list.push(format!(
            "{name}_PARAMETERS(global {}uchar *)",
            if is_output { "" } else { "const " }
        ));
    }
}

pub fn bind(name: &str, fields: &[impl HasField], binder: &mut Binder) -> Result<()> {
    let keys = binder.variant.get_joined(name, "_KEY");
    let mut keys =
        keys.ok_or_else(|| Error::Invalid(format!("the program has no field `{name}`")))?;
    let fit = fields
        .iter()
        .all(|own| keys.strip_prefix(&*own.field().key).map(|rest| keys = rest).is_some());
    ensure!(
        fit && keys.is_empty(),
        "the program was compiled for another kind of field as `{name}`"
    );
    fields.iter().try_for_each(|own| own.field().push(binder))
}

/// A field that a kernel may write.
#[derive(Debug)]
pub struct FieldOutput<'a>(pub(in crate::lattice) &'a mut Field);

impl HasField for FieldOutput<'_> {
    fn field(&self) -> &Field {
        self.0
    }
}

/// Makes a type an argument: an `input` or an `output`, which the closure gives as a slice of fields.
macro_rules! field_argument {
    ($(<$generic:ident: $bound:path>)? $access:ident $type:ty, |$own:ident| $fields:expr) => {
        impl$(<$generic: $bound>)? $crate::runtime::Argument for $type {
            fn declare(name: &str, variant: &$crate::registry::Defines, list: &mut Vec<String>) {
                $crate::lattice::field::declare(name, stringify!($access) == "output", variant, list);
            }

            fn bind(&self, name: &str, binder: &mut $crate::runtime::Binder) -> $crate::Result<()> {
                let $own = self;
                $crate::lattice::field::bind(name, $fields, binder)
            }
        }
    };
}
pub(in crate::lattice) use field_argument;

field_argument!(input & Field, |own| &[*own]);
field_argument!(output &mut Field, |own| &[&**own]);
field_argument!(output FieldOutput<'_>, |own| &[own.field()]);
field_argument!(input & [&Field], |own| own);
field_argument!(output &[FieldOutput<'_>], |own| own);
