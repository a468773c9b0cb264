//! The XeGPU tile dialect, its layouts, and distribution to lane code.
