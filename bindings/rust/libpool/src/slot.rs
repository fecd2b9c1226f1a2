//! Memory for a closure on its way to a worker, and for its value on the way back.
//!
//! A `Box` that one thread allocates and another frees costs more than all the rest of a small task. So each thread
//! carves slots from a chunk of its own, and whoever empties a chunk's last slot frees it. A slot that lingers keeps
//! one chunk alive, and a thread keeps the one that it is carving.
//!
//! A chunk's `holds` starts at `CARVER_HOLD`. Emptying a slot subtracts 1. The carver leaves by subtracting
//! `CARVER_HOLD` less the slots that it carved, so carving needs no atomic and the count cannot reach 0 before then.

use std::cell::Cell;
use std::mem::{align_of, size_of, MaybeUninit};
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};

const CHUNK_BYTES: usize = 2048;
/// A larger value would waste too much of a chunk.
const LARGEST_CARVED: usize = CHUNK_BYTES / 8;
/// More than the slots that a chunk can have.
const CARVER_HOLD: usize = CHUNK_BYTES;

#[repr(C, align(16))]
struct Chunk {
    bytes: MaybeUninit<[u8; CHUNK_BYTES]>,
    /// Last, away from the line that the carver is writing.
    holds: AtomicUsize,
}

#[repr(C)]
struct Slot<T> {
    /// First, so that a slot and its value have one address.
    value: T,
    /// Null if the slot is a `Box` of its own.
    chunk: *mut Chunk,
}

/// # Safety
/// The caller has `holds` of the chunk's holds, and does not use the chunk again.
#[inline]
unsafe fn release(chunk: *mut Chunk, holds: usize) {
    // SAFETY: the holds keep the chunk alive. AcqRel orders every thread's use of its slot before the free.
    unsafe {
        if (*chunk).holds.fetch_sub(holds, Ordering::AcqRel) == holds {
            drop(Box::from_raw(chunk));
        }
    }
}

struct Carver {
    chunk: Cell<*mut Chunk>,
    used_bytes: Cell<usize>,
    slots: Cell<usize>,
}

thread_local! {
    // It starts as if it had used up a chunk.
    static CARVER: Carver = const {
        Carver { chunk: Cell::new(ptr::null_mut()), used_bytes: Cell::new(CHUNK_BYTES), slots: Cell::new(0) }
    };
}

impl Carver {
    /// Room for an `S`, which must fit in an empty chunk, and the chunk that has it.
    #[inline]
    fn carve<S>(&self) -> (*mut S, *mut Chunk) {
        let mut start = (self.used_bytes.get() + align_of::<S>() - 1) / align_of::<S>() * align_of::<S>();
        if start + size_of::<S>() > CHUNK_BYTES {
            self.start_chunk();
            start = 0;
        }
        self.used_bytes.set(start + size_of::<S>());
        self.slots.set(self.slots.get() + 1);
        let chunk = self.chunk.get();
        (chunk.cast::<u8>().wrapping_add(start).cast(), chunk)
    }

    #[cold]
    fn start_chunk(&self) {
        let chunk = Chunk { bytes: MaybeUninit::uninit(), holds: AtomicUsize::new(CARVER_HOLD) };
        self.replace_chunk(Box::into_raw(Box::new(chunk)));
    }

    fn replace_chunk(&self, next: *mut Chunk) {
        let (chunk, slots) = (self.chunk.replace(next), self.slots.replace(0));
        if !chunk.is_null() {
            // SAFETY: these are the holds that no slot has.
            unsafe { release(chunk, CARVER_HOLD - slots) }
        }
    }
}

impl Drop for Carver {
    fn drop(&mut self) {
        self.replace_chunk(ptr::null_mut());
    }
}

/// Moves `value` to where it stays until `take`.
#[inline]
pub(crate) fn store<T>(value: T) -> *mut T {
    if size_of::<Slot<T>>() <= LARGEST_CARVED && align_of::<Slot<T>>() <= align_of::<Chunk>() {
        // This fails in a thread-local's destructor, once the carver is gone.
        if let Ok((slot, chunk)) = CARVER.try_with(Carver::carve::<Slot<T>>) {
            // SAFETY: the room is aligned, within the chunk, and nobody else's.
            unsafe { slot.write(Slot { value, chunk }) };
            return slot.cast();
        }
    }
    Box::into_raw(Box::new(Slot { value, chunk: ptr::null_mut() })).cast()
}

/// Moves the value out and frees its slot, on any thread.
///
/// # Safety
/// `value` came from `store`, and is not used again.
#[inline]
pub(crate) unsafe fn take<T>(value: *mut T) -> T {
    let slot = value.cast::<Slot<T>>();
    // SAFETY: the mirror of `store`. The value is read before its hold is given up.
    unsafe {
        if (*slot).chunk.is_null() {
            return Box::from_raw(slot).value;
        }
        let Slot { value, chunk } = slot.read();
        release(chunk, 1);
        value
    }
}
