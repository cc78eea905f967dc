"""Vectors and raw memory for Numba kernels, as portable LLVM IR.

LLVM maps a vector of any width onto the CPU's own, so results are the same on every machine. An address is a plain
integer. The arithmetic and comparison operators work lane by lane, between two vectors of one type or a vector and
a number, and wrap as the lane's type does.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

SLACK = 128  # a kernel may read, and in memory of ours write, this many bytes past the end of its data


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, lane: Any, count: int) -> None:
        self.lane, self.count = lane, count
        super().__init__(f"{lane}x{count}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.lane).get_value_type(), vector.count))


U8x8, U8x16, U8x32 = (Vector(types.uint8, count) for count in (8, 16, 32))
I16x8, I16x16, U16x16 = Vector(types.int16, 8), Vector(types.int16, 16), Vector(types.uint16, 16)
I32x8, U32x8, F32x8 = Vector(types.int32, 8), Vector(types.uint32, 8), Vector(types.float32, 8)
I32x16, U32x16 = Vector(types.int32, 16), Vector(types.uint32, 16)
U64x4 = Vector(types.uint64, 4)


def _constant(values: Sequence[int]) -> Any:
    return ir.Constant(ir.VectorType(ir.IntType(32), len(values)), list(values))


def _pointer(builder: Any, address: Any, target: Any) -> Any:
    return builder.inttoptr(address, target.as_pointer())


def _call(builder: Any, name: str, result: Any, args: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


def _has_avx2(context: Any) -> bool:
    """Where it does, a few instructions are named outright: LLVM doesn't always find them in the portable form."""
    return "+avx2" in context.codegen().magic_tuple()[2]


def _as_vector(context: Any, builder: Any, value: Any, given: Any, vector: Vector) -> Any:
    if isinstance(given, Vector):
        return value
    empty = ir.Constant(context.get_value_type(vector), ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, given, vector.lane), ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, _constant([0] * vector.count))


def _emit(builder: Any, lane: Any, instructions: tuple[str, str, str], left: Any, right: Any) -> Any:
    """Emit the signed, unsigned or floating form of an operation."""
    form = 2 if isinstance(lane, types.Float) else int(not getattr(lane, "signed", False))
    if instructions[form] in ("<", ">", ">=", "=="):
        compare = (builder.icmp_signed, builder.icmp_unsigned, builder.fcmp_ordered)[form]
        return compare(instructions[form], left, right)
    return getattr(builder, instructions[form])(left, right)


def _define_operator(function: Any, instructions: tuple[str, str, str], gives_mask: bool = False) -> None:
    def typer(left: Any, right: Any) -> Any:
        if isinstance(left, Vector) and (right == left or isinstance(right, types.Number)):
            return Vector(types.boolean, left.count) if gives_mask else left
        return None

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = signature.args[0]
        right = _as_vector(context, builder, args[1], signature.args[1], vector)
        result = _emit(builder, vector.lane, instructions, args[0], right)
        if function in (min, max):
            return builder.select(result, args[0], right)
        return result

    type_callable(function)(lambda context: typer)
    lower_builtin(function, Vector, Vector)(lower)
    lower_builtin(function, Vector, types.Number)(lower)


for _functions, _instructions in {
    (operator.add, operator.iadd): ("add", "add", "fadd"),
    (operator.sub, operator.isub): ("sub", "sub", "fsub"),
    (operator.mul,): ("mul", "mul", "fmul"),
    (operator.truediv,): ("", "", "fdiv"),
    (operator.and_,): ("and_", "and_", ""),
    (operator.or_,): ("or_", "or_", ""),
    (operator.xor,): ("xor", "xor", ""),
    (operator.lshift,): ("shl", "shl", ""),
    (operator.rshift,): ("ashr", "lshr", ""),
    (min,): ("<", "<", "<"),
    (max,): (">", ">", ">"),
}.items():
    for _function in _functions:
        _define_operator(_function, _instructions)
_define_operator(operator.lt, ("<", "<", "<"), gives_mask=True)
_define_operator(operator.ge, (">=", ">=", ">="), gives_mask=True)


def _intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """An intrinsic from a function of argument types that returns the result's type and the code generator."""
    function: Callable[..., Any] = intrinsic(definition)
    return function


@_intrinsic
def load(typing: Any, address: Any, kind: Any) -> Any:
    """The number or vector at an address, which need not be aligned."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_pointer(builder, args[0], context.get_value_type(signature.return_type)), align=1)

    return kind.instance_type(types.int64, kind), generate


@_intrinsic
def load_lanes(typing: Any, address: Any) -> Any:
    """An I32x8 for `gather`, loaded lane by lane: that is quicker than taking a whole vector apart."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = ir.Constant(context.get_value_type(I32x8), ir.Undefined)
        for lane in range(8):
            pointer = _pointer(builder, builder.add(args[0], args[0].type(4 * lane)), ir.IntType(32))
            result = builder.insert_element(result, builder.load(pointer, align=1), ir.IntType(32)(lane))
        return result

    return I32x8(types.int64), generate


