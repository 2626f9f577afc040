//! Selects and tunes the allocator.

use std::hint::black_box;

/// musl's allocator has one lock for all threads, and every scan allocates on all of them.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const HEAP_BYTES: usize = 24 << 20;
/// Freeing a block raises glibc's threshold for `mmap` to its size. With a higher threshold, large
/// buffers would stay resident after their use.
const BLOCK_BYTES: usize = 1 << 20;

/// glibc grows a thread's heap one page at a time, and each growth stalls the other threads. This
/// grows it in blocks, of which only the headers are accessed.
pub fn grow_thread_heap() {
    if cfg!(target_env = "gnu") {
        let allocate_block = |bytes| black_box(Vec::<u8>::with_capacity(bytes));
        drop(allocate_block(BLOCK_BYTES + (8 << 10)));
        drop(Vec::from_iter((0..HEAP_BYTES / BLOCK_BYTES).map(|_| allocate_block(BLOCK_BYTES))));
    }
}
