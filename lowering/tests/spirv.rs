//! SPIR-V from the `llvm` dialect.

use laneflow_ir::{Context, text, verify};
use laneflow_lowering::spirv::binary;
use rspirv::binary::Disassemble;
use rspirv::dr::{self, Operand};
use rspirv::spirv::Op;

/// The binary as an independent reader sees it, or the error as a user does.
fn emit(source: &str) -> Result<dr::Module, String> {
    let cx = Context::new();
    let bytes = text::parse(&cx, cx.add_source("input.mlir", source).unwrap())
        .and_then(|module| verify(&cx, &module).and_then(|()| binary(&cx, &module, module.top())));
    bytes.map(|bytes| dr::load_bytes(bytes).unwrap()).map_err(|error| error.render(&cx))
}

fn sample() -> dr::Module {
    emit(include_str!("opencl.mlir")).unwrap()
}

#[test]
fn calls_become_instructions_variables_and_imports() {
    let text = sample().disassemble();
    for part in [
        "BuiltIn LocalInvocationId",
        "OpControlBarrier",
        "OpGroupNonUniformFAdd",
        "OpSubgroupBlockReadINTEL",
        "OpExtension \"SPV_INTEL_subgroups\"",
        "OpExtension \"SPV_EXT_shader_atomic_float_add\"",
        "Dv2_iPt\" Import",
        "SubgroupSize 16",
        "LocalSize 16 1 1",
        "ContractionOff",
    ] {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
    for part in ["OpConstantNull", "never_called", "__spirv_ocl"] {
        assert!(!text.contains(part), "`{part}` in:\n{text}");
    }
}

#[test]
fn vectors_have_lengths_that_opencl_has() {
    let module = sample();
    let vectors = module.types_global_values.iter().filter(|ty| ty.class.opcode == Op::TypeVector);
    let mut lengths: Vec<_> = vectors.map(|ty| ty.operands[1].unwrap_literal_bit32()).collect();
    lengths.sort_unstable();
    assert_eq!(lengths, [2, 3, 3, 8]);
}

#[test]
fn a_phi_has_a_block_for_each_edge() {
    let module = sample();
    let phi = module.all_inst_iter().find(|instruction| instruction.class.opcode == Op::Phi).unwrap();
    let blocks: std::collections::HashSet<&Operand> = phi.operands.iter().skip(1).step_by(2).collect();
    assert_eq!((blocks.len(), phi.operands.len()), (3, 6));
}

#[test]
fn an_entry_point_lists_the_variables_of_its_callees() {
    let module = sample();
    let tile = module.debug_names.iter().find(|name| name.operands[1] == "tile".into()).unwrap();
    assert!(module.entry_points[0].operands.contains(&tile.operands[0]));
}

#[test]
fn capabilities_are_only_those_needed() {
    let module = emit("llvm.func @empty() attributes {gpu.kernel} { llvm.return }").unwrap();
    let names: Vec<_> = module.capabilities.iter().map(Disassemble::disassemble).collect();
    assert_eq!(names, ["OpCapability Addresses", "OpCapability Kernel"]);
    assert_eq!(module.header.unwrap().version(), (1, 4));
}

#[test]
fn what_cannot_be_written_is_located() {
    for (op, complaint) in [
        ("%0 = llvm.mlir.constant(1.0 : bf16) : bf16", "carry it as i16"),
        ("%0 = llvm.zext %n : i32 to i128", "uses i128"),
        ("%0 = llvm.alloca %n x f32 : (i32) -> !llvm.ptr", "constant size"),
        ("%0 = llvm.atomicrmw nand %p, %n monotonic : !llvm.ptr<1>, i32", "has no `nand`"),
        ("%0 = llvm.load %p : !llvm.ptr<1> -> vector<4xi1>", "no i1"),
        ("llvm.call @__spirv_ControlBarrier(%n) : (i32) -> ()", "passes 1 arguments"),
        ("%0 = arith.addi %n, %n : i32", "must be lowered"),
    ] {
        let source = format!(
            "llvm.func @f(%p: !llvm.ptr<1>, %n: i32) {{\n{op}\nllvm.return }} llvm.func @__spirv_ControlBarrier(i32)"
        );
        let error = emit(&source).unwrap_err();
        assert!(error.contains("input.mlir:2:") && error.contains(complaint), "{error}");
    }
}
