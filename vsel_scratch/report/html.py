"""Render a self-contained HTML page. Whatever a template is given is escaped."""

import base64
from pathlib import Path
from typing import Any

import jinja2

from vsel_scratch.files import atomic_write

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("vsel_scratch.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def png_uri(png: bytes) -> str:
    """A picture as the `src` of an image, so that the page needs no other file."""
    return "data:image/png;base64," + base64.b64encode(png).decode()


def render_page(template: str, **context: Any) -> str:
    return _TEMPLATES.get_template(template).render(**context)


def write_page(path: Path, template: str, **context: Any) -> None:
    with atomic_write(path) as file:
        file.write(render_page(template, **context).encode())
