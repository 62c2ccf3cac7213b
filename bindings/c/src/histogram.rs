//! Histograms of any axes, with or without weights.

use std::ffi::{c_char, c_int, c_void};
use std::mem::{MaybeUninit, offset_of};

use hepcl::Result;
use hepcl::histogram::{Axis, Column, Hist, Samples, Storage};

use crate::context::hepcl_context;
use crate::pointers::{create, given, input, put_all, sized, text};
use crate::status::{free, guarded, hepcl_status, invalid};

/// The type of an array's samples.
pub type hepcl_type = c_int;

pub const HEPCL_DOUBLE: hepcl_type = 0;
pub const HEPCL_FLOAT: hepcl_type = 1;
pub const HEPCL_INT8: hepcl_type = 2;
pub const HEPCL_UINT8: hepcl_type = 3;
pub const HEPCL_INT16: hepcl_type = 4;
pub const HEPCL_UINT16: hepcl_type = 5;
pub const HEPCL_INT32: hepcl_type = 6;
pub const HEPCL_UINT32: hepcl_type = 7;
pub const HEPCL_INT64: hepcl_type = 8;
pub const HEPCL_UINT64: hepcl_type = 9;

/// Bins that hold their lower edge and not their upper. Start with
/// `hepcl_axis axis = {.size = sizeof axis, .bins = ...};`.
#[repr(C)]
#[derive(Default)]
pub struct hepcl_axis {
    pub size: usize,
    pub bins: usize,
    pub low: f64,
    pub high: f64,
    /// If it is not null, `bins + 1` edges instead of even ones from `low` to `high`.
    pub edges: *const f64,
    /// Whether the edges from `low` to `high` are even in their logarithms.
    pub is_logarithmic: c_int,
    /// Whether the last bin holds its upper edge too.
    pub is_closed: c_int,
}

/// An array of samples or weights.
#[repr(C)]
pub struct hepcl_column {
    pub values: *const c_void,
    pub r#type: hepcl_type,
}

pub struct hepcl_hist(Hist);

/// The bytes from one element of an array of sized structures to the next are the first's size.
unsafe fn axis_at(axes: *const hepcl_axis, index: usize) -> Result<Axis> {
    let ends = [offset_of!(hepcl_axis, edges), offset_of!(hepcl_axis, is_logarithmic)];
    // SAFETY: there are enough of them, which hold only numbers and a pointer to their edges.
    unsafe {
        let first = sized(axes, &ends, "axes")?;
        let own = sized(axes.byte_add(index * first.size), &ends, "axes")?;
        let axis = match own {
            _ if !own.edges.is_null() => {
                Axis::with_edges(input(own.edges, own.bins.saturating_add(1), "edges")?)
            }
            _ if own.is_logarithmic != 0 => Axis::log(own.bins, own.low..own.high),
            _ => Axis::even(own.bins, own.low..own.high),
        }?;
        Ok(if own.is_closed != 0 { axis.closed() } else { axis })
    }
}

unsafe fn column<'a>(
    &hepcl_column { values, r#type }: &hepcl_column,
    len: usize,
) -> Result<Column<'a>> {
    macro_rules! of_types {
        ($($code:ident: $type:ty),+) => {
            match r#type {
                // SAFETY: it has that many samples of its type.
                $($code => unsafe { input(values.cast::<$type>(), len, "values") }.map(Column::from),)+
                other => Err(invalid(format!("there is no type {other}"))),
            }
        };
    }
    of_types!(
        HEPCL_DOUBLE: f64, HEPCL_FLOAT: f32, HEPCL_INT8: i8, HEPCL_UINT8: u8, HEPCL_INT16: i16,
        HEPCL_UINT16: u16, HEPCL_INT32: i32, HEPCL_UINT32: u32, HEPCL_INT64: i64, HEPCL_UINT64: u64
    )
}

/// A histogram of `count` axes. If it `is_weighted`, every fill needs weights.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hepcl_hist_new(
    context: Option<&hepcl_context>,
    axes: *const hepcl_axis,
    count: usize,
    is_weighted: c_int,
    hist: Option<&mut MaybeUninit<*mut hepcl_hist>>,
) -> hepcl_status {
    create(hist, || {
        // SAFETY: there are that many.
        let axes =
            (0..count).map(|index| unsafe { axis_at(axes, index) }).collect::<Result<Vec<_>>>()?;
        let storage = if is_weighted != 0 { Storage::Weights } else { Storage::Counts };
        Hist::new(&given(context, "context")?.context, axes, storage).map(hepcl_hist)
    })
}

/// Adds `len` samples, from a column for each axis. `weights` is null or one more.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hepcl_hist_fill(
    hist: Option<&mut hepcl_hist>,
    columns: *const hepcl_column,
    weights: Option<&hepcl_column>,
    len: usize,
) -> hepcl_status {
    // SAFETY: there is a column for each axis, and each is that long.
    guarded(|| unsafe {
        let hist = &mut given(hist, "hist")?.0;
        let mut samples = Samples::default();
        for own in input(columns, hist.axes().len(), "columns")? {
            samples = samples.and(column(own, len)?);
        }
        if let Some(weights) = weights {
            samples = samples.weights(column(weights, len)?);
        }
        hist.fill(&samples)
    })
}

/// Gives each bin's count or sum of weights, and its variance, with the last axis fastest. Samples
/// outside the bins are left out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hepcl_hist_values(
    hist: Option<&hepcl_hist>,
    values: *mut f64,
    variances: *mut f64,
) -> hepcl_status {
    guarded(|| {
        let filled = given(hist, "hist")?.0.result()?;
        // SAFETY: each has room for every bin.
        unsafe {
            put_all(values, &filled.values(), "values")?;
            put_all(variances, &filled.variances(), "variances")
        }
    })
}

/// Writes it with its flow bins as UHI's JSON, which Python's `hist` opens.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hepcl_hist_write(
    hist: Option<&hepcl_hist>,
    path: *const c_char,
) -> hepcl_status {
    guarded(|| {
        // SAFETY: it is a string.
        let path = given(unsafe { text(path, "path") }?, "path")?;
        given(hist, "hist")?.0.result()?.write(path)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn hepcl_hist_clear(hist: Option<&mut hepcl_hist>) -> hepcl_status {
    guarded(|| given(hist, "hist")?.0.clear())
}

#[unsafe(no_mangle)]
pub extern "C" fn hepcl_hist_free(hist: Option<Box<hepcl_hist>>) {
    free(hist);
}
