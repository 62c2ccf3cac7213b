use bytemuck::Pod;
use num_complex::Complex;
use num_traits::{AsPrimitive, Float};

use crate::{Context, Error, Result};

/// The precision of a field: `f32` or `f64`.
pub trait Real: Sealed {}

pub trait Sealed: Pod + Default + Float + AsPrimitive<f64> + Send + Sync + std::fmt::Debug {
    const BITS: u32;
    const NAME: &str;

    fn nearest(value: f64) -> Self;
}

macro_rules! reals {
    ($($type:ident)+) => {$(
        impl Real for $type {}

        impl Sealed for $type {
            const BITS: u32 = 8 * size_of::<$type>() as u32;
            const NAME: &str = stringify!($type);

            #[inline]
            fn nearest(value: f64) -> Self {
                value as $type
            }
        }
    )+};
}
reals!(f32 f64);

#[inline]
pub(super) fn convert<A: Real, B: Real>(value: Complex<A>) -> Complex<B> {
    Complex::new(B::nearest(value.re.as_()), B::nearest(value.im.as_()))
}

/// Refuses a precision that the device lacks.
pub(super) fn check_support<T: Real>(context: &Context) -> Result<()> {
    match T::BITS == 64 && !context.target().capabilities.doubles {
        true => {
            Err(Error::Unsupported(format!("{} has no doubles; use f32", context.device().name)))
        }
        false => Ok(()),
    }
}
