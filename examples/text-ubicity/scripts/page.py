"""Page.Standard.create: writes the page's file, and gives its path as the output `file`."""

import json
import os
from html import escape
from pathlib import Path

inputs = json.loads(Path(os.environ["TOSCA_INPUTS"]).read_bytes())
file = Path(inputs["root"], inputs["path"] + ".html")
file.write_text(f"<h1>{escape(inputs['title'])}</h1>\n<p>{escape(inputs['body'])}</p>\n", encoding="utf-8")
print(json.dumps({"file": str(file)}))
