//! The profiles that come with the crate, from `cl/profiles/`.

use once_cell::sync::Lazy;

use super::source::embed;
use super::{Kind, Profile, Source, Target, Vendor};

const FILES: [Source; 8] = [
    embed!("profiles/nvidia-hopper.toml"),
    embed!("profiles/nvidia.toml"),
    embed!("profiles/amd-cdna.toml"),
    embed!("profiles/amd-rdna.toml"),
    embed!("profiles/intel-arc.toml"),
    embed!("profiles/intel-uhd.toml"),
    embed!("profiles/intel-max.toml"),
    embed!("profiles/cpu.toml"),
];

static PROFILES: Lazy<[(&str, Profile); FILES.len()]> = Lazy::new(|| {
    FILES.map(|file| {
        let name = file.name.trim_start_matches("cl/profiles/").trim_end_matches(".toml");
        (name, file.text.parse().expect("the tests parse every shipped profile"))
    })
});

/// Every shipped profile, with its name.
pub fn all() -> impl Iterator<Item = (&'static str, &'static Profile)> {
    PROFILES.iter().map(|(name, profile)| (*name, profile))
}

/// The names of the profiles that `target` uses: its architecture's, then its vendor's.
pub fn names_for(target: &Target) -> &'static [&'static str] {
    let is = |prefix| target.architecture.starts_with(prefix);
    match (target.kind, target.vendor) {
        (Kind::Cpu, _) => &["cpu"],
        (Kind::Gpu, Vendor::Nvidia) if is("sm_9") => &["nvidia-hopper", "nvidia"],
        (Kind::Gpu, Vendor::Nvidia) => &["nvidia"],
        (Kind::Gpu, Vendor::Amd) if target.is_rdna() => &["amd-rdna"],
        (Kind::Gpu, Vendor::Amd) => &["amd-cdna"],
        (Kind::Gpu, Vendor::Intel) if is("xe-12.60") || is("xe-12.61") => &["intel-max"],
        (Kind::Gpu, Vendor::Intel) if target.is_intel_before_arc() => &["intel-uhd", "intel-arc"],
        (Kind::Gpu, Vendor::Intel) => &["intel-arc"],
        (Kind::Gpu, Vendor::Other) | (Kind::Host, _) => &[],
    }
}
