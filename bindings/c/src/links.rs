//! Gauge fields: their orders, observables and flow.

use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;

use hepcl::Result;
use hepcl::lattice::{Action, Complex, GaugeField, Lattice, Order, Partition, Real, Storage};
use hepcl::team::{Team, agree};

use crate::context::hepcl_context;
use crate::pointers::{create, given, input, output, put, put_all};
use crate::status::{free, guarded, hepcl_status, invalid};

/// How a rank's complex numbers lie in memory, with the slowest index first. Even-odd sites are all the
/// even ones and then the odd ones, each with x fastest.
pub type hepcl_order = c_int;

/// Links: t, z, y, x, direction, row, column. Spinors: t, z, y, x, spin, colour.
pub const HEPCL_LEXICOGRAPHIC: hepcl_order = 0;
/// Links: even-odd site, direction, row, column. Spinors: even-odd site, spin, colour.
pub const HEPCL_MILC: hepcl_order = 1;
/// Links: four pointers, one for each direction, to even-odd site, row, column. Spinors: even-odd site,
/// colour, spin.
pub const HEPCL_QDP: hepcl_order = 2;

pub type hepcl_action = c_int;

pub const HEPCL_WILSON: hepcl_action = 0;
pub const HEPCL_SYMANZIK: hepcl_action = 1;

const DIRECTIONS: usize = 4;
const LINK_NUMBERS: usize = 9;

/// A gauge field on a device.
pub struct hepcl_links {
    pub(crate) field: Field,
    pub(crate) partition: Partition<'static>,
    pub(crate) context: hepcl::Context,
    pub(crate) team: &'static dyn Team,
}

pub enum Field {
    Single(GaugeField<f32>),
    Double(GaugeField<f64>),
}

/// Evaluates an expression in which `$name` is the gauge field, in whichever precision.
macro_rules! with_field {
    ($field:expr, $name:ident => $body:expr) => {
        match $field {
            $crate::links::Field::Single($name) => $body,
            $crate::links::Field::Double($name) => $body,
        }
    };
}
pub(crate) use with_field;

pub fn order_of(order: hepcl_order) -> Result<Order> {
    match order {
        HEPCL_LEXICOGRAPHIC => Ok(Order::Lexicographic),
        HEPCL_MILC => Ok(Order::Milc),
        HEPCL_QDP => Ok(Order::Qdp),
        _ => Err(invalid(format!("there is no order {order}"))),
    }
}

/// Unit links on a lattice with the four `extents` x, y, z, t. They and their spinors are `float`s or
/// `double`s, for 32 or 64 `bits`. `grid` has the ranks along each direction, which are numbered with x
/// fastest; null chooses it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hepcl_links_new(
    context: Option<&hepcl_context>,
    extents: *const usize,
    grid: *const usize,
    bits: c_int,
    links: Option<&mut MaybeUninit<*mut hepcl_links>>,
) -> hepcl_status {
    create(links, || {
        let hepcl_context { context, team, .. } = given(context, "context")?;
        // SAFETY: each has a number for every direction.
        let [extents, grid] =
            [extents, grid].map(|own| unsafe { own.cast::<[usize; DIRECTIONS]>().as_ref() });
        let whole = agree(*team, given(extents, "extents").and_then(|&own| Lattice::new(own)))?;
        let partition = Partition::new(*team, whole, grid.copied())?;
        let field = partition.lattice().and_then(|lattice| match bits {
            32 => GaugeField::unit(context, lattice, Storage::Full).map(Field::Single),
            64 => GaugeField::unit(context, lattice, Storage::Full).map(Field::Double),
            _ => Err(invalid(format!("`bits` is {bits}, not 32 or 64"))),
        });
        let mut field = agree(*team, field)?;
        with_field!(&mut field, own => partition.fill_borders(own))?;
        Ok(hepcl_links { field, partition, context: context.clone(), team: *team })
    })
}

/// Gives this rank's sites: four numbers each for their first corner and their extents.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hepcl_links_box(
    links: Option<&hepcl_links>,
    origin: *mut usize,
    extents: *mut usize,
) -> hepcl_status {
    guarded(|| {
        let sites = given(links, "links")?.partition.sites();
        // SAFETY: each has room for every direction.
        unsafe {
            put_all(origin, &sites.origin, "origin").and(put_all(extents, &sites.size, "extents"))
        }
    })
}

