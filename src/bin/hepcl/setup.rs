//! The options that choose a device and its parameters.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use hepcl::registry::{Class, Kind, Profile, Value};
use hepcl::team::Team;
use hepcl::{Context, Device, Options};

#[derive(clap::Args)]
#[command(next_help_heading = "Device")]
pub struct Setup {
    /// auto, host, gpu, cpu, amd, nvidia, intel, an index, or part of a name
    #[arg(
        long,
        global = true,
        env = "HEPCL_DEVICE",
        value_name = "SELECTOR",
        default_value = "auto"
    )]
    device: String,
    /// A TOML file of parameters [default: $HEPCL_PROFILE]
    #[arg(long, global = true, value_name = "FILE")]
    profile: Option<PathBuf>,
    /// Override a parameter
    #[arg(long, global = true, value_name = "KERNEL.PARAMETER=VALUE")]
    set: Vec<String>,
    /// Use these shipped profiles, not the device's own; `none` leaves the vendor-neutral defaults
    #[arg(long, global = true, value_name = "NAME", value_delimiter = ',')]
    shipped: Option<Vec<String>>,
    #[arg(skip)]
    rank_on_node: usize,
}

impl Setup {
    pub fn join(&mut self, team: &dyn Team) -> &Self {
        self.rank_on_node = team.rank_on_node();
        self
    }

    fn is_automatic(&self) -> bool {
        ["", "auto"].contains(&&*self.device.trim().to_lowercase())
    }

    pub fn device(&self) -> Result<Device> {
        let device =
            if self.is_automatic() { Device::best() } else { Device::select(&self.device)? };
        // An index means that very device.
        let is_exact = self.rank_on_node == 0
            || device.index.is_none_or(|index| self.device.trim().parse() == Ok(index));
        Ok(if is_exact { device } else { device.for_rank(self.rank_on_node) })
    }

    pub fn context(&self) -> Result<Context> {
        self.open(&self.device()?)
    }

    /// For a command with a host form, which serves small inputs and machines without a GPU.
    pub fn context_for(&self, is_small: bool) -> Result<Context> {
        let wants_host = || is_small || Device::best().target.kind != Kind::Gpu;
        if self.is_automatic() && wants_host() {
            self.open(&Device::host())
        } else {
            self.context()
        }
    }

    /// As [`Self::context_for`]; the host also serves a precision that the best device lacks.
    pub fn context_for_reals(&self, is_small: bool, bits: u32) -> Result<Context> {
        let context = self.context_for(is_small)?;
        if bits < 64 || context.target().capabilities.doubles {
            Ok(context)
        } else {
            self.context_for(true)
        }
    }

    pub fn open(&self, device: &Device) -> Result<Context> {
        let mut options = Options::default();
        options.profile = self.profile.clone().or(options.profile);
        options.shipped = self.shipped.clone();
        options.shipped.iter_mut().for_each(|names| names.retain(|name| name != "none"));
        let context = Context::with_options(device, &options)?;
        context.set_overrides(self.overrides()?)?;
        Ok(context)
    }

    fn overrides(&self) -> Result<Profile> {
        let mut overrides = Profile::new();
        for setting in &self.set {
            let parts = setting
                .split_once('=')
                .and_then(|(name, value)| Some((name.split_once('.')?, value)));
            let ((kernel, parameter), value) =
                parts.with_context(|| format!("`{setting}` is not KERNEL.PARAMETER=VALUE"))?;
            match parameter {
                "bounds" => {
                    let form = || format!("`{setting}` is not {kernel}.bounds=[THREADS, ...]");
                    overrides.merge(&format!("kernels.{setting}").parse().with_context(form)?)
                }
                _ => {
                    let value = value.parse().map_or_else(|_| value.into(), Value::Integer);
                    overrides.set(kernel, &Class::default(), parameter, value);
                }
            }
        }
        Ok(overrides)
    }
}
