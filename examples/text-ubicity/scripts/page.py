"""The operations of a Page."""

from html import escape
from pathlib import Path


def create(root: str, path: str, title: str, body: str) -> dict[str, str]:
    file = Path(root, f"{path}.html")
    file.write_text(f"<h1>{escape(title)}</h1>\n<p>{escape(body)}</p>\n", encoding="utf-8")
    return {"file": str(file)}


def delete(file: str) -> None:
    Path(file).unlink(missing_ok=True)
