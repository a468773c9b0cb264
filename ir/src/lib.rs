//! An SSA IR with regions that reads and writes MLIR 22 text.
