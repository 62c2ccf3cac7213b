//! C's pointers as references, slices and text.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;
use std::slice;

use hepcl::Result;

use crate::status::{guarded, hepcl_status, invalid};

pub fn given<T>(pointer: Option<T>, name: &str) -> Result<T> {
    pointer.ok_or_else(|| invalid(format!("`{name}` is null")))
}

/// Runs a function that makes a handle, and leaves null in `place` if it fails.
pub fn create<T>(
    place: Option<&mut MaybeUninit<*mut T>>,
    make: impl FnOnce() -> Result<T>,
) -> hepcl_status {
    guarded(|| {
        let place = given(place, "the place for the handle")?.write(std::ptr::null_mut());
        *place = Box::into_raw(Box::new(make()?));
        Ok(())
    })
}

/// Gives a result to a caller who may not want it.
pub fn put<T>(place: Option<&mut MaybeUninit<T>>, value: T) {
    place.map(|place| place.write(value));
}

fn check<T>(pointer: *const T, len: usize, name: &str) -> Result<()> {
    match pointer {
        _ if pointer.is_null() => Err(invalid(format!("`{name}` is null"))),
        _ if !pointer.is_aligned() => Err(invalid(format!("`{name}` is not aligned for its type"))),
        _ if len > isize::MAX as usize / size_of::<T>() => {
            Err(invalid(format!("`{name}` cannot have {len} elements")))
        }
        _ => Ok(()),
    }
}

/// # Safety
/// Unless it is null, `pointer` must have `len` elements, which do not change meanwhile.
pub unsafe fn input<'a, T>(pointer: *const T, len: usize, name: &str) -> Result<&'a [T]> {
    if len == 0 {
        return Ok(&[]);
    }
    // SAFETY: it is aligned and not null, and the caller vouches for the rest.
    check(pointer, len, name).map(|()| unsafe { slice::from_raw_parts(pointer, len) })
}

/// # Safety
/// Unless it is null, `pointer` must have room for `len` elements, which nothing else uses meanwhile.
pub unsafe fn output<'a, T>(
    pointer: *mut T,
    len: usize,
    name: &str,
) -> Result<&'a mut [MaybeUninit<T>]> {
    // SAFETY: as in `input`.
    check(pointer, len, name).map(|()| unsafe { slice::from_raw_parts_mut(pointer.cast(), len) })
}

/// Copies `values` to `pointer`, unless that is null.
///
/// # Safety
/// As [`output`], for as many elements.
pub unsafe fn put_all<T: Copy>(pointer: *mut T, values: &[T], name: &str) -> Result<()> {
    if !pointer.is_null() {
        // SAFETY: as the caller promises.
        unsafe { output(pointer, values.len(), name) }?.write_copy_of_slice(values);
    }
    Ok(())
}

/// # Safety
/// Unless it is null, `pointer` must be a string that ends in a zero.
pub unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<Option<&'a str>> {
    // SAFETY: as the caller promises.
    let text = (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_str());
    text.transpose().map_err(|_| invalid(format!("`{name}` is not UTF-8")))
}

/// A structure that starts with its size. That of an older header ends at one of `ends`, and the
/// members that it lacks are zero.
///
/// # Safety
/// Unless it is null, `pointer` must have as many bytes as it states, and any bytes must make a `T`.
pub unsafe fn sized<T: Default>(pointer: *const T, ends: &[usize], name: &str) -> Result<T> {
    // SAFETY: every such structure has its size.
    let size = unsafe { input(pointer.cast::<usize>(), 1, name) }?[0];
    if size != size_of::<T>() && !ends.contains(&size) {
        let own = size_of::<T>();
        return Err(invalid(format!("`{name}.size` is {size}, but this hepcl's is {own}")));
    }
    let mut whole = T::default();
    // SAFETY: both have that many bytes.
    unsafe { pointer.cast::<u8>().copy_to_nonoverlapping((&raw mut whole).cast(), size) };
    Ok(whole)
}
