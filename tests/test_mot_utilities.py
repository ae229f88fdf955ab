"""braze.custom.mot: parsing, types, environments and covariances. Nothing here is compiled."""

import hashlib

import numpy
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracle import sample

import braze
from braze import _core
from braze.custom import mot


def test_the_parts_of_a_function():
    f = mot.SimpleCLFunction.from_string("int twice(int v){ if (v) { return 2 * v; } /* } */ return 0; }")
    assert (f.get_return_type(), f.get_cl_function_name(), f.get_signature()) == ("int", "twice", "int twice(int v);")
    assert (f.get_cl_body(), f.get_dependencies()) == (" if (v) { return 2 * v; } /* } */ return 0; ", [])
    assert [type(each) for each in f.get_parameters()] == [mot.SimpleCLFunctionParameter]
    assert isinstance(f, mot.CLFunction)
    assert isinstance(f, mot.CLCodeObject)
    assert f != mot.SimpleCLFunction("int", "other", f.get_parameters(), "return v;")
    dotted = mot.SimpleCLFunction("void", "g", ["float model.k"], "")
    assert (dotted.get_parameters()[0].name, dotted.get_signature()) == ("model.k", "void g(float model_k);")


def test_code_has_the_dependencies_first_and_each_once():
    macro = mot.SimpleCLCodeObject("#define K 2")
    level = [mot.SimpleCLFunction("int", "base", [], "return K;", [macro])]
    for depth in range(40):  # a diamond at each level, so 2**40 paths
        level = [mot.SimpleCLFunction("int", f"{side}{depth}", [], "return 0;", level) for side in "ab"]
    code = level[0].get_cl_code()
    assert macro.get_cl_code() == "#define K 2"
    assert code.startswith("#define K 2\n#ifndef INCLUDE_GUARD_base\n#define INCLUDE_GUARD_base\nint base()")
    assert code.count("#ifndef") == code.count("#endif") == 80


def test_parsing_several_functions():
    given = mot.SimpleCLCodeObject("")
    f = mot.parse_cl_function(
        "int a() {return 1;}\n// int x() {}\nint b(void) {return a();};\nint c() {return b();}", [given]
    )
    first, a, b = f.get_dependencies()
    assert (first, [each.get_cl_function_name() for each in (a, b, f)]) == (given, ["a", "b", "c"])
    parts = mot.split_cl_function("global float *at(global float* p,\n int t[2][3]) {return p;}")
    assert parts == ("global float *", "at", ["global float* p", "int t[2][3]"], "return p;")


def facts(p):
    types = p.ctype, p.basic_ctype, p.is_vector_type, p.vector_length
    return p.name, p.address_space, *types, p.is_pointer_type, p.nmr_pointers, p.is_array_type, p.array_sizes


@pytest.mark.parametrize(
    ("declaration", "want"),
    [
        ("global const float4* p", ("p", "global", "float4", "float", True, 4, True, 1, False, [])),
        ("int t[2][3]", ("t", "private", "int", "int", False, None, False, 0, True, [2, 3])),
        (
            "local unsigned int* const* restrict constant_p",
            ("constant_p", "local", "unsigned int", "unsigned int", False, None, True, 2, False, []),
        ),
        (
            "constant mot_float_type16 x[N + 1]",
            ("x", "constant", "mot_float_type16", "mot_float_type", True, 16, False, 0, True, ["N + 1"]),
        ),
    ],
)
def test_parameters(declaration, want):
    p = mot.SimpleCLFunctionParameter(declaration)
    assert (facts(p), p.get_declaration()) == (want, declaration)
    assert facts(p.get_renamed("z")) == ("z", *want[1:])
    assert p.name == want[0]
    assert isinstance(p, mot.CLFunctionParameter)


def test_a_parameter_in_other_spellings():
    p = mot.SimpleCLFunctionParameter(" float const /* in */ __global\n*constants ")
    assert (p.address_space, p.get_declaration()) == ("global", "global const float* constants")


def test_guards_and_predefined_types():
    assert mot.add_include_guards("int x;", "G") == "#ifndef G\n#define G\nint x;\n#endif\n"
    assert mot.add_include_guards("int x;").startswith(f"#ifndef GUARD_{hashlib.md5(b'int x;').hexdigest()}\n")
    assert "MOT_DOUBLE_PRECISION 1" in mot.get_float_type_def(True)
    assert ["complex" in mot.get_float_type_def(False, wanted) for wanted in (True, False)] == [True, False]


