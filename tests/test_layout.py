"""The layers of the package."""

import ast
import re
from pathlib import Path

import vsel_scratch

PACKAGE = Path(vsel_scratch.__file__).parent
# A module may import from its own layer and from those before it.
LAYERS = [
    *("errors", "windows", "files", "outputs", "arrays", "__init__"),
    *("reading", "network", "kernel", "splitting", "preprocessing", "training", "statistics"),
    *("datasets", "evaluation", "leakage", "guarded", "study", "analysis"),
    *("running", "tracing", "course", "report", "replication", "cli", "__main__"),
]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_point_one_way_and_only_the_kernel_knows_numba():
    for path in PACKAGE.rglob("*.py"):
        layer = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for name in imports(path):
            top, _, rest = name.partition(".")
            assert top not in ("sklearn", "torch", "jax"), path
            assert top not in ("numba", "llvmlite") or layer == "kernel", path
            if top == "vsel_scratch" and rest != "__version__":
                assert LAYERS.index(rest.partition(".")[0] or "__init__") <= LAYERS.index(layer), (path, name)


def test_the_readme_gives_every_make_target_a_plain_equivalent():
    targets = re.findall(r"(?m)^([a-z-]+):.*## ", (PACKAGE.parent / "Makefile").read_text(encoding="utf-8"))
    table = (PACKAGE.parent / "README.md").read_text(encoding="utf-8").partition("## Without make")[2]
    assert len(targets) > 20 and [target for target in targets if f"`{target}`" not in table] == []
