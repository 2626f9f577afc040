use skillc_manifest::{Diagnostic, MAX_BYTES, Span, parse_manifest};

use crate::{parse_valid_manifest, render_errors};

/// One manifest per line, each with exactly one error.
const INVALID_MANIFESTS: &str = r##"
gruop a
frobnicate
manage: user
manage everything
skills "a"
group a { group b }
group a { skill "x" }
group a { mode lazy }
group a { skills "x"⏎ "yaml" }
group a mode: lazy
group a mode:lazy
group a mode:"lazy"
group a mode lazy
default mode lazy
default
group a mode=lasy
group a mdoe=lazy
group a mode=
group a mode= optional=#true
group a mode=lazy mode=off
group a description="Text"
group a optional=yes
group my group
group
group "My Group"
group "../../x"
group more-skills
group a; group a
group a { skills }
group a { skills = "x" }
group a { skills ["x", "y"] }
group a { skills "x, y" }
group a { skills "x,y" }
group a { skills "../../x" }
group a { skills "x[" }
group a { skills "x " }
group a { skills { x } }
group a { skills 'x' }
group a { description “Mail, and what’s in it” }
group a { description "Mail” }
group a { description Mail and more }
group a { description "" }
group a { source up }
source upstream git="o/r"; group a { source upstraem }
group a {⏎ skills "x"⏎group b {⏎}
group a { skills "x" } }
scope ~/work/* { use a }
scope work/**/api { use a }
scope "~/a" { use a mode=off }
scope "~/a" { use a; hide a }
scope "~/a" { use "a-*" }
library "$HOME/skills"
library "~me/skills"
library "C:\Users\me"
library C:\Users\me
library r"skills"
library r#"skills"#
library "a"; library "b"
library "a\u{1b}[2J"
harnesses claude codx
harnesses "claude, codex"
parity claude
budget tokens=5
budget { catalogue }
budget { catalogue 1500 }
budget { catalogue tokens: 1500 }
budget { catalogue tokens=0 }
budget { catalogue tokens=-5 }
budget { catalogue tokens=1,500 }
budget { description chars=1.5k }
budget { body tokens=99999999999999999999999999999999999999999999 }
budget { catalogue tokens=5; catalog tokens=6 }
exception "../x" mode=off
exception a; exception a
source s
source s path="a" rev="main"
source s git=https://example.com/r
source s git="o/r" rev=1.10
source s git="o/r" rev="--upload-pack=x"
source s git="o/r" rev="a:b"
source s git="--upload-pack=x"
source s git="ssh://-oProxyCommand=x/r"
source s git="me@-host:r"
source s git="ext::sh -c x"
source s git="ext://x"
source s git="o/r" path="a/../../x"
source s git="o/r" path="/etc"
source s git="o/r" path="./-x"
source s git="o/r" path=".git/hooks"
manage project; scope "a"
manage project; root "a"
manage project; group a { plugins "p@m" }
manage project; library "../x"
/* links copy
links copy /-
<<<<<<< HEAD⏎links copy⏎=======⏎>>>>>>> theirs
"##;

#[test]
fn each_invalid_manifest_has_one_error_with_a_fix() {
    let mut report = String::new();
    for input in INVALID_MANIFESTS.trim().lines() {
        let text = input.replace('⏎', "\n");
        report += &format!("{input}\n");
        let errors = parse_manifest(&text).err().unwrap_or_default();
        for Diagnostic { title, labels, fix, .. } in &errors {
            report += &format!(
                "    at {}: {title}\n    fix: {}\n",
                &text[labels[0].0.bytes.clone()],
                fix.as_ref().unwrap()
            );
        }
        assert_eq!(errors.len(), 1, "{input}: {errors:#?}");
    }
    insta::assert_snapshot!(report);
}

#[test]
fn errors_of_all_stages_are_reported_together() {
    let text = "\u{feff}librray \"x\"\r\ngroup a mode=lasy {\r\n\tskills 'x'\r\n}\r\n\r\ngroup a";
    insta::assert_snapshot!(render_errors(&parse_manifest(text).unwrap_err(), text));
}

#[test]
fn rendering_escapes_control_chars_and_bounds_length() {
    let malicious_text = format!("\x1b]0;x\x07\u{9b}2J\u{202e}{}", "é".repeat(100_000));
    let text = format!("{malicious_text} {malicious_text}");
    for bytes in [0..text.len(), 150_001..150_004, text.len()..text.len() + 9] {
        let error = Diagnostic::from_title(&malicious_text)
            .with_label(&Span { bytes, line: 1 }, &malicious_text)
            .with_fix(&malicious_text);
        let output = error.render_report(&malicious_text, &text, false);
        assert!(
            output.starts_with("error: ") && output.contains('^') && output.len() < 4000,
            "{output}"
        );
        assert!(!output.contains(|c: char| c.is_control() && c != '\n' || c == '\u{202e}'));
    }
}

/// These inputs overflow the stack of the kdl crate's document parser, or make it hang.
#[test]
fn pathological_inputs_are_rejected() {
    let comment_body = " * x\n".repeat(20_000);
    for (text, title) in [
        ("a {".repeat(2000) + &"}".repeat(2000), "blocks are nested more than 16 deep"),
        ("a /-{".repeat(40) + &"}".repeat(40), "blocks are nested more than 16 deep"),
        ("}".repeat(20_000), "this `}` has no matching `{`"),
        ("/*".repeat(20_000), "this comment is never closed"),
        ("/-".repeat(20_000), "`/-` has nothing to comment out"),
        ("=".repeat(20_000), "this `=` follows no property's name"),
        (format!("library \"\\q\\\"/*{}*/\"", "* ".repeat(20_000)), "KDL cannot read this string"),
        (
            format!("budget {{ body lines=1/*{}*/x }}", "*_".repeat(20_000)),
            "`body` takes no value of its own",
        ),
        (" ".repeat(MAX_BYTES + 1), "the manifest is larger than 1 MB"),
        (
            format!("group a {{ description {} }}", "x".repeat(1025)),
            "the description has 1025 characters, and harnesses accept at most 1024",
        ),
        (format!("scope {}", "a* ".repeat(2001)), "the manifest has more than 2000 globs"),
    ] {
        assert_eq!(parse_manifest(&text).unwrap_err()[0].title, title);
    }
    assert!(
        parse_valid_manifest(&format!("/*\n{comment_body}*/ links copy")).copy_instead_of_symlink
    );
    assert_eq!(parse_manifest(&"nonsense\n".repeat(20_000)).unwrap_err().len(), 51);
}
