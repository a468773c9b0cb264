//! `laneflow translate`

use std::path::PathBuf;

use clap::Args;
use laneflow::ir::{self, text};

use super::common::{Failure, start_threads};
use super::files::{self, Output, STANDARD_STREAM};
use super::opt::{SPLIT_MARKER, split};

#[derive(Args)]
#[command(after_help = "Example:\n  laneflow translate --mlir-to-llvmir kernel.mlir -o kernel.ll")]
pub struct Translate {
    /// MLIR text in the llvm and nvvm dialects
    #[arg(default_value = STANDARD_STREAM)]
    file: PathBuf,
    /// Write LLVM IR
    #[arg(long, required = true)]
    mlir_to_llvmir: bool,
    /// Where to write it
    #[arg(short, alias = "o", value_name = "OUT", default_value = STANDARD_STREAM)]
    output: PathBuf,
    /// Treat each part between marker lines as a file of its own
    #[arg(long, value_name = "MARKER", num_args = 0..=1, require_equals = true, default_missing_value = SPLIT_MARKER)]
    split_input_file: Option<String>,
}

impl Translate {
    pub fn run(self) -> Result<(), Failure> {
        files::protect(&self.file, &self.output)?;
        start_threads(None)?;
        let (cx, (name, text)) = (laneflow::context(), files::read(&self.file)?);
        let source = cx.add_source(name, text).map_err(Failure::input)?;
        let mut modules = String::new();
        let mut errors = String::new();
        for part in split(source.text(), self.split_input_file.as_deref()) {
            match text::parse_range(&cx, source, part).and_then(|module| to_llvm_ir(&cx, module)) {
                Ok(ir) => modules += &ir,
                Err(error) => errors += &error.render(&cx),
            }
        }
        if !errors.is_empty() {
            return Err(Failure::Input(errors));
        }
        Output::open(&self.output)?.write(|out| out.write_all(modules.as_bytes()))?.finish()
    }
}

#[cfg(feature = "llvm")]
fn to_llvm_ir(cx: &ir::Context, module: ir::Module) -> ir::Result<String> {
    ir::verify(cx, &module)?;
    laneflow::lowering::llvm::translate(cx, module)
}

#[cfg(not(feature = "llvm"))]
fn to_llvm_ir(_: &ir::Context, _: ir::Module) -> ir::Result<String> {
    Err(laneflow::lowering::lacks_llvm("write LLVM IR"))
}
