//! What a host program may rely on. This is one test, since it looks at the state of the whole process.

use laneflow::{Chip, Emit, Options};
use rayon::ThreadPoolBuilder;

const KERNELS: [&str; 2] = [include_str!("kernels/calls.mlir"), include_str!("kernels/wg_softmax.mlir")];

fn artifacts() -> Vec<Vec<u8>> {
    let mut for_nvidia = Options::new("sm_80".parse().unwrap());
    if !for_nvidia.emit.is_available() {
        for_nvidia.emit = Emit::Mlir;
    }
    let compile = |options: Options| KERNELS.map(|kernel| laneflow::compile(kernel, &options).unwrap().artifact);
    [Options::new(Chip::Pvc), for_nvidia].into_iter().flat_map(compile).collect()
}

#[test]
fn many_threads_compile_at_once_each_on_its_own_pool() {
    let on_pool = |threads| ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(artifacts);
    let [first, others @ ..] = std::thread::scope(|scope| {
        [1, 2, 3, 8].map(|threads| scope.spawn(move || on_pool(threads))).map(|thread| thread.join().unwrap())
    });
    assert!(others.iter().all(|other| *other == first), "the artifacts depend on the number of threads");
    assert!(ThreadPoolBuilder::new().build_global().is_ok(), "a compile started the global pool");
}
