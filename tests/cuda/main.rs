//! `run` and `check` with `--device cuda`, as far as the driver: a mock takes its place and records what it is given.

#[cfg(any())]
mod mock_driver;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

const GEMM: &str = include_str!("../../benches/gpu/gemm.mlir");

/// The mock does the same.
const SCALE: &str =
    "gpu.module @m { gpu.func @scale(%x: memref<2x3xf32, strided<[8, 2], offset: 5>>, %factor: f32) kernel {
  %row = gpu.block_id x
  %lane = gpu.lane_id
  %c3 = arith.constant 3 : index
  %has_column = arith.cmpi ult, %lane, %c3 : index
  scf.if %has_column {
    %old = memref.load %x[%row, %lane] : memref<2x3xf32, strided<[8, 2], offset: 5>>
    %new = arith.mulf %old, %factor : f32
    memref.store %new, %x[%row, %lane] : memref<2x3xf32, strided<[8, 2], offset: 5>>
  }
  gpu.return
} }";

/// The head of its PTX, which is all that the mock reads. With this the tests need no LLVM.
const SCALE_PTX: &str = "// not this: .entry scale (.param .u8 p)
.visible .entry scale(
  .param .u64 .ptr .global .align 1 p0,
  .param .u64 .ptr .global .align 1 p1,
  .param .u64 p2,
  .param .u64 p3,
  .param .u64 p4,
  .param .u64 p5,
  .param .u64 p6,
  .param .f32 p7
) { ret; }";

const FROM_PTX: &str = "run k.ptx --manifest k.json --device cuda";
const AGAINST_PTX: &str = "check k.mlir --against k.ptx --manifest k.json --device cuda";

static MOCK: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("mock-driver");
    fs::create_dir_all(&folder).unwrap();
    // Another test process may have the last one loaded.
    let draft = tempfile::tempdir_in(&folder).unwrap();
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.args(["--edition=2024", "--crate-type=cdylib", "-Dwarnings", "tests/cuda/mock_driver.rs", "-o"]);
    assert!(rustc.arg(draft.path().join("libcuda.so")).status().unwrap().success());
    fs::rename(draft.path().join("libcuda.so"), folder.join("libcuda.so")).unwrap();
    folder
});

/// A folder with `k.mlir`, and the environment to run the program in.
struct Host {
    folder: tempfile::TempDir,
    environment: Vec<(&'static str, String)>,
}

impl Host {
    fn new(source: &str) -> Self {
        let mut host = Self { folder: tempfile::tempdir().unwrap(), environment: Vec::new() };
        host.write("k.mlir", source);
        host.find_driver_in(&MOCK);
        host
    }

    /// Also has `k.ptx` and `k.json`.
    fn with_ptx() -> Self {
        let host = Self::new(SCALE);
        host.write("k.ptx", SCALE_PTX);
        host.succeeds("compile k.mlir --target sm_80 --emit mlir --manifest k.json");
        host
    }

    fn find_driver_in(&mut self, folder: &Path) {
        let others = env::var("LD_LIBRARY_PATH").map_or(String::new(), |others| format!(":{others}"));
        self.set("LD_LIBRARY_PATH", &format!("{}{others}", folder.display()));
    }

    fn set(&mut self, name: &'static str, value: &str) -> &Self {
        self.environment.push((name, value.into()));
        self
    }

