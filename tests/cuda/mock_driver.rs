//! A stand-in for `libcuda`, which the tests build as a library of its own.
//!
//! It appends what it is given to `driver.log`, and keeps the last module in `module.ptx`. As the real one does, it reads
//! the sizes of a kernel's parameters out of the PTX. It runs no PTX, but knows what the kernel `scale` is meant to do.
//!
//! `MOCK_CARD` is `MAJOR,MINOR,SHARED_BYTES`. `MOCK_FAIL` is `FUNCTION=CODE`, and makes that function fail.

#![allow(non_snake_case)]

use std::ffi::{CStr, c_char, c_void};
use std::io::Write;
use std::sync::{Mutex, MutexGuard};
use std::{env, fs, ptr, slice};

const INVALID_VALUE: i32 = 1;
const INVALID_CONTEXT: i32 = 201;
const NOT_FOUND: i32 = 500;
/// Buffer number `n` lies at `(n + 1) << 40`.
const BUFFER_BITS: u32 = 40;

struct State {
    retained: i32,
    pushed: i32,
    modules: i32,
    buffers: Vec<Option<Vec<u8>>>,
    ptx: String,
    kernel: String,
    allowed_shared_bytes: u32,
}

fn state() -> MutexGuard<'static, State> {
    static STATE: Mutex<State> = Mutex::new(State {
        retained: 0,
        pushed: 0,
        modules: 0,
        buffers: Vec::new(),
        ptx: String::new(),
        kernel: String::new(),
        allowed_shared_bytes: 0,
    });
    STATE.lock().unwrap()
}

impl State {
    fn memory(&mut self, address: u64, length: usize) -> &mut [u8] {
        let buffer = self.buffers[(address >> BUFFER_BITS) as usize - 1].as_mut().unwrap();
        &mut buffer[(address % (1 << BUFFER_BITS)) as usize..][..length]
    }

    /// The bytes of each parameter of the kernel, from lines such as `.param .align 2 .b8 name[2],`.
    fn parameter_sizes(&self) -> Vec<usize> {
        let list = self.ptx.split_once(&format!(".entry {}(", self.kernel)).unwrap().1.split_once(')').unwrap().0;
        let size = |line: &str| {
            let bits = line.split_whitespace().find_map(|word| word.strip_prefix('.')?.get(1..)?.parse::<usize>().ok());
            bits.unwrap() / 8 * line.split(['[', ']']).nth(1).map_or(1, |count| count.parse().unwrap())
        };
        list.lines().filter(|line| line.contains(".param")).map(size).collect()
    }

    /// Multiplies a two-dimensional memref of `f32` by a factor.
    fn scale(&mut self, words: &[u64]) {
        let &[_, data, offset, rows, columns, down, across, factor] = words else { return };
        for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column))) {
            let element = self.memory(data + 4 * (offset + row * down + column * across), 4);
            let scaled = f32::from_le_bytes(element.try_into().unwrap()) * f32::from_bits(factor as u32);
            element.copy_from_slice(&scaled.to_le_bytes());
        }
    }
}

fn record(line: String) {
    writeln!(fs::File::options().create(true).append(true).open("driver.log").unwrap(), "{line}").unwrap();
}

fn card(field: usize) -> i32 {
    env::var("MOCK_CARD").unwrap_or("9,0,232448".into()).split(',').nth(field).unwrap().parse().unwrap()
}

fn planned_failure(function: &str) -> Option<i32> {
    env::var("MOCK_FAIL").ok()?.strip_prefix(function)?.strip_prefix('=')?.parse().ok()
}

/// Exports functions that succeed unless they return early, are planned to fail, or lack the context that they need.
macro_rules! driver {
    (needs_context: $needs:literal; $(fn $name:ident($($parameter:ident: $ty:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe)]
        unsafe extern "C" fn $name($($parameter: $ty),*) -> i32 {
            if $needs && state().pushed == 0 {
                return INVALID_CONTEXT;
            }
            unsafe { $body };
            planned_failure(stringify!($name)).unwrap_or(0)
        }
    )*};
}

