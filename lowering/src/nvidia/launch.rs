//! The attributes with which a kernel bounds its launch. LLVM drops, without a word, those that it cannot use.

use laneflow_ir::{OpRef, Result};
use laneflow_nvvm::Needs;

const CLUSTERS: Needs = Needs::since(90, 78);
const SIZES: [(&str, Needs); 3] =
    [("nvvm.reqntid", Needs::NOTHING), ("nvvm.maxntid", Needs::NOTHING), ("nvvm.cluster_dim", CLUSTERS)];
const COUNTS: [(&str, Needs); 3] =
    [("nvvm.minctasm", Needs::NOTHING), ("nvvm.maxnreg", Needs::NOTHING), ("nvvm.cluster_max_blocks", CLUSTERS)];
const BLOCKS_ARE_CLUSTERS: (&str, Needs) = ("nvvm.blocksareclusters", Needs::since(90, 90));

/// The launch attributes of a function, with what each needs. Fails if one is malformed.
pub(super) fn attributes(function: OpRef<'_>) -> Result<Vec<(&'static str, Needs)>> {
    let has = |name| function.attr(name).is_some();
    for (name, _) in SIZES.into_iter().filter(|&(name, _)| has(name)) {
        let sizes = function.ints(name).unwrap_or_default();
        let fits = (1..=3).contains(&sizes.len()) && sizes.iter().all(|&size| size >= 0);
        function.ensure(fits, format_args!("needs `{name}` to be an `array<i32: ...>` of one to three sizes"))?;
    }
    for (name, _) in COUNTS.into_iter().filter(|&(name, _)| has(name)) {
        let fits = function.int(name).is_some_and(|count| count >= 0);
        function.ensure(fits, format_args!("needs `{name}` to be an integer that is not negative"))?;
    }
    function.ensure(
        !has(BLOCKS_ARE_CLUSTERS.0) || has("nvvm.reqntid") && has("nvvm.cluster_dim"),
        "needs `nvvm.reqntid` and `nvvm.cluster_dim` with `nvvm.blocksareclusters`",
    )?;
    Ok(SIZES.into_iter().chain(COUNTS).chain([BLOCKS_ARE_CLUSTERS]).filter(|&(name, _)| has(name)).collect())
}
