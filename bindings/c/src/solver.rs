//! The Wilson-clover operator and its solvers.

use std::array::from_fn;
use std::ffi::{c_int, c_void};
use std::mem::{MaybeUninit, offset_of};

use hepcl::lattice::{
    Boundary, Complex, GaugeField, Method, Order, Quark, Real, Report, Shape, SiteOrder, Solver,
    SpinorField,
};
use hepcl::team::{Team, agree};
use hepcl::{Context, Result};

use crate::links::{hepcl_links, hepcl_order, order_of, with_field};
use crate::pointers::{create, given, input, output, put_all, sized};
use crate::status::{free, guarded, hepcl_status, invalid};

pub type hepcl_method = c_int;

/// BiCGStab, or multigrid if that would finish sooner; CG where they fail.
pub const HEPCL_AUTO: hepcl_method = 0;
pub const HEPCL_CG: hepcl_method = 1;
pub const HEPCL_BICGSTAB: hepcl_method = 2;
pub const HEPCL_MULTIGRID: hepcl_method = 3;

const SPINS: usize = 4;
const COLOURS: usize = 3;

/// The operator M = A - kappa H, and how to solve it. A member that is zero has its default, so start
/// with `hepcl_quark quark = {.size = sizeof quark, .kappa = ...};`.
#[repr(C)]
#[derive(Default)]
pub struct hepcl_quark {
    pub size: usize,
    /// 1 / (2 m + 8) for the bare mass m. It has no default.
    pub kappa: f64,
    pub csw: f64,
    /// For open boundaries; by default 1.
    pub cf: f64,
    /// Whether the quarks are periodic in time, and not antiperiodic.
    pub is_periodic: c_int,
    pub method: hepcl_method,
    /// For each source; by default 100,000.
    pub most_iterations: usize,
}

/// A solver, with its own copy of the links.
pub struct hepcl_solver(Box<dyn Solve>);

struct Call {
    sources: *const c_void,
    solutions: *mut c_void,
    count: usize,
    order: hepcl_order,
    tolerance: f64,
}

trait Solve {
    /// # Safety
    /// The sources and the solutions must each be that many of the rank's spinors.
    unsafe fn solve(&mut self, call: Call) -> Result<Report>;
}

struct Typed<T: Real> {
    solver: Solver<'static, T>,
    shape: Shape,
    context: Context,
    team: &'static dyn Team,
}

impl<T: Real> Solve for Typed<T> {
    unsafe fn solve(&mut self, call: Call) -> Result<Report> {
        let prepare = || {
            let (shape, order) = (self.shape.with_batch(call.count)?, order_of(call.order)?);
            let sites = if order == Order::Lexicographic {
                SiteOrder::Lexicographic
            } else {
                SiteOrder::EvenOdd
            };
            // SAFETY: as the caller promises.
            let given = unsafe { input(call.sources.cast(), shape.numbers(), "sources") }?;
            let from_host =
                |numbers| SpinorField::<T>::from_host(&self.context, shape, numbers, sites);
            let sources = match order {
                Order::Qdp => from_host(&transposed::<T, COLOURS, SPINS>(given))?,
                _ => from_host(given)?,
            };
            // SAFETY: likewise. The sources have been read, so they may be the same array.
            let room = unsafe { output(call.solutions.cast(), shape.numbers(), "solutions") }?;
            Ok((sources, SpinorField::zeros(&self.context, shape)?, room, order, sites))
        };
        let (sources, mut solutions, room, order, sites) = agree(self.team, prepare())?;
        let report = self.solver.solve(&sources, &mut solutions, call.tolerance)?;
        let found = agree(self.team, solutions.export(sites))?;
        room.write_copy_of_slice(&if order == Order::Qdp {
            transposed::<T, SPINS, COLOURS>(&found)
        } else {
            found
        });
        Ok(report)
    }
}

/// Each site's matrix of `ROWS` by `COLUMNS`, with the two exchanged.
fn transposed<T: Real, const ROWS: usize, const COLUMNS: usize>(
    numbers: &[Complex<T>],
) -> Vec<Complex<T>> {
    let site = |site: &[Complex<T>]| -> [_; SPINS * COLOURS] {
        from_fn(|at| site[at % ROWS * COLUMNS + at / ROWS])
    };
    numbers.chunks(ROWS * COLUMNS).flat_map(site).collect()
}

fn typed<T: Real>(
    links: &hepcl_links,
    field: &GaugeField<T>,
    given: &hepcl_quark,
) -> Result<Box<dyn Solve>> {
    let &hepcl_quark { kappa, csw, cf, is_periodic, method, most_iterations, .. } = given;
    let method = match method {
        HEPCL_AUTO => Method::Auto,
        HEPCL_CG => Method::Cg,
        HEPCL_BICGSTAB => Method::BiCgStab,
        HEPCL_MULTIGRID => Method::Multigrid,
        _ => return Err(invalid(format!("there is no method {method}"))),
    };
    let time = if is_periodic != 0 { Boundary::Periodic } else { Boundary::Antiperiodic };
    let quark = Quark { kappa, csw, cf: if cf == 0.0 { 1.0 } else { cf }, time };
    let mut solver = Solver::new(&links.partition.dirac::<T>(field, quark)?, method)?;
    if most_iterations > 0 {
        solver = solver.with_most_iterations(most_iterations);
    }
    let shape = links.partition.shape(SPINS, COLOURS)?;
    Ok(Box::new(Typed { solver, shape, context: links.context.clone(), team: links.team }))
}

/// Later changes to the links do not reach it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hepcl_solver_new(
    links: Option<&hepcl_links>,
    quark: *const hepcl_quark,
    solver: Option<&mut MaybeUninit<*mut hepcl_solver>>,
) -> hepcl_status {
    let ends = [
        offset_of!(hepcl_quark, csw),
        offset_of!(hepcl_quark, cf),
        offset_of!(hepcl_quark, is_periodic),
        offset_of!(hepcl_quark, most_iterations),
    ];
    create(solver, || {
        let links = given(links, "links")?;
        // SAFETY: it has the size that it states, and holds only numbers.
        let quark = agree(links.team, unsafe { sized(quark, &ends, "quark") })?;
        with_field!(&links.field, own => typed(links, own, &quark)).map(hepcl_solver)
    })
}

/// Solves M x = b for `count` sources, one after another in `sources`, in the DeGrand-Rossi basis. On
/// success each true residual |b - M x| / |b| is within the tolerance; otherwise `solutions` stay as they
/// were. `iterations` and `residuals` get a number for each source.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hepcl_solver_solve(
    solver: Option<&mut hepcl_solver>,
    sources: *const c_void,
    solutions: *mut c_void,
    count: usize,
    order: hepcl_order,
    tolerance: f64,
    iterations: *mut usize,
    residuals: *mut f64,
) -> hepcl_status {
    // SAFETY: every array is for that many sources.
    guarded(|| unsafe {
        let report = given(solver, "solver")?.0.solve(Call {
            sources,
            solutions,
            count,
            order,
            tolerance,
        })?;
        put_all(iterations, &report.iterations, "iterations")?;
        put_all(residuals, &report.residuals, "residuals")
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn hepcl_solver_free(solver: Option<Box<hepcl_solver>>) {
    free(solver);
}
