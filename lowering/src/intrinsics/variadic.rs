//! The intrinsics of LLVM 22 that take any number of arguments. A call of one must spell out its type.

/// Each name, without `llvm.`, and how many parameters come before its `...`.
#[rustfmt::skip]
const FIXED_PARAMETERS: &[(&str, usize)] = &[
    ("coro.end.async", 2), ("coro.end.results", 0), ("coro.suspend.async", 3),
    ("coro.suspend.retcon", 0), ("experimental.deoptimize", 0), ("experimental.gc.statepoint", 5),
    ("experimental.guard", 1), ("experimental.patchpoint", 4), ("experimental.stackmap", 2), ("fake.use", 0),
    ("icall.branch.funnel", 0), ("localescape", 0), ("objc.clang.arc.noop.use", 0), ("objc.clang.arc.use", 0),
    ("ppc.maxfe", 3), ("ppc.maxfl", 3), ("ppc.maxfs", 3), ("ppc.minfe", 3), ("ppc.minfl", 3), ("ppc.minfs", 3),
    ("spv.cmpxchg", 1), ("spv.const.composite", 0), ("spv.extractv", 1), ("spv.gep", 2), ("spv.insertv", 2),
    ("spv.loop.merge", 0), ("spv.switch", 1), ("wasm.ref.test.func", 1),
];

/// How many parameters come before the `...` of an intrinsic. `None` if it has no `...`.
///
/// The name may end in the suffixes of its overloaded types.
pub(crate) fn fixed_parameters(name: &str) -> Option<usize> {
    let name = name.strip_prefix("llvm.")?;
    let is_named = |stem| name.strip_prefix(stem).is_some_and(|rest: &str| rest.is_empty() || rest.starts_with('.'));
    FIXED_PARAMETERS.iter().find(|&&(stem, _)| is_named(stem)).map(|&(_, count)| count)
}