def test_types_and_dtypes():
    names = "char short int long uchar ushort uint ulong float double cfloat_t cdouble_t".split()
    assert [mot.ctype_to_dtype(name) for name in names] == "i1 i2 i4 i8 u1 u2 u4 u8 f4 f8 c8 c16".split()
    for name in [*names, "uchar2", "float3", "double16"]:
        assert mot.dtype_to_ctype(mot.ctype_to_dtype(name)) == name
    assert mot.ctype_to_dtype("mot_float_type4", "double") == mot.ctype_to_dtype("double4")
    assert mot.ctype_to_dtype("float3").itemsize == 16
    assert [mot.is_vector_ctype(name) for name in ("int16", "float3", "int", "int32")] == [True, True, False, False]
    assert mot.split_vector_ctype("int16") == ("int", 16)


def test_conversion_copies_only_if_it_must():
    a = sample((5, 2), "float32")
    assert mot.convert_data_to_dtype(a, "float") is a
    assert mot.convert_data_to_dtype(a.T, "mot_float_type", "double").flags.c_contiguous
    pairs = mot.convert_data_to_dtype(a, "float2")
    assert pairs.shape == (5,)
    assert numpy.shares_memory(pairs, a)
    assert_array_equal(mot.convert_data_to_dtype(pairs, "double2")["y"], a[:, 1])
    assert (
        mot.convert_data_to_dtype([[1, 2, 3], [4, 5, 6]], "int3").tobytes()
        == numpy.int32([1, 2, 3, 0, 4, 5, 6, 0]).tobytes()
    )


def test_data_before_any_call():
    values = [mot.Scalar(*given).get_data() for given in [(3,), (2.5, "int"), ("INFINITY",), ([1, 2], "int4")]]
    assert values == [3, 2, numpy.inf, (1, 2, 0, 0)]
    assert_array_equal(mot.Zeros((2, 3), "uint").get_data(), numpy.zeros((2, 3), "uint32"), strict=True)
    assert mot.Array(numpy.ones((4, 4))[::2], "float", ensure_zero_copy=True).get_data().dtype == "float32"


