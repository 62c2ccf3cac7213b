//! From crossings to clusters: resolution, losses, noise, and overlaps.

use rand::RngExt;
use rand_distr::Poisson;
use rayon::prelude::*;

use super::transport::{Chamber, Crossing};
use super::{Event, Random, Simulation, normal};
use crate::threads;
use crate::tracking::Cluster;

const INEFFICIENCY: f64 = 0.03;
/// The clusters of noise, as a share of the signals.
const NOISE_SHARE: f64 = 0.05;
/// The share of signals whose errors are three times as large.
const TAIL_SHARE: f64 = 0.02;
/// Signals that are closer than this many pads and cm become one cluster.
const MERGED_PADS: f32 = 1.5;
const MERGED_Z: f32 = 0.8;
const STEEPEST_SEEN: f64 = 7.0;

/// What one particle, or noise, leaves in a pad row.
#[derive(Clone, Copy)]
pub struct Signal {
    cluster: Cluster,
    particle: Option<u32>,
    charge: f32,
    true_parameters: [f32; 5],
}

fn charge(random: &mut Random) -> f32 {
    (0.5 * normal(random)).exp() as f32
}

impl Chamber<'_> {
    pub fn detect(
        &self,
        crossing: Crossing,
        particle: u32,
        options: &Simulation,
        random: &mut Random,
    ) -> Option<Signal> {
        let Crossing { sector, row, position, slopes, y_share, direction } = crossing;
        let (geometry, pads) = (self.geometry, self.pad_rows[usize::from(row)]);
        let [pitch, length] = [pads.pitch, geometry.drift_length].map(f64::from);
        let drift = (1.0 - position[1].abs() / length).max(0.0);
        let tail = if random.random_bool(TAIL_SHARE) { 3.0 } else { 1.0 };
        let shifts = distortion(pads.x, geometry.angle(sector), position);
        let [y, z] = [0, 1].map(|axis| {
            let [base, angular, diffusion] = [
                geometry.base_error,
                geometry.angular_error,
                [geometry.y_diffusion, geometry.z_diffusion][axis],
            ]
            .map(|error| f64::from(error).powi(2));
            let variance =
                base + angular * pitch * slopes[axis].powi(2).min(9.0) + diffusion * drift / pitch;
            let error = (tail * tail * variance + f64::from(options.smearing).powi(2)).sqrt();
            let error = error * [y_share, 1.0][axis];
            (position[axis] + error * normal(random) + f64::from(options.distortion) * shifts[axis])
                as f32
        });
        let is_seen = y.abs() < pads.half_width
            && z.abs() < geometry.drift_length
            && slopes[0].abs() < STEEPEST_SEEN;
        let ([true_y, true_z], [sin, slope, q_over_pt]) = (position, direction);
        (is_seen && !random.random_bool(INEFFICIENCY)).then(|| Signal {
            cluster: Cluster { sector, row, y, z },
            particle: Some(particle),
            charge: charge(random),
            true_parameters: [true_y, true_z, sin, slope, q_over_pt].map(|value| value as f32),
        })
    }

    pub fn add_noise(&self, signals: &mut Vec<Signal>, random: &mut Random) {
        let count = Poisson::new(NOISE_SHARE * signals.len() as f64)
            .map_or(0.0, |mean| random.sample(mean));
        signals.extend((0..count as usize).map(|_| {
            let (sector, row) = (
                random.random_range(0..2 * self.geometry.sectors),
                random.random_range(0..self.pad_rows.len()),
            );
            let y = random.random_range(-1.0..1.0) * self.pad_rows[row].half_width;
            let side = if sector < self.geometry.sectors { 1.0 } else { -1.0 };
            let z = side * random.random::<f32>() * self.geometry.drift_length;
            let cluster = Cluster { sector, row: row as u16, y, z };
            Signal {
                cluster,
                particle: None,
                charge: 0.3 * charge(random),
                true_parameters: [0.0; 5],
            }
        }));
    }

    /// Fuses close signals at their centre of charge. The strongest gives the cluster its truth.
    pub fn merge(&self, mut signals: Vec<Signal>, keeps_parameters: bool) -> Event {
        let row_of = |signal: &Signal| (signal.cluster.sector, signal.cluster.row);
        threads::run(|| {
            signals.par_sort_by(|a, b| {
                row_of(a).cmp(&row_of(b)).then(a.cluster.z.total_cmp(&b.cluster.z))
            })
        });
        let mut event = Event::default();
        for row in signals.chunk_by(|a, b| row_of(a) == row_of(b)) {
            let reach = MERGED_PADS * self.pad_rows[usize::from(row[0].cluster.row)].pad_width;
            for group in groups(row, reach).chunk_by(|a, b| a.0 == b.0) {
                let (lead, members) = (group[0].1, || group.iter().map(|member| member.1));
                let total: f32 = members().map(|signal| signal.charge).sum();
                let mean = |part: fn(Cluster) -> f32| {
                    members().map(|signal| signal.charge / total * part(signal.cluster)).sum()
                };
                let mut others: Vec<_> = members()
                    .filter_map(|signal| signal.particle)
                    .filter(|&id| Some(id) != lead.particle)
                    .collect();
                others.sort_unstable();
                others.dedup();
                event.shared.extend(others.into_iter().map(|id| (event.clusters.len() as u32, id)));
                event.clusters.push(Cluster { y: mean(|c| c.y), z: mean(|c| c.z), ..lead.cluster });
                event.truth.push(lead.particle);
                event.true_parameters.extend(keeps_parameters.then_some(lead.true_parameters));
            }
        }
        event
    }
}

/// Each signal with the number of its group, by group and strongest first. One joins the group of the
/// lowest signal that is close to it.
fn groups(row: &[Signal], reach: f32) -> Vec<(usize, &Signal)> {
    let mut members: Vec<(usize, &Signal)> = Vec::with_capacity(row.len());
    for signal in row {
        let near = members
            .iter()
            .rev()
            .take_while(|other| signal.cluster.z - other.1.cluster.z < MERGED_Z);
        let lowest =
            near.filter(|other| (signal.cluster.y - other.1.cluster.y).abs() < reach).last();
        members.push((lowest.map_or(members.len(), |other| other.0), signal));
    }
    members.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.charge.total_cmp(&a.1.charge)));
    members
}

/// Shifts of up to 1 along y and z, which change over some tens of cm.
fn distortion(x: f32, angle: f32, [y, z]: [f64; 2]) -> [f64; 2] {
    let (radius, phi) = (f64::from(x).hypot(y), f64::from(angle) + y / f64::from(x));
    [(radius / 25.0 + 3.0 * phi + z / 80.0).sin(), (radius / 30.0 - 2.0 * phi + z / 60.0).cos()]
}
