//! The program's allocator: mimalloc, with huge pages under large tables.

#![expect(unsafe_code, reason = "an allocator stands between Rust and the system")]

use std::alloc::{GlobalAlloc, Layout};

use mimalloc::MiMalloc;

/// Passes make and drop many small tables for each function, which mimalloc does faster than the system's allocator.
/// The tables of a large function are walked many times, and in small pages they cost a fault and a TLB miss for each.
pub struct Allocator;

// SAFETY: each method hands its arguments to mimalloc and returns its answer.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        prefer_huge_pages(unsafe { MiMalloc.alloc(layout) }, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        prefer_huge_pages(unsafe { MiMalloc.alloc_zeroed(layout) }, layout.size())
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        prefer_huge_pages(unsafe { MiMalloc.realloc(block, layout, size) }, size)
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}

/// Small blocks go without: each thread has its own, partly filled, and huge pages would raise the peak for each.
#[inline]
fn prefer_huge_pages(block: *mut u8, size: usize) -> *mut u8 {
    const HUGE_PAGE: usize = 2 << 20;
    if size >= HUGE_PAGE / 2 && !block.is_null() {
        let start = block.map_addr(|address| address - address % HUGE_PAGE);
        let length = (block.addr() + size).next_multiple_of(HUGE_PAGE) - start.addr();
        // SAFETY: this advice changes neither the contents of memory nor access to it, and may be refused.
        unsafe { libc::madvise(start.cast(), length, libc::MADV_HUGEPAGE) };
    }
    block
}
