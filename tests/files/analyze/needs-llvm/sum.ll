declare void @sink(i32)

define i32 @sum(ptr %data, i32 %n) {
entry:
  %"π = low" = and i32 %n, 7
  %idle = mul i32 %n, %n
  br label %loop

loop: ; a comment
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  tail call void @sink(i32 %i)
  %next = add nuw i32 %i, 4
  %more = icmp ult i32 %next, 64
  br i1 %more, label %loop, label %done

done:
  %big = icmp ugt i32 %"π = low", 9
  br i1 %big, label %never, label %end

never:
  store i32 0, ptr %data
  unreachable

end:
  ret i32 %next
}
