//! A host that uses LLVM itself keeps its handlers and its memory, whatever becomes of a compile.
//!
//! It is one test, since it looks at the whole process.
#![cfg(all(feature = "llvm", target_os = "linux"))]
#![expect(unsafe_code, reason = "the host installs a handler through LLVM's C API")]

mod common;

use std::ffi::{CStr, c_char};
use std::sync::OnceLock;
use std::sync::mpsc::{Sender, channel};

use inkwell::OptimizationLevel;
use inkwell::llvm_sys::error_handling::LLVMInstallFatalErrorHandler;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::targets::{CodeModel, FileType, RelocMode, Target, TargetTriple};
use laneflow_ir::{Context, Module, text};
use laneflow_lowering::llvm::host::Program;
use laneflow_lowering::llvm::{Isolation, Nvptx, ptx};

const HOPPER_ONLY: &str = "llvm.nvvm.wgmma.fence.sync.aligned";

static HEARD: OnceLock<Sender<String>> = OnceLock::new();

/// If it returned, LLVM would end the process.
extern "C" fn host_handler(message: *const c_char) {
    // SAFETY: LLVM passes a C string.
    HEARD.get().unwrap().send(unsafe { CStr::from_ptr(message) }.to_string_lossy().into_owned()).unwrap();
    loop {
        std::thread::park();
    }
}

/// The host has LLVM compile what it cannot.
fn fail_as_host() {
    let llvm = inkwell::context::Context::create();
    let text = format!("define void @f() {{ call void @{HOPPER_ONLY}() ret void }}");
    let module = llvm.create_module_from_ir(MemoryBuffer::create_from_memory_range_copy(text.as_bytes(), "")).unwrap();
    let triple = TargetTriple::create("nvptx64-nvidia-cuda");
    let target = Target::from_triple(&triple).unwrap();
    let level = OptimizationLevel::Default;
    let machine = target.create_target_machine(&triple, "sm_80", "", level, RelocMode::Default, CodeModel::Default);
    _ = machine.unwrap().write_to_memory_buffer(&module, FileType::Assembly);
}

fn status(field: &str) -> String {
    let all = std::fs::read_to_string("/proc/self/status").unwrap();
    all.lines().find_map(|line| line.strip_prefix(field)).unwrap().trim().to_owned()
}

fn resident_kib() -> u64 {
    status("RssAnon:").trim_end_matches(" kB").parse().unwrap()
}

/// The page faults of the children that have been waited for.
fn faults_of_children() -> u64 {
    let all = std::fs::read_to_string("/proc/self/stat").unwrap();
    all.rsplit_once(')').unwrap().1.split_whitespace().nth(8).unwrap().parse().unwrap()
}

/// Each function has a quarter of a MiB of name, so that a leak of its text or its module shows.
fn module(cx: &Context, op: &str) -> Module {
    let source = format!("llvm.func @{}(%x: f32, %p: !llvm.ptr) {{ {op} llvm.return }}", "f".repeat(256 << 10));
    text::parse(cx, cx.add_source("input.mlir", source).unwrap()).unwrap()
}

#[test]
fn the_host_is_left_as_it_was() {
    let (sender, heard) = channel();
    HEARD.set(sender).unwrap();
    // SAFETY: the handler is a plain function.
    unsafe { LLVMInstallFatalErrorHandler(Some(host_handler)) };
    let signals = || ["SigCgt:", "SigIgn:"].map(status);
    let signals_before = signals();

    let mut cx = common::context();
    let good = module(&cx, "llvm.store %x, %p : f32, !llvm.ptr");
    let refused = module(&cx, "%y = llvm.fpext %x : f32 to f32");
    let fatal = module(&cx, &format!("llvm.call_intrinsic \"{HOPPER_ONLY}\"() : () -> ()"));
    let compiles = |cx: &Context, module: &Module| ptx(cx, module, module.top(), Nvptx::new("sm_80", [7, 0])).ok();

    let output = compiles(&cx, &good).unwrap();
    assert_eq!(compiles(&cx, &refused), None);
    assert_eq!(faults_of_children(), 0, "vetted code needs no child");

    let round = |cx: &Context| {
        assert_eq!([&refused, &fatal].map(|module| compiles(cx, module)), [None, None]);
        assert!(Program::read(cx, "bad.bc", b"BC\xC0\xDE and no more").is_err());
    };
    (0..4).for_each(|_| round(&cx));
    let resident_before = resident_kib();
    (0..64).for_each(|_| round(&cx));
    let growth = resident_kib().saturating_sub(resident_before);
    assert!(growth < 4 << 10, "memory has grown by {growth} KiB");
    assert!(status("Threads:").parse::<u32>().unwrap() <= 4 + rayon::current_num_threads() as u32);
    assert!(faults_of_children() > 0);

    std::thread::scope(|threads| {
        for _ in 0..4 {
            threads.spawn(|| (0..3).for_each(|_| round(&cx)));
            threads.spawn(|| (0..3).for_each(|_| assert!(compiles(&cx, &good).as_ref() == Some(&output))));
        }
    });

    let faults = faults_of_children();
    *cx.extension_mut() = Isolation::Always;
    assert!(compiles(&cx, &good) == Some(output));
    assert!(faults_of_children() > faults);

    assert_eq!(signals(), signals_before);
    assert!(heard.try_recv().is_err(), "the host has heard of a compile that was not its own");
    std::thread::spawn(fail_as_host);
    assert!(heard.recv().unwrap().contains(HOPPER_ONLY));

    *cx.extension_mut() = Isolation::Never;
    std::thread::spawn(move || compiles(&cx, &fatal));
    assert!(heard.recv().unwrap().contains(HOPPER_ONLY));
}
