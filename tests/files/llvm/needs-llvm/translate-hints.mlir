// RUN: laneflow translate --mlir-to-llvmir %s | FileCheck %s

#domain = #llvm.alias_scope_domain<id = distinct[0]<>, description = "a \"b\", c">
#first = #llvm.alias_scope<id = distinct[1]<>, domain = #domain>
#second = #llvm.alias_scope<id = distinct[2]<>, domain = #domain>
#group = #llvm.access_group<id = distinct[3]<>>
#int = #llvm.tbaa_type_desc<id = "int", members = {<#llvm.tbaa_root<id = "root">, 0>}>
#tag = #llvm.tbaa_tag<base_type = #int, access_type = #int, offset = 0>
#loop = #llvm.loop_annotation<
  unroll = <count = 4 : i32, runtimeDisable = true, followupAll = <mustProgress = true>>, parallelAccesses = #group>

// CHECK: call void @llvm.experimental.noalias.scope.decl(metadata ![[FIRSTS:[0-9]+]])
// CHECK: load i32, {{.*}}, !tbaa ![[TAG:[0-9]+]], !alias.scope ![[FIRSTS]], !noalias ![[SECONDS:[0-9]+]], !llvm.access.group ![[GROUP:[0-9]+]]
// CHECK: br i1 {{.*}}, !prof ![[WEIGHTS:[0-9]+]], !llvm.loop ![[LOOP:[0-9]+]]
llvm.func @f(%p: !llvm.ptr, %again: i1) {
  llvm.intr.experimental.noalias.scope.decl #first
  llvm.br ^body
^body:
  %x = llvm.load %p {alias_scopes = [#first], noalias_scopes = [#second], access_groups = [#group], tbaa = [#tag]} : !llvm.ptr -> i32
  llvm.cond_br %again weights([9, 1]), ^body, ^exit {loop_annotation = #loop}
^exit:
  llvm.return
}

// CHECK: ![[FIRSTS]] = !{![[FIRST:[0-9]+]]}
// CHECK: ![[FIRST]] = distinct !{![[FIRST]], ![[DOMAIN:[0-9]+]]}
// CHECK: ![[DOMAIN]] = distinct !{![[DOMAIN]], !"a \22b\22, c"}
// CHECK: ![[TAG]] = !{![[INT:[0-9]+]], ![[INT]], i64 0}
// CHECK: ![[INT]] = !{!"int", !{{[0-9]+}}, i64 0}
// CHECK: ![[SECONDS]] = !{![[SECOND:[0-9]+]]}
// CHECK: ![[SECOND]] = distinct !{![[SECOND]], ![[DOMAIN]]}
// CHECK: ![[WEIGHTS]] = !{!"branch_weights", i32 9, i32 1}
// CHECK: ![[LOOP]] = distinct !{![[LOOP]],
// CHECK: !{!"llvm.loop.unroll.count", i32 4}
// CHECK: !{!"llvm.loop.unroll.runtime.disable", i1 true}
// CHECK: !{!"llvm.loop.unroll.followup_all", !
// CHECK: !{!"llvm.loop.mustprogress"}
// CHECK: !{!"llvm.loop.parallel_accesses", ![[GROUP]]}
