//! What the fuzz targets share. Their properties are those of the tests, included by path.

mod mutate;
#[path = "../../tests/robustness/survive.rs"]
pub mod survive;

pub use mutate::mutate;

/// Keeps all work on the calling thread, so that an input's coverage is the same each time.
pub fn use_one_thread() {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().expect("no pool has started");
}

/// Declares a target that holds some functions against MLIR text.
#[macro_export]
macro_rules! text_target {
    ($($property:expr),+) => {
        libfuzzer_sys::fuzz_target!(init: $crate::use_one_thread(), |bytes: &[u8]| {
            let text = String::from_utf8_lossy(bytes);
            $($property(&text);)+
        });

        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
            $crate::mutate(data, size, most, seed).unwrap_or_else(|| libfuzzer_sys::fuzzer_mutate(data, size, most))
        });
    };
}
