//! `docs/ops.md` lists the ops that the rows declare. `UPDATE_DOCS=1 cargo test --test ops` rewrites its lists.

use std::collections::BTreeMap;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/ops.md");
const START: &str = "<!-- `UPDATE_DOCS=1 cargo test --test ops` writes the rest of this page. -->\n";
const WIDTH: usize = 120;

/// The names in order, where many that share what stands before their last dot become `prefix.{a, b}`.
fn grouped(names: &[&str]) -> Vec<String> {
    let mut families = BTreeMap::<_, Vec<_>>::new();
    for name in names {
        let (prefix, last) = name.split_at(name.rfind('.').map_or(0, |dot| dot + 1));
        families.entry(prefix).or_default().push(last);
    }
    let spell = |(prefix, members): (&str, Vec<&str>)| match members.len() {
        2.. if !prefix.is_empty() => vec![format!("{prefix}{{{}}}", members.join(", "))],
        _ => members.iter().map(|last| format!("{prefix}{last}")).collect(),
    };
    let mut entries: Vec<_> = families.into_iter().flat_map(spell).collect();
    entries.sort();
    entries
}

fn wrapped(text: &str) -> String {
    let mut lines = Vec::<String>::new();
    for word in text.split(' ') {
        match lines.last_mut().filter(|line| line.len() + word.len() < WIDTH) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(word.into()),
        }
    }
    lines.join("\n")
}

fn lists() -> String {
    let mut dialects = BTreeMap::<_, Vec<_>>::new();
    for def in laneflow::context().dialects().iter().flat_map(|dialect| dialect.ops()) {
        dialects.entry(def.dialect()).or_default().push(&def.name[def.dialect().len() + 1..]);
    }
    let section = |(dialect, mut names): (&str, Vec<&str>)| {
        names.sort_unstable();
        format!("\n### {dialect} ({})\n\n```\n{}\n```\n", names.len(), wrapped(&grouped(&names).join(", ")))
    };
    dialects.into_iter().map(section).collect()
}

#[test]
fn the_manual_lists_every_op() {
    let page = std::fs::read_to_string(PAGE).unwrap();
    let (introduction, listed) = page.split_once(START).expect("the page marks where its lists start");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(PAGE, [introduction, START, &lists()].concat()).unwrap();
    } else {
        assert_eq!(listed, lists(), "run `UPDATE_DOCS=1 cargo test --test ops`");
    }
}
