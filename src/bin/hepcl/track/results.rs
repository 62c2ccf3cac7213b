//! Tracks as CSV files.

use std::path::Path;

use anyhow::Result;
use hepcl::tracking::Track;

use super::events::{Events, FoundTrack};
use crate::paths::write_lines;

const PARAMETERS: [&str; 5] = ["y", "z", "sin_phi", "dz_ds", "q_over_pt"];

pub fn write_tracks(path: &Path, events: &Events, tracks: &[FoundTrack]) -> Result<()> {
    let pairs = (0..5).flat_map(|i| (0..=i).map(move |j| [PARAMETERS[i], PARAMETERS[j]]));
    let covariances: String = pairs.map(|[a, b]| format!(",cov_{a}_{b}")).collect();
    let header = format!(
        "track,pt,eta,phi,charge,clusters,chi2,ndf,further_turn,z_offset,sector,x,{}{covariances}{}",
        PARAMETERS.join(","),
        if events.numbers.is_empty() { "" } else { ",event" }
    );
    let rows = tracks.iter().enumerate().map(|(index, found)| {
        let event = events.numbers.get(found.rows[0]).map(|event| format!(",{event}"));
        track_row(index, found) + &event.unwrap_or_default()
    });
    write_lines(path, &header, rows)
}

pub fn write_assignments(path: &Path, tracks: &[FoundTrack]) -> Result<()> {
    let pairs = tracks
        .iter()
        .enumerate()
        .flat_map(|(index, found)| found.rows.iter().map(move |row| format!("{index},{row}")));
    write_lines(path, "track,cluster", pairs)
}

fn track_row(index: usize, FoundTrack { track, rows }: &FoundTrack) -> String {
    let Track { chi2, degrees_of_freedom: ndf, z_offset, sector, x, .. } = track;
    let (pt, eta, phi, charge) = (track.pt(), track.eta(), track.phi(), track.charge());
    let (clusters, turn) = (rows.len(), u8::from(track.is_further_turn()));
    let fit: String = track
        .parameters
        .iter()
        .chain(&track.covariance)
        .map(|value| format!(",{value:?}"))
        .collect();
    format!(
        "{index},{pt},{eta},{phi},{charge},{clusters},{chi2},{ndf},{turn},{z_offset},{sector},{x}{fit}"
    )
}
