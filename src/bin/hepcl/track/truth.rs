//! How well the tracks match the particles that a simulation says made the clusters.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use hepcl::tracking::{Event, Geometry, Particle, Score};

use super::events::{Events, FoundTrack, whole};
use crate::table::{self, Format};

/// Stands for a particle of which only the clusters are known, and passes the cuts on pT and η.
const UNKNOWN: Particle = Particle { pt: 1.0, eta: 0.0, phi: 0.0, charge: 0, is_primary: true };

/// Takes the particles' pT and η, and the shared clusters, from the files that `hepcl simulate` would
/// have written beside `path`, if they are there.
pub fn score(
    path: &Path,
    format: &Format,
    geometry: &Geometry,
    events: &Events,
    tracks: &[FoundTrack],
) -> Result<Score> {
    let mut indices = HashMap::new();
    let mut index_of = |row: usize, id: i128| {
        let next = indices.len() as u32;
        *indices.entry((events.numbers.get(row), id)).or_insert(next)
    };
    let label = |(row, id): (usize, &Option<i128>)| id.map(|id| index_of(row, id));
    let truth = events.truth.iter().enumerate().map(label).collect();
    let mut event = Event { clusters: events.clusters.clone(), truth, ..Event::default() };

    if let Some(path) = sibling(path, "shared") {
        table::read_file(&path, &["cluster", "truth"], &[], format, |cells, _| {
            let cluster: u32 = whole("cluster", cells[0])?;
            event.shared.push((cluster, index_of(cluster as usize, whole("particle", cells[1])?)));
            Ok(())
        })?;
        event.shared.sort_unstable();
    }
    event.particles = vec![UNKNOWN; indices.len()];
    if let Some(path) = sibling(path, "particles") {
        let has_several = events.numbers.array_windows().any(|[a, b]| a != b);
        table::read_file(&path, &["id", "pt", "eta"], &["event"], format, |cells, optional| {
            let number = match (optional[0], events.numbers.first()) {
                (Some(number), Some(_)) => Some(whole("event", number)?),
                (None, Some(_)) if has_several => {
                    bail!("it needs a column `event`, as the clusters have")
                }
                (_, only) => only.copied(),
            };
            if let Some(&index) = indices.get(&(number.as_ref(), whole("particle", cells[0])?)) {
                let [pt, eta] = [cells[1], cells[2]].map(|cell| cell.to_f64() as f32);
                event.particles[index as usize] = Particle { pt, eta, ..UNKNOWN };
            }
            Ok(())
        })?;
    }
    let ids = |found: &FoundTrack| Vec::from_iter(found.rows.iter().map(|&row| row as u32));
    Ok(event.score_assignments(geometry, &Vec::from_iter(tracks.iter().map(ids))))
}

/// `PREFIX.kind.csv` for `PREFIX.clusters.csv`, with the same ending.
fn sibling(path: &Path, kind: &str) -> Option<PathBuf> {
    let (prefix, ending) = path.file_name()?.to_str()?.rsplit_once(".clusters.")?;
    Some(path.with_file_name(format!("{prefix}.{kind}.{ending}"))).filter(|path| path.exists())
}
