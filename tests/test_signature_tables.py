"""Has the C++ compiler hold the signature tables against the headers of whichever CUDA is installed."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from cuda import pathfinder

from braze import cudart, cufft, cusolver

CSRC = Path(__file__).parent.parent / "csrc"
HEADERS = {"cublas": "cublasXt.h", "cufft": "cufft.h", "cusolver": "cusolverDn.h", "cudart": "cuda_runtime_api.h"}

LISTING = """
#include "cuda/tables/LIBRARY.h"
#define PARAMETER(i, type, name, role, detail, traits, footprint) type; role; detail; traits
#define X(symbol, parameters) @ #symbol ~ parameters
#define ONE(symbol, summary, ...) @ #symbol ~ BZ_EACH(PARAMETER, __VA_ARGS__)
#define FOUR(member, symbols, summary, ...) @ symbols ~ BZ_EACH(PARAMETER, __VA_ARGS__)
TABLE(X, ONE, FOUR)
"""
TRAITS = """
#include <cstdint>
#include <tuple>
#include <type_traits>
using namespace std;
template <int i, class R, class... A> tuple_element_t<i, tuple<A...>> parameter(R (*)(A...));
template <class A, class B> constexpr bool passed_alike =
    sizeof(A) == sizeof(B) && is_pointer_v<A> == is_pointer_v<B> && is_floating_point_v<A> == is_floating_point_v<B>;
template <class R, class... A, class... B> constexpr bool called_alike(R (*)(A...), int (*)(B...)) {
    if constexpr (sizeof...(A) != sizeof...(B)) return false;
    else return passed_alike<R, int> && (passed_alike<A, B> && ...);
}
template <class P> using element = remove_cv_t<remove_pointer_t<P>>;
"""
NUMBERS = ["float", "double", "float2", "double2"]
EXACT_TYPES = {
    **{"BLAS": "cublasHandle_t", "XT": "cublasXtHandle_t", "PLAN": "cufftHandle", "SOLVER": "cusolverDnHandle_t"},
    **{"JACOBI": "syevjInfo_t", "OP": "cublasOperation_t", "FILL": "cublasFillMode_t", "DIAG": "cublasDiagType_t"},
    **{"SIDE": "cublasSideMode_t", "PLACE": "cublasPointerMode_t", "VECTORS": "cusolverEigMode_t", "INT32": "int"},
    **{"JOB": "signed char", "TRANSFORM": "cufftType", "DIRECTION": "int", "COPY_KIND": "cudaMemcpyKind"},
    **{"FLOAT64": "double", "BYTE": "void"},
}
# These only read some memory that their headers do not mark const.
LAX = re.compile(r"cufft\w*(Many|C2C|Z2Z|R2C|D2Z)|\w*(getrf|potrf|geqrf)_bufferSize|cublasXtDeviceSelect")


def compile_with_headers(library, source):
    """The compiler's complaints."""
    needed = [library, "cudart", *(["cublas", "cusparse"] if library == "cusolver" else [])]
    folders = [pathfinder.find_nvidia_header_directory(name) for name in (*needed, "nvcc", "cccl")]
    if None in folders[:-1] or shutil.which("g++") is None:
        pytest.skip("needs g++ and NVIDIA's headers")
    command = ["g++", "-std=c++17", "-fsyntax-only", "-w", *(f"-I{f}" for f in folders if f), "-xc++", "-"]
    source = f"#include <{HEADERS[library]}>\n{TRAITS}{source}"
    return subprocess.run(command, input=source, text=True, capture_output=True).stderr


def routines(library):
    """Each symbol, with its precision and the text of its parameters."""
    source = LISTING.replace("LIBRARY", library).replace("TABLE", f"BZ_{library.upper()}_TABLE")
    command = ["g++", "-E", "-P", "-I", CSRC, "-xc++", "-"]
    for row in subprocess.run(command, input=source, text=True, capture_output=True, check=True).stdout.split("@")[1:]:
        symbols, parameters = row.split("~")
        start, *parts, end = re.split("[{,}]", re.sub(r'["\s]', "", symbols if "{" in symbols else f"{{{symbols}}}"))
        yield from ((start + part + end, i, parameters.strip()) for i, part in enumerate(parts) if part)


def conditions(symbol, precision, parameters):
    if parameters.startswith("("):
        yield f"called_alike({symbol}, (int (*){parameters})0)"
        return
    described = [[field.strip() for field in parameter.split(";")] for parameter in parameters.split(",")]
    yield f"called_alike({symbol}, (int (*)({', '.join(kind for kind, *_ in described)}))0)"
    exact = EXACT_TYPES | {"T": NUMBERS[precision], "R": NUMBERS[precision % 2]}
    for i, (kind, role, detail, traits) in enumerate(described):
        theirs = f"decltype(parameter<{i}>({symbol}))"
        if role in ("HANDLE", "FLAG"):
            yield f"is_same_v<{theirs}, {exact[detail]}>"
        elif detail == "POINTER":
            yield f"is_same_v<element<element<{theirs}>>, {exact['T']}>"
        elif detail != "NONE":
            yield f"is_same_v<element<{theirs}>, {exact[detail]}>"
        elif role in ("COUNT", "POSITION"):
            yield f"passed_alike<element<{theirs}>, element<{kind}>>"
        elif role == "ATTRIBUTES":
            yield f"sizeof(element<{theirs}>) <= 128 && offsetof(element<{theirs}>, device) == 4"
        if role == "MEMORY" and "WRITTEN" not in traits and not LAX.fullmatch(symbol):
            yield f"is_const_v<remove_pointer_t<{theirs}>>"


def assertions(claims):
    return "".join(f'static_assert({claim}, "{claim}");\n' for claim in claims)


@pytest.mark.parametrize("library", HEADERS)
def test_rows_agree_with_the_headers(library):
    claims = [claim for routine in routines(library) for claim in conditions(*routine)]
    assert len(claims) > 20
    assert not compile_with_headers(library, assertions(claims))


def test_a_wrong_row_would_be_caught():
    _, precision, parameters = next(row for row in routines("cublas") if row[0] == "cublasZherk_v2_64")
    claims = [
        *conditions("cublasZsyrk_v2_64", precision, parameters),
        *conditions("cublasZherk_v2", precision, parameters),
    ]
    assert compile_with_headers("cublas", assertions(claims)).count("static assertion failed") == 3


def test_constants_agree_with_the_headers():
    for module, pattern in (cufft, "CUFFT_(?!COMPAT)"), (cudart, "cudaMem(cpy[A-Z]|oryType)"):
        claims = [f"{name} == {value}" for name, value in vars(module).items() if re.match(pattern, name)]
        assert claims
        assert not compile_with_headers(module.__name__.removeprefix("braze."), assertions(claims))


@pytest.mark.parametrize(
    ("library", "classes"), [("cudart", cudart.cudaExceptions), ("cusolver", cusolver.CUSOLVER_EXCEPTIONS)]
)
def test_status_classes_agree_with_the_headers(library, classes):
    complaints = compile_with_headers(
        library, assertions(f"{kind.__name__} == {code}" for code, kind in classes.items())
    )
    assert "static assertion failed" not in complaints
    assert complaints.count("was not declared") <= len(classes) // 10  # older toolkits have fewer codes
