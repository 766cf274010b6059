"""Generates the binding from the headers: python python/generate FOLDER [C_COMPILER]."""

import sys
from pathlib import Path

import headers
import raw
import typed

folder = Path(sys.argv[1])
include = Path(__file__).resolve().parents[2] / "include"
found = headers.read(sys.argv[2] if len(sys.argv) > 2 else "cc", include)
(folder / "_c.py").write_text(raw.text_of(found))
(folder / "_api.py").write_text(typed.text_of(found))
