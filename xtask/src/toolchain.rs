//! Chooses how the installed toolchain builds for a target.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use camino::Utf8Path;

use crate::workspace::{create_cargo_command, get_root, list_build_args};

pub struct Toolchain {
    pub host: String,
    has_zigbuild: bool,
}

#[derive(Debug, PartialEq)]
enum BuildMethod {
    /// `cargo build`, with the system's C compiler and linker.
    Native,
    /// `cargo zigbuild`, with zig as the C compiler and linker. It needs no macOS SDK.
    Zig,
    /// Like `Zig`, and compiles the standard library from the `rust-src` component.
    ZigWithStd,
}

impl Toolchain {
    pub fn detect_installed() -> Result<Self> {
        let zigbuild = Command::new("cargo-zigbuild").arg("--version").output();
        Ok(Self {
            host: query_rustc(&["--print", "host-tuple"])?,
            has_zigbuild: zigbuild.is_ok_and(|output| output.status.success()),
        })
    }

    /// Whether a binary for `target` runs on the host, as a static Linux one does.
    pub fn can_run(&self, target: &str) -> bool {
        target == self.host || target == self.host.replace("-gnu", "-musl")
    }

    pub fn create_build_command(&self, target: &str, profile: &str) -> Result<Command> {
        let library_directory = query_rustc(&["--print", "target-libdir", "--target", target])?;
        let method = self.select_method(target, Utf8Path::new(&library_directory).is_dir())?;
        let mut cargo = match method {
            BuildMethod::Native => create_cargo_command(""),
            BuildMethod::Zig | BuildMethod::ZigWithStd => Command::new("cargo-zigbuild"),
        };
        cargo.current_dir(get_root()).args(["rustc", "--locked", "--target", target]);
        cargo.args(list_build_args(profile));
        if method == BuildMethod::ZigWithStd {
            cargo.env("RUSTC_BOOTSTRAP", "1").arg("-Zbuild-std=std,panic_abort");
            if target.ends_with("-musl") {
                // Only an installed target has the C start-up objects, so zig must supply them.
                cargo.args(["--", "-Clink-self-contained=no"]);
            }
        }
        Ok(cargo)
    }

    fn select_method(&self, target: &str, is_installed: bool) -> Result<BuildMethod> {
        let has_native_linker =
            self.can_run(target) || [target, &self.host].iter().all(|t| t.ends_with("-darwin"));
        if is_installed && has_native_linker {
            return Ok(BuildMethod::Native);
        }
        ensure!(
            self.has_zigbuild,
            "cannot build for {target} on {}\nfix: {}",
            self.host,
            match has_native_linker {
                true => format!("run `rustup target add {target}`"),
                false => "install zig and cargo-zigbuild".to_owned(),
            }
        );
        Ok(if is_installed { BuildMethod::Zig } else { BuildMethod::ZigWithStd })
    }
}

fn query_rustc(args: &[&str]) -> Result<String> {
    let mut rustc = Command::new("rustc");
    let output = rustc.args(args).current_dir(get_root()).output().context("cannot run rustc")?;
    ensure!(output.status.success(), "rustc: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?.trim_end().to_owned())
}

#[cfg(test)]
mod tests {
    use super::BuildMethod::{Native, Zig, ZigWithStd};
    use super::*;

    const LINUX: &str = "x86_64-unknown-linux-gnu";
    const MUSL: &str = "x86_64-unknown-linux-musl";
    const MACOS_ARM: &str = "aarch64-apple-darwin";
    const MACOS_INTEL: &str = "x86_64-apple-darwin";

    #[test]
    fn zig_is_used_only_without_a_native_linker_or_standard_library() {
        for (host, target, is_installed, expected) in [
            (LINUX, MUSL, true, Native),
            (MACOS_ARM, MACOS_INTEL, true, Native),
            (LINUX, MACOS_ARM, true, Zig),
            (MACOS_ARM, MUSL, true, Zig),
            (LINUX, MUSL, false, ZigWithStd),
        ] {
            let toolchain = Toolchain { host: host.into(), has_zigbuild: true };
            assert_eq!(toolchain.select_method(target, is_installed).unwrap(), expected);
        }
    }

    #[test]
    fn an_unbuildable_target_names_what_to_install() {
        let toolchain = Toolchain { host: LINUX.into(), has_zigbuild: false };
        let get_error = |target| toolchain.select_method(target, false).unwrap_err().to_string();
        assert!(get_error(MUSL).ends_with("`rustup target add x86_64-unknown-linux-musl`"));
        assert!(get_error(MACOS_ARM).ends_with("install zig and cargo-zigbuild"));
    }
}
