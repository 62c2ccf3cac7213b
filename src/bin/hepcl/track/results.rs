//! Tracks as CSV files.

use std::path::Path;

use anyhow::Result;
use hepcl::tracking::{Track, TrackState};

use super::events::{Events, FoundTrack};
use crate::paths::write_lines;

pub fn write_tracks(path: &Path, events: &Events, tracks: &[FoundTrack]) -> Result<()> {
    let (has_charges, has_events) = (!events.charges.is_empty(), !events.numbers.is_empty());
    let header = format!(
        "track,pt,eta,phi,charge,clusters,chi2,ndf,further_turn,z_offset,{},inwards,dca_xy,dca_z,{}{}{}",
        state_names(""),
        state_names("outer_"),
        if has_charges { ",dedx" } else { "" },
        if has_events { ",event" } else { "" }
    );
    let rows = tracks.iter().enumerate().map(|(index, found)| {
        let dedx = has_charges.then(|| format!(",{}", found.track.dedx().unwrap_or(f32::NAN)));
        let event = events.numbers.get(found.rows[0]).map(|event| format!(",{event}"));
        track_row(index, found) + &dedx.unwrap_or_default() + &event.unwrap_or_default()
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
    let Track {
        chi2, degrees_of_freedom: ndf, z_offset, closest_approach: [dca_xy, dca_z], ..
    } = track;
    let (pt, eta, phi, charge) = (track.pt(), track.eta(), track.phi(), track.charge());
    let [turn, inwards] = [track.is_further_turn(), track.flies_inwards()].map(u8::from);
    let (clusters, [inner, outer]) = (rows.len(), [track.inner(), track.outer()].map(state_cells));
    format!(
        "{index},{pt},{eta},{phi},{charge},{clusters},{chi2},{ndf},{turn},{z_offset},{inner},\
         {inwards},{dca_xy},{dca_z},{outer}"
    )
}

fn state_names(prefix: &str) -> String {
    let parameters = ["sector", "x"].into_iter().chain(TrackState::PARAMETERS).map(String::from);
    let names = parameters.chain(TrackState::covariance_names());
    Vec::from_iter(names.map(|name| format!("{prefix}{name}"))).join(",")
}

fn state_cells(TrackState { sector, x, parameters, covariance }: TrackState) -> String {
    let fit: String =
        parameters.iter().chain(&covariance).map(|value| format!(",{value:?}")).collect();
    format!("{sector},{x}{fit}")
}
