//! The calls of NVIDIA's driver, which is loaded when a card is first opened.
//!
//! Each handle borrows the [`Card`] that it was made in, and cannot leave the thread on which that card's context is
//! current. That is all that the driver asks of the calls here, but for those that say more.
#![expect(unsafe_code, reason = "the driver is a foreign library")]

use std::ffi::{CStr, CString, c_void};
use std::marker::PhantomData;
use std::{fmt, ptr};

use cudarc::driver::result::{self, DriverError};
use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUjit_option, CUresult};
use laneflow_lowering::driver::Launch;

const LOG_BYTES: usize = 16 << 10;

/// Why a call failed. It displays as the driver's words and the name of its code.
#[derive(Clone, Copy)]
pub(super) struct Refusal(DriverError);

impl From<DriverError> for Refusal {
    fn from(error: DriverError) -> Self {
        Self(error)
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(error @ DriverError(code)) = self;
        match error.error_string() {
            Ok(words) => write!(f, "{} ({code:?})", words.to_string_lossy()),
            Err(_) => write!(f, "{code:?}"),
        }
    }
}

/// Why there is no card to run on.
pub(super) enum Absence {
    /// `libcuda` cannot be loaded.
    NoDriver,
    /// The driver finds no GPU.
    NoCard,
    /// The driver fails.
    Refused(Refusal),
}

impl From<DriverError> for Absence {
    fn from(error: DriverError) -> Self {
        if error.0 == CUresult::CUDA_ERROR_NO_DEVICE { Self::NoCard } else { Self::Refused(error.into()) }
    }
}

/// The first visible GPU. Its primary context is current on this thread until it is dropped.
pub(super) struct Card {
    /// What the driver calls it.
    pub name: String,
    /// The 90 of `sm_90`.
    pub capability: u32,
    /// The most shared memory that a block can ask for.
    pub shared_bytes: u64,
    device: sys::CUdevice,
    on_this_thread: PhantomData<sys::CUcontext>,
}

impl Card {
    /// Loads the driver, and opens the card.
    pub fn open() -> Result<Self, Absence> {
        // SAFETY: this runs the initializers of the system's own driver. Any other call would panic without it.
        if !unsafe { sys::is_culib_present() } {
            return Err(Absence::NoDriver);
        }
        result::init()?;
        if result::device::get_count()? == 0 {
            return Err(Absence::NoCard);
        }
        let device = result::device::get(0)?;
        // SAFETY: the driver gave the device.
        let number = |attribute| unsafe { result::device::get_attribute(device, attribute) }.map(i32::unsigned_abs);
        let capability = number(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)? * 10
            + number(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        let shared_bytes = number(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?.into();
        let name = result::device::get_name(device)?;
        // SAFETY: the context is retained for as long as it is on the stack. Pushing keeps the caller's own beneath it.
        unsafe {
            let pushed = sys::cuCtxPushCurrent_v2(result::primary_ctx::retain(device)?).result();
            pushed.inspect_err(|_| _ = result::primary_ctx::release(device))?;
        }
        Ok(Self { name, capability, shared_bytes, device, on_this_thread: PhantomData })
    }

    /// Has the driver compile PTX. A refusal comes with the compiler's log.
    pub fn assemble(&self, ptx: &CStr) -> Result<Module<'_>, (Refusal, String)> {
        let mut handle = ptr::null_mut();
        let mut log = vec![0_u8; LOG_BYTES];
        let mut options = [CUjit_option::CU_JIT_ERROR_LOG_BUFFER, CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        // An option that is a number takes the place of a pointer.
        let mut values: [*mut c_void; 2] = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(LOG_BYTES)];
        // SAFETY: the text ends in NUL, both lists have two entries, and the log is as long as they say.
        let loaded = unsafe {
            sys::cuModuleLoadDataEx(&mut handle, ptx.as_ptr().cast(), 2, options.as_mut_ptr(), values.as_mut_ptr())
        };
        let text = || String::from_utf8_lossy(&log).split('\0').next().unwrap_or_default().trim().to_owned();
        loaded.result().map_err(|error| (error.into(), text()))?;
        Ok(Module { handle, card: PhantomData })
    }

    /// Copies bytes to a new buffer.
    pub fn upload(&self, bytes: &[u8]) -> Result<Buffer<'_>, Refusal> {
        // The driver makes no empty buffer, and a narrow atomic touches the whole word around its element.
        let room = bytes.len().max(1).next_multiple_of(4);
        // SAFETY: the new buffer has room for the bytes.
        unsafe {
            let buffer = Buffer { address: result::malloc_sync(room)?, length: bytes.len(), card: PhantomData };
            result::memcpy_htod_sync(buffer.address, bytes)?;
            Ok(buffer)
        }
    }

    /// Waits for what has been launched, and tells if it faulted.
    pub fn finish(&self) -> Result<(), Refusal> {
        Ok(result::ctx::synchronize()?)
    }
}

// After a kernel's fault every call fails with that fault, which has been reported. So what cleans up ignores errors.
impl Drop for Card {
    fn drop(&mut self) {
        // SAFETY: these undo `open`, and nothing borrows the card any more.
        unsafe {
            _ = sys::cuCtxPopCurrent_v2(&mut ptr::null_mut());
            _ = result::primary_ctx::release(self.device);
        }
    }
}

/// Global memory.
pub(super) struct Buffer<'a> {
    /// Where a kernel finds it.
    pub address: u64,
    length: usize,
    card: PhantomData<&'a Card>,
}

impl Buffer<'_> {
    /// Copies its bytes back.
    pub fn download(&self) -> Result<Vec<u8>, Refusal> {
        let mut bytes = vec![0; self.length];
        // SAFETY: the buffer has that many bytes.
        unsafe { result::memcpy_dtoh_sync(&mut bytes, self.address) }?;
        Ok(bytes)
    }
}

impl Drop for Buffer<'_> {
    fn drop(&mut self) {
        // SAFETY: it is freed only here.
        _ = unsafe { result::free_sync(self.address) };
    }
}

/// Compiled PTX.
pub(super) struct Module<'a> {
    handle: sys::CUmodule,
    card: PhantomData<&'a Card>,
}

impl Module<'_> {
    /// Starts a kernel. The driver takes as many `words` as the PTX declares parameters, and of each as many of the low
    /// bytes as it declares, so the caller must have held them against the PTX.
    pub fn launch(&self, name: &CStr, launch: &Launch<'_>, words: &[u64]) -> Result<(), Refusal> {
        let Launch { grid, block, dynamic_shared_bytes: shared, .. } = *launch;
        let mut bytes: Vec<_> = words.iter().map(|word| word.to_le_bytes()).collect();
        let mut pointers: Vec<*mut c_void> = bytes.iter_mut().map(|word| word.as_mut_ptr().cast()).collect();
        // SAFETY: the function is of this module, and the driver has copied the arguments when the call returns.
        unsafe {
            let function = result::module::get_function(self.handle, CString::from(name))?;
            // Without leave, declared and dynamic shared memory together end at 48 KiB.
            if shared > 0 {
                let allowed = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
                result::function::set_function_attribute(function, allowed, shared.cast_signed())?;
            }
            let list = if pointers.is_empty() { ptr::null_mut() } else { pointers.as_mut_ptr() };
            let [x, y, z] = grid;
            let [width, height, depth] = block;
            let stream = result::stream::null();
            Ok(sys::cuLaunchKernel(function, x, y, z, width, height, depth, shared, stream, list, ptr::null_mut())
                .result()?)
        }
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        // SAFETY: it is unloaded only here.
        _ = unsafe { result::module::unload(self.handle) };
    }
}
