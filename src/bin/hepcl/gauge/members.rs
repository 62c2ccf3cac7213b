//! The files of an ensemble, and the means over them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use hepcl::Error;
use hepcl::lattice::{Estimate, Lattice, Metadata};
use hepcl::team::Team;

use super::reading::Reading;
use crate::output::{remark, say};

pub struct Member<'a, R> {
    pub path: &'a Path,
    pub lattice: Lattice,
    pub metadata: Metadata,
    /// Once it has been measured.
    pub result: Option<R>,
}

/// Reads the headers. It names the files that have none, and refuses those of different ensembles.
pub fn survey<'a, R>(
    files: &'a [PathBuf],
    reading: &Reading,
    team: &dyn Team,
) -> Result<Vec<Member<'a, R>>> {
    let member = |path: &'a Path| {
        let file =
            reading.open(path, team).inspect_err(|error| remark!("error: {error:#}")).ok()?;
        Some(Member {
            path,
            lattice: file.lattice(),
            metadata: file.metadata().clone(),
            result: None,
        })
    };
    let members = Vec::from_iter(files.iter().filter_map(|path| member(path)));
    ensure!(!members.is_empty(), Error::Team("none of the files can be read".into()));
    members.iter().try_for_each(|member| member.check_like(&members[0]))?;
    Ok(members)
}

impl<R> Member<'_, R> {
    fn check_like(&self, other: &Self) -> Result<()> {
        let [own_name, other_name] = [self, other].map(|member| member.path.display());
        // Only the links tell the order of DDalphaAMG's extents.
        let [own_extents, other_extents] = [self, other].map(|member| {
            let [x, y, z, t] = member.lattice.extents();
            [x.min(z), y, x.max(z), t]
        });
        ensure!(
            own_extents == other_extents,
            "{own_name} has the lattice {}, but {other_name} has {}; take each ensemble on its own",
            self.lattice,
            other.lattice
        );
        if let Some((own, other)) = self.metadata.generated.zip(other.metadata.generated) {
            ensure!(
                own.beta == other.beta,
                "{own_name} has beta = {}, but {other_name} has {}; take each ensemble on its own",
                own.beta,
                other.beta
            );
        }
        Ok(())
    }
}

/// Those that have been measured, as they were given.
pub fn measured<'a, R>(
    members: &'a [Member<R>],
) -> impl Iterator<Item = (&'a Member<'a, R>, &'a R)> {
    members.iter().filter_map(|member| Some((member, member.result.as_ref()?)))
}

/// [`measured`] in the order of their chains, which a shell's is not: by sequence number if all have one,
/// and by the numbers in their names.
pub fn in_chain_order<'a, R>(members: &'a [Member<R>]) -> Vec<(&'a Member<'a, R>, &'a R)> {
    let mut ordered = Vec::from_iter(measured(members));
    ordered.sort_by(|a, b| alphanumeric_sort::compare_path(a.0.path, b.0.path));
    let mut numbered = ordered.clone();
    let place =
        |(member, _): &(&'a Member<R>, _)| (&member.metadata.ensemble_id, member.metadata.sequence);
    numbered.sort_by_key(place);
    // Replicas may share their numbers.
    let are_distinct = numbered.windows(2).all(|pair| place(&pair[0]) != place(&pair[1]));
    if are_distinct && numbered.iter().all(|own| place(own).1.is_some()) {
        numbered
    } else {
        ordered
    }
}

pub fn print_estimate((name, estimate): (&str, Option<Estimate>)) {
    match estimate {
        None => say!("{name} not reached"),
        Some(Estimate { value, error, .. }) if error.is_nan() => say!("{name} = {value:.6}"),
        Some(Estimate { value, error, tau, tau_error }) => {
            say!(
                "{name} = {value:.6} +- {error:.6}, autocorrelation time {tau:.2} +- {tau_error:.2} files"
            )
        }
    }
}

/// Fields are the same if two of their results are.
pub fn warn_of_repeats<R>(members: &[Member<R>], results: impl Fn(&R) -> [f64; 2]) {
    let mut seen = HashMap::new();
    for (member, result) in measured(members) {
        if let Some(earlier) = seen.insert(results(result).map(f64::to_bits), member.path) {
            remark!(
                "warning: {} and {} hold the same field, which counts twice",
                earlier.display(),
                member.path.display()
            );
        }
    }
}
