//! The options that choose a device and its parameters.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use hepcl::registry::{Class, Kind, Profile, Value};
use hepcl::team::{Team, agree};
use hepcl::{Context, Device, Error, Options};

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

    pub fn is_automatic(&self) -> bool {
        ["", "auto"].contains(&&*self.device.trim().to_lowercase())
    }

    pub fn profile(&self) -> Option<PathBuf> {
        self.profile.clone().or(Options::default().profile)
    }

    pub fn context(&self) -> Result<Context> {
        let selector = if self.is_automatic() { "auto" } else { &self.device };
        self.with_overrides(Context::open_with(selector, &self.options())?)
    }

    /// For `work` that has no host form, on all ranks.
    pub fn device_context(&self, team: &dyn Team, work: &str) -> Result<Context> {
        let context =
            self.context().map_err(crate::ranks::shared).and_then(|context| {
                match context.is_host() {
                    true => Err(Error::Unsupported(format!(
                        "{work} needs an OpenCL device; on a CPU, install PoCL"
                    ))),
                    false => Ok(context),
                }
            });
        Ok(agree(team, context)?)
    }

    /// For a command with a host form, which serves small inputs and machines without a GPU.
    pub fn context_for(&self, is_small: bool) -> Result<Context> {
        let has_gpu = || Device::all().iter().any(|device| device.target.kind == Kind::Gpu);
        if self.is_automatic() && (is_small || !has_gpu()) {
            return self.open(&Device::host());
        }
        let context = self.context()?;
        if self.is_automatic() && context.target().kind != Kind::Gpu {
            self.context_for(true)
        } else {
            Ok(context)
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
        self.with_overrides(Context::with_options(device, &self.options())?)
    }

    fn options(&self) -> Options {
        let mut options = Options::default();
        (options.profile, options.rank_on_node) = (self.profile(), self.rank_on_node);
        options.shipped = self.shipped.clone();
        options.shipped.iter_mut().for_each(|names| names.retain(|name| name != "none"));
        options
    }

    fn with_overrides(&self, context: Context) -> Result<Context> {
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
