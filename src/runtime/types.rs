//! The types that Rust and OpenCL C share.

use bytemuck::{Pod, Zeroable};

/// A type that kernels can take, by value or in a buffer.
pub trait ClType: Pod {
    /// Its name in OpenCL C.
    const NAME: &'static str;
    /// A definition that a program must have for that name to mean this type.
    const NEEDS: Option<[&'static str; 2]> = None;
}

/// OpenCL's `uint4`.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
pub struct Uint4(pub [u32; 4]);

macro_rules! built_in {
    ($($type:ty: $name:literal),+) => {$(
        impl ClType for $type {
            const NAME: &'static str = $name;
        }
    )+};
}
built_in!(u8: "uchar", u16: "ushort", u32: "uint", u64: "ulong", Uint4: "uint4");
built_in!(i8: "char", i16: "short", i32: "int", i64: "long", f32: "float", f64: "double");

/// Declares a structure for Rust and for OpenCL C. A kernel lists its `TYPEDEF` among its sources.
///
/// The members are [`ClType`]s or arrays of them, and it must derive `bytemuck::Pod`, which rules out
/// padding.
///
/// ```
/// hepcl::cl_struct! {
///     #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
///     struct Muon {
///         momentum: [f32; 3],
///         charge: i32,
///     }
/// }
/// assert!(Muon::TYPEDEF.text.ends_with("{ float momentum[3]; int charge; } Muon;"));
/// ```
#[macro_export]
macro_rules! cl_struct {
    (@member $member:ident [$type:ty; $length:expr]) => {
        $crate::runtime::concatcp!(
            <$type as $crate::runtime::ClType>::NAME, " ", stringify!($member), "[", size_of::<[u8; $length]>(), "]; "
        )
    };
    (@member $member:ident $type:ty) => {
        $crate::runtime::concatcp!(
            <$type as $crate::runtime::ClType>::NAME, " ", stringify!($member), "; "
        )
    };
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident {
            $($(#[$member_attribute:meta])* $member_visibility:vis $member:ident: $type:tt,)+
        }
    ) => {
        $(#[$attribute])*
        #[repr(C)]
        $visibility struct $name {
            $($(#[$member_attribute])* $member_visibility $member: $type,)+
        }

        impl $crate::runtime::ClType for $name {
            const NAME: &'static str = stringify!($name);
        }

        impl $name {
            /// Its declaration in OpenCL C, on one line.
            $visibility const TYPEDEF: $crate::registry::Source = $crate::registry::Source {
                name: stringify!($name),
                text: $crate::runtime::concatcp!(
                    "typedef struct __attribute__((aligned(", align_of::<$name>(), "))) { ",
                    $($crate::cl_struct!(@member $member $type),)+
                    "} ", stringify!($name), ";"
                ),
            };
        }
    };
}
