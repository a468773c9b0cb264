//! Calls of a sparse linear algebra library, which the host makes.

use super::host::{ASYNC, asynchronous};
use crate::row::{Directive, EnumDef, EnumSpelling, Prop, Slot};
use crate::text::{Draft, Parser, Printer};
use crate::{Attr, OpDef, OpRef, Result, Type, ops};

/// How a sparse op reads a matrix.
pub static TRANSPOSE_MODE: EnumDef = EnumDef::new(
    EnumSpelling::Bare("gpu", "mat_transpose_mode"),
    &["NON_TRANSPOSE", "TRANSPOSE", "CONJUGATE_TRANSPOSE"],
);
/// Whether a matrix is pruned to two elements in four, and checked.
pub static PRUNE_FLAG: EnumDef =
    EnumDef::new(EnumSpelling::Bare("gpu", "prune_2to4_spmat_flag"), &["NONE", "PRUNE_ONLY", "PRUNE_AND_CHECK"]);
/// Which step of a sparse product runs.
pub static SPGEMM_STEP: EnumDef =
    EnumDef::new(EnumSpelling::Bare("gpu", "spgemm_work_estimation_or_compute_kind"), &["WORK_ESTIMATION", "COMPUTE"]);

const MODE_A: Prop = Prop::case("modeA", &TRANSPOSE_MODE).or("#gpu<mat_transpose_mode NON_TRANSPOSE>");
const MODE_B: Prop = Prop::case("modeB", &TRANSPOSE_MODE).or("#gpu<mat_transpose_mode NON_TRANSPOSE>");
const COMPUTE_TYPE: Prop = Prop::ty("computeType");

