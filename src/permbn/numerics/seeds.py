"""A seed is a hash of the root seed and of its purpose."""

import hashlib
import json


def derive_seed(*purpose: object) -> int:
    """A 64-bit seed from JSON values: the same in every process, on every machine."""
    text = json.dumps(purpose, sort_keys=True)
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), "little")
