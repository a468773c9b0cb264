//! Any input gives a result or a located error: at the limits and past them, oddly encoded, or damaged.

mod damage;
mod encodings;
mod large;
mod limits;
mod survive;

use std::fs;
use std::path::Path;

fn mlir_files(folder: &str) -> Vec<String> {
    let entries = walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).sort_by_file_name();
    let paths = entries.into_iter().map(|entry| entry.unwrap().into_path());
    let paths = paths.filter(|path| path.extension().is_some_and(|ending| ending == "mlir"));
    paths.map(|path| fs::read_to_string(path).unwrap()).collect()
}

/// `examples/damage.rs` tries every variant.
#[test]
fn a_sample_of_damaged_kernels_survives() {
    let mut rng = fastrand::Rng::with_seed(0);
    let mut compiled = 0;
    for text in mlir_files("tests/kernels") {
        let sample = [rng.choose_multiple(damage::numbers(&text), 6), rng.choose_multiple(damage::cuts(&text), 30)];
        compiled += sample.iter().flatten().filter(|damage| damage.survive()).count();
    }
    assert!(compiled >= 5, "only {compiled} reach the back ends");
}

#[test]
fn every_test_file_is_read_back_as_it_is_printed() {
    let files = mlir_files("tests/files");
    assert!(files.len() > 100);
    files.iter().flat_map(|text| text.split("\n// -----")).for_each(survive::reprinting);
}
