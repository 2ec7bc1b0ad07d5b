"""Opens scorer.so, and declares its C interface, which is in worker/scoring/module/scorer.h.

ctypes serves every version of Python, and releases the GIL for the length of each call.
"""

import ctypes
from ctypes import POINTER, Structure, c_char_p, c_int64, c_void_p
from functools import cache

from emfold._programs import find_program

_INTERFACE_VERSION = 1


class Bytes(Structure):
    _fields_ = (("data", c_char_p), ("size", c_int64))


class Matrix(Structure):
    _fields_ = (
        ("cells", c_void_p),
        ("columns", c_int64),
        ("cell_size", c_int64),
        ("row_stride", c_int64),
        ("column_stride", c_int64),
    )


class Request(Structure):
    _fields_ = (
        ("outline", Bytes),
        ("weights", Bytes),
        ("rows", c_int64),
        ("matrices", POINTER(Matrix)),
        ("matrix_count", c_int64),
        ("batches", POINTER(Bytes)),
        ("batch_count", c_int64),
        ("max_threads", c_int64),
    )


class Reply(Structure):
    _fields_ = (
        ("code", c_int64),
        # As a c_char_p, it would end at its first zero byte.
        ("message", c_void_p),
        ("message_size", c_int64),
        ("results", c_int64),
        ("components", c_int64),
    )


# Each function's result, and then its arguments.
_FUNCTIONS = {
    "emfold_open_model": (c_void_p, c_char_p, c_int64),
    "emfold_close_model": (None, c_void_p),
    "emfold_open_call": (c_void_p, c_void_p, POINTER(Request), POINTER(Reply)),
    "emfold_close_call": (None, c_void_p),
    "emfold_score_total": (None, c_void_p, POINTER(Reply)),
    "emfold_score_rows": (None, c_void_p, c_void_p, c_void_p, c_void_p, POINTER(Reply)),
    "emfold_read_rows": (None, c_void_p, c_int64, c_int64, POINTER(Reply)),
}


@cache
def library() -> ctypes.CDLL | None:
    """None if there is no scorer of this release that this process can load."""
    if (program := find_program()) is None:
        return None
    try:
        # Its libraries must not take the place of those in pyarrow or grpcio.
        opened = ctypes.CDLL(str(program.parent.parent / "lib/emfold/scorer.so"), ctypes.RTLD_LOCAL)
    except OSError:
        # The conda toolchain's needs a newer libstdc++ than the system's, which NumPy has loaded.
        return None
    opened.emfold_interface_version.restype = c_int64
    if opened.emfold_interface_version() != _INTERFACE_VERSION:
        return None
    for name, (result, *arguments) in _FUNCTIONS.items():
        function = getattr(opened, name)
        function.restype, function.argtypes = result, arguments
    return opened
