"""Building our C++."""

from pathlib import Path

from pelican_lib import native

COUNTER = """
#include "vectors.hpp"

inline int next() {
  thread_local int calls = 0;
  return ++calls;
}

EXPORTED int count() { return next(); }
"""


def test_two_builds_in_one_process_share_no_variable(tmp_path):
    source = tmp_path / "counter.cpp"
    source.write_text(COUNTER)
    first, second = (native.build(source, f"-I{Path(native.__file__).parent}") for _ in range(2))
    assert [first.count(), first.count(), second.count(), first.count()] == [1, 2, 1, 3]