@_intrinsic
def store(typing: Any, address: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[1], _pointer(builder, args[0], args[1].type), align=1)

    return types.void(types.int64, value), generate


@_intrinsic
def pointer(typing: Any, address: Any, kind: Any) -> Any:
    """The numbers at an address, to be indexed. The compiler can vectorise a plain loop over them."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.inttoptr(args[0], context.get_value_type(signature.return_type))

    return types.CPointer(kind.instance_type)(types.int64, kind), generate


@_intrinsic
def size_of(typing: Any, kind: Any) -> Any:
    """A number type's bytes, as a constant."""
    size = kind.instance_type.bitwidth // 8
    return types.int64(kind), lambda context, builder, signature, args: ir.IntType(64)(size)


@_intrinsic
def is_float(typing: Any, kind: Any) -> Any:
    floating = isinstance(kind.instance_type, types.Float)
    return types.boolean(kind), lambda context, builder, signature, args: ir.IntType(1)(floating)


@_intrinsic
def range_of(typing: Any, kind: Any) -> Any:
    """A number type's lowest and highest value, as floats."""
    number = kind.instance_type
    ends = (-math.inf, math.inf) if isinstance(number, types.Float) else (number.minval, number.maxval)
    pair = types.UniTuple(types.float64, 2)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.make_tuple(builder, pair, [ir.DoubleType()(float(end)) for end in ends])

    return pair(kind), generate


@_intrinsic
def call(typing: Any, address: Any, arguments: Any) -> Any:
    """Call the routine at an address from `jit.address_of` with a tuple of arguments. It returns an int64."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kinds = [types.unliteral(kind) for kind in arguments]
        routine = _pointer(builder, args[0], context.call_conv.get_function_type(types.int64, kinds))
        values = cgutils.unpack_tuple(builder, args[1])
        return context.call_conv.call_function(builder, routine, types.int64, kinds, values)[1]

    return types.int64(types.int64, arguments), generate


@_intrinsic
def copy_bytes(typing: Any, target: Any, source: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        cgutils.raw_memcpy(builder, *(_pointer(builder, arg, ir.IntType(8)) for arg in args[:2]), args[2], 1)

    return types.void(types.int64, types.int64, types.int64), generate


@_intrinsic
def splat(typing: Any, value: Any, kind: Any) -> Any:
    """A vector with a number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _as_vector(context, builder, args[0], signature.args[0], signature.return_type)

    return kind.instance_type(types.unliteral(value), kind), generate


@_intrinsic
def lane_numbers(typing: Any) -> Any:
    """0, 1, ... 7."""
    return I32x8(), lambda context, builder, signature, args: _constant(range(8))


@_intrinsic
def view(typing: Any, value: Any, kind: Any) -> Any:
    """The same bits as another type."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], context.get_value_type(signature.return_type))

    return kind.instance_type(types.unliteral(value), kind), generate


@_intrinsic
def cast(typing: Any, value: Any, kind: Any) -> Any:
    """Convert each lane. Floats convert from and to int32, towards zero; a narrower integer drops the high bits."""
    old, new = value.lane, kind.instance_type.lane
    if isinstance(old, types.Float) or isinstance(new, types.Float):
        instruction = "fptosi" if isinstance(old, types.Float) else "sitofp"
    else:
        instruction = "trunc" if new.bitwidth < old.bitwidth else "sext" if old.signed else "zext"

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, instruction)(args[0], context.get_value_type(signature.return_type))

    return kind.instance_type(types.unliteral(value), kind), generate


@_intrinsic
def select(typing: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(args[0], args[1], _as_vector(context, builder, args[2], signature.args[2], chosen))

    return chosen(mask, chosen, otherwise), generate


@_intrinsic
def gather(typing: Any, address: Any, offsets: Any, kind: Any) -> Any:
    """Each lane from its own byte offset. Separate loads, which beat the gather instruction on many CPUs."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = ir.Constant(context.get_value_type(signature.return_type), ir.Undefined)
        for lane in map(ir.IntType(32), range(offsets.count)):
            offset = builder.sext(builder.extract_element(args[1], lane), ir.IntType(64))
            pointer = _pointer(builder, builder.add(args[0], offset), result.type.element)
            result = builder.insert_element(result, builder.load(pointer, align=1), lane)
        return result

    return kind.instance_type(types.int64, offsets, kind), generate


