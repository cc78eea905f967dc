"""The same samples as tar files and as Parquet, written by other programs than ours."""

import io
import json
import tarfile
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet


def tar_bytes(members, format=tarfile.PAX_FORMAT, mode="w"):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode=mode, format=format) as archive:
        for name, data in members.items() if isinstance(members, dict) else members:
            info, data = tarfile.TarInfo(name), data.encode() if isinstance(data, str) else data
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return stream.getvalue()


def write_tar(path, members, **options):
    path.write_bytes(tar_bytes(members, **options))
    return path


def members_of(folder, start=0, stop=None):
    """A folder source's samples, each with a .cls member."""
    for index in range(len(folder))[start:stop]:
        path = Path(folder.paths[index])
        yield f"{index:05}{path.suffix}", path.read_bytes()
        yield f"{index:05}.cls", str(folder.labels[index])


def write_shards(root, folder, each=25):
    root.mkdir(exist_ok=True)
    for number, start in enumerate(range(0, len(folder), each)):
        write_tar(root / f"part-{number:02}.tar", members_of(folder, start, start + each))
    return root


def write_parquet(path, files, labels, classes=None, feature=None, **options):
    """In Hugging Face's layout. Each of `files` is bytes, a path or None."""
    cells = [file and {"bytes" if isinstance(file, bytes) else "path": file} for file in files]
    table = pa.table({"file": pa.array(cells, pa.struct({"bytes": pa.binary(), "path": pa.string()})), "label": labels})
    features = {"file": feature or {"_type": "Image"}, "label": {"_type": "ClassLabel", "names": classes}}
    if classes:
        table = table.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})})
    parquet.write_table(table, path, **{"row_group_size": 16} | options)
    return path


def write_tables(root, folder, each=25, **options):
    root.mkdir(exist_ok=True)
    for number, start in enumerate(range(0, len(folder), each)):
        files = [Path(path).read_bytes() for path in folder.paths[start : start + each]]
        write_parquet(root / f"part-{number}.parquet", files, folder.labels[start:][:each], folder.classes, **options)
    return root
