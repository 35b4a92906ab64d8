//! The safe side of `fused.cpp`.

#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use tch::Tensor;

use crate::shim::{Failure, check};

unsafe extern "C" {
    fn hz_fused_convolution(
        x: *const c_void,
        kernel: *const c_void,
        bias: *const c_void,
        added: *const c_void,
        columns: i64,
        y: *mut *mut c_void,
    ) -> Failure;
}

/// `relu(convolution(x) + bias + added)` in one pass over the memory, with a gradient. Rows are
/// padded by one, and columns by `columns`.
///
/// # Panics
/// If libtorch fails, as the functions of `tch` do. [`guarded`](crate::guarded) gives the error.
pub fn convolve(
    x: &Tensor,
    [kernel, bias]: [&Tensor; 2],
    added: Option<&Tensor>,
    columns: i64,
) -> Tensor {
    let ([x, kernel, bias], mut y) = ([x, kernel, bias].map(|t| t.as_ptr().cast()), null_mut());
    let added = added.map_or(null(), |added| added.as_ptr().cast());
    // SAFETY: each pointer is to a live `at::Tensor`, and `y` is a new one that nothing else owns.
    unsafe {
        check(hz_fused_convolution(x, kernel, bias, added, columns, &raw mut y))
            .unwrap_or_else(|error| std::panic::panic_any(error));
        Tensor::from_ptr(y.cast())
    }
}
