//! The tracker.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use hepcl::tracking::{
    Cluster, Clusters, DistortionMap, FieldMap, Settings, Track, Tracker, Tracks,
};

use crate::context::hepcl_context;
use crate::pointers::{create, given, input, output, put, sized, text};
use crate::status::{free, guarded, hepcl_status, invalid};

/// A measured point in its sector's frame, in cm.
#[repr(C)]
pub struct hepcl_cluster {
    pub sector: u16,
    pub row: u16,
    pub y: f32,
    pub z: f32,
}

const _: () = assert!(size_of::<hepcl_cluster>() == size_of::<Cluster>());

/// A track at one place, in a sector's frame and pointing outwards.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct hepcl_state {
    pub sector: u32,
    pub x: f32,
    /// y, z, sin phi, dz/ds and q/pT.
    pub parameters: [f32; 5],
    /// The lower triangle, row by row.
    pub covariance: [f32; 15],
}

/// Start with `hepcl_track track = {.size = sizeof track};`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct hepcl_track {
    pub size: usize,
    /// The indices of its clusters, from the inside out. They last until the tracker's next event.
    pub clusters: *const u32,
    pub cluster_count: usize,
    pub pt: f32,
    pub eta: f32,
    pub phi: f32,
    pub charge: i32,
    pub chi2: f32,
    pub degrees_of_freedom: u32,
    pub z_offset: f32,
    /// Zero without charges.
    pub dedx: f32,
    /// To the left of the beam line, and along it.
    pub closest_approach: [f32; 2],
    pub is_further_turn: i32,
    pub flies_inwards: i32,
    pub inner: hepcl_state,
    pub outer: hepcl_state,
}

/// A tracker, with the tracks of its last event.
pub struct hepcl_tracker(Tracker, Tracks);

fn track_of(tracks: &Tracks, track: &Track) -> hepcl_track {
    let [inner, outer] = [track.inner(), track.outer()].map(|own| hepcl_state {
        sector: own.sector,
        x: own.x,
        parameters: own.parameters,
        covariance: own.covariance,
    });
    hepcl_track {
        size: size_of::<hepcl_track>(),
        clusters: tracks.clusters(track).as_ptr(),
        cluster_count: tracks.clusters(track).len(),
        pt: track.pt(),
        eta: track.eta(),
        phi: track.phi(),
        charge: track.charge().into(),
        chi2: track.chi2,
        degrees_of_freedom: track.degrees_of_freedom,
        z_offset: track.z_offset,
        dedx: track.dedx().unwrap_or(0.0),
        closest_approach: track.closest_approach,
        is_further_turn: track.is_further_turn().into(),
        flies_inwards: track.flies_inwards().into(),
        inner,
        outer,
    }
}

/// `settings` is the text of a file for `hepcl track --settings`, or null for ALICE's chamber. The maps
/// are that many points of (r, phi, z, dr, dphi, dz) and of (r, z, br, bz); no points are no map.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hepcl_tracker_new(
    context: Option<&hepcl_context>,
    settings: *const c_char,
    distortions: *const f32,
    distortion_points: usize,
    field: *const f32,
    field_points: usize,
    tracker: Option<&mut MaybeUninit<*mut hepcl_tracker>>,
) -> hepcl_status {
    // SAFETY: the settings are a string, and each map has its points.
    create(tracker, || unsafe {
        let settings: Settings = text(settings, "settings")?.unwrap_or_default().parse()?;
        let mut tracker = Tracker::new(&given(context, "context")?.context, settings)?;
        if let points @ [_, ..] = input(distortions.cast(), distortion_points, "distortions")? {
            tracker = tracker.with_distortions(&DistortionMap::new(points)?)?;
        }
        if let points @ [_, ..] = input(field.cast(), field_points, "field")? {
            tracker = tracker.with_field_map(&FieldMap::new(points)?)?;
        }
        Ok(hepcl_tracker(tracker, Tracks::default()))
    })
}

/// Finds the tracks of an event or a time frame of `len` clusters, and gives their number. `charges` is
/// null, or has one for each cluster.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hepcl_tracker_find(
    tracker: Option<&mut hepcl_tracker>,
    clusters: *const hepcl_cluster,
    charges: *const f32,
    len: usize,
    tracks: Option<&mut MaybeUninit<usize>>,
) -> hepcl_status {
    // SAFETY: both are that long, and a cluster has the same members in C as in Rust.
    guarded(|| unsafe {
        let hepcl_tracker(tracker, found) = given(tracker, "tracker")?;
        let mut event = Clusters::from(input(clusters.cast::<Cluster>(), len, "clusters")?);
        if !charges.is_null() {
            event = event.with_charges(input(charges, len, "charges")?);
        }
        tracker.find_into(event, found).inspect_err(|_| *found = Tracks::default())?;
        put(tracks, found.len());
        Ok(())
    })
}

/// Gives one track of the last event.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hepcl_tracker_track(
    tracker: Option<&hepcl_tracker>,
    index: usize,
    track: *mut hepcl_track,
) -> hepcl_status {
    guarded(|| {
        let tracks = &given(tracker, "tracker")?.1;
        let missing = || invalid(format!("there is no track {index} among {}", tracks.len()));
        let own = track_of(tracks, tracks.get(index).ok_or_else(missing)?);
        // SAFETY: it has the size that it states, which is then known to be the whole structure's.
        unsafe {
            sized(track, &[], "track")?;
            output(track, 1, "track")?[0].write(own);
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn hepcl_tracker_free(tracker: Option<Box<hepcl_tracker>>) {
    free(tracker);
}
