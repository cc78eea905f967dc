"""Finished trainings in a folder, one small JSON file each."""

import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any
from uuid import uuid4

# It is part of each file's name. Raise it when the files or the child models change.
VERSION = 1


def remembered(folder: str | os.PathLike[str], identity: Any, work: Callable[[], Any]) -> Any:
    """The result of `work`, which is done only if the folder has none for `identity`. Both are plain JSON values."""
    digest = hashlib.blake2b(json.dumps(identity, sort_keys=True).encode(), digest_size=12).hexdigest()
    path = Path(folder) / f"v{VERSION}-{digest}.json"
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):  # a file that a crash has cut short is made again
        path.parent.mkdir(parents=True, exist_ok=True)
    result, draft = work(), path.with_suffix(f".{uuid4().hex}.part")
    draft.write_text(json.dumps(result))
    draft.replace(path)
    return result
