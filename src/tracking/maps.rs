//! Maps of the distortions and of the field, which the fit allows for.

use std::f32::consts::TAU;

use bytemuck::{Pod, Zeroable};

use super::Geometry;
use super::grid::{Grid, Nodes};
use crate::error::ensure;
use crate::{Buffer, Context, Result, arguments};

/// Undoing a distortion must settle to this many cm in this many steps.
const SETTLED: f32 = 1e-3;
const MOST_STEPS: usize = 100;
/// A larger dphi is in degrees or in cm.
const LARGEST_TURN: f32 = 0.2;
/// Tracks are found in the geometry's field. A map's may differ from that by these shares: in the middle
/// of the chamber, and anywhere in it.
const FIELD_TOLERANCES: [f32; 2] = [0.2, 0.5];
/// A map that covers so many times the chamber is in millimetres.
const MM_PER_CM: f32 = 10.0;

/// How drifting charge is displaced, as by space charge.
#[derive(Clone, Debug, PartialEq)]
pub struct DistortionMap {
    /// What leads from a measured (r, φ, z) back to the true one. φ has a node at both ends of its turn.
    corrections: Grid<3, 3>,
}

impl DistortionMap {
    /// From the points `[r, phi, z, dr, dphi, dz]` of a regular grid, in any order. Charge that is freed
    /// at (r, φ, z) is measured at (r + dr, φ + dphi, z + dz). φ is in radians, and periodic.
    ///
    /// # Errors
    /// If they are no regular grid, or do not go round in φ. Also if the distortions change about as
    /// fast as the place, so that they cannot be undone, or dphi passes 0.2.
    pub fn new(points: &[[f32; 6]]) -> Result<Self> {
        let split = |&[r, phi, z, dr, dphi, dz]: &[f32; 6]| ([r, phi, z], [dr, dphi, dz]);
        let shifts = Grid::new(["r", "phi", "z"], &Vec::from_iter(points.iter().map(split)))?;
        let turn = shifts.values.iter().fold(0.0, |most, shift| shift[1].abs().max(most));
        ensure!(
            turn <= LARGEST_TURN,
            "the map's dphi reaches {turn}, past {LARGEST_TURN}; it must be in radians"
        );
        let shifts = closed_in_phi(shifts)?;
        let undo = |index| undone(&shifts, shifts.place(index));
        let values = (0..shifts.values.len()).map(undo).collect::<Result<_>>()?;
        Ok(Self { corrections: Grid { values, ..shifts } })
    }

    pub(super) fn upload(&self, context: &Context, geometry: &Geometry) -> Result<DeviceMap> {
        let [r, _, z] = self.corrections.axes;
        check_cover(r, z, geometry)?;
        DeviceMap::new(context, &self.corrections, 1.0)
    }
}

/// Repeats the first nodes a turn later, unless it has them already.
fn closed_in_phi(grid: Grid<3, 3>) -> Result<Grid<3, 3>> {
    let [r, phi, z] = grid.axes;
    let steps = (TAU / phi.step).round() as usize;
    let turn = Nodes { first: phi.first, step: TAU / steps as f32, count: steps + 1 };
    let last = phi.at(phi.count - 1);
    let is_turn = (steps..=steps + 1).contains(&phi.count)
        && turn.covers(phi.first, last)
        && phi.covers(phi.first, turn.at(phi.count - 1));
    ensure!(
        is_turn,
        "the map does not cover the chamber: its phi from {} to {last} in steps of {} is not one turn \
         in radians",
        phi.first,
        phi.step
    );
    let rings = grid.values.chunks(phi.count * z.count);
    let values = rings.flat_map(|ring| ring.iter().cycle().take(turn.count * z.count));
    Ok(Grid { axes: [r, turn, z], values: values.copied().collect() })
}

/// What leads from `measured` to the place that the shifts take there.
fn undone(shifts: &Grid<3, 3>, measured @ [r, phi, z]: [f32; 3]) -> Result<[f32; 3]> {
    let first_phi = shifts.axes[1].first;
    let mut back = [0.0f32; 3];
    let has_settled = (0..MOST_STEPS).any(|_| {
        let turned = first_phi + (phi + back[1] - first_phi).rem_euclid(TAU);
        let next = shifts.at([r + back[0], turned, z + back[2]]).map(|shift| -shift);
        let changes = [next[0] - back[0], r * (next[1] - back[1]), next[2] - back[2]];
        back = next;
        changes.iter().all(|change| change.abs() < SETTLED)
    });
    ensure!(
        has_settled,
        "the distortions at r, phi, z = {measured:?} change too fast to be undone; dr and dz must be \
         in cm, and dphi in radians"
    );
    Ok(back)
}

