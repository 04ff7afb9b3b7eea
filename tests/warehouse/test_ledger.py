import shutil

import pyarrow as pa
import pytest

from aki_dag.errors import AkiError
from aki_dag.warehouse.ledger import Ledger


@pytest.fixture
def ledger(tmp_path):
    ledger = Ledger(tmp_path / "batches", tmp_path / "seals")
    for number in range(3):
        rows = pa.table({"n": [number]})
        ledger.append([rows], rows.schema)
    return ledger


def test_batches_read_back_in_order_and_nothing_adds_no_batch(ledger):
    assert ledger.append([], pa.schema({"n": pa.int64()})) == 0
    assert len(ledger.batches()) == 3
    assert ledger.read()["n"].to_pylist() == [0, 1, 2]


@pytest.mark.parametrize("position", [0, 2])
def test_a_lost_batch_is_noticed_even_if_it_is_the_last(ledger, position):
    ledger.batches()[position].unlink()
    with pytest.raises(AkiError, match=f"Batch {position + 1} .* missing"):
        ledger.read()


def test_a_lost_folder_is_noticed(ledger):
    shutil.rmtree(ledger.folder)
    with pytest.raises(AkiError, match=r"Batch 1 .* missing"):
        ledger.read()


def test_a_failed_append_leaves_no_trace(ledger):
    def pieces():
        yield pa.table({"n": [7]})
        raise OSError("No space left on device")

    before = sorted(ledger.folder.iterdir())
    with pytest.raises(OSError, match="No space"):
        ledger.append(pieces(), pa.schema({"n": pa.int64()}))
    assert sorted(ledger.folder.iterdir()) == before
