//! A loopback-only network namespace, so that no client can reach a real service.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

/// The environment variable that holds the original process's network namespace.
const OUTER_NAMESPACE_VARIABLE: &str = "SKILLC_OUTER_NAMESPACE";

/// A token that proves that this process is isolated from the network.
pub struct Sandbox(());

/// Re-executes this program in a new network namespace with `extra_args` appended. Returns `Ok`
/// only inside the namespace.
pub fn enter_namespace(extra_args: &[&str]) -> Result<Sandbox> {
    let current_namespace =
        fs::read_link("/proc/self/ns/net").context("conformance needs Linux")?;
    let Some(outer_namespace) = env::var_os(OUTER_NAMESPACE_VARIABLE) else {
        let mut unshare = Command::new("unshare");
        unshare
            .args(["--net", "--map-root-user"])
            .arg(env::current_exe()?)
            .args(env::args_os().skip(1))
            .args(extra_args);
        return Err(unshare.env(OUTER_NAMESPACE_VARIABLE, current_namespace).exec())
            .context("cannot run `unshare`");
    };
    ensure!(
        current_namespace != outer_namespace && run_ip(&["link", "show", "up"])?.is_empty(),
        "not in a new network namespace"
    );
    run_ip(&["link", "set", "lo", "up"])?;
    Ok(Sandbox(()))
}

fn run_ip(args: &[&str]) -> Result<Vec<u8>> {
    let mut ip = Command::new("ip");
    let output = ip
        .args(args)
        .env("PATH", "/usr/sbin:/usr/bin:/sbin:/bin")
        .output()
        .context("cannot run `ip`")?;
    ensure!(output.status.success(), "ip: {}", String::from_utf8_lossy(&output.stderr));
    Ok(output.stdout)
}
