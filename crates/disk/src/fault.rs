//! Fault injection: fails selected writes, so that tests can interrupt a command at every write.
//! Debug builds only.

use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Sets the faults of this process and restarts the count of writes, which begins at 1.
///
/// `spec` is a comma-separated list, empty for none:
/// - `abort:N` aborts the process just before write N;
/// - `error:N` fails write N;
/// - `errors:N` fails it and all later ones, like a full disk;
/// - `cross-device` makes a move between two directories behave as across file systems.
///
/// # Panics
/// On any other text, since a test with a misspelt fault would pass without testing anything.
pub fn configure_faults(spec: &str) {
    let mut faults = FaultState::NONE;
    for fault in spec.split(',').filter(|fault| !fault.is_empty()) {
        match fault.split_once(':').map(|(kind, number)| (kind, number.parse())) {
            Some(("abort", Ok(number))) => faults.abort_at = number,
            Some(("error", Ok(number))) => faults.fail_at = number,
            Some(("errors", Ok(number))) => faults.fail_from = number,
            None if fault == "cross-device" => faults.is_cross_device = true,
            _ => panic!("unknown fault `{fault}`"),
        }
        faults.is_enabled = true;
    }
    *lock_fault_state() = faults;
}

/// The number of writes attempted since [`configure_faults`].
pub fn get_write_count() -> u64 {
    lock_fault_state().write_count
}

pub(crate) fn inject_write_fault() -> io::Result<()> {
    let mut faults = lock_fault_state();
    faults.write_count += 1;
    if faults.write_count == faults.abort_at {
        std::process::abort();
    }
    if faults.write_count == faults.fail_at || faults.write_count >= faults.fail_from {
        return Err(io::Error::new(io::ErrorKind::StorageFull, "injected fault"));
    }
    Ok(())
}

pub(crate) fn is_enabled() -> bool {
    lock_fault_state().is_enabled
}

pub(crate) fn is_cross_device() -> bool {
    lock_fault_state().is_cross_device
}

struct FaultState {
    is_enabled: bool,
    is_cross_device: bool,
    abort_at: u64,
    fail_at: u64,
    fail_from: u64,
    write_count: u64,
}

impl FaultState {
    const NONE: Self = Self {
        is_enabled: false,
        is_cross_device: false,
        abort_at: 0,
        fail_at: 0,
        fail_from: u64::MAX,
        write_count: 0,
    };
}

fn lock_fault_state() -> MutexGuard<'static, FaultState> {
    static FAULTS: Mutex<FaultState> = Mutex::new(FaultState::NONE);
    FAULTS.lock().unwrap_or_else(PoisonError::into_inner)
}
