use std::path::Path;

use anyhow::{Result, ensure};
use hepcl::lattice::gauge::file::Format;
use hepcl::lattice::{GaugeField, Partition, Real};

use crate::output::remark;
use crate::paths::Output;

/// What a gauge file is to say, instead of what the input said.
#[derive(clap::Args)]
pub struct Writing {
    /// The logical file name to write
    #[arg(long, value_name = "NAME", value_parser = one_line)]
    lfn: Option<String>,
    /// The ensemble's name to write
    #[arg(long, value_name = "NAME", value_parser = one_line)]
    ensemble_id: Option<String>,
    /// The number in the Markov chain to write
    #[arg(long, value_name = "N")]
    sequence: Option<u64>,
    /// The bits of each number to write: 32 (single) or 64 (double)
    #[arg(long, value_name = "BITS", value_parser = bits)]
    precision: Option<u32>,
}

fn one_line(text: &str) -> Result<String> {
    ensure!(
        !text.trim().is_empty() && !text.contains(char::is_control),
        "it must be one line of text"
    );
    Ok(text.trim().into())
}

pub fn bits(text: &str) -> Result<u32> {
    match text {
        "32" | "single" => Ok(32),
        "64" | "double" => Ok(64),
        _ => anyhow::bail!("choose 32 or 64"),
    }
}

/// For [`crate::paths::check`].
pub fn output(path: &Path, format: Format) -> Output<'_> {
    let extension = match format {
        Format::Npy => "npy",
        Format::Nersc => "nersc",
        Format::Milc => "milc",
        Format::OpenQcd => "openqcd",
        _ => "lime",
    };
    (path, extension)
}

impl Writing {
    pub fn is_given(&self) -> bool {
        self.names_anything() || self.precision.is_some()
    }

    fn names_anything(&self) -> bool {
        self.lfn.is_some() || self.ensemble_id.is_some() || self.sequence.is_some()
    }

    /// Refuses what `format` cannot do.
    pub fn check(&self, format: Format) -> Result<()> {
        ensure!(
            format.holds_metadata() || !self.names_anything(),
            "{format} files have no place for --lfn, --ensemble-id or --sequence; nersc and ildg do"
        );
        Ok(self.precision.map_or(Ok(()), |bits| format.check_bits(bits))?)
    }

    pub fn save<T: Real>(
        &self,
        partition: &Partition,
        field: &mut GaugeField<T>,
        path: &Path,
        format: Format,
    ) -> Result<()> {
        let metadata = field.metadata_mut();
        metadata.lfn = self.lfn.clone().or(metadata.lfn.take());
        metadata.ensemble_id = self.ensemble_id.clone().or(metadata.ensemble_id.take());
        metadata.sequence = self.sequence.or(metadata.sequence);
        let held = 8 * size_of::<T>() as u32;
        let bits = self.precision.or(format.fixed_bits()).unwrap_or(held);
        if bits < held && self.precision.is_none() {
            remark!("note: MILC's format has single precision, so the links are rounded");
        }
        Ok(partition.write_as(field, path, format, bits)?)
    }
}