REFUSALS = {
    "repeats a qualifier": lambda: mot.SimpleCLFunctionParameter("const const int a"),
    "repeats a qual": lambda: mot.SimpleCLFunctionParameter("global __local int* a"),
    "repeats": lambda: mot.SimpleCLFunctionParameter("int* restrict restrict a"),
    "needs a type and a name": lambda: mot.SimpleCLFunctionParameter("float*"),
    "needs one type and one name": lambda: mot.SimpleCLFunctionParameter("globl float* a"),
    "only function definitions may appear, not '#define N 2'": lambda: mot.parse_cl_function(
        "#define N 2\nvoid f() {}"
    ),
    "no function definition": lambda: mot.parse_cl_function("// nothing"),
    "defines 2 functions": lambda: mot.SimpleCLFunction.from_string("void f() {} void g() {}"),
    "cannot be the name of a function": lambda: mot.SimpleCLFunction("int", "a b", [], ""),
    "'float5' is not one of OpenCL": lambda: mot.ctype_to_dtype("float5"),
    "no type for the dtype float16": lambda: mot.dtype_to_ctype("float16"),
    "'int' is not a vector": lambda: mot.split_vector_ctype("int"),
    "float4 needs a last axis of 4": lambda: mot.convert_data_to_dtype(numpy.ones((5, 2)), "float4"),
    "is not a value of type int2": lambda: mot.Scalar([1, 2, 3], "int2"),
    "mode is 'r', 'w' or 'rw'": lambda: mot.Array([1], mode="x"),
    "as_scalar needs one element": lambda: mot.Array([[1]], as_scalar=True),
    "ensure_zero_copy needs": lambda: mot.Array(numpy.ones(2), "float", "rw", ensure_zero_copy=True),
    "ensure_zero_copy": lambda: mot.Array(braze.ones(4)[::2], "double", "w", ensure_zero_copy=True),
    "nmr_items cannot be negative": lambda: mot.PrivateMemory(-1, "int"),
    "ctype must be the name of a C type, not 4": lambda: mot.LocalMemory(4, "int"),
    "cannot be the name of a field": lambda: mot.Struct({"a; b": mot.Scalar(1)}, "s"),
    "address_space is": lambda: mot.CompositeArray([], "int", "constant"),
    "not all equal": lambda: mot.get_single_value([1, 2]),
    r"shape \(n, p, p\)": lambda: mot.hessian_to_covariance(numpy.eye(2)),
    "no device of type 'ACCELERATOR'": lambda: mot.CLEnvironmentFactory.single_device("ACCELERATOR"),
    "a device type is one of": lambda: mot.CLEnvironmentFactory.all_devices("GUP"),
    "the platform of cpu is 'host'": lambda: mot.CLEnvironment("CUDA", "cpu"),
    "cl_environments is empty": lambda: mot.CLRuntimeInfo([]),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_refusals(message):
    with pytest.raises(ValueError, match=message):
        REFUSALS[message]()


def test_what_is_not_kernel_data_or_code():
    with pytest.raises(TypeError, match="the field 'a' must be kernel data or a dict, not int"):
        mot.Struct({"a": 1}, "s")
    with pytest.raises(TypeError, match="Scalar or an as_scalar Array"):
        mot.CompositeArray([mot.Array([1])], "int")
    with pytest.raises(TypeError, match="a dependency is a function or a SimpleCLCodeObject, not str"):
        mot.parse_cl_function("void f() {}", ["#define N 2"])


@pytest.mark.emulated
def test_environments(device):
    factory, gpus = mot.CLEnvironmentFactory, [f"cuda:{i}" for i in range(len(_core.gpus()))]
    kind, platform = ("CPU", "host") if device == "cpu" else ("GPU", "CUDA")
    (own,) = factory.single_device(kind)
    assert {own} == {mot.CLEnvironment(platform, device)}
    assert own.device is own.context is own.queue is device
    assert (own.is_cpu, own.is_gpu, own.supports_double) == (kind == "CPU", kind == "GPU", True)
    assert own.device_type == mot.device_type_from_string(kind.title())
    assert str(own).startswith(f"{kind} - ")
    assert str(own).endswith(f" ({platform})")
    assert [each.device for each in factory.all_devices()] == [*gpus, "cpu"]
    assert (
        factory.all_devices(own.device_type)
        == factory.all_devices(platform=platform)
        == factory.smart_device_selection(kind)
    )
    assert factory.smart_device_selection("APU") == factory.all_devices("ALL")
    assert factory.single_device("CUSTOM", fallback_to_any_device_type=True) == factory.single_device("ALL")
    assert [mot.device_type_from_string(word) for word in ("all", "toaster", "custom")] == [None, None, 16]
    runtime = mot.CLRuntimeInfo()
    assert runtime.cl_environments == factory.all_devices(kind)
    assert (runtime.compile_flags, runtime.double_precision, runtime.mot_float_dtype) == ([], False, numpy.float32)


@pytest.fixture(params=[numpy, braze], ids=["numpy", "braze"])
def xp(request):
    return request.param


def test_single_values(xp):
    values = 2.5, xp.ones((1, 1, 1)), xp.ones(2), xp.ones(0), xp.ones(2)[0], [1]
    assert [mot.is_scalar(value) for value in values] == [True, True, False, False, True, False]
    assert [mot.all_elements_equal(value) for value in (3, xp.ones((2, 3)), xp.arange(2))] == [True, True, False]
    assert (mot.get_single_value(xp.full((2, 2), 7)), mot.get_single_value(1.5)) == (7, 1.5)


def test_covariances(xp):
    hessians = sample((6, 3, 3))
    hessians[1], hessians[2], hessians[3, 0, 1] = 1, 0, numpy.nan
    hessians[4] *= 1e-150  # its determinant underflows, and yet it has an inverse
    want = numpy.linalg.pinv(numpy.nan_to_num(hessians))
    want[:, range(3), range(3)] = abs(want[:, range(3), range(3)])
    got, singular = mot.hessian_to_covariance(xp.asarray(hessians), output_singularity=True)
    assert isinstance(got, xp.ndarray)
    assert singular.tolist() == [False, True, True, False, False, False]
    assert_allclose(got, want, rtol=1e-10)
    assert_array_equal(mot.hessian_to_covariance(xp.asarray(hessians)), got)


def test_a_matrix_with_no_pseudo_inverse_gives_zeros(monkeypatch):
    pinv = numpy.linalg.pinv

    def failing(stack):
        if (stack == 7).any():
            raise numpy.linalg.LinAlgError
        return pinv(stack)

    monkeypatch.setattr(numpy.linalg, "pinv", failing)
    got = mot.hessian_to_covariance(numpy.array([1.0, 7, 2])[:, None, None] * numpy.ones((2, 2)))
    assert_allclose(got[:, 0, 0], [1 / 4, 0, 1 / 8])


def test_correlations(xp):
    example = numpy.array([[4, 3], [3, 9]])
    stack = [example, example * 2.0**-700, example * 2.0**700, [[0, 1], [1, 4]], [[1, -5], [-5, 2]], [[-1, 1], [1, 4]]]
    got = mot.covariance_to_correlations(xp.asarray(stack))
    assert isinstance(got, xp.ndarray)
    assert got.tolist() == [*[[[1, 0.5], [0.5, 1]]] * 3, [[0, 0], [0, 1]], [[1, -1], [-1, 1]], [[-1, 0], [0, 1]]]
