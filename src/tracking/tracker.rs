use super::finder::{Finder, clean_links, link_neighbours};
use super::fitter::{Fitter, Selection};
use super::loading::{Staging, Workspace};
use super::maps::{DeviceMap, DeviceMaps};
use super::{
    Clusters, DistortionMap, FieldMap, Round, Settings, TrackingData, TrackingDataMut, Tracks,
};
use crate::error::ensure;
use crate::{Context, Error, Result};

/// A step from clusters to tracks. Each is launched once for all sectors and events.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    /// Links each free hit to the hits above and below that lie straightest.
    Neighbours(Round),
    /// Removes the links that are not returned.
    CleanLinks,
    /// Lists the outer ends of the chains of links that are long enough.
    StartHits(Round),
    /// Fits seeds to those chains, drops the duplicates, and follows the others through the sectors.
    /// Each claims its hits by raising their weights.
    Follow,
    /// Keeps what is left of each candidate beside the better ones.
    Select,
    /// Fits the selected candidates, with scattering and energy loss.
    Fit,
    /// Joins those that continue each other, also across the central electrode. Then splits the
    /// tracks that have a kink, and fits what has changed anew.
    Join,
}

/// The last stage that has run, as far as the next depends on it.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Progress {
    Empty,
    Searching,
    Cleaned,
    Selected,
    Fitted,
    Joined,
}

/// Finds and fits tracks. It keeps its memory, so use one for many events.
///
/// On one device, the same clusters give the same tracks on every run and in any order.
#[derive(Debug)]
pub struct Tracker {
    settings: Settings,
    data: TrackingData,
    work: Workspace,
    staging: Staging,
    maps: DeviceMaps,
    finder: Finder,
    fitter: Fitter,
    progress: Progress,
}

impl Tracker {
    /// A tracker for a [`Geometry`](super::Geometry) with the default cuts, or for whole [`Settings`].
    ///
    /// # Errors
    /// If the settings make no sense, or `context` is the host.
    pub fn new(context: &Context, settings: impl Into<Settings>) -> Result<Self> {
        let settings = settings.into();
        settings.check()?;
        if context.is_host() {
            return Err(Error::Unsupported(
                "the tracker needs an OpenCL device; on a CPU, install PoCL".into(),
            ));
        }
        let (data, work) =
            (TrackingData::new(context, &settings.geometry)?, Workspace::new(context));
        let (finder, fitter) = (Finder::new(context), Fitter::new(context, &settings.geometry)?);
        let maps =
            DeviceMaps { corrections: DeviceMap::none(context), field: DeviceMap::none(context) };
        let (staging, progress) = (Staging::new(context), Progress::Empty);
        Ok(Self { settings, data, work, staging, maps, finder, fitter, progress })
    }

    /// Corrects the clusters in the fit. In a time frame, each track's are corrected for its own
    /// [`z_offset`](super::Track::z_offset).
    ///
    /// # Errors
    /// If the map does not cover the chamber.
    pub fn with_distortions(mut self, map: &DistortionMap) -> Result<Self> {
        self.maps.corrections = map.upload(&self.data.context, &self.settings.geometry)?;
        Ok(self)
    }

    /// Fits the tracks in that field. They are still found in the geometry's.
    ///
    /// # Errors
    /// If the map does not cover the chamber, or differs from the geometry's field by over a fifth in
    /// the middle, or by over half anywhere in it.
    pub fn with_field_map(mut self, map: &FieldMap) -> Result<Self> {
        self.maps.field = map.upload(&self.data.context, &self.settings.geometry)?;
        Ok(self)
    }

