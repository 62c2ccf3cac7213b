use std::fmt;

/// Where a parameter's value came from. Earlier sources win.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The caller's override.
    Override,
    /// The user's profile file.
    UserProfile,
    /// This device's tuned results.
    Tuned,
    /// The shipped profile of that name.
    Shipped(&'static str),
    /// The kernel's vendor-neutral default.
    Default,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Override => f.pad("override"),
            Self::UserProfile => f.pad("user's profile"),
            Self::Tuned => f.pad("tuned results"),
            Self::Shipped(name) => f.pad(&format!("profile {name}")),
            Self::Default => f.pad("default"),
        }
    }
}
