use std::any::type_name;
use std::sync::{Arc, OnceLock};

use super::backend::Backend;
use super::cache::Compiled;
use super::{Arg, Arguments, Binder, lock};
use crate::error::ensure;
use crate::registry::{Grid, Signature, Specialisation, Values};
use crate::{Error, Result};

/// A compiled kernel with its launch bounds, from [`Context::compile`](super::Context::compile).
#[derive(Clone, Debug)]
pub struct Program {
    backend: Arc<Backend>,
    compiled: Arc<Compiled>,
    specialisation: Arc<Specialisation>,
    /// The name of a type of arguments that has been found to fit.
    fitting: OnceLock<&'static str>,
}

impl Program {
    pub(super) fn new(
        backend: Arc<Backend>,
        compiled: Arc<Compiled>,
        specialisation: Specialisation,
    ) -> Self {
        Self { backend, compiled, specialisation: specialisation.into(), fitting: OnceLock::new() }
    }

    /// The values that it was compiled with.
    pub fn values(&self) -> &Values {
        &self.specialisation.values
    }

    /// Runs `case`, unless this program has passed it on this device and driver before.
    ///
    /// # Errors
    /// [`Error::Unusable`] if it fails.
    pub(crate) fn verify(&self, case: impl FnOnce() -> Result<()>) -> Result<()> {
        self.backend.verdicts.verify(&self.compiled.key, !self.values().are_users(), case)
    }

    /// The number of groups that `grid` stands for.
    pub fn groups(&self, grid: Grid) -> usize {
        self.values().groups(grid, &self.backend.device.target)
    }

    /// Queues the kernel, and returns without waiting for it. A grid without groups does nothing.
    ///
    /// # Errors
    /// If the kernel was declared with other arguments or compiled for other fields, a buffer belongs
    /// to another context, or the driver refuses the launch.
    ///
    /// # Safety
    /// The kernel must stay within its buffers, and write only to those that are borrowed mutably.
    pub unsafe fn run<A: Arguments>(&self, grid: Grid, arguments: A) -> Result<()> {
        if self.fitting.get() != Some(&type_name::<A>()) {
            self.check_signature(Some(A::SIGNATURE))?;
            self.fitting.get_or_init(type_name::<A>);
        }
        // SAFETY: the source has this signature, and the caller vouches for the kernel.
        unsafe { self.enqueue(grid, |binder| arguments.bind("", binder)) }
    }

    /// [`Self::run`] for a kernel whose source lists its own parameters. Only their number is checked.
    ///
    /// # Safety
    /// As there; and `args` must have the parameters' types.
    pub unsafe fn launch(&self, grid: Grid, args: &[Arg]) -> Result<()> {
        self.check_signature(None)?;
        // SAFETY: as the caller promises.
        unsafe { self.enqueue(grid, |binder| args.iter().try_for_each(|&arg| binder.push(arg))) }
    }

    fn check_signature(&self, given: Option<Signature>) -> Result<()> {
        let Specialisation { values, variant } = &*self.specialisation;
        let [wanted, given] = [values.kernel().signature, given].map(|signature| match signature {
            Some(signature) => format!("({})", signature.parameters(variant)),
            None => "a list without names".into(),
        });
        ensure!(wanted == given, "kernel `{}` takes {wanted}, not {given}", values.kernel().name);
        Ok(())
    }

    /// # Safety
    /// As [`Self::launch`], for what `bind` gives.
    unsafe fn enqueue(
        &self,
        grid: Grid,
        bind: impl FnOnce(&mut Binder) -> Result<()>,
    ) -> Result<()> {
        let Specialisation { values, variant } = &*self.specialisation;
        let name = values.kernel().name;
        let function = &mut *lock(&self.compiled.function);
        let mut binder = Binder { function, backend: &self.backend, variant, count: 0 };
        bind(&mut binder)?;
        let (given, wanted) = (binder.count, function.parameters());
        ensure!(given == wanted, "kernel `{name}` takes {wanted} arguments, not {given}");

        let (groups, threads) = (self.groups(grid), values.threads() as usize);
        let too_large = || Error::Invalid(format!("a grid of {groups} groups is too large"));
        match groups.checked_mul(threads).ok_or_else(too_large)? {
            0 => Ok(()),
            // SAFETY: every argument has just been set, and the caller vouches for the kernel.
            items => unsafe { function.enqueue(self.backend.queue()?, items, threads) },
        }
    }
}
