"""Chromium, driven through the pipe of its DevTools protocol, which needs no other package."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --remote-debugging-pipe --window-size=1100,1000"""
KEYS = {"Tab": 9, "Enter": 13, "Escape": 27, "PageUp": 33, "End": 35, "Home": 36}


class Browser:
    def __init__(self, process):
        self._process, self._session, self.events = process, {}, []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in "Page", "Runtime", "Log", "Network":
            self.call(f"{domain}.enable")

    def call(self, method, **params):
        request = {"id": 1, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        self._process.stdin.flush()
        return self._until(lambda message: "id" in message)["result"]

    def _until(self, wanted):
        while True:
            text = bytearray()
            while (byte := self._process.stdout.read(1)) not in b"\0":
                text += byte
            self.events.append(message := json.loads(text))
            if wanted(message):
                return message

    def open(self, path):
        self.call("Page.navigate", url=path.as_uri())
        while not self.value("location.protocol == 'file:' && document.readyState == 'complete'"):
            pass

    def value(self, script):
        return self.call("Runtime.evaluate", expression=script, returnByValue=True)["result"].get(
            "value"
        )

    def click(self, selector):
        box = self.value(f"document.querySelector('{selector}').getBoundingClientRect().toJSON()")
        place = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        for kind in "mousePressed", "mouseReleased":
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)

    def press(self, *keys):
        for key in keys:
            for kind in "keyDown", "keyUp":
                self.call(
                    "Input.dispatchKeyEvent", type=kind, key=key, windowsVirtualKeyCode=KEYS[key]
                )


@contextmanager
def chromium(profile):
    program = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
    if program is None or os.name != "posix":
        pytest.skip("The page is tested in Chromium, which is not on the PATH.")
    # It refuses to start as root with its sandbox on.
    flags = [*FLAGS.split(), f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)]
    # It takes requests on descriptor 3, and answers on 4.
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", program, *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield Browser(process)
        finally:
            process.terminate()
