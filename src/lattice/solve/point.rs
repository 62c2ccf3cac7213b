//! Solves for the twelve sources at a point.

use num_complex::Complex;

use super::propagator::SOURCES;
use super::{Propagator, Report, Solver, sources};
use crate::lattice::field::geometry::{DIRECTIONS, TIME};
use crate::lattice::gauge::su3::COLOURS;
use crate::lattice::{Real, Shape, SpinorField};
use crate::{Error, Result, team};

/// After two, what is left of the residual is the rounding of the solution near its source.
const MOST_CORRECTIONS: usize = 2;
/// The least tolerance of a correction, in units of the last place.
const CORRECTION_ROUNDINGS: f64 = 100.0;
const LOOSEST_CORRECTION: f64 = 0.1;

/// Some of the twelve sources, by their numbers.
struct Points<'a, T> {
    field: &'a mut SpinorField<T>,
    site: [usize; DIRECTIONS],
    numbers: Vec<usize>,
}

impl<'a, T: Real> Solver<'a, T> {
    /// Solves for the twelve unit sources at a site of the whole lattice. The report has the source's
    /// colour faster than its spin.
    ///
    /// Far from its source, a heavy quark's propagator is smaller than the residual. So this goes
    /// on until the residual is also within the root of `tolerance` of the solution on every time
    /// slice, as far as `T` allows. The correlators of any other slices are NaN.
    ///
    /// # Errors
    /// As [`Self::solve`] and [`check_source`](super::check_source).
    pub fn propagator(
        &mut self,
        site: [usize; DIRECTIONS],
        tolerance: f64,
    ) -> Result<(Propagator<'a, T>, Report)> {
        let (partition, terms) = (self.partition(), &self.dirac.direct);
        let (team, context) = (partition.team, terms.context().clone());
        team::check_same(team, Ok(site.into()), "their sources' sites")?;
        sources::check_source(site, partition.whole(), terms.boundary)?;

        // Sources, solutions and corrections for all twelve should leave the solver some memory.
        let shape = Shape::wilson(terms.lattice())?;
        let bytes = (SOURCES * shape.numbers() * size_of::<Complex<T>>()) as u64;
        let most_bytes = context.target().limits.allocation_bytes.min(context.free_bytes() / 5);
        let count = if team::any(team, bytes > most_bytes) { COLOURS } else { 1 };
        let zeros = || SpinorField::zeros(&context, shape.with_batch(SOURCES / count)?);
        let mut parts: Vec<_> = team::agree(team, (0..=count).map(|_| zeros()).collect())?;
        let mut field = parts.remove(count);

        let mut report = Report { iterations: vec![0; SOURCES], residuals: vec![0.0; SOURCES] };
        let mut unresolved = vec![];
        for (part, solutions) in parts.iter_mut().enumerate() {
            let numbers = Vec::from_iter((part..SOURCES).step_by(count));
            let mut points = Points { field: &mut field, site, numbers };
            self.write(&mut points)?;
            let shares = [part, part + 1].map(|parts| parts as f64 / count as f64);
            let mut own = self.run(points.field, solutions, tolerance, (false, shares))?;
            unresolved.extend(self.refine(
                &mut points,
                solutions,
                tolerance,
                &mut own,
                shares[1],
            )?);
            for (member, number) in points.numbers.into_iter().enumerate() {
                report.iterations[number] = own.iterations[member];
                report.residuals[number] = own.residuals[member];
            }
        }
        Ok((Propagator { partition, parts, unresolved }, report))
    }

    fn write(&self, points: &mut Points<T>) -> Result<()> {
        let partition = self.partition();
        team::agree(
            partition.team,
            partition.write_points(points.field, points.site, &points.numbers),
        )
    }

    /// The time slices where the quarks live, each with a solution's typical norm on it.
    fn slice_norms(&self, solutions: &SpinorField<T>) -> Result<Vec<(usize, f64)>> {
        let (partition, batch) = (self.partition(), solutions.shape().batch() as f64);
        let squares = partition.contract(std::slice::from_ref(solutions))?.pion;
        let slices = self.dirac.boundary().inner_slices(partition.whole().extents()[TIME]);
        Ok(slices.map(|t| (t, (squares[t] / batch).sqrt())).collect())
    }

    /// Corrects the solutions until they are resolved on every slice, and returns those where they
    /// are not.
    ///
    /// Rounding near the source keeps the residual from falling further. But it stays near the
    /// source, and a correction brings the far slices the accuracy of its own residual.
    fn refine(
        &mut self,
        points: &mut Points<T>,
        solutions: &mut SpinorField<T>,
        tolerance: f64,
        report: &mut Report,
        share: f64,
    ) -> Result<Vec<usize>> {
        let largest = |values: &[f64]| values.iter().copied().fold(0.0, f64::max);
        let (team, mut reached) = (self.partition().team, largest(&report.residuals));
        let (mut norms, mut has_corrected) = (self.slice_norms(solutions)?, false);
        for _ in 0..MOST_CORRECTIONS {
            let needed = tolerance.sqrt() * norms.iter().map(|own| own.1).fold(1.0, f64::min);
            if reached <= needed {
                break;
            }
            let mut correction = team::agree(team, solutions.try_clone())?;
            self.dirac.apply(solutions, &mut correction)?;
            team::agree(team, points.field.axpy(-1.0, &correction))?;
            let size = largest(&self.partition().norm(points.field)?);
            // The far slices may yet shrink, so it aims further.
            let aim = (LOOSEST_CORRECTION * needed / size)
                .clamp(CORRECTION_ROUNDINGS * T::epsilon().as_(), LOOSEST_CORRECTION);
            let left = match self.run(points.field, &mut correction, aim, (false, [share; 2])) {
                Ok(own) => {
                    report.add_iterations(&own);
                    largest(&own.residuals).max(T::epsilon().as_())
                }
                Err(Error::NotConverged { residual, .. }) => residual,
                Err(error) => return Err(error),
            };
            team::agree(team, solutions.axpy(1.0, &correction))?;
            self.write(points)?;
            (norms, reached, has_corrected) = (self.slice_norms(solutions)?, left * size, true);
        }
        if has_corrected {
            let last = self.run(points.field, solutions, tolerance, (true, [share; 2]))?;
            report.add_iterations(&last);
            report.residuals = last.residuals;
        }
        let is_unresolved = |&(_, norm): &(usize, f64)| reached > tolerance.sqrt() * norm;
        Ok(norms.into_iter().filter(is_unresolved).map(|own| own.0).collect())
    }
}

impl Report {
    fn add_iterations(&mut self, later: &Self) {
        self.iterations.iter_mut().zip(&later.iterations).for_each(|(sum, more)| *sum += more);
    }
}
