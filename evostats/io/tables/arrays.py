"""The content of NumPy's and MATLAB's files. No pickle in them is loaded."""

import math
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from evostats.io.tables.limits import require_expansion


def numpy_content(path: Path) -> Any:
    """Return the array of a .npy file, or the arrays of a .npz file by name."""
    require_zip_expansion(path)
    try:
        with path.open("rb") as file:
            content = np.load(file, allow_pickle=False)
            if isinstance(content, np.ndarray):
                return _plain(content) if content.ndim else content
            return {name: _plain(content[name]) for name in content.files}
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        if "Object arrays" in str(error):
            raise ValueError(
                f"{path} holds Python objects as a pickle, and loading one can run any code. If "
                "you trust it, load it yourself, and pass its values to evostats.from_arrays."
            ) from error
        raise ValueError(f"{path} is damaged, or is no file of NumPy's.") from error


def require_zip_expansion(path: Path) -> None:
    """Refuse a file that is a zip archive inside, if it expands too far."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            require_expansion(sum(member.file_size for member in archive.infolist()), path)


def _plain(array: Any) -> Any:
    """Return an array with text for bytes and in native byte order, or its one value."""
    if not isinstance(array, np.ndarray):
        return array
    if array.dtype.kind == "S":
        array = np.char.decode(array, errors="replace")
    return array.astype(array.dtype.newbyteorder("="), copy=False) if array.ndim else array.item()


def _unpadded(value: Any) -> Any:
    """Strip the spaces with which MATLAB fills up the rows of a char matrix."""
    if isinstance(value, dict):
        return {name: _unpadded(field) for name, field in value.items()}
    if isinstance(value, list):
        return list(map(_unpadded, value))
    is_text = isinstance(value, np.ndarray) and value.dtype.kind == "U"
    return _plain(np.char.rstrip(value) if is_text else value)


def matlab_content(path: Path) -> dict[str, Any]:
    """Return a MAT-file's variables. Axes of length 1 are dropped, and structs become dicts."""
    import scipy.io

    def parsed(parse: Any, **keywords: Any) -> Any:
        try:
            return parse(str(path), appendmat=False, **keywords)
        except (ValueError, OSError, TypeError, zlib.error, scipy.io.matlab.MatReadError) as error:
            raise ValueError(f"{path} is damaged, or is no MAT-file: {error}") from error

    require_expansion(sum(8 * math.prod(shape) for _, shape, _ in parsed(scipy.io.whosmat)), path)
    variables = parsed(scipy.io.loadmat, simplify_cells=True)
    return {name: _unpadded(one) for name, one in variables.items() if not name.startswith("__")}
