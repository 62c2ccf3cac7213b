//! The tracker, with its tracks as columns.

use hepcl::tracking::{
    self, Cluster, Clusters, DistortionMap, FieldMap, Geometry, Settings, Track, Tracks,
};
use numpy::{Element, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::calls::detached;
use crate::device::Context;

#[pyclass(module = "hepcl._native")]
pub struct Tracker(tracking::Tracker, Tracks);

fn points<'a, const N: usize>(
    map: &'a Option<PyReadonlyArray1<f32>>,
) -> PyResult<Option<&'a [[f32; N]]>> {
    map.as_ref().map(|numbers| Ok(numbers.as_slice()?.as_chunks().0)).transpose()
}

#[pymethods]
impl Tracker {
    /// `settings` is a built-in chamber's name, or TOML.
    #[new]
    fn new(
        py: Python,
        context: &Context,
        settings: &str,
        distortions: Option<PyReadonlyArray1<f32>>,
        field: Option<PyReadonlyArray1<f32>>,
    ) -> PyResult<Self> {
        let (distortions, field) = (points(&distortions)?, points(&field)?);
        detached(py, || {
            let settings: Settings = match settings {
                "alice" => Geometry::alice_run3().into(),
                "star" => Geometry::star().into(),
                "sphenix" => Geometry::sphenix().into(),
                text => text.parse()?,
            };
            let mut tracker = tracking::Tracker::new(&context.0, settings)?;
            if let Some(points) = distortions {
                tracker = tracker.with_distortions(&DistortionMap::new(points)?)?;
            }
            if let Some(points) = field {
                tracker = tracker.with_field_map(&FieldMap::new(points)?)?;
            }
            Ok(Self(tracker, Tracks::default()))
        })
    }

    /// Gives the tracks' columns, all their clusters one after another, and the events that are too dense.
    fn find<'py>(
        &mut self,
        py: Python<'py>,
        places: [PyReadonlyArray1<u16>; 2],
        positions: [PyReadonlyArray1<f32>; 2],
        charges: Option<PyReadonlyArray1<f32>>,
        event_sizes: Vec<usize>,
    ) -> PyResult<(Bound<'py, PyDict>, Bound<'py, PyArray1<u32>>, usize)> {
        let Self(tracker, tracks) = self;
        let places = places[0].as_slice()?.iter().zip(places[1].as_slice()?);
        let positions = positions[0].as_slice()?.iter().zip(positions[1].as_slice()?);
        let charges = charges.as_ref().map(|own| own.as_slice()).transpose()?;
        let ids = detached(py, || {
            let cluster = |((&sector, &row), (&y, &z))| Cluster { sector, row, y, z };
            let clusters = Vec::from_iter(places.zip(positions).map(cluster));
            let input = Clusters::from(&clusters).in_events(&event_sizes);
            tracker.find_into(charges.into_iter().fold(input, Clusters::with_charges), tracks)?;
            Ok(Vec::from_iter(tracks.iter().map(|track| tracks.clusters(track))).concat())
        })?;
        Ok((
            Table(PyDict::new(py), tracks).filled()?,
            PyArray1::from_vec(py, ids),
            tracks.dense_events(),
        ))
    }
}

struct Table<'py, 'a>(Bound<'py, PyDict>, &'a Tracks);

impl<'py> Table<'py, '_> {
    fn add<T: Element>(&self, name: &str, cell: impl Fn(&Track) -> T) -> PyResult<()> {
        self.0.set_item(name, PyArray1::from_iter(self.0.py(), self.1.iter().map(cell)))
    }

    fn filled(self) -> PyResult<Bound<'py, PyDict>> {
        self.add("pt", Track::pt)?;
        self.add("eta", Track::eta)?;
        self.add("phi", Track::phi)?;
        self.add("charge", Track::charge)?;
        self.add("clusters", |track| self.1.clusters(track).len() as i64)?;
        self.add("chi2", |track| track.chi2)?;
        self.add("ndf", |track| track.degrees_of_freedom)?;
        self.add("further_turn", Track::is_further_turn)?;
        self.add("inwards", Track::flies_inwards)?;
        self.add("z_offset", |track| track.z_offset)?;
        self.add("dca_xy", |track| track.closest_approach[0])?;
        self.add("dca_z", |track| track.closest_approach[1])?;
        self.add("dedx", |track| track.dedx().unwrap_or(f32::NAN))?;
        self.add("event", |track| track.event)?;
        for (prefix, state) in [("", Track::inner as fn(&Track) -> _), ("outer_", Track::outer)] {
            self.add(&format!("{prefix}sector"), |track| state(track).sector)?;
            self.add(&format!("{prefix}x"), |track| state(track).x)?;
            for (index, name) in tracking::TrackState::PARAMETERS.into_iter().enumerate() {
                self.add(&format!("{prefix}{name}"), |track| state(track).parameters[index])?;
            }
            for (index, name) in tracking::TrackState::covariance_names().enumerate() {
                self.add(&format!("{prefix}{name}"), |track| state(track).covariance[index])?;
            }
        }
        Ok(self.0)
    }
}