    fn write(&self, name: &str, content: &str) {
        fs::write(self.folder.path().join(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap()
    }

    #[track_caller]
    fn edit(&self, name: &str, old: &str, new: &str) {
        assert!(self.read(name).contains(old));
        self.write(name, &self.read(name).replace(old, new));
    }

    /// Standard output and standard error. The driver must be left with nothing open.
    #[track_caller]
    fn exits(&self, status: i32, arguments: &str) -> [String; 2] {
        self.write("driver.log", "");
        let mut command = Command::new(env!("CARGO_BIN_EXE_laneflow"));
        command.args(arguments.split_whitespace()).envs(self.environment.clone()).current_dir(self.folder.path());
        let output = command.output().unwrap();
        let [out, error] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(status), "{error}");
        assert!(self.recorded("left").iter().all(|count| count == "0"), "{}", self.read("driver.log"));
        [out, error]
    }

    #[track_caller]
    fn succeeds(&self, arguments: &str) -> String {
        let [out, _] = self.exits(0, arguments);
        out
    }

    #[track_caller]
    fn fails(&self, status: i32, arguments: &str, expected: &str) {
        let [_, error] = self.exits(status, arguments);
        assert!(error.contains(expected), "{error}");
    }

    /// What follows a word on the lines of the driver's log that start with it.
    fn recorded(&self, word: &str) -> Vec<String> {
        self.read("driver.log").lines().filter_map(|line| Some(line.strip_prefix(word)?.trim().to_owned())).collect()
    }
}

#[test]
fn ptx_gets_a_descriptor_and_its_results_come_back() {
    let host = Host::with_ptx();
    assert_eq!(host.succeeds(&format!("{FROM_PTX} --grid 2,3,4 --subgroups 5 random 1.5")), "x.out.npy\n");
    assert_eq!(host.read("module.ptx"), SCALE_PTX);
    assert_eq!(host.recorded("allocate"), ["72"]);
    assert_eq!(host.recorded("launch"), ["scale grid 2,3,4 block 160,1,1 shared 0"]);
    assert_eq!(host.recorded("pass"), ["8:10000000000 8:10000000000 8:5 8:2 8:3 8:8 8:2 4:3fc00000"]);
    assert_eq!(host.recorded("left"), ["0"]);

    host.succeeds("run k.mlir --grid 2 random 1.5 -o simulated");
    let result = |path| fs::read(host.folder.path().join(path)).unwrap();
    assert_eq!(result("x.out.npy"), result("simulated/x.out.npy"));
    assert_eq!(host.succeeds(&format!("{FROM_PTX} random 1")), "");
}

#[test]
fn a_check_compares_the_card_with_the_simulated_source() {
    let mut host = Host::with_ptx();
    let passed = "passed: @scale on Mock GPU: 6 changed elements agree exactly (--grid 2,1,1 --subgroups 1)\n";
    assert_eq!(host.succeeds(AGAINST_PTX), passed);
    host.edit("k.mlir", "arith.mulf", "arith.addf");
    host.fails(1, AGAINST_PTX, "error: on the Mock GPU, `%x[0, 0]` is");
    host.set("MOCK_FAIL", "cuCtxSynchronize=700").fails(1, AGAINST_PTX, "error: on the Mock GPU, the kernel faults");
}

#[test]
fn a_card_may_round_math_functions_its_own_way() {
    let host = Host::with_ptx();
    host.edit(
        "k.mlir",
        "%new = arith.mulf %old,",
        "%e = math.exp2 %old : f32\n%l = math.log2 %e : f32\n%new = arith.mulf %l,",
    );
    assert!(host.succeeds(AGAINST_PTX).contains("agree within 2e-5"));
    assert!(host.succeeds("check k.mlir --target sm_80").contains("agree exactly"));
}

#[test]
fn the_block_and_the_shared_memory_are_the_manifests() {
    let mut host = Host::with_ptx();
    host.edit("k.json", "\"block_size\": null", "\"block_size\": [8, 4, 2]");
    host.edit("k.json", "shared_memory_bytes\": 0", "shared_memory_bytes\": 120000");
    let run = |flags: &str| format!("{FROM_PTX} {flags} random 2");
    host.succeeds(&run(""));
    assert_eq!(host.recorded("launch"), ["scale grid 1,1,1 block 8,4,2 shared 120000"]);
    host.succeeds(&run("--subgroups 2 --dynamic-shared 130000"));
    assert_eq!(host.recorded("launch"), ["scale grid 1,1,1 block 8,4,2 shared 130000"]);

    host.fails(1, &run("--subgroups 3"), "k.ptx:2:17: error: the kernel needs 2 subgroups in a block, not 3");
    host.fails(1, &run("--dynamic-shared 16"), "needs 120000 bytes of dynamic shared memory, not 16");
    host.fails(1, &run("--grid 1,65536"), "at most 2147483647,65535,65535");
    host.set("MOCK_CARD", "8,6,101376").fails(
        1,
        &run(""),
        "120000 bytes of shared memory, and the Mock GPU has 101376",
    );
}

#[test]
fn a_manifest_that_is_not_the_ptxs_launches_nothing() {
    let cases = [
        ("k.json", "\"version\": 1", "\"version\": 2, \"kernels\": 0", "this Laneflow reads version 1, not 2"),
        ("k.json", "\"lanes\"", "lanes", "cannot read `k.json` as a manifest"),
        ("k.json", "sm_80", "pvc", "code for pvc does not run on CUDA"),
        ("k.json", "\"scale\"", "\"other\"", "`k.ptx` has no kernel `other`, which the manifest lists"),
        ("k.json", "\"offset\"", "\"size\"", "cannot pass `%x: memref<2x3xf32"),
        ("k.json", "\"factor\"", "\"../factor\"", "cannot pass `%../factor: f32`"),
        ("k.ptx", ".param .u64 p2,", "", "the manifest passes `@scale` 8 values, but its PTX takes 7"),
        ("k.ptx", ".f32 p7", ".align 4 .b8 p7[16]", "differ in the size of value 7"),
        ("k.ptx", "ret;", "\0", "`k.ptx` is not PTX"),
    ];
    for (file, old, new, expected) in cases {
        let host = Host::with_ptx();
        host.edit(file, old, new);
        host.fails(1, &format!("{FROM_PTX} random 2"), expected);
        assert!(host.recorded("launch").is_empty());
    }
}

#[test]
fn arguments_that_break_the_manifests_assumptions_launch_nothing() {
    let host = Host::with_ptx();
    let condition = r#""assumes": [{"of": {"parameter": 0, "role": "offset"}, "multiple_of": 4}], "lanes""#;
    host.edit("k.json", "\"lanes\"", condition);
    for command in [&format!("{FROM_PTX} random 2"), AGAINST_PTX] {
        host.fails(1, command, "assume that the offset of `%x` is a multiple of 4, but it is 1 past one");
        assert!(host.recorded("launch").is_empty());
    }
}

#[test]
fn what_the_driver_refuses_is_told() {
    let log = "for sm_80, on the Mock GPU (sm_90): the mock objects (CUDA_ERROR_INVALID_PTX)
note: ptxas application ptx input, line 7; error   : Mock complaint
note: ptxas fatal   : Ptx assembly aborted\n";
    let cases = [
        ("cuInit=100", "error: NVIDIA's driver finds no GPU"),
        ("cuInit=803", "cannot open a GPU: the mock objects (CUDA_ERROR_SYSTEM_DRIVER_MISMATCH)"),
        ("cuModuleLoadDataEx=218", log),
        ("cuMemAlloc_v2=2", "cannot copy `%x` to the Mock GPU: the mock objects (CUDA_ERROR_OUT_OF_MEMORY)"),
        ("cuLaunchKernel=701", "cannot launch the kernel: the mock objects (CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES)"),
        ("cuCtxSynchronize=700", "the kernel faults: the mock objects (CUDA_ERROR_ILLEGAL_ADDRESS)"),
    ];
    let mut host = Host::with_ptx();
    for (failure, expected) in cases {
        host.set("MOCK_FAIL", failure).fails(1, &format!("{FROM_PTX} random 2"), expected);
        assert!(!host.folder.path().join("x.out.npy").exists());
    }
}

#[test]
fn a_machine_with_no_driver_is_told_so() {
    // The loader gives up at a file that is no library, so these hide a real driver.
    let mut host = Host::new(SCALE);
    host.write("libcuda.so", "");
    host.write("libcuda.so.1", "");
    let folder = host.folder.path().to_owned();
    host.find_driver_in(&folder);
    host.fails(1, "run k.mlir --device cuda random 2", "error: there is no NVIDIA driver here");
    host.fails(1, "check k.mlir --device cuda", "error: not checked: there is no NVIDIA driver here");
    host.succeeds("check k.mlir --target sm_80");
}

#[test]
fn flags_that_do_not_go_together_are_bad_usage() {
    let host = Host::with_ptx();
    host.fails(2, "run k.ptx --device cuda", "PTX needs both");
    host.fails(2, "run k.ptx --manifest k.json", "PTX needs both");
    host.fails(2, &format!("{FROM_PTX} --target sm_80"), "cannot be used with");
    host.fails(2, "run k.mlir --device cuda --target pvc", "code for pvc does not run on `--device cuda`");
    host.fails(2, "check k.ptx --manifest k.json --device cuda", "--against FILE.ptx");
    host.fails(2, "check k.mlir", "needs `--target CHIP` or `--device cuda`");
}

#[test]
#[cfg(not(feature = "llvm"))]
fn with_no_llvm_a_kernel_must_come_as_ptx() {
    Host::new(SCALE).fails(1, "run k.mlir --device cuda random 2", "give its PTX and its manifest");
}

#[test]
#[cfg_attr(not(feature = "llvm"), ignore = "needs LLVM")]
fn a_kernel_is_compiled_for_the_card() {
    let mut host = Host::new(SCALE);
    let cards = [("8,0,166912", "sm_80"), ("8,8,101376", "sm_86"), ("9,0,232448", "sm_90"), ("13,0,101376", "sm_121")];
    for (card, chip) in cards {
        assert!(
            host.set("MOCK_CARD", card).succeeds("check k.mlir --device cuda").starts_with("passed: @scale on Mock")
        );
        assert_eq!(host.read("module.ptx"), host.succeeds(&format!("compile k.mlir --target {chip}")));
    }
    host.succeeds("run k.mlir --device cuda --target sm_89 random 2");
    assert!(host.read("module.ptx").contains(".target sm_89\n"));
    host.set("MOCK_CARD", "7,5,65536").fails(1, "check k.mlir --device cuda", "is sm_75, and Laneflow needs sm_80");
}

#[test]
#[cfg_attr(not(feature = "llvm"), ignore = "needs LLVM")]
fn a_staged_product_gets_its_block_and_its_shared_memory() {
    let host = Host::new(GEMM);
    host.succeeds("run k.mlir --device cuda --grid 2 random:256x64 random:64x32 zeros:256x32 256 32 64");
    assert_eq!(host.recorded("launch"), ["gemm grid 2,1,1 block 256,1,1 shared 98304"]);
    let passed = [
        "8:10000000000 8:10000000000 8:0 8:100 8:40 8:40 8:1",
        "8:20000000000 8:20000000000 8:0 8:40 8:20 8:20 8:1",
        "8:30000000000 8:30000000000 8:0 8:100 8:20 8:20 8:1",
        "8:100 8:20 8:40",
    ];
    assert_eq!(host.recorded("pass"), [passed.join(" ")]);
}

#[test]
#[cfg_attr(not(feature = "llvm"), ignore = "needs LLVM")]
fn bare_pointers_and_scalars_have_the_sizes_that_llvm_declares() {
    let host = Host::new(
        "gpu.module @m {
          gpu.func @idle() kernel { gpu.return }
          gpu.func @all(%a: i1, %x: memref<3xi8>, %b: i8, %c: i16, %d: f16, %e: bf16, %none: memref<0xf32>, %f: i32,
                        %g: f64, %h: index, %one: memref<f32>) kernel { gpu.return }
        }",
    );
    host.succeeds("compile k.mlir --target sm_80 --bare-ptr -o k.ptx --manifest k.json");
    host.succeeds(&format!("{FROM_PTX} --kernel all true random -2 -3 1 1 zeros -4 2 -5 7"));
    let passed = "1:1 8:10000000000 1:fe 2:fffd 2:3c00 2:3f80 8:20000000000 4:fffffffc 8:4000000000000000 \
                  8:fffffffffffffffb 8:30000000000";
    assert_eq!(host.recorded("pass"), [passed]);
    host.succeeds(&format!("{FROM_PTX} --kernel idle"));
    assert_eq!(host.recorded("launch"), ["idle grid 1,1,1 block 32,1,1 shared 0"]);
    host.fails(1, FROM_PTX, "name one of: idle, all");
}
