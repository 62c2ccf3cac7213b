//! The files of an ensemble.

use std::path::Path;

use anyhow::{Result, ensure};
use hepcl::lattice::{FlowHistory, Lattice, Metadata};
use hepcl::team::Team;

use super::args::Args;
use crate::output::remark;

pub struct Member<'a> {
    pub path: &'a Path,
    pub lattice: Lattice,
    pub metadata: Metadata,
    /// Once it has flowed.
    pub history: Option<FlowHistory>,
}

/// Reads the headers. It names the files that have none, and refuses those of different ensembles.
pub fn survey<'a>(args: &'a Args, team: &dyn Team) -> Result<Vec<Member<'a>>> {
    let member = |path: &'a Path| {
        let file =
            args.reading.open(path, team).inspect_err(|error| remark!("error: {error:#}")).ok()?;
        Some(Member {
            path,
            lattice: file.lattice(),
            metadata: file.metadata().clone(),
            history: None,
        })
    };
    let members = Vec::from_iter(args.files.iter().filter_map(|path| member(path)));
    members.iter().try_for_each(|member| member.check_like(&members[0]))?;
    Ok(members)
}

impl Member<'_> {
    fn check_like(&self, other: &Self) -> Result<()> {
        let [own_name, other_name] = [self, other].map(|member| member.path.display());
        // Only the links tell the order of DDalphaAMG's extents.
        let [own_extents, other_extents] = [self, other].map(|member| {
            let [x, y, z, t] = member.lattice.extents();
            [x.min(z), y, x.max(z), t]
        });
        ensure!(
            own_extents == other_extents,
            "{own_name} has the lattice {}, but {other_name} has {}; flow each ensemble on its own",
            self.lattice,
            other.lattice
        );
        if let Some((own, other)) = self.metadata.generated.zip(other.metadata.generated) {
            ensure!(
                own.beta == other.beta,
                "{own_name} has beta = {}, but {other_name} has {}; flow each ensemble on its own",
                own.beta,
                other.beta
            );
        }
        Ok(())
    }
}

/// Those that have flowed, as they were given.
pub fn flowed<'a>(
    members: &'a [Member],
) -> impl Iterator<Item = (&'a Member<'a>, &'a FlowHistory)> {
    members.iter().filter_map(|member| Some((member, member.history.as_ref()?)))
}

/// [`flowed`] in the order of their chains, which a shell's is not: by sequence number if all have one,
/// and by the numbers in their names.
pub fn in_chain_order<'a>(members: &'a [Member]) -> Vec<(&'a Member<'a>, &'a FlowHistory)> {
    let mut ordered = Vec::from_iter(flowed(members));
    ordered.sort_by(|a, b| alphanumeric_sort::compare_path(a.0.path, b.0.path));
    let mut numbered = ordered.clone();
    let place =
        |(member, _): &(&'a Member, _)| (&member.metadata.ensemble_id, member.metadata.sequence);
    numbered.sort_by_key(place);
    // Replicas may share their numbers.
    let are_distinct = numbered.windows(2).all(|pair| place(&pair[0]) != place(&pair[1]));
    if are_distinct && numbered.iter().all(|own| place(own).1.is_some()) {
        numbered
    } else {
        ordered
    }
}
