//! Tracks in a time projection chamber. Units are cm, GeV/c and kG.
//!
//! ```
//! use hepcl::tracking::{Geometry, Simulation, Tracker};
//!
//! let event = Simulation::new(50, 1).run(&Geometry::alice_run3())?;
//! let mut tracker = Tracker::new(&hepcl::Context::auto()?, Geometry::alice_run3())?;
//! let tracks = tracker.find(&event.clusters)?;
//! for track in tracks.iter() {
//!     println!("{:.2} GeV/c, {} clusters", track.pt(), tracks.clusters(track).len());
//! }
//! assert!(event.score(&tracks).efficiency() > 0.9);
//! # Ok::<(), hepcl::Error>(())
//! ```

mod arguments;
mod chambers;
mod clusters;
mod cuts;
mod data;
mod events;
mod finder;
mod fitter;
mod geometry;
mod grid;
mod header;
pub mod kernels;
mod loading;
mod maps;
mod settings;
mod simulate;
mod tracker;
mod tracks;
pub(crate) mod workloads;

pub use clusters::{Cluster, Clusters};
pub use cuts::{Cuts, Round};
pub use data::{NO_HIT, Snapshot, TrackingData, TrackingDataMut};
pub use geometry::{Geometry, PadRow, Region};
pub use header::Row;
pub use maps::{DistortionMap, FieldMap};
pub use settings::{Readout, Settings};
pub use simulate::{Event, Particle, Score, Simulation};
pub use tracker::{Stage, Tracker};
pub use tracks::{Track, TrackState, Tracks};
