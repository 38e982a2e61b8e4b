import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pyarrow as pa
import pytest
import xarray as xr

from evostats.io import read
from evostats.io.recording import Recorder


def start(code, *arguments):
    code = "import sys, pickle; from evostats.io.recording import Recorder\n" + code
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", code, *map(str, arguments)], **pipes)


def filled(path, generations=4):
    run = Recorder("min", path).run(seed=1)
    for g in range(generations):
        run.record([g + 0.5, g + 1.5], [[g, 2], [3, 4]], evaluations=2 * g + 2)
    return run


def test_kill_9_loses_no_generation_whose_record_returned(tmp_path):
    code = """
import numpy as np
run = Recorder("min", sys.argv[1]).run(algorithm="GA")
for g in range(10**6):
    run.record(np.full(50, g), np.full((50, 40), g + 0.5), evaluations=50 * g + 50)
    print(g, flush=True)
"""
    with start(code, tmp_path) as process:
        returned = [process.stdout.readline() for _ in range(100)]
        process.kill()
        last = int((returned + process.stdout.readlines())[-1])
    assert process.returncode != 0
    log = read(tmp_path).squeeze()
    assert log.sizes["generation"] in (last + 1, last + 2)
    assert (log.fitness == log.generation).all()
    assert (log.genome == log.generation + 0.5).all()


def test_processes_record_into_one_store_at_once(tmp_path):
    code = """
rec = Recorder("max", sys.argv[1])
print(flush=True), input()
for seed in range(int(sys.argv[2]), 12, 2):
    named, unnamed = rec.run(algorithm="seeded", seed=seed), rec.run(algorithm="plain")
    for g in range(30):
        named.record([seed, g]), unnamed.record([seed, g])
"""
    with start(code, tmp_path, 0) as even, start(code, tmp_path, 1) as odd:
        for process in (even, odd):
            process.stdout.readline()
        for process in (even, odd):
            process.stdin.write(b"\n")
            process.stdin.flush()
    assert (even.returncode, odd.returncode) == (0, 0)
    log = read(tmp_path)
    assert log.fitness.attrs["sense"] == "max"
    assert (log.fitness.sel(individual=1) == np.arange(30)).all()
    seeds = log.fitness.sel(individual=0, generation=29)
    assert seeds.sel(algorithm="seeded").values.tolist() == list(range(12))
    assert sorted(seeds.sel(algorithm="plain").values) == list(range(12))


def test_a_recorder_in_memory_refuses_another_process():
    with start("pickle.load(sys.stdin.buffer).record([1.0])") as process:
        _, error = process.communicate(pickle.dumps(Recorder("min").run()))
    assert b"would be lost" in error


def test_a_recorder_in_memory_hands_out_no_run_after_a_fork(monkeypatch):
    rec = Recorder("min")
    monkeypatch.setattr("os.getpid", lambda: -1)
    with pytest.raises(ValueError, match="would be lost"):
        rec.run()


def test_a_stream_cut_at_any_byte_gives_its_whole_records(tmp_path):
    run = Recorder("min", tmp_path / "cut").run()
    sizes = []
    for g in range(3):
        run.record([g, 7])
        (file,) = (tmp_path / "cut").iterdir()
        sizes.append(file.stat().st_size)
    data = file.read_bytes()
    intact = tmp_path / "cut" / "other.0.run.arrows"
    intact.write_bytes(data)
    for cut in {*range(0, len(data), 23), *sizes, *(size - 1 for size in sizes)}:
        file.write_bytes(data[:cut])
        whole = sum(size <= cut for size in sizes)
        assert Recorder("min", tmp_path / "cut").to_dataset().fitness.count() == 2 * (3 + whole)


def test_damage_in_the_middle_is_not_taken_for_a_torn_tail(tmp_path):
    run = filled(tmp_path, 2)
    (file,) = tmp_path.iterdir()
    middle = file.stat().st_size
    for _ in range(3):
        run.record([1, 2], [[1, 2], [3, 4]], evaluations=9)
    data = file.read_bytes()
    file.write_bytes(data[:middle] + bytes(64) + data[middle + 64 :])
    with pytest.raises(ValueError, match="damaged after 2 records"):
        read(tmp_path)


def test_files_are_plain_arrow_streams(tmp_path):
    filled(tmp_path)
    (file,) = tmp_path.iterdir()
    table = pa.ipc.open_stream(file.read_bytes()).read_all()
    assert table["generation"].to_pylist() == [0, 0, 1, 1, 2, 2, 3, 3]


def test_memory_stays_flat(tmp_path):
    run, genome = filled(tmp_path), np.zeros((100, 50))
    tracemalloc.start()
    for _ in range(200):
        run.record(genome[:, 0], genome)
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < 3 * genome.nbytes


def test_a_checkpoint_resumes_its_run(tmp_path):
    run = filled(tmp_path, 2)
    checkpoint = pickle.dumps(run)
    run.record([90, 90])
    run.record([91, 91])
    pickle.loads(checkpoint).record([92, 92])
    pickle.loads(checkpoint).record([7, 8])
    assert read(tmp_path).fitness.sel(individual=0).values.tolist() == [[0.5, 1.5, 7]]


def test_two_copies_cannot_write_one_run(tmp_path):
    first, second = (Recorder("min", tmp_path).run(seed=1) for _ in range(2))
    first.record([1])
    with pytest.raises(ValueError, match="seed of its own"):
        second.record([2])
    assert read(tmp_path).fitness.item() == 1


def test_a_store_keeps_its_runs_and_its_sense(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    filled("runs [1].store")
    rec = Recorder("min", "runs [1].store")
    monkeypatch.chdir(tmp_path.parent)
    rec.run(seed=2).record([0.0])
    xr.testing.assert_identical(read(rec.path), rec.to_dataset())
    assert rec.to_dataset().seed.values.tolist() == [1, 2]
    with pytest.raises(ValueError, match="separate paths"):
        Recorder("max", rec.path)
    with pytest.raises(ValueError, match="sense of fitness is 'min'"):
        read(rec.path, sense="max")


def test_files_that_no_recorder_of_this_version_wrote_are_named(tmp_path):
    filled(tmp_path).finish()
    (status,) = tmp_path.glob("*.json")
    status.write_text("{")
    with pytest.raises(ValueError, match=r"status\.json is damaged"):
        read(tmp_path)
    status.unlink()
    (file,) = tmp_path.iterdir()
    file.write_bytes(file.read_bytes().replace(b'"version": 3', b'"version": 9'))
    with pytest.raises(ValueError, match="Upgrade evostats"):
        read(tmp_path)
    file.rename(tmp_path / "copy.run.arrows")
    with pytest.raises(ValueError, match="not named by a Recorder"):
        read(tmp_path)
