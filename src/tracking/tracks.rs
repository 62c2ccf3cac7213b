use bytemuck::{Pod, Zeroable};

use super::Readout;

/// A track at one place, pointing outwards. The members are as in a [`Track`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TrackState {
    /// The sector in whose frame the parameters are.
    pub sector: u32,
    /// Where the parameters are.
    pub x: f32,
    /// y, z, sin φ, dz/ds and q/pT.
    pub parameters: [f32; 5],
    /// The lower triangle of their covariance.
    pub covariance: [f32; 15],
}

impl TrackState {
    /// The names of the parameters, as columns of a table.
    pub const PARAMETERS: [&str; 5] = ["y", "z", "sin_phi", "dz_ds", "q_over_pt"];

    /// Those of the covariance's terms.
    pub fn covariance_names() -> impl Iterator<Item = String> {
        let row = |i: usize| {
            (0..=i).map(move |j| format!("cov_{}_{}", Self::PARAMETERS[i], Self::PARAMETERS[j]))
        };
        (0..Self::PARAMETERS.len()).flat_map(row)
    }
}

crate::cl_struct! {
    /// A [`TrackState`] without the zeros of its covariance, which would lengthen the download.
    #[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
    pub(super) struct PackedState {
        sector: u32,
        x: f32,
        parameters: [f32; 5],
        covariance: [f32; 9],
    }
}

crate::cl_struct! {
    /// A fitted track, at its innermost cluster and pointing outwards.
    #[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
    pub struct Track {
        /// Its event in a batch.
        pub event: u32,
        /// The sector in whose frame the parameters are.
        pub sector: u32,
        /// Where the parameters are.
        pub x: f32,
        /// y, z, sin φ, dz/ds and q/pT, with φ the direction in the sector's transverse plane and s the
        /// path in that plane. z is on the clusters' scale.
        pub parameters: [f32; 5],
        /// The lower triangle of their covariance, row by row. (z, dz/ds) are fitted apart from the
        /// others, so the terms between the two sets are zero.
        pub covariance: [f32; 15],
        /// Without the outliers.
        pub chi2: f32,
        /// The degrees of freedom of `chi2`.
        pub degrees_of_freedom: u32,
        /// In a time frame, the likely amount by which its clusters seem farther from the central
        /// electrode than they were. It is zero in a triggered event.
        pub z_offset: f32,
        /// Where its helix passes nearest to the beam line: how far to the left of that, seen along
        /// the track, and at which z on the clusters' scale. No matter on the way is allowed for.
        pub closest_approach: [f32; 2],
        outer: PackedState,
        ionisation: f32,
        phi: f32,
        is_further_turn: u16,
        flies_inwards: u16,
        first_cluster: u32,
        clusters: u32,
    }
}

impl Track {
    /// The transverse momentum; infinite without a field.
    pub fn pt(&self) -> f32 {
        self.parameters[4].abs().recip()
    }

    /// The pseudorapidity.
    pub fn eta(&self) -> f32 {
        self.parameters[3].asinh()
    }

    /// The direction in the chamber's transverse plane, from 0 to 2π.
    pub fn phi(&self) -> f32 {
        self.phi
    }

    /// 1 or -1; 0 without a field. It has the sign of q/pT, unless the particle
    /// [flies inwards](Self::flies_inwards).
    pub fn charge(&self) -> i8 {
        let sign = i8::from(self.parameters[4] > 0.0) - i8::from(self.parameters[4] < 0.0);
        if self.flies_inwards() { -sign } else { sign }
    }

    /// Whether it is a looping particle's leg that has come from the outer end, as the other legs or
    /// its way from the beam line show.
    pub fn flies_inwards(&self) -> bool {
        self.flies_inwards != 0
    }

    /// At its innermost cluster.
    pub fn inner(&self) -> TrackState {
        let Self { sector, x, parameters, covariance, .. } = *self;
        TrackState { sector, x, parameters, covariance }
    }

    /// At its outermost cluster.
    pub fn outer(&self) -> TrackState {
        let PackedState { sector, x, parameters, covariance } = self.outer;
        let [yy, zz, ys, ss, zt, tt, yq, sq, qq] = covariance;
        let covariance = [yy, 0.0, zz, ys, 0.0, ss, 0.0, zt, 0.0, tt, yq, 0.0, sq, 0.0, qq];
        TrackState { sector, x, parameters, covariance }
    }

    /// The mean of the lowest 70% of its clusters' charges for each cm of path, if they have any.
    pub fn dedx(&self) -> Option<f32> {
        (self.ionisation > 0.0).then_some(self.ionisation)
    }

    /// The standard errors of the parameters.
    pub fn errors(&self) -> [f32; 5] {
        std::array::from_fn(|index| self.covariance[index * (index + 3) / 2].sqrt())
    }

    /// Whether it is a later leg of a looping particle that has an earlier track.
    pub fn is_further_turn(&self) -> bool {
        self.is_further_turn != 0
    }
}

/// The tracks of an event, a batch or a time frame, as a slice of [`Track`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tracks {
    pub(super) tracks: Vec<Track>,
    pub(super) clusters: Vec<u32>,
    pub(super) crowded_clusters: usize,
    pub(super) dense_events: usize,
    pub(super) pad_rows: usize,
    pub(super) readouts: Vec<Readout>,
}

impl Tracks {
    /// The ids of the clusters of one of these tracks, from the inside out. Tracks can share clusters.
    pub fn clusters(&self, track: &Track) -> &[u32] {
        let first = track.first_cluster as usize;
        self.clusters.get(first..first + track.clusters as usize).unwrap_or_default()
    }

    /// What each event was taken for: triggered or continuous.
    pub fn readouts(&self) -> &[Readout] {
        &self.readouts
    }

    /// The events that are far too dense to track: with over 100 clusters in each row of a sector,
    /// under a third are on tracks. Most of their particles are lost.
    pub fn dense_events(&self) -> usize {
        self.dense_events
    }

    /// The clusters that were passed over because too many lay on one spot.
    pub fn crowded_clusters(&self) -> usize {
        self.crowded_clusters
    }
}

impl std::ops::Deref for Tracks {
    type Target = [Track];

    fn deref(&self) -> &[Track] {
        &self.tracks
    }
}