def shuffler(lanes: Sequence[int]) -> Callable[..., Any]:
    """A function of two vectors that picks the given lanes, counting on from the first into the second."""

    @_intrinsic
    def shuffle(typing: Any, first: Any, second: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.shuffle_vector(args[0], args[1], _constant(lanes))

        return Vector(first.lane, len(lanes))(first, second), generate

    return shuffle


# Between two vectors of 8 lanes and one of 16.
join, lower_half, upper_half = shuffler(range(16)), shuffler(range(8)), shuffler(range(8, 16))


@_intrinsic
def multiply_pairs(typing: Any, left: Any, right: Any) -> Any:
    """Multiply two I16x16 and add neighbouring products, giving an I32x8."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if _has_avx2(context):
            return _call(builder, "llvm.x86.avx2.pmadd.wd", context.get_value_type(I32x8), args)
        products = builder.mul(*(builder.sext(arg, context.get_value_type(I32x16)) for arg in args))
        return builder.add(
            *(builder.shuffle_vector(products, products, _constant(range(odd, 16, 2))) for odd in (0, 1))
        )

    return I32x8(I16x16, I16x16), generate


@_intrinsic
def multiply_high(typing: Any, left: Any, right: Any) -> Any:
    """The high 16 bits of the products of two U16x16."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if _has_avx2(context):
            return _call(builder, "llvm.x86.avx2.pmulhu.w", args[0].type, args)
        products = builder.mul(*(builder.zext(arg, context.get_value_type(U32x16)) for arg in args))
        return builder.trunc(builder.lshr(products, _constant([16] * 16)), args[0].type)

    return U16x16(U16x16, U16x16), generate


@_intrinsic
def narrow_halves(typing: Any, low: Any, high: Any) -> Any:
    """Two I32x8 whose lanes fit 16 bits as an I16x16: four lanes from each in turn."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if _has_avx2(context):
            return _call(builder, "llvm.x86.avx2.packssdw", context.get_value_type(I16x16), args)
        lanes = [vector + half + lane for half in (0, 4) for vector in (0, 8) for lane in range(4)]
        return builder.trunc(builder.shuffle_vector(*args, _constant(lanes)), context.get_value_type(I16x16))

    return I16x16(I32x8, I32x8), generate


@_intrinsic
def square_root(typing: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _call(builder, "llvm.sqrt.v8f32", args[0].type, args)

    return F32x8(F32x8), generate


@_intrinsic
def lane(typing: Any, value: Any, number: Any) -> Any:
    return value.lane(value, types.int64), lambda context, builder, signature, args: builder.extract_element(*args)


@_intrinsic
def float_sum(typing: Any, value: Any) -> Any:
    """Of an F32x8's lanes, always in the same order."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        total = args[0]
        for half in (4, 2, 1):
            parts = (builder.shuffle_vector(total, total, _constant(range(at, at + half))) for at in (0, half))
            total = builder.fadd(*parts)
        return builder.extract_element(total, ir.IntType(32)(0))

    return types.float32(F32x8), generate


@_intrinsic
def half_bits(typing: Any, value: Any) -> Any:
    """A float32 rounded to the nearest float16, as its bits. By hand, as not every CPU has the instruction."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word, single = ir.IntType(32), ir.FloatType()
        bits = builder.bitcast(args[0], word)
        size, sign = builder.and_(bits, word(0x7FFFFFFF)), builder.and_(builder.lshr(bits, word(16)), word(0x8000))
        # Adding 0.5 leaves a small number's rounded bits at the low end.
        small = builder.bitcast(builder.fadd(builder.bitcast(size, single), single(0.5)), word)
        odd = builder.and_(builder.lshr(size, word(13)), word(1))
        half = builder.lshr(builder.add(builder.add(size, odd), word(0xFFF - (112 << 23))), word(13))
        for comparison, limit, value in (
            ("<", 113 << 23, builder.sub(small, word(126 << 23))),
            (">=", 143 << 23, word(0x7C00)),
            (">", 255 << 23, word(0x7E00)),
        ):
            half = builder.select(builder.icmp_unsigned(comparison, size, word(limit)), value, half)
        return builder.trunc(builder.or_(half, sign), ir.IntType(16))

    return types.uint16(types.float32), generate


@_intrinsic
def lane_sum(typing: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _call(builder, "llvm.vector.reduce.add.v8i32", ir.IntType(32), args)

    return types.int32(I32x8), generate


@_intrinsic
def first_true(typing: Any, mask: Any) -> Any:
    """The number of the first lane that is true, or the number of lanes."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = builder.bitcast(args[0], ir.IntType(mask.count))
        return builder.zext(builder.cttz(lanes, cgutils.false_bit), ir.IntType(64))

    return types.int64(mask), generate


@_intrinsic
def prefetch(typing: Any, address: Any) -> Any:
    """Start fetching memory that will soon be read. Any address is safe."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        for_reading, into_every_cache, as_data = map(ir.IntType(32), (0, 3, 1))
        pointer = _pointer(builder, args[0], ir.IntType(8))
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), [pointer, for_reading, into_every_cache, as_data])

    return types.void(types.int64), generate


@_intrinsic
def touch(typing: Any, address: Any) -> Any:
    """Write to a byte without changing it, atomically."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.cmpxchg(_pointer(builder, args[0], ir.IntType(8)), *[ir.IntType(8)(0)] * 2, "monotonic")

    return types.void(types.int64), generate
