; What the repairs call. libNVVM drops the functions that a module does not use.

declare float @__nv_fmodf(float, float)
declare double @__nv_fmod(double, double)
declare float @__nv_fmul_rn(float, float)
declare double @__nv_dmul_rn(double, double)
declare void @llvm.assume(i1)
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.y()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.z()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.y()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.z()

; What holds in a kernel whose block has a fixed size.
define internal void @warpsmith.assume_block(i32 %x, i32 %y, i32 %z) alwaysinline {
  %size.x = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %index.x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %fixed.x = icmp eq i32 %size.x, %x
  %inside.x = icmp ult i32 %index.x, %x
  call void @llvm.assume(i1 %fixed.x)
  call void @llvm.assume(i1 %inside.x)
  %size.y = call i32 @llvm.nvvm.read.ptx.sreg.ntid.y()
  %index.y = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
  %fixed.y = icmp eq i32 %size.y, %y
  %inside.y = icmp ult i32 %index.y, %y
  call void @llvm.assume(i1 %fixed.y)
  call void @llvm.assume(i1 %inside.y)
  %size.z = call i32 @llvm.nvvm.read.ptx.sreg.ntid.z()
  %index.z = call i32 @llvm.nvvm.read.ptx.sreg.tid.z()
  %fixed.z = icmp eq i32 %size.z, %z
  %inside.z = icmp ult i32 %index.z, %z
  call void @llvm.assume(i1 %fixed.z)
  call void @llvm.assume(i1 %inside.z)
  ret void
}

; Shifts that give zero for a count of 64 or more.
define internal i64 @warpsmith.shl(i64 %x, i64 %count) alwaysinline {
  %masked = and i64 %count, 63
  %shifted = shl i64 %x, %masked
  %is_short = icmp ult i64 %count, 64
  %result = select i1 %is_short, i64 %shifted, i64 0
  ret i64 %result
}
define internal i64 @warpsmith.lshr(i64 %x, i64 %count) alwaysinline {
  %masked = and i64 %count, 63
  %shifted = lshr i64 %x, %masked
  %is_short = icmp ult i64 %count, 64
  %result = select i1 %is_short, i64 %shifted, i64 0
  ret i64 %result
}

; Stores of a count of bits as the `u32` that it is.
define internal void @warpsmith.store_count.i8(i8 %count, i8* %place) alwaysinline {
  %word = zext i8 %count to i32
  %words = bitcast i8* %place to i32*
  store i32 %word, i32* %words, align 4
  ret void
}
define internal void @warpsmith.store_count.i16(i16 %count, i16* %place) alwaysinline {
  %word = zext i16 %count to i32
  %words = bitcast i16* %place to i32*
  store i32 %word, i32* %words, align 4
  ret void
}
define internal void @warpsmith.store_count.i64(i64 %count, i64* %place) alwaysinline {
  %word = trunc i64 %count to i32
  %words = bitcast i64* %place to i32*
  store i32 %word, i32* %words, align 4
  ret void
}
define internal void @warpsmith.store_count.i128(i128 %count, i128* %place) alwaysinline {
  %word = trunc i128 %count to i32
  %words = bitcast i128* %place to i32*
  store i32 %word, i32* %words, align 4
  ret void
}

; The backend leaves checked arithmetic on bytes to functions of these names. Its own report overflow
; of 16 bits. Here a result has overflowed if it changes when cut to a byte.
define internal { i8, i1 } @__nvvm_i8_addo(i8 %a, i8 %b) alwaysinline {
  %x = sext i8 %a to i32
  %y = sext i8 %b to i32
  %exact = add i32 %x, %y
  %byte = trunc i32 %exact to i8
  %kept = sext i8 %byte to i32
  %overflow = icmp ne i32 %exact, %kept
  %half = insertvalue { i8, i1 } undef, i8 %byte, 0
  %pair = insertvalue { i8, i1 } %half, i1 %overflow, 1
  ret { i8, i1 } %pair
}
define internal { i8, i1 } @__nvvm_i8_subo(i8 %a, i8 %b) alwaysinline {
  %x = sext i8 %a to i32
  %y = sext i8 %b to i32
  %exact = sub i32 %x, %y
  %byte = trunc i32 %exact to i8
  %kept = sext i8 %byte to i32
  %overflow = icmp ne i32 %exact, %kept
  %half = insertvalue { i8, i1 } undef, i8 %byte, 0
  %pair = insertvalue { i8, i1 } %half, i1 %overflow, 1
  ret { i8, i1 } %pair
}
define internal { i8, i1 } @__nvvm_i8_mulo(i8 %a, i8 %b) alwaysinline {
  %x = sext i8 %a to i32
  %y = sext i8 %b to i32
  %exact = mul i32 %x, %y
  %byte = trunc i32 %exact to i8
  %kept = sext i8 %byte to i32
  %overflow = icmp ne i32 %exact, %kept
  %half = insertvalue { i8, i1 } undef, i8 %byte, 0
  %pair = insertvalue { i8, i1 } %half, i1 %overflow, 1
  ret { i8, i1 } %pair
}
define internal { i8, i1 } @__nvvm_u8_addo(i8 %a, i8 %b) alwaysinline {
  %x = zext i8 %a to i32
  %y = zext i8 %b to i32
  %exact = add i32 %x, %y
  %byte = trunc i32 %exact to i8
  %kept = zext i8 %byte to i32
  %overflow = icmp ne i32 %exact, %kept
  %half = insertvalue { i8, i1 } undef, i8 %byte, 0
  %pair = insertvalue { i8, i1 } %half, i1 %overflow, 1
  ret { i8, i1 } %pair
}
define internal { i8, i1 } @__nvvm_u8_subo(i8 %a, i8 %b) alwaysinline {
  %x = zext i8 %a to i32
  %y = zext i8 %b to i32
  %exact = sub i32 %x, %y
  %byte = trunc i32 %exact to i8
  %kept = zext i8 %byte to i32
  %overflow = icmp ne i32 %exact, %kept
  %half = insertvalue { i8, i1 } undef, i8 %byte, 0
  %pair = insertvalue { i8, i1 } %half, i1 %overflow, 1
  ret { i8, i1 } %pair
}
define internal { i8, i1 } @__nvvm_u8_mulo(i8 %a, i8 %b) alwaysinline {
  %x = zext i8 %a to i32
  %y = zext i8 %b to i32
  %exact = mul i32 %x, %y
  %byte = trunc i32 %exact to i8
  %kept = zext i8 %byte to i32
  %overflow = icmp ne i32 %exact, %kept
  %half = insertvalue { i8, i1 } undef, i8 %byte, 0
  %pair = insertvalue { i8, i1 } %half, i1 %overflow, 1
  ret { i8, i1 } %pair
}
