"""Execute the notebooks, and fail if a cell does."""

import argparse
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from traitlets.config import Config

from statmine._core.files import replacing

FOLDER = Path(__file__).resolve().parent
SECONDS_PER_CELL = 600


def execute(path: Path) -> nbformat.NotebookNode:
    """The notebook with new outputs."""
    notebook = nbformat.read(path, as_version=4)
    with TemporaryDirectory() as private:
        client = NotebookClient(
            notebook,
            timeout=SECONDS_PER_CELL,
            record_timing=False,
            coalesce_streams=True,
            resources={"metadata": {"path": FOLDER}},
            # Sockets in a private folder, so that the kernel opens no network port.
            config=Config(KernelManager={"transport": "ipc", "ip": f"{private}/kernel"}),
        )
        # Only the inline backend puts plots in the outputs.
        client.execute(env=os.environ | {"MPLBACKEND": "inline", "TQDM_DISABLE": "1"})
    return notebook


def divert_messages(notebook: nbformat.NotebookNode) -> None:
    """Move standard error to the terminal: it holds local paths and the notice of compilation."""
    for cell in notebook.cells:
        for output in list(cell.get("outputs", [])):
            if output.get("name") == "stderr":
                sys.stderr.write(output.text)
                cell.outputs.remove(output)


def store(notebook: nbformat.NotebookNode, path: Path) -> None:
    notebook.metadata.language_info = {"name": "python"}  # not this machine's version
    with replacing(path) as draft:
        nbformat.write(notebook, draft)


def main() -> int:
    notebooks = {path.stem: path for path in sorted(FOLDER.glob("*.ipynb"))}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="by default, all of them")
    parser.add_argument("--store", action="store_true", help="save the new outputs")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in notebooks]:
        parser.error(f"no notebook {unknown[0]!r}; choose from {', '.join(notebooks)}")

    failed = False
    for name in options.names or notebooks:
        try:
            notebook = execute(notebooks[name])
        except CellExecutionError as error:
            print(f"{name}: FAILED\n{error}", file=sys.stderr)
            failed = True
            continue
        divert_messages(notebook)
        if options.store:
            store(notebook, notebooks[name])
        print(f"{name}: ok", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
