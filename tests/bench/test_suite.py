import pandas as pd
import pytest

from pelican_lib.bench import suite
from pelican_lib.bench.result import Measurement, middle_round
from pelican_lib.errors import PelicanError
from pelican_lib.records import load_record


def measured(ours, peer):
    methods = pd.DataFrame({"method": ["peer", "ours"], "cpu_seconds": [peer, ours]})
    return Measurement(ours, peer, "peer", "CPU s", "work", tables={"methods": methods})


def test_the_record_is_the_median_round_with_the_range_of_all(monkeypatch, tmp_path):
    rounds = iter([measured(1.0, 9.0), measured(4.0, 8.0), measured(2.0, 6.0)])
    monkeypatch.setattr("pelican_lib.bench.corpus.measure", lambda: next(rounds))
    [row] = suite.run("corpus", tmp_path, rounds=3)
    assert (row["ours"], row["peer"], row["ratio"]) == (2, 6, 3)
    record = load_record(tmp_path / "bench-corpus")
    assert record.command == "pelican bench corpus --rounds 3"
    assert record["repeats"]["ratio"].tolist() == [9, 2, 3]
    assert record["methods"].to_numpy().tolist() == [["peer", 6, 6, 9], ["ours", 2, 1, 4]]


def test_of_two_middle_rounds_we_take_the_worse():
    assert middle_round([measured(1, 3), measured(1, 2)]).peer == 2


def test_no_rounds_are_refused():
    with pytest.raises(PelicanError, match="at least one round"):
        suite.run("corpus", rounds=0)
