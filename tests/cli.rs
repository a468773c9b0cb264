//! The program as a user meets it: exit statuses, files and pipes.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

const GEMM: &str = include_str!("../examples/kernels/gemm.mlir");
const FUNCTION: &str = "func.func private @f(i32)\n";
const SPIRV_MAGIC: [u8; 4] = 0x0723_0203_u32.to_le_bytes();

/// A folder that holds `in.mlir`, to run the program in.
struct Folder(tempfile::TempDir);

impl Folder {
    fn with_input(input: impl AsRef<[u8]>) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("in.mlir", input, 0o644);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>, mode: u32) {
        fs::write(self.path(name), content).unwrap();
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(mode)).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn mode(&self, name: &str) -> u32 {
        fs::metadata(self.path(name)).unwrap().permissions().mode() & 0o777
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_laneflow"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    fn succeeds(&self, arguments: &str) -> Vec<u8> {
        let output = self.command(arguments).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }

    #[track_caller]
    fn text(&self, arguments: &str) -> String {
        String::from_utf8(self.succeeds(arguments)).unwrap()
    }

    #[track_caller]
    fn fails(&self, arguments: &str, status: i32, complaint: &str) {
        let output = self.command(arguments).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "{said}");
        assert!(said.contains(complaint), "{said}");
    }

    fn manifest(&self, flags: &str) -> Value {
        serde_json::from_str(&self.text(&format!("compile in.mlir --emit mlir -o /dev/null --manifest - {flags}")))
            .unwrap()
    }
}

#[test]
fn bad_usage_has_status_2() {
    let folder = Folder::with_input(GEMM);
    folder.fails("", 2, "Usage:");
    folder.fails("opt in.mlir -nvidia-expand-maths", 2, "'--nvidia-expand-math'");
    folder.fails("opt in.mlir --nvidia-expand-math=fast", 2, "has no option `fast`");
    folder.fails("opt in.mlir --pass-pipeline=func.func()", 2, "builtin.module(func.func())");
    folder.fails("compile in.mlir", 2, "--target");
    folder.fails("compile in.mlir --target sm_999", 2, "sm_80");
    folder.fails("compile in.mlir --target pvc --emit ptx", 2, "try `--emit spirv`");
    folder.fails("compile in.mlir --target pvc -o out --manifest out", 2, "a place each");
}

