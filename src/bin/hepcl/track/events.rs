//! The clusters of a file, and their tracks.

use std::path::Path;

use anyhow::{Context, Result};
use hepcl::histogram::Number;
use hepcl::tracking::{Cluster, Clusters, Geometry, Readout, Track, Tracker};

use crate::output::print_error;
use crate::table::{self, Format};

/// Enough small events to fill a GPU, and few enough for its memory.
const EVENTS_PER_BATCH: usize = 256;

#[derive(Default)]
pub struct Events {
    /// In the order of the file's rows.
    pub clusters: Vec<Cluster>,
    /// The event of each cluster. This and the others are empty without their columns.
    pub numbers: Vec<i128>,
    pub charges: Vec<f32>,
    /// The particle of each cluster; none for noise.
    pub truth: Vec<Option<i128>>,
}

#[derive(Default)]
pub struct Found {
    pub tracks: Vec<FoundTrack>,
    /// The readout of each event.
    pub readouts: Vec<Readout>,
    pub crowded: usize,
    pub dense_events: usize,
}

pub struct FoundTrack {
    pub track: Track,
    /// Its clusters, as rows of the file.
    pub rows: Vec<usize>,
}

impl Events {
    pub fn read(path: &Path, format: &Format, geometry: &Geometry) -> Result<Self> {
        let mut own = Self::default();
        let (names, optional) = (["sector", "row", "y", "z"], ["event", "charge", "truth"]);
        table::read_file(path, &names, &optional, format, |cells, optional| {
            let index = own.clusters.len();
            own.clusters
                .push(cluster(cells, geometry).with_context(|| format!("cluster {index}"))?);
            own.numbers.extend(optional[0].map(|event| whole::<i128>("event", event)).transpose()?);
            own.charges.extend(optional[1].map(|charge| charge.to_f64() as f32));
            own.truth
                .extend(optional[2].map(|id| whole("particle", id).ok().filter(|&id| id >= 0)));
            Ok(())
        })?;
        if !own.charges.is_empty() && !own.charges.iter().any(|&charge| charge > 0.0) {
            print_error(format_args!(
                "note: {}: no `charge` is positive, so there is no dE/dx",
                path.display()
            ));
        }
        Ok(own)
    }

    /// In the order of the events' numbers. An event's rows need not follow each other.
    pub fn find(&self, tracker: &mut Tracker) -> Result<Found> {
        let (mut rows, mut found) = (Vec::from_iter(0..self.clusters.len()), Found::default());
        rows.sort_by_key(|&row| self.numbers.get(row));
        let events =
            Vec::from_iter(rows.chunk_by(|&a, &b| self.numbers.get(a) == self.numbers.get(b)));
        for batch in events.chunks(EVENTS_PER_BATCH) {
            let (rows, sizes) =
                (batch.concat(), Vec::from_iter(batch.iter().map(|event| event.len())));
            let clusters = Vec::from_iter(rows.iter().map(|&row| self.clusters[row]));
            let charges =
                Vec::from_iter(rows.iter().filter_map(|&row| self.charges.get(row).copied()));
            let input = Clusters::from(&clusters).in_events(&sizes);
            let tracks = tracker.find(if charges.is_empty() {
                input
            } else {
                input.with_charges(&charges)
            })?;
            found.tracks.extend(tracks.iter().map(|track| FoundTrack {
                track: *track,
                rows: tracks.clusters(track).iter().map(|&id| rows[id as usize]).collect(),
            }));
            found.readouts.extend(tracks.readouts());
            found.dense_events += tracks.dense_events();
            found.crowded += tracks.crowded_clusters();
        }
        found.tracks.sort_by_key(|found| self.numbers.get(found.rows[0]));
        Ok(found)
    }
}

fn cluster(cells: &[Number], geometry: &Geometry) -> Result<Cluster> {
    let [y, z] = [cells[2], cells[3]].map(|cell| cell.to_f64() as f32);
    let cluster =
        Cluster { sector: whole("sector", cells[0])?, row: whole("row", cells[1])?, y, z };
    Ok(geometry.check_cluster(&cluster).map(|()| cluster)?)
}

pub fn whole<T: TryFrom<i128>>(name: &str, number: Number) -> Result<T> {
    let whole = match number {
        Number::Whole(whole) => Some(whole),
        Number::Real(real) => (real.fract() == 0.0).then_some(real as i128),
    };
    whole
        .and_then(|whole| whole.try_into().ok())
        .with_context(|| format!("there is no {name} {number}"))
}
