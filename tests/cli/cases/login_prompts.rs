//! Several sources that each ask for a login.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread;

use crate::home::TestHome;

fn write_script(home: &TestHome, name: &str, body: &str) {
    home.write_file(name, format!("#!/bin/sh\n{body}\n")).run_shell(&format!("chmod +x {name}"));
}

#[test]
fn ssh_prompts_run_sequentially_after_the_parallel_fetch() {
    for variable in [Some("GIT_SSH_COMMAND"), Some("GIT_SSH"), None] {
        let home = TestHome::new();
        for name in ["one", "two", "public"] {
            home.write_skill(format!("{name}/{name}-skill"), "Do a task.")
                .run_shell(&format!("cd {name}; git init -q; git add .; git commit -qm initial"));
        }
        write_script(
            &home,
            "ssh",
            r#"for remote_command; do :; done
            name=${remote_command##*/}
            case "$name $*" in
                public*) ;;
                *BatchMode=yes*) echo refused >> ~/log; echo 'Permission denied' >&2; exit 255 ;;
                *) echo "prompt ${name%?}" >> ~/log ;;
            esac
            exec sh -c "$remote_command""#,
        );
        let format_source =
            |name| format!("source {name} git=\"ssh://mock{}\"\n", home.get_path(name));
        home.write_manifest(["one", "public", "two"].map(format_source).concat());
        let mut command = home.create_skillc_command("apply --yes");
        match variable {
            Some(variable) => drop(command.env(variable, home.get_path("ssh"))),
            None => drop(home.run_shell("git config --global core.sshCommand ~/ssh")),
        }
        home.run_command(&mut command).assert_exit_code(0).assert_not_contains("Retrying public");
        // git may also run the program once to detect its variant.
        let log = home.read_file("log");
        assert!(log.starts_with("refused\nrefused\n"), "{variable:?}: {log}");
        assert_eq!(log.trim_start_matches("refused\n"), "prompt one\nprompt two\n", "{variable:?}");
        assert_eq!(home.list_names(".agents/skills"), ["one-skill", "public-skill", "two-skill"]);
    }
}

#[test]
fn http_prompts_run_sequentially_after_the_parallel_fetch() {
    let home = TestHome::new();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let log_path = home.write_file("log", "").get_path("log");
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let header: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            if !header.iter().any(|line| line.starts_with("Authorization")) {
                let mut log = std::fs::File::options().append(true).open(&log_path).unwrap();
                log.write_all(b"anonymous\n").unwrap();
            }
            let response = "HTTP/1.1 401 Unauthorized\r\nWWW-Authenticate: Basic realm=\"test\"\r\n\
                            Content-Length: 0\r\nConnection: close\r\n\r\n";
            stream.write_all(response.as_bytes()).unwrap();
        }
    });
    write_script(&home, "askpass", r#"echo "${1%% *}" >> ~/log; echo answer"#);
    write_script(&home, "helper", r#"[ "$1" != get ] || echo helper >> ~/log"#);
    home.run_shell("git config --global core.askPass ~/askpass; git config --global credential.helper ~/helper");
    let format_source = |name| format!("source {name} git=\"http://{address}/{name}\"\n");
    home.write_manifest(["one", "two"].map(format_source).concat());
    let run =
        home.run_skillc("apply --yes").assert_exit_code(2).assert_contains("fix: check the URL");
    let mut events: Vec<_> = home.read_file("log").lines().map(str::to_owned).collect();
    assert_eq!(events[..3], ["anonymous"; 3]);
    events.retain(|event| event != "anonymous");
    assert_eq!(events, ["helper", "Username", "Password"].repeat(2));
    run.assert_contains("Retrying one").assert_contains("Retrying two");
}
