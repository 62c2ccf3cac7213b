//! The scalars of a Krylov method, which stay on the device between the host's looks at them.

use bytemuck::{Pod, Zeroable};
use num_complex::Complex64;

use crate::lattice::spinor::statement::ScalarNames;

/// The most earlier directions of GCR that a new one is orthogonal to.
pub const MOST_DIRECTIONS: usize = 15;

/// Declares a structure, and the names under which statements see its members.
macro_rules! member_scalars {
    (
        $(#[$attribute:meta])*
        $name:ident {
            arrays { $($(#[$array_attribute:meta])* $array:ident[$len:expr],)+ }
            complex { $($(#[$complex_attribute:meta])* $complex:ident,)+ }
            real { $($(#[$real_attribute:meta])* $real:ident,)+ }
        }
    ) => {
        $(#[$attribute])*
        #[repr(C)]
        #[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
        pub struct $name {
            $($(#[$array_attribute])* pub $array: [Complex64; $len],)+
            $($(#[$complex_attribute])* pub $complex: Complex64,)+
            $($(#[$real_attribute])* pub $real: f64,)+
        }

        impl $name {
            pub const NAMES: ScalarNames = ScalarNames {
                arrays: &[$((stringify!($array), $len)),+],
                complex: &[$(stringify!($complex)),+],
                real: &[$(stringify!($real)),+],
            };
        }
    };
}

member_scalars! {
    /// Those of one member of a batch. Flags are 0 or 1, and residuals are squared norms.
    Recurrence {
        arrays {
            /// The products of GCR's kept directions with the new one.
            overlaps[MOST_DIRECTIONS],
            /// Those with the residual, which are zero until it is replaced by the true one.
            remainders[MOST_DIRECTIONS],
        }
        complex {
            alpha,
            beta,
            omega,
            /// The product of BiCGStab's shadow residual with the residual.
            rho,
        }
        real {
            iterations,
            /// Those that GCR has taken since it last started. Older ones are not its own.
            directions,
            /// Of what is left of GCR's new direction.
            inverse_norm,
            /// The residual, by the recurrence.
            squared,
            /// The greatest since the true residual was last computed.
            peak,
            /// The member stops when its residual is down to this.
            goal,
            /// The true residual is due once the residual has been below this share of the peak.
            due_share,
            is_due,
            is_running,
            /// Whether the vectors are to take the step that the last scalars describe.
            has_stepped,
            /// Whether the search direction is of no further use.
            must_restart,
        }
    }
}

impl Recurrence {
    pub fn is_running(&self) -> bool {
        self.is_running != 0.0
    }

    pub fn wants_true_residual(&self) -> bool {
        !self.is_running() || self.is_due != 0.0
    }
}
