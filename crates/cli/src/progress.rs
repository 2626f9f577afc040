//! A progress indicator on standard error, shown once an operation exceeds `DISPLAY_DELAY`.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, thread};

use skillc_text::format::format_number;

use crate::render::render_bar;
use crate::{terminal, wrap};

const DISPLAY_DELAY: Duration = Duration::from_millis(500);
const FRAME_INTERVAL: Duration = Duration::from_millis(100);
const CLEAR_LINE: &str = "\r\x1b[K";

/// Runs `operation`, of unknown length, showing the elapsed time.
pub fn run_with_timer<T>(label: &str, operation: impl FnOnce() -> T) -> T {
    let start_time = Instant::now();
    run_with_status_line(
        || format!("{label}... {:.1} s", start_time.elapsed().as_secs_f64()),
        operation,
    )
}

/// Runs `operation`, which reports how many of `total` steps are complete.
pub fn run_with_progress_bar<T>(
    label: &str,
    total: usize,
    operation: impl FnOnce(&(dyn Fn(usize) + Sync)) -> T,
) -> T {
    let completed = AtomicUsize::new(0);
    let render_frame = || {
        let completed = completed.load(Ordering::Relaxed);
        format!(
            "{label} {} {}/{}",
            render_bar(completed, total),
            format_number(completed),
            format_number(total)
        )
    };
    run_with_status_line(render_frame, || {
        operation(&|steps| _ = completed.fetch_max(steps, Ordering::Relaxed))
    })
}

fn run_with_status_line<T>(
    render_frame: impl Fn() -> String + Send,
    operation: impl FnOnce() -> T,
) -> T {
    if !io::stderr().is_terminal() || env::var_os("TERM").is_some_and(|term| term == "dumb") {
        return operation();
    }
    let (sender, receiver) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let mut timeout = DISPLAY_DELAY;
            // Ignore write errors, which must not abort the operation.
            while receiver.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout) {
                let max_width = terminal::get_stderr_width().map_or(usize::MAX, |width| width - 1);
                let _ = write!(
                    io::stderr(),
                    "{CLEAR_LINE}{}",
                    wrap::truncate_to_width(&render_frame(), max_width)
                );
                timeout = FRAME_INTERVAL;
            }
            if timeout == FRAME_INTERVAL {
                let _ = write!(io::stderr(), "{CLEAR_LINE}");
            }
        });
        // Dropped when `operation` returns or panics, which stops the display thread.
        let _sender = sender;
        operation()
    })
}
