"""Running notebooks with papermill, several at a time."""

import ast
import json
import logging
import os
import sys
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import jupytext
import papermill
import psutil
import zmq
from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpec
from jupyter_core.utils import run_sync
from nbclient.exceptions import DeadKernelError

from ..errors import SynergyError

LONGEST_SOCKET_FOLDER = 60  # a socket's whole path may have about 100 bytes
OWN_MODULES = f"__import__('importlib').import_module('{__package__}.stamps').own_modules()"  # in a kernel


class Kernel(KernelManager):
    """A kernel of this very Python, whatever a notebook names. It runs notebooks one after another, each
    in an empty namespace, so that imports are paid for once.
    """

    kernel_spec = KernelSpec(argv=[sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"])

    def __init__(self, root: Path, env: dict[str, str]) -> None:
        # A module beside the notebooks can be imported, as it can in JupyterLab.
        path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(root / "notebooks")]))
        self.root, self.env, self.stopped = root, os.environ | env | {"PYTHONPATH": path}, False
        self.clients: list[Any] = []
        too_long = os.name == "posix" and len(os.fsencode(tempfile.gettempdir())) > LONGEST_SOCKET_FOLDER
        self.sockets = tempfile.TemporaryDirectory(dir="/tmp" if too_long else None)
        # Sockets in a private folder: no port to race for, and none open to other users of the machine.
        transport = {"transport": "ipc", "ip": f"{self.sockets.name}/k"} if os.name == "posix" else {}
        # A context of the manager's own would close with its first kernel, and none could follow a failure.
        context: zmq.Context = zmq.Context.instance()
        super().__init__(client_class="jupyter_client.AsyncKernelClient", context=context, **transport)

    def client(self, **kwargs: Any) -> Any:
        self.clients.append(super().client(**kwargs))
        return self.clients[-1]

    def execute(self, source: str, output: Path, parameters: dict[str, str], echo: bool) -> list[str]:
        """Run a jupytext notebook and save it at `output`, even if it fails. `echo` passes on its stderr.

        Returns the files of the user's modules that the kernel has imported.
        """
        if self.stopped:
            raise KeyboardInterrupt
        if not self.has_kernel:
            self.start_kernel(cwd=self.root, env=self.env, extra_arguments=["--HistoryManager.enabled=False"])
        notebook = jupytext.reads(source, fmt="py:percent")
        notebook.metadata.pop("jupytext")  # or jupytext would look for the executed copy's twin
        output.parent.mkdir(exist_ok=True)
        try:
            papermill.execute_notebook(
                notebook,
                str(output).replace("{", "{{").replace("}", "}}"),
                parameters,
                kernel_name="python3",
                language="python",
                km=self,
                progress_bar=False,
                request_save_on_cell_execute=False,
                start_timeout=600,
                stderr_file=sys.stderr if echo else None,
            )
            reply = run_sync(self.clients[-1].execute_interactive)(
                "get_ipython().reset()", silent=True, user_expressions={"files": OWN_MODULES}
            )
            shown = reply["content"]["user_expressions"]["files"]["data"]["text/plain"]
            return json.loads(ast.literal_eval(shown))
        except papermill.PapermillExecutionError as error:
            self.end()
            named = "" if error.ename == SynergyError.__name__ else f"{error.ename}: "
            raise SynergyError(f"{named}{error.evalue}") from None
        except DeadKernelError:
            self.end()
            jupytext.write(notebook, output)
            raise SynergyError("Its kernel was killed, most likely for want of memory.") from None
        finally:
            while self.clients:
                self.clients.pop().stop_channels()

    def end(self) -> None:
        if self.has_kernel:
            self.shutdown_kernel(now=True)


def in_kernels(
    jobs: Sequence[Callable[[Kernel], None]], workers: int, root: Path, env: dict[str, str]
) -> None:
    """Give each job a kernel, `workers` at a time. No kernel outlives the call, even on Ctrl-C."""
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    waiting: SimpleQueue = SimpleQueue()
    for job in jobs:
        waiting.put(job)
    kernels = [Kernel(root, env) for _ in range(min(workers, len(jobs)))]

    def work(kernel: Kernel) -> None:
        try:
            with suppress(Empty):
                while True:
                    waiting.get_nowait()(kernel)
        finally:
            kernel.end()
            kernel.sockets.cleanup()

    with ThreadPoolExecutor(workers) as threads:
        try:
            list(threads.map(work, kernels))
        finally:
            for kernel in kernels:
                kernel.stopped = True
                if pid := getattr(kernel.provisioner, "pid", None) if kernel.has_kernel else None:
                    with suppress(psutil.NoSuchProcess):
                        psutil.Process(pid).kill()