/// Replaces this rank's links.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hepcl_links_import(
    links: Option<&mut hepcl_links>,
    numbers: *const c_void,
    order: hepcl_order,
) -> hepcl_status {
    guarded(|| {
        let hepcl_links { field, partition, team, .. } = given(links, "links")?;
        with_field!(field, own => {
            // SAFETY: the numbers are the rank's links in that order.
            agree(*team, unsafe { import(own, numbers, order) })?;
            partition.fill_borders(own)
        })
    })
}

unsafe fn import<T: Real>(
    field: &mut GaugeField<T>,
    numbers: *const c_void,
    order: hepcl_order,
) -> Result<()> {
    let len = field.lattice().volume() * LINK_NUMBERS;
    // SAFETY: as the caller promises.
    unsafe {
        match order_of(order)? {
            Order::Qdp => {
                let arrays = input(numbers.cast::<*const Complex<T>>(), DIRECTIONS, "numbers")?;
                let [x, y, z, t] =
                    [0, 1, 2, 3].map(|mu| input(arrays[mu], len, "a direction's array"));
                field.import_qdp([x?, y?, z?, t?])
            }
            order => field.import(input(numbers.cast(), DIRECTIONS * len, "numbers")?, order),
        }
    }
}

/// Copies this rank's links to `numbers`. It is not collective.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hepcl_links_export(
    links: Option<&hepcl_links>,
    numbers: *mut c_void,
    order: hepcl_order,
) -> hepcl_status {
    guarded(|| {
        let (field, order) = (&given(links, "links")?.field, order_of(order)?);
        // SAFETY: there is room for the rank's links in that order.
        unsafe { with_field!(field, own => export(own, numbers, order)) }
    })
}

unsafe fn export<T: Real>(field: &GaugeField<T>, numbers: *mut c_void, order: Order) -> Result<()> {
    let (all, whole) = (field.export(order)?, [numbers.cast::<Complex<T>>()]);
    // SAFETY: as the caller promises.
    unsafe {
        let arrays = if order == Order::Qdp {
            input(numbers.cast(), DIRECTIONS, "numbers")?
        } else {
            &whole
        };
        for (&array, part) in arrays.iter().zip(all.chunks(all.len() / arrays.len())) {
            output(array, part.len(), "numbers")?.write_copy_of_slice(part);
        }
    }
    Ok(())
}

/// The mean of Re tr P / 3 over all plaquettes, the spatial ones and the temporal ones.
#[unsafe(no_mangle)]
pub extern "C" fn hepcl_links_plaquette(
    links: Option<&hepcl_links>,
    mean: Option<&mut MaybeUninit<f64>>,
    spatial: Option<&mut MaybeUninit<f64>>,
    temporal: Option<&mut MaybeUninit<f64>>,
) -> hepcl_status {
    guarded(|| {
        let hepcl_links { field, partition, .. } = given(links, "links")?;
        let plaquette = with_field!(field, own => partition.plaquette(own))?;
        put(mean, plaquette.mean);
        put(spatial, plaquette.spatial);
        put(temporal, plaquette.temporal);
        Ok(())
    })
}

/// The clover's mean energy density E and its topological charge, with MILC's sign.
#[unsafe(no_mangle)]
pub extern "C" fn hepcl_links_clover(
    links: Option<&hepcl_links>,
    energy: Option<&mut MaybeUninit<f64>>,
    charge: Option<&mut MaybeUninit<f64>>,
) -> hepcl_status {
    guarded(|| {
        let hepcl_links { field, partition, .. } = given(links, "links")?;
        let clover = with_field!(field, own => partition.clover(own))?;
        put(energy, clover.energy);
        put(charge, clover.charge);
        Ok(())
    })
}

/// Takes that many steps of gradient flow, in place.
#[unsafe(no_mangle)]
pub extern "C" fn hepcl_links_flow(
    links: Option<&mut hepcl_links>,
    action: hepcl_action,
    step: f64,
    steps: usize,
) -> hepcl_status {
    guarded(|| {
        let hepcl_links { field, partition, .. } = given(links, "links")?;
        let action = match action {
            HEPCL_WILSON => Action::Wilson,
            HEPCL_SYMANZIK => Action::Symanzik,
            _ => return Err(invalid(format!("there is no action {action}"))),
        };
        with_field!(field, own => partition.flow(own, action, step, steps))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn hepcl_links_free(links: Option<Box<hepcl_links>>) {
    free(links);
}