ops! {
    pub(super) OPS;
    CREATE_2TO4_SPMAT = "gpu.create_2to4_spmat" asynchronous!(
            "rows: index, cols: index, memref: memref",
            "spMat: !gpu.sparse.spmat_handle",
            "`{` $pruneFlag `}` $rows `,` $cols `,` $memref attr-dict `:` type($memref)"
        )
        .props(&[Prop::case("pruneFlag", &PRUNE_FLAG)]);
    CREATE_BSR = "gpu.create_bsr" asynchronous!(
            "brows: index, bcols: index, bnnz: index, rBlockSize: index, cBlockSize: index, bRowPos: memref,
             bColIdxs: memref, values: memref",
            "spmat: !gpu.sparse.spmat_handle",
            "$brows `,` $bcols `,` $bnnz `,` $rBlockSize `,` $cBlockSize `,` $bRowPos `,` $bColIdxs `,` $values
             attr-dict `:` type($bRowPos) `,` type($bColIdxs) `,` type($values)"
        );
    CREATE_COO_AOS = "gpu.create_coo_aos" asynchronous!(
            "rows: index, cols: index, nnz: index, idxs: memref, values: memref",
            "spmat: !gpu.sparse.spmat_handle",
            "$rows `,` $cols `,` $nnz `,` $idxs `,` $values attr-dict `:` type($idxs) `,` type($values)"
        );
    CREATE_COO = "gpu.create_coo" asynchronous!(
            "rows: index, cols: index, nnz: index, rowIdxs: memref, colIdxs: memref, values: memref",
            "spmat: !gpu.sparse.spmat_handle",
            "$rows `,` $cols `,` $nnz `,` $rowIdxs `,` $colIdxs `,` $values attr-dict `:` type($rowIdxs) `,`
             type($colIdxs) `,` type($values)"
        );
    CREATE_CSC = "gpu.create_csc" asynchronous!(
            "rows: index, cols: index, nnz: index, colPos: memref, rowIdxs: memref, values: memref",
            "spmat: !gpu.sparse.spmat_handle",
            "$rows `,` $cols `,` $nnz `,` $colPos `,` $rowIdxs `,` $values attr-dict `:` type($colPos) `,`
             type($rowIdxs) `,` type($values)"
        );
    CREATE_CSR = "gpu.create_csr" asynchronous!(
            "rows: index, cols: index, nnz: index, rowPos: memref, colIdxs: memref, values: memref",
            "spmat: !gpu.sparse.spmat_handle",
            "$rows `,` $cols `,` $nnz `,` $rowPos `,` $colIdxs `,` $values attr-dict `:` type($rowPos) `,`
             type($colIdxs) `,` type($values)"
        );
    CREATE_DN_TENSOR = "gpu.create_dn_tensor" asynchronous!(
            "memref: memref, dims: index*",
            "dnTensor: !gpu.sparse.dntensor_handle",
            "$memref `,` $dims attr-dict `:` type($dims) `into` type($memref)"
        );
    DESTROY_DN_TENSOR = "gpu.destroy_dn_tensor" asynchronous!(
            "dnTensor: !gpu.sparse.dntensor_handle",
            "",
            "$dnTensor attr-dict"
        );
    DESTROY_SP_MAT = "gpu.destroy_sp_mat" asynchronous!("spmat: !gpu.sparse.spmat_handle", "", "$spmat attr-dict");
    SDDMM_BUFFER_SIZE = "gpu.sddmm_buffer_size" asynchronous!(
            "dnmatA: !gpu.sparse.dntensor_handle, dnmatB: !gpu.sparse.dntensor_handle,
             spmatC: !gpu.sparse.spmat_handle",
            "bufferSz: index",
            "$dnmatA (`{` $modeA^ `}`)? `,` $dnmatB (`{` $modeB^ `}`)? `,` $spmatC attr-dict `into` $computeType"
        )
        .props(&[MODE_A, MODE_B, COMPUTE_TYPE]);
    SDDMM = "gpu.sddmm" asynchronous!(
            "dnmatA: !gpu.sparse.dntensor_handle, dnmatB: !gpu.sparse.dntensor_handle,
             spmatC: !gpu.sparse.spmat_handle, buffer: memref",
            "",
            "$dnmatA (`{` $modeA^ `}`)? `,` $dnmatB (`{` $modeB^ `}`)? `,` $spmatC `,` $buffer attr-dict `:`
             type($buffer) `into` $computeType"
        )
        .props(&[MODE_A, MODE_B, COMPUTE_TYPE]);
    SET_CSR_POINTERS = "gpu.set_csr_pointers" asynchronous!(
            "spmat: !gpu.sparse.spmat_handle, positions: memref, coordinates: memref, values: memref",
            "",
            "$spmat `,` $positions `,` $coordinates `,` $values attr-dict `:` type($positions) `,` type($coordinates)
             `,` type($values)"
        );
    SPGEMM_COPY = "gpu.spgemm_copy" asynchronous!(
            "desc: !gpu.sparse.spgemmop_handle, spmatA: !gpu.sparse.spmat_handle, spmatB: !gpu.sparse.spmat_handle,
             spmatC: !gpu.sparse.spmat_handle",
            "",
            "$spmatA (`{` $modeA^ `}`)? `,` $spmatB (`{` $modeB^ `}`)? `,` $spmatC `,` $desc attr-dict `:`
             $computeType"
        )
        .props(&[MODE_A, MODE_B, COMPUTE_TYPE]);
    SPGEMM_CREATE_DESCR = "gpu.spgemm_create_descr" asynchronous!("", "desc: !gpu.sparse.spgemmop_handle", "attr-dict");
    SPGEMM_DESTROY_DESCR = "gpu.spgemm_destroy_descr" asynchronous!(
            "desc: !gpu.sparse.spgemmop_handle",
            "",
            "$desc attr-dict"
        );
    SPGEMM_WORK_ESTIMATION_OR_COMPUTE = "gpu.spgemm_work_estimation_or_compute" asynchronous!(
            "desc: !gpu.sparse.spgemmop_handle, spmatA: !gpu.sparse.spmat_handle, spmatB: !gpu.sparse.spmat_handle,
             spmatC: !gpu.sparse.spmat_handle, bufferSz: index, buffer: memref",
            "bufferSzNew: index",
            "`{` $kind `}` $spmatA (`{` $modeA^ `}`)? `,` $spmatB (`{` $modeB^ `}`)? `,` $spmatC `,` $desc
             `,` $bufferSz `,` $buffer attr-dict `:` $computeType `into` type($buffer)"
        )
        .props(&[MODE_A, MODE_B, COMPUTE_TYPE, Prop::case("kind", &SPGEMM_STEP)]);
    /// Its results are the sizes, and then the token if there is one.
    SPMM_BUFFER_SIZE = "gpu.spmm_buffer_size" OpDef::new(
            "asyncDependencies: !gpu.async.token*, spmatA: !gpu.sparse.spmat_handle, dnmatB: !gpu.sparse.dntensor_handle,
             dnmatC: !gpu.sparse.dntensor_handle -> results: index|!gpu.async.token*",
            "custom<Async>(type($results), $asyncDependencies) $spmatA (`{` $modeA^ `}`)? `,` $dnmatB (`{` $modeB^ `}`)? `,`
             $dnmatC attr-dict `:` custom<Sizes>(type($results)) `into` $computeType",
        )
        .directives(&[ASYNC, Directive { name: "Sizes", parse: parse_sizes, print: print_sizes }])
        .props(&[MODE_A, MODE_B, COMPUTE_TYPE]).generic_props(result_segments)
        .verify(|op| op.ensure(op.results().len() <= size_count(op) + 1, "gives its sizes and then one token at most"));
    SPMM = "gpu.spmm" asynchronous!(
            "spmatA: !gpu.sparse.spmat_handle, dnmatB: !gpu.sparse.dntensor_handle,
             dnmatC: !gpu.sparse.dntensor_handle, buffers: memref*",
            "",
            "$spmatA (`{` $modeA^ `}`)? `,` $dnmatB (`{` $modeB^ `}`)? `,` $dnmatC `,` $buffers attr-dict `:`
             type($buffers) `into` $computeType"
        )
        .props(&[MODE_A, MODE_B, COMPUTE_TYPE]);
    SPMV_BUFFER_SIZE = "gpu.spmv_buffer_size" asynchronous!(
            "spmatA: !gpu.sparse.spmat_handle, dnX: !gpu.sparse.dntensor_handle, dnY: !gpu.sparse.dntensor_handle",
            "bufferSz: index",
            "$spmatA (`{` $modeA^ `}`)? `,` $dnX `,` $dnY attr-dict `into` $computeType"
        )
        .props(&[MODE_A, COMPUTE_TYPE]);
    SPMV = "gpu.spmv" asynchronous!(
            "spmatA: !gpu.sparse.spmat_handle, dnX: !gpu.sparse.dntensor_handle, dnY: !gpu.sparse.dntensor_handle,
             buffer: memref",
            "",
            "$spmatA (`{` $modeA^ `}`)? `,` $dnX `,` $dnY `,` $buffer attr-dict `:` type($buffer) `into` $computeType"
        )
        .props(&[MODE_A, COMPUTE_TYPE]);
    SPMAT_GET_SIZE = "gpu.spmat_get_size" asynchronous!(
            "spmat: !gpu.sparse.spmat_handle",
            "rows: index, cols: index, nnz: index",
            "$spmat attr-dict"
        );
}

fn size_count(op: OpRef<'_>) -> usize {
    op.results().take_while(|&result| op.body.ty(result) == Type::INDEX).count()
}

fn parse_sizes(p: &mut Parser<'_>, draft: &mut Draft, _: &[Slot]) -> Result<()> {
    if p.sees_type() {
        draft.types("results").splice(..0, p.types()?);
    }
    Ok(())
}

fn print_sizes(p: &mut Printer<'_>, op: OpRef<'_>, _: &[Slot]) {
    p.text(" ").types_of(op.results().take(size_count(op)));
}

fn result_segments(op: OpRef<'_>) -> Vec<(&'static str, Attr)> {
    let counts = [size_count(op), op.results().len() - size_count(op)];
    vec![("resultSegmentSizes", op.cx.i32s_attr(&counts.map(|count| count as i64)))]
}
