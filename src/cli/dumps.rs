//! `--mlir-print-ir-*`: writing the IR to standard error around passes.

use clap::Args;
use laneflow::ir::text::{self, PrintOptions};
use laneflow::ir::{self, Context, Module};

use super::common::tell;

#[derive(Args)]
pub struct DumpFlags {
    /// Write the IR to standard error before these passes
    #[arg(long = "mlir-print-ir-before", value_name = "PASS", value_delimiter = ',', value_parser = pass_name)]
    before: Vec<String>,
    /// The same before every pass
    #[arg(long = "mlir-print-ir-before-all")]
    before_all: bool,
    /// Write the IR to standard error after these passes
    #[arg(long = "mlir-print-ir-after", value_name = "PASS", value_delimiter = ',', value_parser = pass_name)]
    after: Vec<String>,
    /// The same after every pass
    #[arg(long = "mlir-print-ir-after-all")]
    after_all: bool,
    /// After a pass, write it only if it has changed
    #[arg(long = "mlir-print-ir-after-change")]
    only_changes: bool,
    /// Write the IR that a failing pass was given
    #[arg(long = "mlir-print-ir-after-failure")]
    on_failure: bool,
    /// No effect: the whole module is always written
    #[arg(long)]
    mlir_print_ir_module_scope: bool,
}

fn pass_name(name: &str) -> Result<String, ir::pass::PassError> {
    laneflow::passes().create(name, "").map(|_| name.to_owned())
}

/// Follows one module through a pipeline.
pub struct Dumps<'a> {
    flags: &'a DumpFlags,
    cx: &'a Context,
    options: PrintOptions,
    /// The passes that have not finished, the next one last.
    pending: Vec<&'static str>,
    /// What the running pass was given, if a flag needs it.
    given: Option<String>,
}

impl<'a> Dumps<'a> {
    pub fn start(
        flags: &'a DumpFlags,
        cx: &'a Context,
        options: PrintOptions,
        passes: impl Iterator<Item = &'static str>,
        module: &Module,
    ) -> Self {
        let mut dumps = Self { flags, cx, options, pending: passes.collect(), given: None };
        dumps.pending.reverse();
        dumps.before_pass(module);
        dumps
    }

    fn before_pass(&mut self, module: &Module) {
        let (flags, Some(&pass)) = (self.flags, self.pending.last()) else { return };
        let is_wanted = flags.before_all || flags.before.iter().any(|name| name == pass);
        self.given = (is_wanted || flags.only_changes || flags.on_failure).then(|| self.text(module)).flatten();
        if let Some(given) = self.given.as_ref().filter(|_| is_wanted) {
            dump(&format!("Before {pass}"), given);
        }
    }

    pub fn after_pass(&mut self, module: &Module) {
        let (flags, Some(pass)) = (self.flags, self.pending.pop()) else { return };
        if (flags.after_all || flags.after.iter().any(|name| name == pass))
            && let Some(left) = self.text(module)
            && !(flags.only_changes && self.given.as_ref() == Some(&left))
        {
            dump(&format!("After {pass}"), &left);
        }
        self.before_pass(module);
    }

    /// What a failing pass leaves may be half built, so this shows what it started from.
    pub fn after_failure(&self) {
        if let (true, Some(pass), Some(given)) = (self.flags.on_failure, self.pending.last(), &self.given) {
            dump(&format!("Before {pass} Failed"), given);
        }
    }

    fn text(&self, module: &Module) -> Option<String> {
        ir::verify(self.cx, module).ok().map(|()| text::print(self.cx, module, self.options))
    }
}

fn dump(title: &str, ir: &str) {
    tell(format_args!("// -----// IR Dump {title} //----- //\n{ir}\n"));
}
