"""MOT's way to run an OpenCL C function once for each of many independent problems, on braze's devices."""

from braze.custom.mot._arrays import Array, Zeros
from braze.custom.mot._calls import apply_cl_function
from braze.custom.mot._data import KernelData, LocalMemory, PrivateMemory, Scalar
from braze.custom.mot._environments import (
    CLEnvironment,
    CLEnvironmentFactory,
    CLRuntimeInfo,
    device_supports_double,
    device_type,
    device_type_from_string,
)
from braze.custom.mot._functions import CLFunction, SimpleCLFunction, parse_cl_function, split_cl_function
from braze.custom.mot._groups import CompositeArray, Struct
from braze.custom.mot._numbers import (
    all_elements_equal,
    covariance_to_correlations,
    get_single_value,
    hessian_to_covariance,
    is_scalar,
)
from braze.custom.mot._parameters import CLFunctionParameter, SimpleCLFunctionParameter
from braze.custom.mot._source import CLCodeObject, SimpleCLCodeObject, add_include_guards, get_float_type_def
from braze.custom.mot._types import (
    convert_data_to_dtype,
    ctype_to_dtype,
    dtype_to_ctype,
    is_vector_ctype,
    split_vector_ctype,
)

__all__ = [
    "Array",
    "CLCodeObject",
    "CLEnvironment",
    "CLEnvironmentFactory",
    "CLFunction",
    "CLFunctionParameter",
    "CLRuntimeInfo",
    "CompositeArray",
    "KernelData",
    "LocalMemory",
    "PrivateMemory",
    "Scalar",
    "SimpleCLCodeObject",
    "SimpleCLFunction",
    "SimpleCLFunctionParameter",
    "Struct",
    "Zeros",
    "add_include_guards",
    "all_elements_equal",
    "apply_cl_function",
    "convert_data_to_dtype",
    "covariance_to_correlations",
    "ctype_to_dtype",
    "device_supports_double",
    "device_type",
    "device_type_from_string",
    "dtype_to_ctype",
    "get_float_type_def",
    "get_single_value",
    "hessian_to_covariance",
    "is_scalar",
    "is_vector_ctype",
    "parse_cl_function",
    "split_cl_function",
    "split_vector_ctype",
]