driver! {
    needs_context: false;
    fn cuInit(_flags: u32) { record("init".into()) }
    fn cuGetErrorString(_code: i32, words: *mut *const c_char) { *words = c"the mock objects".as_ptr() }
    fn cuDeviceGetCount(count: *mut i32) { *count = 1 }
    fn cuDeviceGet(device: *mut i32, ordinal: i32) { *device = ordinal }
    fn cuDeviceGetName(name: *mut c_char, _room: i32, _device: i32) { ptr::copy(c"Mock GPU".as_ptr(), name, 9) }
    fn cuDeviceGetAttribute(value: *mut i32, attribute: i32, _device: i32) {
        let Some(field) = [75, 76, 97].iter().position(|&known| known == attribute) else { return INVALID_VALUE };
        *value = card(field)
    }
    fn cuDevicePrimaryCtxRetain(context: *mut usize, _device: i32) {
        *context = 1;
        state().retained += 1
    }
    fn cuDevicePrimaryCtxRelease_v2(_device: i32) {
        let state = &mut *state();
        state.retained -= 1;
        let buffers = state.buffers.iter().flatten().count() as i32;
        record(format!("left {}", state.retained + state.pushed + state.modules + buffers))
    }
    fn cuCtxPushCurrent_v2(_context: usize) { state().pushed += 1 }
}

driver! {
    needs_context: true;
    fn cuCtxPopCurrent_v2(context: *mut usize) {
        *context = 1;
        state().pushed -= 1
    }
    fn cuCtxSynchronize() {}
    fn cuModuleLoadDataEx(module: *mut usize, ptx: *const c_char, count: u32, keys: *const i32, values: *const usize) {
        let option = |key| (0..count as usize).find(|&at| *keys.add(at) == key).map(|at| *values.add(at)).unwrap();
        if let Some(code) = planned_failure("cuModuleLoadDataEx") {
            let log = c"ptxas application ptx input, line 7; error   : Mock complaint\nptxas fatal   : Ptx assembly aborted";
            ptr::copy(log.as_ptr(), option(5) as *mut c_char, option(6).min(log.count_bytes() + 1));
            return code;
        }
        let state = &mut *state();
        (*module, state.modules) = (1, state.modules + 1);
        state.ptx = CStr::from_ptr(ptx).to_str().unwrap().into();
        fs::write("module.ptx", &state.ptx).unwrap()
    }
    fn cuModuleUnload(_module: usize) { state().modules -= 1 }
    fn cuModuleGetFunction(function: *mut usize, _module: usize, name: *const c_char) {
        let state = &mut *state();
        (*function, state.kernel) = (1, CStr::from_ptr(name).to_str().unwrap().into());
        state.allowed_shared_bytes = 48 << 10;
        if !state.ptx.contains(&format!(".entry {}(", state.kernel)) {
            return NOT_FOUND;
        }
    }
    fn cuFuncSetAttribute(_function: usize, attribute: i32, value: i32) {
        if attribute != 8 || value > card(2) {
            return INVALID_VALUE;
        }
        state().allowed_shared_bytes = value as u32
    }
    fn cuMemAlloc_v2(address: *mut u64, length: usize) {
        if let Some(code) = planned_failure("cuMemAlloc_v2").or((length == 0).then_some(INVALID_VALUE)) {
            return code;
        }
        let buffers = &mut state().buffers;
        buffers.push(Some(vec![0xDB; length]));
        *address = (buffers.len() as u64) << BUFFER_BITS;
        record(format!("allocate {length}"))
    }
    fn cuMemFree_v2(address: u64) { state().buffers[(address >> BUFFER_BITS) as usize - 1].take().unwrap() }
    fn cuMemcpyHtoD_v2(to: u64, from: *const u8, length: usize) {
        state().memory(to, length).copy_from_slice(slice::from_raw_parts(from, length))
    }
    fn cuMemcpyDtoH_v2(to: *mut u8, from: u64, length: usize) {
        slice::from_raw_parts_mut(to, length).copy_from_slice(state().memory(from, length))
    }
    fn cuLaunchKernel(
        _function: usize, x: u32, y: u32, z: u32, width: u32, height: u32, depth: u32, shared: u32,
        _stream: usize, parameters: *const *const u8, extra: *const c_void
    ) {
        let state = &mut *state();
        if shared > state.allowed_shared_bytes || !extra.is_null() {
            return INVALID_VALUE;
        }
        let sizes = state.parameter_sizes();
        let bytes = sizes.iter().enumerate().map(|(at, &size)| slice::from_raw_parts(*parameters.add(at), size));
        let words: Vec<_> = bytes.map(|bytes| bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte))).collect();
        record(format!("launch {} grid {x},{y},{z} block {width},{height},{depth} shared {shared}", state.kernel));
        let passed: Vec<_> = sizes.iter().zip(&words).map(|(size, word)| format!("{size}:{word:x}")).collect();
        record(format!("pass {}", passed.join(" ")));
        if state.kernel == "scale" {
            state.scale(&words)
        }
    }
}