#[test]
fn every_command_has_an_example_in_its_help() {
    let folder = Folder::with_input("");
    let help = folder.text("--help");
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands: Vec<&str> = listed.filter_map(|line| line.split_whitespace().next()).collect();
    assert!(commands.contains(&"compile"), "{help}");
    for command in commands.into_iter().filter(|&command| command != "help") {
        let help = folder.text(&format!("{command} --help"));
        let (_, examples) = help.split_once("\nExample").unwrap_or_default();
        assert!(examples.contains(&format!("laneflow {command}")), "{help}");
    }
    assert_eq!(folder.text("--version"), format!("laneflow {}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn bash_completes_commands_flags_and_values() {
    let folder = Folder::with_input("");
    folder.write("completions", folder.succeeds("completions bash"), 0o644);
    let complete = |line: &str| {
        let script = r#"source completions; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
            _laneflow laneflow "${@: -1}" "${@: -2:1}"; echo -n "${COMPREPLY[*]}""#;
        let mut bash = Command::new("bash");
        bash.args(["-c", script, "-"]).args(line.split(' ')).current_dir(folder.path(""));
        String::from_utf8(bash.output().unwrap().stdout).unwrap()
    };
    assert_eq!(complete("laneflow ana"), "analyze");
    assert_eq!(complete("laneflow analyze --analysis un"), "uniformity");
    assert_eq!(complete("laneflow compile --target pv"), "pvc");
    assert_eq!(complete("laneflow opt --xegpu-bl"), "--xegpu-blocking");
    assert!(folder.text("completions zsh").starts_with("#compdef laneflow"));
}

#[test]
fn bad_input_has_status_1_and_a_place() {
    Folder::with_input("\nfunc.func private @f(bad)").fails("opt in.mlir", 1, "in.mlir:2:22: error:");
    Folder::with_input(b"\n  \xff\xfe").fails("opt in.mlir", 1, "in.mlir:2:3: error:");
    Folder::with_input(b"ML\xefR\x0d").fails("opt in.mlir", 1, "bytecode");
    Folder::with_input(FUNCTION).fails("compile in.mlir --target pvc", 1, "in.mlir:1:1: error: there is no kernel");
    Folder::with_input("").fails("opt absent.mlir", 1, "cannot read `absent.mlir`");
}

#[test]
fn a_failure_leaves_the_output_as_it_was() {
    let folder = Folder::with_input(format!("{FUNCTION}// -----\nbad"));
    folder.write("out", "precious", 0o644);
    folder.fails("opt in.mlir --split-input-file -o out", 1, "error:");
    folder.fails("compile in.mlir --target pvc -o out", 1, "error:");
    folder.write("in.mlir", GEMM, 0o644);
    folder.fails("compile in.mlir --target pvc -o out --manifest absent/out.json", 1, "cannot write `absent/out.json`");
    assert_eq!(folder.read("out"), "precious");
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2, "a draft is left behind");
}

#[test]
fn output_keeps_links_and_permissions() {
    let folder = Folder::with_input(FUNCTION);
    let expected = folder.text("opt in.mlir");
    folder.write("old", "", 0o640);
    for (link, file) in [("link", "old"), ("dangling", "new")] {
        symlink(file, folder.path(link)).unwrap();
        folder.succeeds(&format!("opt in.mlir -o {link}"));
        assert!(folder.path(link).is_symlink());
        assert_eq!(folder.read(file), expected);
    }
    fs::write(folder.path("usual"), "").unwrap();
    assert_eq!((folder.mode("old"), folder.mode("new")), (0o640, folder.mode("usual")));
}

#[test]
fn output_may_be_a_device_or_the_input() {
    let folder = Folder::with_input(FUNCTION);
    let expected = folder.text("opt in.mlir");
    assert_eq!(folder.text("opt in.mlir -o /dev/null"), "");
    assert_eq!(folder.text("opt in.mlir -o /dev/stdout"), expected);
    folder.succeeds("opt in.mlir -o in.mlir");
    assert_eq!(folder.read("in.mlir"), expected);
}

#[test]
fn a_closed_pipe_is_no_failure() {
    for arguments in ["opt in.mlir --mlir-timing", "compile in.mlir --target pvc", "targets"] {
        let (folder, (reader, writer)) = (Folder::with_input(GEMM), std::io::pipe().unwrap());
        drop(reader);
        let mut command = folder.command(arguments);
        assert!(command.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap().success(), "{arguments}");
    }
}

#[test]
fn every_listed_target_compiles_into_its_listed_forms() {
    let folder = Folder::with_input(GEMM);
    let table = folder.text("targets");
    assert!(table.contains("\npvc ") && table.contains("\nsm_90a "), "{table}");
    for row in table.lines().skip(1) {
        let words: Vec<_> = row.split_whitespace().collect();
        let on_intel = words.contains(&"Intel");
        let evidence = [
            ("mlir", if on_intel { "xevm.mma" } else { "nvvm.mma.sync" }),
            ("llvm", if on_intel { "matrix_mad_k16" } else { "@llvm.nvvm.mma.m16n8k16" }),
            ("spirv", "matrix_mad_k16"),
            ("ptx", "mma.sync.aligned.m16n8k16"),
        ];
        for (form, instruction) in evidence.into_iter().filter(|(form, _)| words.contains(form)) {
            let output = folder.succeeds(&format!("compile in.mlir --target {} --emit {form}", words[0]));
            assert!(String::from_utf8_lossy(&output).contains(instruction), "{form} of {row}");
        }
    }
}

#[test]
fn output_is_the_same_at_any_thread_count() {
    let modules = (0..40).map(|i| GEMM.replace("@kernels", &format!("@m{i}")).replace("@gemm", &format!("@gemm{i}")));
    let folder = Folder::with_input(modules.collect::<String>());
    let [one, many] = ["1", "7"].map(|threads| {
        let mut command = folder.command("compile --target pvc");
        let input = fs::File::open(folder.path("in.mlir"));
        command
            .env("RAYON_NUM_THREADS", threads)
            .stdin(input.unwrap())
            .stderr(Stdio::inherit())
            .output()
            .unwrap()
            .stdout
    });
    assert!(one.starts_with(&SPIRV_MAGIC) && one == many);
}

#[test]
fn passes_give_the_same_at_any_thread_count() {
    for workload in &laneflow_workloads::WORKLOADS {
        let folder = Folder::with_input(workload.text(6000));
        let arguments = format!("opt in.mlir {}", workload.flags.join(" "));
        let alone = folder.succeeds(&format!("{arguments} --mlir-disable-threading"));
        assert!(alone != folder.succeeds("opt in.mlir"), "the passes leave {} as it was", workload.name);
        for threads in ["2", "7"] {
            let shared = folder.command(&arguments).env("RAYON_NUM_THREADS", threads).output().unwrap();
            assert!(shared.stdout == alone, "{} differs on {threads} threads", workload.name);
        }
    }
}

#[test]
fn the_flags_of_mlir_opt_take_one_dash_or_two() {
    let folder = Folder::with_input(GEMM);
    for flag in [
        "pass-pipeline=builtin.module(gpu.module(gpu.func(canonicalize{max-iterations=2},cse)))",
        "split-input-file",
        "verify-diagnostics",
        "allow-unregistered-dialect",
        "mlir-print-op-generic",
        "mlir-print-debuginfo",
        "mlir-print-local-scope",
        "mlir-print-ir-after-all",
        "mlir-timing",
        "mlir-disable-threading",
        "xevm-attach-target=chip=bmg",
        "nvvm-attach-target=chip=sm_90",
    ] {
        assert_eq!(folder.text(&format!("opt -{flag} in.mlir")), folder.text(&format!("opt --{flag} in.mlir")));
    }
    folder.fails("opt -canonicalise in.mlir", 2, "'--canonicalize'");
}

#[test]
fn the_manifest_says_how_to_launch() {
    let folder = Folder::with_input(
        "gpu.module @m {
           gpu.func @k(%x: memref<4xf32>, %n: index) workgroup(%s: memref<10xf32, #gpu.address_space<workgroup>>)
               kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
             %v = memref.load %s[%n] : memref<10xf32, #gpu.address_space<workgroup>>
             memref.store %v, %x[%n] : memref<4xf32>
             gpu.return
           }
         }",
    );
    let argument = |role, ty| json!({"role": role, "type": ty});
    let descriptor = [("allocation", "ptr"), ("data", "ptr"), ("offset", "i64"), ("size", "i64"), ("stride", "i64")];
    let parameters = json!([
        {"name": "x", "type": "memref<4xf32>", "arguments": descriptor.map(|(role, ty)| argument(role, ty))},
        {"name": "n", "type": "index", "arguments": [argument("value", "i64")]},
    ]);
    let kernel = json!({"name": "k", "parameters": parameters, "lanes": 16, "block_size": [64, 1, 1], 
        "shared_memory_bytes": 40, "dynamic_shared_memory_bytes": 0, "large_register_file": false});
    assert_eq!(folder.manifest("--target pvc"), json!({"version": 1, "target": "pvc", "kernels": [kernel]}));

    let bare = &folder.manifest("--target sm_80 --bare-ptr")["kernels"][0];
    assert_eq!(bare["lanes"], 32);
    assert_eq!(bare["parameters"][0]["arguments"], json!([argument("data", "ptr")]));
}