    /// What it was made with.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The tracks of a triggered event, a time frame, or a batch of either.
    ///
    /// # Errors
    /// If a cluster cannot be in the chamber; the message names the first. Also if an event's clusters
    /// together do not fit it, as those of another chamber or in other units do not.
    pub fn find<'a>(&mut self, clusters: impl Into<Clusters<'a>>) -> Result<Tracks> {
        let mut tracks = Tracks::default();
        self.find_into(clusters, &mut tracks).map(|()| tracks)
    }

    /// As [`Self::find`], reusing the memory of `tracks`.
    pub fn find_into<'a>(
        &mut self,
        clusters: impl Into<Clusters<'a>>,
        tracks: &mut Tracks,
    ) -> Result<()> {
        self.load(clusters)?;
        self.stages().into_iter().try_for_each(|stage| self.run(stage))?;
        self.report(tracks)
    }

    /// Builds the [`TrackingData`], for [`Self::run`].
    pub fn load<'a>(&mut self, clusters: impl Into<Clusters<'a>>) -> Result<()> {
        self.progress = Progress::Empty;
        self.finder.reset();
        self.work.load(
            &mut self.data,
            clusters.into(),
            &mut self.staging,
            &self.settings.geometry,
        )?;
        self.progress = Progress::Searching;
        Ok(())
    }

    /// What [`Self::find`] runs between [`Self::load`] and [`Self::report`].
    pub fn stages(&self) -> Vec<Stage> {
        let search = |&round| {
            [Stage::Neighbours(round), Stage::CleanLinks, Stage::StartHits(round), Stage::Follow]
        };
        let rounds = self.settings.rounds.iter().flat_map(search);
        rounds.chain([Stage::Select, Stage::Fit, Stage::Join]).collect()
    }

    /// Runs one stage. Those before [`Stage::Select`] can be repeated, and [`Stage::Join`] left out.
    ///
    /// # Errors
    /// If it is out of order. After any other error, load the clusters again.
    pub fn run(&mut self, stage: Stage) -> Result<()> {
        use Progress::*;
        let (is_in_order, after, next) = match stage {
            Stage::StartHits(_) => (self.progress == Cleaned, "CleanLinks", Searching),
            Stage::Fit => (self.progress == Selected, "Select", Fitted),
            Stage::Join => (self.progress == Fitted, "Fit", Joined),
            Stage::CleanLinks => (self.is_searching(), "loading, and before Select", Cleaned),
            Stage::Select => (self.is_searching(), "loading, and once", Selected),
            _ => (self.is_searching(), "loading, and before Select", Searching),
        };
        ensure!(is_in_order, "{stage:?} must come after {after}");
        if let Stage::Neighbours(round) | Stage::StartHits(round) = stage {
            round.check()?;
        }
        self.progress = Empty;
        let Self { settings, data, work, finder, fitter, maps, .. } = self;
        match stage {
            Stage::Neighbours(round) => link_neighbours(data, &settings.cuts, &round),
            Stage::CleanLinks => clean_links(data),
            Stage::StartHits(round) => finder.find_starts(data, work, &round),
            Stage::Follow => finder.follow(data, work, &settings.cuts),
            Stage::Select => finder.select(data, work, settings),
            Stage::Fit => fitter.fit(Selection::new(data, work, finder, settings, maps)),
            Stage::Join => fitter.join(Selection::new(data, work, finder, settings, maps)),
        }?;
        self.progress = next;
        Ok(())
    }

    fn is_searching(&self) -> bool {
        [Progress::Searching, Progress::Cleaned].contains(&self.progress)
    }

    /// Flags the further turns of looping particles, and downloads the tracks.
    pub fn report(&mut self, tracks: &mut Tracks) -> Result<()> {
        let Self { settings, data, work, finder, fitter, maps, progress, .. } = self;
        ensure!(
            [Progress::Fitted, Progress::Joined].contains(progress),
            "the report must come after Fit"
        );
        fitter.report(Selection::new(data, work, finder, settings, maps), tracks)
    }

    /// The loaded clusters, with their links and weights.
    pub fn data(&self) -> &TrackingData {
        &self.data
    }

    /// For a kernel of your own. The links must be cleaned after it.
    pub fn data_mut(&mut self) -> TrackingDataMut<'_> {
        if self.progress == Progress::Cleaned {
            self.progress = Progress::Searching;
        }
        self.data.spread(0)
    }
}
