"""Vectors of bytes: picking lanes by number, and narrowing to them. Portable, like `simd`."""

from typing import Any

from llvmlite import ir
from numba import types

from vicinal.core.simd import I32x8, U8x32, _call, _constant, _has_avx2, _intrinsic


@_intrinsic
def picks_quickly(typing: Any) -> Any:
    """Whether `pick` is one instruction, as a constant."""
    return types.boolean(), lambda context, builder, signature, args: ir.IntType(1)(_has_avx2(context))


@_intrinsic
def pick(typing: Any, table: Any, numbers: Any) -> Any:
    """Within each 16 bytes, the lanes of `table` that the low bits of `numbers` name. 128 and above give 0."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if _has_avx2(context):
            name = "llvm.x86.avx2.pshuf.b" if table.count == 32 else "llvm.x86.ssse3.pshuf.b.128"
            return _call(builder, name, args[0].type, args)
        result, byte = args[0], ir.IntType(8)
        for lane in range(table.count):
            number = builder.extract_element(args[1], byte(lane))
            picked = builder.extract_element(args[0], builder.or_(builder.and_(number, byte(15)), byte(lane & 16)))
            picked = builder.select(builder.icmp_signed("<", number, byte(0)), byte(0), picked)
            result = builder.insert_element(result, picked, byte(lane))
        return result

    return table(table, table), generate


@_intrinsic
def clamped_bytes(typing: Any, first: Any, second: Any, third: Any, fourth: Any) -> Any:
    """Four I32x8, held within 0..255, as one U8x32."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = context.get_value_type(U8x32)
        if _has_avx2(context):
            words = ir.VectorType(ir.IntType(16), 16)
            halves = [_call(builder, "llvm.x86.avx2.packssdw", words, pair) for pair in (args[:2], args[2:])]
            fours = builder.bitcast(_call(builder, "llvm.x86.avx2.packuswb", result, halves), args[0].type)
            return builder.bitcast(builder.shuffle_vector(fours, fours, _constant([0, 4, 1, 5, 2, 6, 3, 7])), result)
        halves = [builder.shuffle_vector(*pair, _constant(range(16))) for pair in (args[:2], args[2:])]
        whole = builder.shuffle_vector(*halves, _constant(range(32)))
        for comparison, limit in (("<", _constant([0] * 32)), (">", _constant([255] * 32))):
            whole = builder.select(builder.icmp_signed(comparison, whole, limit), limit, whole)
        return builder.trunc(whole, result)

    return U8x32(I32x8, I32x8, I32x8, I32x8), generate
