use std::sync::Arc;

use bytemuck::Pod;

use super::backend::Backend;
use super::cache::Compiled;
use super::driver::Argument;
use super::{Buffer, lock};
use crate::registry::{Grid, Values};
use crate::{Error, Result};

/// An argument of a kernel.
#[derive(Clone, Copy, Debug)]
pub struct Arg<'a> {
    argument: Argument<'a>,
    owner: Option<&'a Arc<Backend>>,
}

impl<'a> Arg<'a> {
    /// A null pointer, for a buffer that the kernel does not use.
    pub const NULL: Self = Self { argument: Argument::Memory(None), owner: None };

    /// A buffer that the kernel reads. For a view, pass its buffer and its offset.
    pub fn input<T: Pod>(buffer: &'a Buffer<T>) -> Self {
        Self { argument: Argument::Memory(buffer.memory()), owner: Some(buffer.backend()) }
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
        Self { argument: Argument::Bytes(bytemuck::cast_slice(values)), owner: None }
    }
}

/// A compiled kernel with its launch bounds, from [`Context::compile`](super::Context::compile).
#[derive(Clone, Debug)]
pub struct Program {
    backend: Arc<Backend>,
    compiled: Arc<Compiled>,
    values: Values,
}

impl Program {
    pub(super) fn new(backend: Arc<Backend>, compiled: Arc<Compiled>, values: &Values) -> Self {
        Self { backend, compiled, values: values.clone() }
    }

    /// The values that it was compiled with.
    pub fn values(&self) -> &Values {
        &self.values
    }

    /// Runs `case`, unless this program has passed it on this device and driver before.
    ///
    /// # Errors
    /// [`Error::Unusable`] if it fails.
    pub(crate) fn verify(&self, case: impl FnOnce() -> Result<()>) -> Result<()> {
        self.backend.verdicts.verify(&self.compiled.key, !self.values.are_users(), case)
    }

    /// The number of groups that `grid` stands for.
    pub fn groups(&self, grid: Grid) -> usize {
        self.values.groups(grid, &self.backend.device.target)
    }

    /// Queues the kernel, and returns without waiting for it. A grid without groups does nothing.
    ///
    /// # Errors
    /// If a buffer belongs to another context, or the driver refuses the launch.
    ///
    /// # Safety
    /// `args` must match the kernel's signature. The kernel must stay within its buffers, and
    /// write only to those given by [`Arg::output`].
    pub unsafe fn launch(&self, grid: Grid, args: &[Arg]) -> Result<()> {
        if args.iter().filter_map(|arg| arg.owner).any(|owner| !Arc::ptr_eq(owner, &self.backend)) {
            return Err(Error::MixedContexts);
        }
        let (groups, threads) = (self.groups(grid), self.values.threads() as usize);
        let too_large = || Error::Invalid(format!("a grid of {groups} groups is too large"));
        let items = groups.checked_mul(threads).ok_or_else(too_large)?;
        if items == 0 {
            return Ok(());
        }
        let mut function = lock(&self.compiled.function);
        // SAFETY: the caller vouches for the arguments and for the kernel.
        unsafe {
            for (index, arg) in args.iter().enumerate() {
                function.set(index, arg.argument)?;
            }
            function.enqueue(self.backend.queue()?, items, threads)
        }
    }
}
