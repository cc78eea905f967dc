"""SeaweedFS as an S3 server that listens only on loopback, and talks to nobody else."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

PROGRAM = shutil.which("weed", path=os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()]))
_PORTS = [f"-{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]


class ObjectStore:
    def __init__(self, folder):
        self._folder = folder
        with ExitStack() as stack:
            self._ports = [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in _PORTS]
        user = {"name": "test", "credentials": [{"accessKey": "test", "secretKey": "dummy"}], "actions": ["Admin"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [user]}))
        self.options = {
            "key": "test",
            "secret": "dummy",
            "endpoint_url": f"http://127.0.0.1:{self._ports[0]}",
            "client_kwargs": {"region_name": "us-east-1"},
            # The retries under test are ours.
            "config_kwargs": {"proxies": {}, "retries": {"total_max_attempts": 1}},
        }

    def isolate(self, patch):
        """The client must not look for other credentials or settings."""
        for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
            patch.delenv(name)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
            patch.setenv(name, str(self._folder / "none"))

    def start(self):
        command = [
            *(PROGRAM, "-logtostderr", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"),
            *("-s3", "-s3.config=s3.json", "-s3.ip.bind=127.0.0.1", "-s3.port.iceberg=0", "-s3.iam=false"),
            *("-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock", "-master.telemetry=false"),
            *("-master.electionTimeout=200ms", "-master.heartbeatInterval=50ms", "-master.volumeSizeLimitMB=16"),
            *("-volume.max=100", "-volume.minFreeSpace=0"),
            *(f"{flag}={port}" for flag, port in zip(_PORTS, self._ports, strict=True)),
        ]
        with (self._folder / "log").open("ab") as log:
            environment = {"HOME": str(self._folder), "TMPDIR": str(self._folder), "AWS_EC2_METADATA_DISABLED": "true"}
            self._process = subprocess.Popen(command, cwd=self._folder, env=environment, stdout=log, stderr=log)

    def upload(self, folder, bucket):
        """As soon as the server takes it."""
        import s3fs

        system, deadline = s3fs.S3FileSystem(**self.options), time.monotonic() + 120
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError):
                socket.create_connection(("127.0.0.1", self._ports[0])).close()
                system.makedirs(bucket, exist_ok=True)
                for path in folder.iterdir():
                    system.pipe_file(f"{bucket}/{path.name}", path.read_bytes())
                return
            time.sleep(0.2)
        raise RuntimeError(f"SeaweedFS did not start: {(self._folder / 'log').read_text()[-2000:]}")

    def kill(self):
        self._process.kill()
        self._process.wait()
        for port in self._ports:  # no option moves these
            for leftover in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                leftover.unlink()
