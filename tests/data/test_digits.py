import gzip
import hashlib
import threading
from functools import cache, partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from digit_files import needs

from permbn.data import digits
from permbn.errors import InputError

CONTENTS = b"pixels" * 100
PACKED = gzip.compress(CONTENTS)


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A loopback server, the only source of a collection "toy" of two files."""
    (tmp_path / "served").mkdir()
    (tmp_path / "served/a.gz").write_bytes(PACKED)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    server = HTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}/"
    sums = tuple(f"md5:{hashlib.md5(each).hexdigest()}" for each in (PACKED, CONTENTS))
    monkeypatch.setattr(digits, "MIRRORS", {"toy": (address + "gone/", address)})
    monkeypatch.setattr(digits, "CHECKSUMS", {"toy": {"a.gz": sums, "b.gz": sums}})
    monkeypatch.setenv("PERMBN_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield server
    server.shutdown()
    server.server_close()


def test_a_file_is_downloaded_once_from_the_first_mirror_that_has_it(mirror, tmp_path):
    assert digits.read_verified("toy", "a.gz") == CONTENTS
    (tmp_path / "served/a.gz").unlink()
    assert digits.read_verified("toy", "a.gz") == CONTENTS


def test_a_wrong_download_is_not_kept(mirror, tmp_path):
    (tmp_path / "served/a.gz").write_bytes(gzip.compress(b"other"))
    with pytest.raises(InputError, match="wrong checksum"):
        digits.read_verified("toy", "a.gz")
    assert not list((tmp_path / "data/toy").iterdir())


def test_without_a_connection_the_message_says_what_to_put_where(mirror, tmp_path):
    # The server now hangs up on every request.
    mirror.verify_request = lambda *_: False
    with pytest.raises(InputError) as caught:
        digits.read_verified("toy", "a.gz")
    for part in ("a.gz, b.gz", str(tmp_path / "data/toy"), "http://127.0.0.1", "PERMBN_DATA"):
        assert part in str(caught.value)


@pytest.mark.parametrize(
    ("place", "contents"),
    [("toy/b.gz", PACKED), ("b.gz", gzip.compress(CONTENTS, 1)), ("b", CONTENTS)],
    ids=["subfolder", "flat and compressed again", "unpacked"],
)
def test_a_local_copy_is_used(mirror, tmp_path, place, contents):
    (tmp_path / "data/toy").mkdir(parents=True)
    (tmp_path / "data" / place).write_bytes(contents)
    assert digits.read_verified("toy", "b.gz") == CONTENTS


@pytest.mark.parametrize("contents", [gzip.compress(b"other"), PACKED[:-9], b"<html>"], ids=len)
def test_a_damaged_copy_is_refused_and_left_alone(mirror, tmp_path, contents):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/a.gz").write_bytes(contents)
    with pytest.raises(InputError, match=r"a\.gz is damaged"):
        digits.read_verified("toy", "a.gz")
    assert (tmp_path / "data/a.gz").read_bytes() == contents


def test_a_mistyped_set_gets_the_nearest_name():
    with pytest.raises(InputError, match="Did you mean 'mnist'"):
        digits.load_digit_set("minst")


def test_the_small_set_needs_no_files():
    train, test = digits.load_digit_set("digits")
    assert (train.pixels.shape, test.pixels.shape) == ((1200, 64), (597, 64))
    assert set(train.labels) == set(test.labels) == set(range(10))


@needs("usps")
def test_usps_is_upright_and_rightly_labelled():
    train, test = digits.load_digit_set("usps")
    assert np.bincount(train.labels).tolist() == [800] * 10
    assert np.bincount(test.labels).tolist() == [300] * 10
    zero, one, seven = (train.pixels[train.labels == d].mean(0).reshape(16, 16) for d in (0, 1, 7))
    assert zero[7:9, 7:9].mean() < one[7:9, 7:9].mean() / 4
    assert seven[1:3].mean() > 2 * seven[:, 1:3].mean()


@needs("mnist")
def test_mnist_pixels_come_from_each_2x2_block(monkeypatch):
    monkeypatch.setattr(digits, "read_verified", cache(digits.read_verified))
    raw = digits.read_verified("mnist", "t10k-images-idx3-ubyte.gz")
    first = np.frombuffer(raw, np.uint8, 784, offset=16).reshape(28, 28).astype(float)
    corners = [first[row::2, column::2].ravel() for row in (0, 1) for column in (0, 1)]
    train, test = digits.load_digit_set("mnist")
    assert (train.pixels.shape, test.labels[:4].tolist()) == ((60000, 196), [7, 2, 1, 0])
    assert (test.pixels[0] == corners[-1]).all()
    assert (digits.load_digit_set("mnist-means")[1].pixels[0] == sum(corners) / 4).all()
