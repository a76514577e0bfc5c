"""Only until its last user imports from `permbn.data.dataset`."""

from permbn.data.dataset import encode_all as encode_all