/// A magnetic field that is the same at every φ.
#[derive(Clone, Debug, PartialEq)]
pub struct FieldMap(Grid<2, 2>);

impl FieldMap {
    /// From the points `[r, z, br, bz]` of a regular grid, in any order, and in kG.
    ///
    /// # Errors
    /// If they are no regular grid.
    pub fn new(points: &[[f32; 4]]) -> Result<Self> {
        let split = |&[r, z, br, bz]: &[f32; 4]| ([r, z], [br, bz]);
        Grid::new(["r", "z"], &Vec::from_iter(points.iter().map(split))).map(Self)
    }

    pub(super) fn upload(&self, context: &Context, geometry: &Geometry) -> Result<DeviceMap> {
        let [r, z] = self.0.axes;
        check_cover(r, z, geometry)?;
        let ([inner, outer], field) = (geometry.radii(), geometry.field);
        let is_inside =
            |&[r, z]: &[f32; 2]| (inner..=outer).contains(&r) && z.abs() <= geometry.drift_length;
        let nodes = (0..self.0.values.len()).map(|index| self.0.place(index)).filter(is_inside);
        let middle = ([inner.midpoint(outer), 0.0], FIELD_TOLERANCES[0]);
        for (place, tolerance) in
            [middle].into_iter().chain(nodes.map(|own| (own, FIELD_TOLERANCES[1])))
        {
            let [_, own] = self.0.at(place);
            ensure!(
                (own / field - 1.0).abs() <= tolerance,
                "the map's bz is {own} kG at r, z = {place:?}, but the geometry's field is {field}"
            );
        }
        DeviceMap::new(context, &self.0, field.recip())
    }
}

/// The corners of straight pad rows may lie beyond the map, which is continued there.
fn check_cover(r: Nodes, z: Nodes, geometry: &Geometry) -> Result<()> {
    let length = geometry.drift_length;
    let [radius, reach] = [geometry.radii()[1], length].map(|cm| MM_PER_CM * cm);
    ensure!(
        !(r.covers(radius, radius) && z.covers(-reach, reach)),
        "the map is over ten times as large as the chamber; r and z must be in cm"
    );
    for (name, nodes, [least, most]) in [("r", r, geometry.radii()), ("z", z, [-length, length])] {
        ensure!(
            nodes.covers(least, most),
            "the map does not cover the chamber: its {name} is from {} to {}, not {least} to {most} cm",
            nodes.first,
            nodes.at(nodes.count - 1)
        );
    }
    Ok(())
}

crate::cl_struct! {
    /// A grid's axes, of which the last runs fastest. There are no nodes where there is no map.
    #[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
    pub(super) struct MapShape {
        first: [f32; 3],
        inverse_step: [f32; 3],
        nodes: [u32; 3],
    }
}

/// With four numbers at each node, which a kernel loads at once.
#[derive(Debug)]
pub(super) struct DeviceMap {
    shape: MapShape,
    values: Buffer<f32>,
}

impl DeviceMap {
    pub fn none(context: &Context) -> Self {
        Self { shape: MapShape::default(), values: context.empty() }
    }

    fn new<const N: usize, const V: usize>(
        context: &Context,
        grid: &Grid<N, V>,
        factor: f32,
    ) -> Result<Self> {
        let mut shape = MapShape::default();
        for (axis, nodes) in grid.axes.iter().enumerate() {
            (shape.first[axis], shape.inverse_step[axis]) = (nodes.first, nodes.step.recip());
            shape.nodes[axis] = nodes.count as u32;
        }
        let padded = |own: &[f32; V]| [0, 1, 2, 3].map(|at| factor * own.get(at).unwrap_or(&0.0));
        Ok(Self {
            shape,
            values: context.upload(&Vec::from_iter(grid.values.iter().flat_map(padded)))?,
        })
    }
}

#[derive(Debug)]
pub(super) struct DeviceMaps {
    pub corrections: DeviceMap,
    /// Over the geometry's field.
    pub field: DeviceMap,
}

arguments! {
    pub(super) struct MapArguments<'a> {
        correction_shape: MapShape,
        corrections: &'a Buffer<f32>,
        field_shape: MapShape,
        fields: &'a Buffer<f32>,
    }
}

impl DeviceMaps {
    pub fn arguments(&self) -> MapArguments<'_> {
        let Self { corrections, field } = self;
        MapArguments {
            correction_shape: corrections.shape,
            corrections: &corrections.values,
            field_shape: field.shape,
            fields: &field.values,
        }
    }
}
