//! Kernel arguments, which are declared once for Rust and for OpenCL C.

use std::sync::Arc;

use bytemuck::Pod;

use super::backend::Backend;
use super::driver::{self, Function};
use super::{Buffer, ClType, Context};
use crate::error::ensure;
use crate::registry::{Defines, Signature};
use crate::{Error, Result};

/// What a member of [`arguments!`](crate::arguments) can be: a [`ClType`], a `&Buffer` or a
/// `&mut Buffer` of one, a lattice field, or other arguments.
pub trait Argument {
    /// Adds the parameters that it stands for, in OpenCL C.
    fn declare(name: &str, variant: &Defines, list: &mut Vec<String>);

    /// Gives each of those its value.
    fn bind(&self, name: &str, binder: &mut Binder) -> Result<()>;
}

/// A structure from [`arguments!`](crate::arguments).
pub trait Arguments: Argument {
    /// For [`Kernel::arguments`](crate::registry::Kernel::arguments).
    const SIGNATURE: Signature;
}

/// Declares a kernel's arguments as a structure. The kernel's source takes them as `ARGUMENTS`, under
/// the same names, and [`Program::run`](crate::runtime::Program::run) takes the structure.
///
/// A `&Buffer` is a pointer to constants, and only a `&mut Buffer` can be written.
/// `examples/own_kernel.rs` has a whole program.
#[macro_export]
macro_rules! arguments {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident $(<$lifetime:lifetime $(, $generic:ident: $bound:path)?>)? {
            $($(#[$member_attribute:meta])* $member_visibility:vis $member:ident: $type:ty,)+
        }
    ) => {
        $(#[$attribute])*
        $visibility struct $name $(<$lifetime $(, $generic: $bound)?>)? {
            $($(#[$member_attribute])* $member_visibility $member: $type,)+
        }

        impl $(<$lifetime $(, $generic: $bound)?>)? $crate::runtime::Argument for $name $(<$lifetime $(, $generic)?>)? {
            fn declare(_: &str, variant: &$crate::registry::Defines, list: &mut Vec<String>) {
                $(<$type as $crate::runtime::Argument>::declare(stringify!($member), variant, list);)+
            }

            fn bind(&self, _: &str, binder: &mut $crate::runtime::Binder) -> $crate::Result<()> {
                $($crate::runtime::Argument::bind(&self.$member, stringify!($member), binder)?;)+
                Ok(())
            }
        }

        impl $(<$lifetime $(, $generic: $bound)?>)? $crate::runtime::Arguments for $name $(<$lifetime $(, $generic)?>)? {
            const SIGNATURE: $crate::registry::Signature = $crate::registry::Signature {
                declare: |variant, list| <Self as $crate::runtime::Argument>::declare("", variant, list),
            };
        }
    };
}

/// The value of one parameter of a kernel, without its type.
#[derive(Clone, Copy, Debug)]
pub struct Arg<'a> {
    argument: driver::Argument<'a>,
    owner: Option<&'a Arc<Backend>>,
}

impl<'a> Arg<'a> {
    /// A null pointer, for a buffer that the kernel does not use.
    pub const NULL: Self = Self { argument: driver::Argument::Memory(None), owner: None };

    /// A buffer that the kernel reads. For a view, pass its buffer and its offset.
    pub fn input<T: Pod>(buffer: &'a Buffer<T>) -> Self {
        Self { argument: driver::Argument::Memory(buffer.memory()), owner: Some(buffer.backend()) }
    }

    /// A buffer that the kernel writes, and may read.
    pub fn output<T: Pod>(buffer: &'a mut Buffer<T>) -> Self {
        Self::input(buffer)
    }

    /// A number or a `#[repr(C)]` structure.
    pub fn value<T: Pod>(value: &'a T) -> Self {
        Self::array(std::slice::from_ref(value))
    }

    /// A structure that holds an array of `values`.
    pub fn array<T: Pod>(values: &'a [T]) -> Self {
        Self { argument: driver::Argument::Bytes(bytemuck::cast_slice(values)), owner: None }
    }

    fn check_owner(self, backend: &Arc<Backend>) -> Result<()> {
        let is_own = self.owner.is_none_or(|owner| Arc::ptr_eq(owner, backend));
        is_own.then_some(()).ok_or(Error::MixedContexts)
    }
}

/// Gives a kernel's parameters their values, one after another.
#[derive(Debug)]
pub struct Binder<'a> {
    pub(super) function: &'a mut Function,
    pub(super) backend: &'a Arc<Backend>,
    /// The definitions that the program was compiled with.
    pub(crate) variant: &'a Defines,
    pub(super) count: usize,
}

impl Binder<'_> {
    /// Gives the next parameter its value.
    pub fn push(&mut self, arg: Arg) -> Result<()> {
        arg.check_owner(self.backend)?;
        if self.count < self.function.parameters() {
            // SAFETY: a binder exists only within a launch, whose caller vouches for the types.
            unsafe { self.function.set(self.count, arg.argument) }?;
        }
        self.count += 1;
        Ok(())
    }

    fn push_typed<T: ClType>(&mut self, name: &str, arg: Arg) -> Result<()> {
        if let Some([define, value]) = T::NEEDS {
            let fits = self.variant.get(define) == Some(value);
            ensure!(fits, "the argument `{name}` needs a program in which {define} is {value}");
        }
        self.push(arg)
    }
}

impl<T: ClType> Argument for T {
    fn declare(name: &str, _: &Defines, list: &mut Vec<String>) {
        list.push(format!("{} {name}", T::NAME));
    }

    fn bind(&self, name: &str, binder: &mut Binder) -> Result<()> {
        binder.push_typed::<T>(name, Arg::value(self))
    }
}

impl<T: ClType> Argument for &Buffer<T> {
    fn declare(name: &str, _: &Defines, list: &mut Vec<String>) {
        list.push(format!("global const {} *{name}", T::NAME));
    }

    fn bind(&self, name: &str, binder: &mut Binder) -> Result<()> {
        binder.push_typed::<T>(name, Arg::input(self))
    }
}

impl<T: ClType> Argument for &mut Buffer<T> {
    fn declare(name: &str, _: &Defines, list: &mut Vec<String>) {
        list.push(format!("global {} *{name}", T::NAME));
    }

    fn bind(&self, name: &str, binder: &mut Binder) -> Result<()> {
        binder.push_typed::<T>(name, Arg::input(self))
    }
}

/// An input that is declared `restrict`, which lets compilers move its loads past stores.
#[derive(Debug)]
pub struct Restrict<'a, T>(pub &'a Buffer<T>);

impl<T: ClType> Argument for Restrict<'_, T> {
    fn declare(name: &str, variant: &Defines, list: &mut Vec<String>) {
        <&Buffer<T>>::declare(&format!("restrict {name}"), variant, list);
    }

    fn bind(&self, name: &str, binder: &mut Binder) -> Result<()> {
        self.0.bind(name, binder)
    }
}

/// An input whose type only the program's definitions tell.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Untyped<'a>(Arg<'a>);

impl<'a> Untyped<'a> {
    pub fn new<T: Pod>(buffer: &'a Buffer<T>) -> Self {
        Self(Arg::input(buffer))
    }

    pub fn check_context(self, context: &Context) -> Result<()> {
        self.0.check_owner(&context.backend)
    }
}

impl Argument for Untyped<'_> {
    fn declare(name: &str, _: &Defines, list: &mut Vec<String>) {
        list.push(format!("global const void *{name}"));
    }

    fn bind(&self, _: &str, binder: &mut Binder) -> Result<()> {
        binder.push(self.0)
    }
}
