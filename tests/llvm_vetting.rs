//! What tile code becomes is vetted, so that LLVM compiles it with no copy of the process.
#![cfg(all(feature = "llvm", target_os = "linux"))]

use std::fs;

use laneflow::{Chip, Options};

/// The page faults of the children that have been waited for.
fn faults_of_children() -> u64 {
    let all = fs::read_to_string("/proc/self/stat").unwrap();
    all.rsplit_once(')').unwrap().1.split_whitespace().nth(8).unwrap().parse().unwrap()
}

#[test]
fn only_the_example_with_newer_instructions_forks() {
    let options = Options::new("sm_100a".parse::<Chip>().unwrap());
    let mut forking = Vec::new();
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/kernels")).unwrap() {
        let path = entry.unwrap().path();
        let before = faults_of_children();
        laneflow::compile(fs::read_to_string(&path).unwrap(), &options).unwrap();
        forking.extend((faults_of_children() > before).then(|| path.file_name().unwrap().to_owned()));
    }
    assert_eq!(forking, ["tcgen05.mlir"]);
}
