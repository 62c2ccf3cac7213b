//! What the command prints of each file.

use bytemuck::{Pod, Zeroable};
use hepcl::tracking::{Readout, Score};
use serde_json::json;

use super::events::{Events, Found};
use crate::output::{self, remark, say};

/// It travels to rank 0.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Summary {
    clusters: usize,
    tracks: usize,
    crowded: usize,
    events: usize,
    /// The events with continuous readout.
    frames: usize,
    dense_events: usize,
    /// Zero without the truth.
    findable: usize,
    /// Efficiency, clones and fakes.
    percentages: [f64; 3],
}

impl Summary {
    pub fn new(events: &Events, found: &Found, score: Option<Score>) -> Self {
        let score = score.unwrap_or_default();
        Self {
            clusters: events.clusters.len(),
            tracks: found.tracks.len(),
            crowded: found.crowded,
            events: found.readouts.len(),
            frames: found.readouts.iter().filter(|&&own| own == Readout::Continuous).count(),
            dense_events: found.dense_events,
            findable: score.findable,
            percentages: [score.efficiency(), score.clone_rate(), score.fake_rate()]
                .map(|share| 100.0 * share),
        }
    }

    pub fn print(self, file: &str, is_json: bool) {
        let Self { clusters, tracks, crowded, events, frames, dense_events, findable, .. } = self;
        let [efficiency, clones, fakes] = self.percentages;
        if crowded > 0 {
            remark!("note: {file}: {crowded} clusters lie too densely to be searched");
        }
        if dense_events > 0 {
            let which = if events > 1 {
                format!("{dense_events} events are")
            } else {
                "the input is".into()
            };
            remark!(
                "warning: {file}: {which} too dense to track; most clusters are on no track, and most \
                 particles lost"
            );
        }
        let readout = match frames {
            0 => Readout::Triggered.to_string(),
            _ if frames == events => Readout::Continuous.to_string(),
            _ => "mixed".into(),
        };
        if is_json {
            let mut line = json!({"file": file, "clusters": clusters, "tracks": tracks, "events": events, "readout": readout});
            if findable > 0 {
                line["findable"] = findable.into();
                line["efficiency"] = efficiency.into();
                line["clones"] = clones.into();
                line["fakes"] = fakes.into();
            }
            return output::json(&line);
        }
        let events = if events > 1 { format!(" in {events} events") } else { String::new() };
        say!("{file}: {clusters} clusters, {tracks} tracks{events}, {readout} readout");
        if findable > 0 {
            say!(
                "  {findable} findable particles: efficiency {efficiency:.1}%, clones {clones:.1}%, \
                 fakes {fakes:.1}%"
            );
        }
    }
}
