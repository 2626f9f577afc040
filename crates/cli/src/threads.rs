//! The thread pool that every parallel loop uses.

pub fn start_thread_pool() {
    // The current thread joins the pool, instead of waking a worker for each loop and blocking.
    let pool = rayon::ThreadPoolBuilder::new().use_current_thread();
    // If the pool cannot be started, the first parallel loop reports it.
    let _ = pool.start_handler(|_| skillc_disk::grow_thread_heap()).build_global();
}
