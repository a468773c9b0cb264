//! Running LLVM so that its fatal errors do not end the process.
//!
//! LLVM aborts once a fatal-error handler returns, and may not be unwound through. So each job has a thread of its
//! own, whose handler sends the message and then sleeps for good. That thread and its module leak; later jobs work.

#![expect(unsafe_code, reason = "LLVM reports errors to C callbacks, which inkwell does not wrap safely")]

use std::cell::OnceCell;
use std::ffi::{CStr, c_char, c_void};
use std::sync::Once;
use std::sync::mpsc::channel;

use inkwell::context::Context;
use inkwell::llvm_sys::LLVMDiagnosticSeverity;
use inkwell::llvm_sys::core::{LLVMContextSetDiagnosticHandler, LLVMGetDiagInfoDescription, LLVMGetDiagInfoSeverity};
use inkwell::llvm_sys::error_handling::LLVMInstallFatalErrorHandler;
use inkwell::llvm_sys::prelude::LLVMDiagnosticInfoRef;

/// LLVM recurses over its input. Only the pages that it touches cost memory.
const STACK_BYTES: usize = 256 << 20;

thread_local! {
    /// Sends the error that ends this thread's job.
    static REPLY: OnceCell<Box<dyn Fn(String)>> = const { OnceCell::new() };
}

/// Runs `job` with a fresh LLVM context, and returns its outcome or the error that stopped it.
pub(super) fn run<T: Send + 'static>(
    job: impl FnOnce(&Context) -> Result<T, String> + Send + 'static,
) -> Result<T, String> {
    static INSTALL: Once = Once::new();
    // SAFETY: the handler is a plain function that lives as long as the process.
    INSTALL.call_once(|| unsafe { LLVMInstallFatalErrorHandler(Some(on_fatal_error)) });
    let (sender, receiver) = channel();
    let worker = std::thread::Builder::new().name("llvm".into()).stack_size(STACK_BYTES).spawn(move || {
        let errors = sender.clone();
        REPLY.with(|reply| _ = reply.set(Box::new(move |message| _ = errors.send(Err(message)))));
        let context = Context::create();
        // SAFETY: the context is alive, and the handler ignores its null argument.
        unsafe { LLVMContextSetDiagnosticHandler(context.raw(), Some(on_diagnostic), std::ptr::null_mut()) };
        let outcome = job(&context);
        // The caller may exit once it has the outcome, and must not tear LLVM down under a running destructor.
        drop(context);
        _ = sender.send(outcome);
    });
    worker.map_err(|error| format!("cannot start a thread: {error}"))?;
    receiver.recv().unwrap_or_else(|_| Err("its thread ended without an answer".into()))
}

/// Ends the job of this thread, and never returns if there is one.
///
/// # Safety
/// `message` is a C string.
unsafe fn give_up(message: *const c_char) {
    // SAFETY: the caller promises it.
    let message = unsafe { CStr::from_ptr(message) }.to_string_lossy().into_owned();
    if REPLY.with(|reply| reply.get().map(|send| send(message.clone()))).is_none() {
        // The host's own use of LLVM is about to abort, and this handler has replaced the one that says why.
        return eprintln!("LLVM ERROR: {message}");
    }
    loop {
        std::thread::park();
    }
}

extern "C" fn on_fatal_error(message: *const c_char) {
    // SAFETY: LLVM passes a C string.
    unsafe { give_up(message) }
}

extern "C" fn on_diagnostic(info: LLVMDiagnosticInfoRef, _: *mut c_void) {
    // SAFETY: `info` is valid during the call, and its description is a C string.
    unsafe {
        if LLVMGetDiagInfoSeverity(info) == LLVMDiagnosticSeverity::LLVMDSError {
            give_up(LLVMGetDiagInfoDescription(info));
        }
    }
}
