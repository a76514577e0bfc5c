"""Every random number has an address."""

import hashlib
import json


def derive_seed(*address: object) -> int:
    """A 64-bit seed from JSON values: the same in every process, on every machine."""
    text = json.dumps(address, sort_keys=True)
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), "little")
