//! Tests of all code that writes, in one binary. Fault-injection tests need a debug build.

mod atomic_write;
#[cfg(debug_assertions)]
mod crash;
mod git;
mod history;
mod home;
mod ops;
#[cfg(debug_assertions)]
mod random;
