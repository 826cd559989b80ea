//! When the disk, a pipe or another program fails, the command ends clearly and earlier files stay whole.

use crate::shell::Shell;

const WRITERS: [(&str, &str); 4] = [
    ("leastnet train t.csv --hidden 40 --epochs 1 -o out.h.json -o", "out.c"),
    ("leastnet train t.csv --hidden 2 -o", "out.html"),
    ("leastnet sweep t.csv --epochs 1 --runs", "out.csv"),
    ("leastnet fit --formula 'exp(x)' --range x=0..1 --max-error 0.01 --methods table -o", "out.rs"),
];

/// Past a limit on the size of files, a write fails as on a full disk. Unless its signal is ignored, it kills.
#[test]
fn a_full_disk_or_a_kill_during_a_write_damages_nothing() {
    for (line, file) in WRITERS {
        let shell = Shell::new();
        shell.write(file, "precious");
        shell.fails(&format!("trap '' XFSZ; ulimit -f 1; {line} {file}"), 1, "cannot write out.");
        assert_eq!(shell.ok("ls -A"), format!("{file}\nt.csv\n"));
        assert!(shell.run(&format!("ulimit -c 0; ulimit -f 1; {line} {file}; exit $?")).status > 128);
        assert_eq!((shell.read(file), shell.ok("ls")), ("precious".into(), format!("{file}\nt.csv\n")));
    }
}

#[test]
fn an_unwritable_folder_is_found_before_the_work() {
    let shell = Shell::new();
    // Not even root can write there, and the work would never end.
    let endless = "t.csv --optimizer sgd --holdout 0 --epochs 1e15";
    for line in [format!("train {endless} -o /proc/m.json"), format!("sweep {endless} --runs /proc/m.csv")] {
        shell.fails(&format!("leastnet {line}"), 1, "cannot write /proc/m.");
    }
}

#[test]
fn a_closed_pipe_is_no_error_and_a_full_one_is() {
    let shell = Shell::new();
    let lines =
        ["train t.csv --hidden 2 -o m.json", "predict m.json t.csv", "inspect m.json", "completions zsh"];
    for line in lines {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let done = shell.command(&format!("leastnet {line}")).stdout(writer).output().unwrap();
        assert!(done.status.success() && !String::from_utf8_lossy(&done.stderr).contains("error"), "{line}");
        shell.fails(&format!("leastnet {line} > /dev/full"), 1, "No space left");
    }
}

#[test]
fn a_program_that_hangs_dies_or_prints_rubbish_is_named() {
    let shell = Shell::new();
    shell.write("out.c", "precious");
    for (program, cause) in [
        ("exec sleep 600", "wrote nothing for 1 s"),
        ("cat; exec sleep 600 >&-", "had not ended 1 s after its last row"),
        ("echo out of paper >&2; kill -9 $$", "out of paper\nerror: the program"),
        ("head -n 1; kill -SEGV $$", "SIGSEGV"),
        ("yes rubbish", "`rubbish`"),
        ("yes 1", "wrote more than"),
        ("cat /dev/zero", "not a text file"),
        ("sed s/.*/1e300/", "1e300"),
        ("no-such-program", "exit status: 127"),
    ] {
        for job in ["train", "fit --max-error 1"] {
            shell.fails(
                &format!("leastnet {job} --command '{program}' --range x=0..1 --timeout 1 -o out.c"),
                1,
                cause,
            );
        }
    }
    assert_eq!(shell.read("out.c"), "precious");
}
