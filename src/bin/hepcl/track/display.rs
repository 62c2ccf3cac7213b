//! An event display: the chamber seen along the beam, and from the side.

use std::path::Path;

use anyhow::Result;
use hepcl::tracking::{Cluster, Geometry};
use plotters::prelude::*;

use super::events::FoundTrack;
use crate::plot::{FONT, INK, SECOND_INK, write_svg};

const SIZE: (u32, u32) = (1160, 620);
/// More would only blacken the picture.
const MOST_TRACKS: usize = 1500;
const MOST_DOTS: usize = 5000;
const GREY: RGBColor = RGBColor(150, 150, 150);

pub fn write(
    path: &Path,
    geometry: &Geometry,
    clusters: &[Cluster],
    tracks: &[FoundTrack],
) -> Result<()> {
    let pad_rows = geometry.pad_rows();
    let point = |cluster: &Cluster| {
        let (sin, cos) = geometry.angle(cluster.sector).sin_cos();
        let x = geometry.x_in(&pad_rows[usize::from(cluster.row)], cluster.y);
        [x * cos - cluster.y * sin, x * sin + cluster.y * cos, cluster.z]
    };
    let mut is_free = vec![true; clusters.len()];
    tracks.iter().flat_map(|found| &found.rows).for_each(|&row| is_free[row] = false);
    let free: Vec<_> =
        clusters.iter().zip(is_free).filter(|pair| pair.1).map(|pair| pair.0).collect();
    let [track_step, dot_step] =
        [tracks.len().div_ceil(MOST_TRACKS), free.len().div_ceil(MOST_DOTS)]
            .map(|step| step.max(1));
    let drawn = |count: usize, step: usize| match step {
        1 => count.to_string(),
        _ => format!("{} of {count}", count.div_ceil(step)),
    };
    let title = format!(
        "{} tracks, positive in orange and the others in blue; in grey, {} other clusters",
        drawn(tracks.len(), track_step),
        drawn(free.len(), dot_step)
    );
    let radius = 1.06 * pad_rows.last().map_or(1.0, |row| row.x);
    let length = 1.04
        * clusters.iter().fold(geometry.drift_length, |most, cluster| most.max(cluster.z.abs()));

    write_svg(path, SIZE, |area| {
        let views = area.titled(&title, FONT)?.split_evenly((1, 2));
        for (view, (axis, name, reach)) in
            views.iter().zip([(0, "x (cm)", radius), (2, "z (cm)", length)])
        {
            let mut chart =
                crate::plot::frame(view).build_cartesian_2d(-reach..reach, -radius..radius)?;
            chart
                .configure_mesh()
                .disable_mesh()
                .label_style(FONT)
                .x_desc(name)
                .y_desc("y (cm)")
                .draw()?;
            let seen = |cluster| (point(cluster)[axis], point(cluster)[1]);
            let dot = |&cluster| Circle::new(seen(cluster), 1, GREY.filled());
            chart.draw_series(free.iter().step_by(dot_step).map(dot))?;
            chart.draw_series(tracks.iter().step_by(track_step).map(
                |FoundTrack { track, rows }| {
                    let points = rows.iter().map(|&row| seen(&clusters[row]));
                    PathElement::new(
                        Vec::from_iter(points),
                        if track.charge() > 0 { SECOND_INK } else { INK },
                    )
                },
            ))?;
        }
        Ok(())
    })
}
