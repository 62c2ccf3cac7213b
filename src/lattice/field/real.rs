use bytemuck::{Pod, Zeroable};
use num_complex::Complex;
use num_traits::{AsPrimitive, Float};

use crate::registry::Defines;
use crate::runtime::ClType;
use crate::{Context, Error, Result};

/// How a field stores its numbers: as `f64`, `f32` or [`Fixed16`].
pub trait Precision: Stored {
    /// The type of its arithmetic, and of its numbers on the host.
    type Real: Real;
}

/// The precision of arithmetic: `f32` or `f64`.
pub trait Real: Precision<Real = Self> + Sealed {}

/// 16 bits for each real number, with a power of two for each site as their scale. A number's error is
/// at most 2⁻¹⁴ of its site's largest. Arithmetic is in `f32`.
#[derive(Clone, Copy, Debug)]
pub enum Fixed16 {}

pub trait Stored: Copy + Send + Sync + std::fmt::Debug + 'static {
    const BITS: u32;
    const NAME: &str;
}

pub trait Sealed: Pod + Default + Float + AsPrimitive<f64> {
    /// `REAL_BITS` in a program with this arithmetic.
    const DEFINE: [&str; 2];

    fn nearest(value: f64) -> Self;
}

macro_rules! reals {
    ($($type:ident: $bits:literal),+) => {$(
        impl Real for $type {}

        impl Precision for $type {
            type Real = Self;
        }

        impl Stored for $type {
            const BITS: u32 = $bits;
            const NAME: &str = stringify!($type);
        }

        impl Sealed for $type {
            const DEFINE: [&str; 2] = ["REAL_BITS", stringify!($bits)];

            #[inline]
            fn nearest(value: f64) -> Self {
                value as $type
            }
        }
    )+};
}
reals!(f32: 32, f64: 64);

impl Precision for Fixed16 {
    type Real = f32;
}

impl Stored for Fixed16 {
    const BITS: u32 = 16;
    const NAME: &str = "f16";
}

/// A number that a kernel takes as a `Real`.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct AsReal<T>(pub T);

impl<T: Real> ClType for AsReal<T> {
    const NAME: &'static str = "Real";
    const NEEDS: Option<[&'static str; 2]> = Some(T::DEFINE);
}

impl<T: Real> ClType for Complex<T> {
    const NAME: &'static str = "Complex";
    const NEEDS: Option<[&'static str; 2]> = Some(T::DEFINE);
}

/// The definitions of a program that computes in `T`.
pub(in crate::lattice) fn arithmetic<T: Real>() -> Defines {
    Defines::new().with(T::DEFINE[0], T::DEFINE[1])
}

#[inline]
pub(in crate::lattice) fn convert<A: Real, B: Real>(value: Complex<A>) -> Complex<B> {
    Complex::new(B::nearest(value.re.as_()), B::nearest(value.im.as_()))
}

/// Refuses numbers of that many bits if the device lacks them.
pub(super) fn check_support(context: &Context, bits: u32) -> Result<()> {
    let problem = match bits {
        64 if !context.target().capabilities.doubles => "has no doubles; use f32",
        16 if context.is_host() => "has no 16-bit fields; use an OpenCL device",
        _ => return Ok(()),
    };
    Err(Error::Unsupported(format!("{} {problem}", context.device().name)))
}
