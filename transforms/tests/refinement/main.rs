//! No pass changes what a random integer program does.

mod random;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};

proptest! {
    #[test]
    fn every_pass_refines_its_input(bytes in vec(any::<u8>(), 0..600)) {
        random::check(&bytes);
    }
}

/// A run with undefined behaviour proves nothing.
#[test]
fn most_programs_have_defined_runs() {
    let mut rng = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let defined = (0..20).filter(|_| random::check(&rng.random::<[u8; 400]>()) > 0).count();
    assert!(defined >= 15, "only {defined} of 20");
}
