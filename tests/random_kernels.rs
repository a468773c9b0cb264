//! Random tile kernels compute on both vendors what they do as written. The example `hunt` tries many more.

mod generator;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn compiling_keeps_the_results(bytes in prop::collection::vec(any::<u8>(), 0..generator::MOST_BYTES)) {
        let kernel = generator::kernel(&bytes);
        kernel.check().map_err(|failure| TestCaseError::fail(format!("{failure}\n{}", kernel.text)))?;
    }
}
