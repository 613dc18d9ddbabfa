"""Names for the kinds of array that the package passes around. They are for the reader."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Floats: TypeAlias = NDArray[Any]
Ints: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[Any]
Strings: TypeAlias = NDArray[Any]
