//! The manual's commands run, and its links lead somewhere.
//!
//! Each line of an `sh` block that starts with `laneflow` or `rustc` must succeed. In a `console` block, each line after
//! a `$` must succeed and print the lines below it. They run in a folder that holds `examples` and `benches`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use regex_lite::Regex;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn pages() -> impl Iterator<Item = (PathBuf, String)> {
    let docs = fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = docs.chain([Path::new(ROOT).join("README.md")]);
    let pages = paths.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    pages.map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
}

/// The commands of a page, and what each prints if the page shows that.
fn commands(page: &str) -> Vec<(&str, Option<&str>)> {
    let mut commands = Vec::new();
    for block in Regex::new("(?ms)^```(sh|console)(\n.*?)\n```").unwrap().captures_iter(page) {
        let text = block.get(2).unwrap().as_str();
        if &block[1] == "sh" {
            let ours = text.lines().filter(|line| line.starts_with("laneflow ") || line.starts_with("rustc "));
            commands.extend(ours.map(|line| (line, None)));
        } else {
            let steps = text.split("\n$ ").skip(1).map(|step| step.split_once('\n').unwrap_or((step, "")));
            commands.extend(steps.map(|(line, printed)| (line, Some(printed))));
        }
    }
    commands
}

#[test]
#[cfg_attr(not(feature = "llvm"), ignore = "some of the commands need the `llvm` feature")]
fn commands_succeed_and_print_what_is_shown() {
    let ptxas = Command::new(Path::new(ROOT).join("scripts/find-ptxas")).output().unwrap().stdout;
    let programs = [env!("CARGO_BIN_EXE_laneflow"), str::from_utf8(&ptxas).unwrap().trim()];
    let folders = programs.map(|program| Path::new(program).parent().unwrap().to_owned());
    let path = env::join_paths(folders.into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
    let mut count = 0;
    for (name, page) in pages() {
        let folder = tempfile::tempdir().unwrap();
        for inputs in ["examples", "benches"] {
            std::os::unix::fs::symlink(Path::new(ROOT).join(inputs), folder.path().join(inputs)).unwrap();
        }
        for (line, shown) in commands(&page) {
            let mut bash = Command::new("bash");
            let output = bash.args(["-o", "pipefail", "-c", line]).current_dir(&folder).env("PATH", &path).output();
            let output = output.unwrap();
            assert!(output.status.success(), "{name:?}: {line}\n{}", String::from_utf8_lossy(&output.stderr));
            if let Some(shown) = shown {
                assert_eq!(String::from_utf8_lossy(&output.stdout).trim_end(), shown, "{name:?}: {line}");
            }
            count += 1;
        }
    }
    assert!(count > 10, "only {count} commands were found");
}

#[test]
fn links_lead_to_files_and_headings() {
    let link = Regex::new(r"\]\(([^)#:\s]*)(?:#([^)\s]*))?\)").unwrap();
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    for (name, page) in pages() {
        for found in link.captures_iter(&page) {
            let target = if found[1].is_empty() { name.clone() } else { name.with_file_name(&found[1]) };
            assert!(target.exists(), "{name:?} links to {target:?}");
            if let Some(wanted) = found.get(2) {
                let text = fs::read_to_string(&target).unwrap();
                let mut anchors = text.lines().filter(|line| line.starts_with('#')).map(anchor);
                assert!(anchors.any(|anchor| anchor == wanted.as_str()), "{name:?} links to {}", &found[0]);
            }
        }
    }
}