#[cfg(feature = "llvm")]
#[test]
fn a_cubin_is_what_ptxas_writes() {
    let folder = Folder::with_input(GEMM);
    fs::create_dir(folder.path("bin")).unwrap();
    // Stands in for `ptxas -arch CHIP IN -o OUT`.
    folder.write(
        "bin/ptxas",
        "#!/bin/sh\n[ \"$2\" = sm_80 ] || { echo no such chip >&2; exit 3; }\n/bin/cp \"$3\" \"$5\"",
        0o755,
    );
    let ptx = folder.succeeds("compile in.mlir --target sm_80");
    let cubin = "compile in.mlir --target sm_80 --emit cubin";
    assert_eq!(folder.succeeds(&format!("{cubin} --ptxas bin/ptxas")), ptx);
    assert_eq!(folder.command(cubin).env("PATH", "").env("CUDA_HOME", folder.path("")).output().unwrap().stdout, ptx);
    folder.fails("compile in.mlir --target sm_90 --emit cubin --ptxas bin/ptxas", 1, "no such chip");
    folder.fails(&format!("{cubin} --ptx-version 7.9"), 2, "cannot write PTX 7.9; choose one of 7.0, 7.1");
    folder.fails(&format!("{cubin} --ptxas bin/absent"), 1, "cannot run `bin/absent`");
}

#[cfg(not(feature = "llvm"))]
#[test]
fn forms_that_need_llvm_say_so() {
    Folder::with_input(GEMM).fails("compile in.mlir --target sm_80", 1, "`llvm` feature");
    Folder::with_input("").fails("analyze in.mlir --language llvm", 1, "`llvm` feature");
}
