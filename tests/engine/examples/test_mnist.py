import gzip
import hashlib
import struct
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from asymmetry.engine.api import CancelToken, InputError, load_experiment
from asymmetry.engine.core.cancel import Cancelled
from asymmetry.engine.core.files import home
from asymmetry.engine.examples import mnist
from asymmetry.engine.runs.sources import dataset_of

EXAMPLE = load_experiment("example:mnist34-none")


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves a made-up MNIST on this machine, in which every digit is an L."""
    (folder := tmp_path / "served").mkdir()
    images = np.zeros((400, 28, 28), np.uint8)
    images[:, 2:10, 3] = images[:, 9, 3:7] = 200
    for name in list(mnist.MD5):
        array = images if "images" in name else (np.arange(400) % 5).astype(np.uint8)
        content = struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.tobytes()
        (folder / f"{name}.gz").write_bytes(gzip.compress(content))
        monkeypatch.setitem(mnist.MD5, name, hashlib.md5(content).hexdigest())
        served_md5 = hashlib.md5((folder / f"{name}.gz").read_bytes()).hexdigest()
        monkeypatch.setitem(mnist.DOWNLOAD_MD5, name, served_md5)

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            served.requests.append(self.path)
            served.on_request()
            super().do_GET()

        def log_message(self, *_):
            pass

    served = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder))
    served.folder, served.requests, served.on_request = folder, [], lambda: None
    threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setattr(mnist, "ADDRESS", f"http://127.0.0.1:{served.server_port}/")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield served
    served.shutdown()
    served.server_close()


def downloaded():
    return sorted(path.name for path in (home() / "data" / "mnist").iterdir())


def test_it_is_downloaded_once(server):
    first, second = dataset_of(EXAMPLE), dataset_of(EXAMPLE)
    assert len(server.requests) == 4 and downloaded() == sorted(f"{name}.gz" for name in mnist.MD5)
    assert len(first.train) == 160 and np.array_equal(first.test.x, second.test.x)


def test_a_local_copy_comes_before_any_download(server, monkeypatch):
    server.folder.rename(server.folder.with_name("mnist"))
    monkeypatch.setenv("ASYMMETRY_DATA", str(server.folder.parent))
    assert len(dataset_of(EXAMPLE).train) == 160
    assert server.requests == []


def test_a_wrong_download_is_not_kept(server):
    (server.folder / "train-images-idx3-ubyte.gz").write_bytes(gzip.compress(b"a login page"))
    with pytest.raises(InputError, match="wrong checksum"):
        dataset_of(EXAMPLE)
    assert downloaded() == []


def test_a_damaged_copy_is_named(server, monkeypatch):
    (server.folder / "t10k-labels-idx1-ubyte.gz").write_bytes(b"\x1f\x8b cut")
    monkeypatch.setenv("ASYMMETRY_DATA", str(server.folder))
    with pytest.raises(InputError, match=r"t10k-labels-idx1-ubyte\.gz is damaged"):
        dataset_of(EXAMPLE)


def test_with_no_network_it_says_where_to_put_the_files(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(InputError) as raised:
        dataset_of(EXAMPLE)
    for words in (str(home() / "data" / "mnist"), "ASYMMETRY_DATA", "t10k-labels-idx1-ubyte.gz"):
        assert words in str(raised.value)


def test_stop_does_not_wait_for_a_silent_server(server):
    cancel, answer = CancelToken(), threading.Event()
    server.on_request = lambda: (cancel.cancel(), answer.wait(10))
    with pytest.raises(Cancelled):
        dataset_of(EXAMPLE, cancel=cancel)
    assert not any(name.endswith(".gz") for name in downloaded())
    answer.set()


@pytest.mark.parametrize(
    ("name", "classes", "train_poses", "test_poses"),
    [("none", 2, 1, 3 * 2), ("colour", 6, 3, 3 * 3), ("pose", 16, 8, 8 * 2), ("all", 48, 24, 24)],
)
def test_the_protocol(server, name, classes, train_poses, test_poses):
    dataset = dataset_of(load_experiment(f"example:mnist34-{name}"))
    train, test = ({image.tobytes() for image in part.x} for part in (dataset.train, dataset.test))
    assert (len(dataset.schema.classes), len(train), len(test)) == (classes, train_poses, test_poses)
    assert name == "all" or not train & test
    for label in set(dataset.train.y):
        assert len(np.unique(dataset.train.x[dataset.train.y == label], axis=0)) == 1


def test_the_real_files_pass_the_check(server, shared_data, monkeypatch):
    address = mnist.ADDRESS
    monkeypatch.undo()
    monkeypatch.setattr(mnist, "ADDRESS", address)
    monkeypatch.setenv("ASYMMETRY_DATA", str(shared_data))
    dataset = dataset_of(EXAMPLE)
    assert (len(dataset.train), len(dataset.test)) == (11_973, 1_992)
