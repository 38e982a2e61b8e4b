"""Several attempts at one run, and several copies of one attempt."""

import multiprocessing
import os
import pickle
import shutil
import signal
import warnings

import numpy as np
import pytest

from evostats.io import read
from evostats.io.recording import Recorder, streams
from evostats.io.recording.errors import ConflictError

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


def curve(path):
    return read(path).fitness.values.ravel().tolist()


def begun(path, *values, **options):
    run = Recorder("min", path).run(seed=1, **options)
    for value in values:
        run.record(value)
    return run


class Child:
    """A forked process that runs a generator function, a step at a time."""

    def __init__(self, steps):
        self._pipe, theirs = multiprocessing.Pipe()

        def serve():
            theirs.recv()
            for result in steps():
                theirs.send(result)
                theirs.recv()

        self._process = multiprocessing.get_context("fork").Process(target=serve, daemon=True)
        self._process.start()
        theirs.close()

    def begin_step(self):
        self._pipe.send(None)

    def result(self):
        return self._pipe.recv()

    def step(self):
        self.begin_step()
        return self.result()

    def kill(self):
        os.kill(self._process.pid, signal.SIGKILL)
        self._process.join()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self._process.is_alive():
            self.kill()


def is_acknowledged(run, value):
    try:
        run.record(value)
    except ConflictError:
        return False
    return True


@pytest.mark.parametrize("extras", [{}, {"sigma": 1}])
def test_a_first_attempt_that_still_writes_never_mixes_with_the_second(tmp_path, extras):
    def first():
        run = begun(tmp_path, -1, -2)
        yield
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            run.record(-3, **extras)
            run.finish(seconds=1)
        yield [str(warning.message) for warning in caught]

    with Child(first) as child:
        child.step()
        run = begun(tmp_path, 9, 8, replace=True)
        (warning,) = child.step()
        run.record(7)
    assert "no longer recorded" in warning
    assert curve(tmp_path) == [9, 8, 7]
    assert not {"finished", "seconds", "sigma"} & set(read(tmp_path).variables)


def test_the_later_attempt_wins_even_if_the_earlier_records_first(recorder):
    rec = recorder()
    first, second = rec.run(seed=1), rec.run(seed=1, replace=True)
    with pytest.warns(UserWarning, match="replace=True"):
        first.record(1)
    second.record(2)
    assert rec.to_dataset().fitness.item() == 2


def test_a_store_that_was_deleted_and_begun_again_takes_no_old_writer(tmp_path):
    old = begun(tmp_path / "store", 1)
    shutil.rmtree(tmp_path / "store")
    begun(tmp_path / "store", 2)
    assert not is_acknowledged(old, 3)
    assert curve(tmp_path / "store") == [2]


@pytest.mark.parametrize("tasks_per_worker", [None, 1])
def test_pool_workers_lose_no_acknowledged_record(tmp_path, tasks_per_worker):
    run = begun(tmp_path, 9)
    with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=tasks_per_worker) as pool:
        assert [pool.apply(is_acknowledged, (run, x)) for x in (1, 2, 3)] == [True, False, False]
    assert not is_acknowledged(run, 4)
    assert curve(tmp_path) == [9, 1]


def test_workers_on_other_hosts_lose_no_acknowledged_record(tmp_path, monkeypatch):
    run = begun(tmp_path, 9)
    tasks = [pickle.dumps(run) for _ in range(2)]
    monkeypatch.setattr("socket.gethostname", lambda: "another")
    assert [is_acknowledged(pickle.loads(task), 1) for task in tasks] == [True, False]


def advanced(run, value):
    run.record(value)
    return run


def test_a_run_can_pass_from_process_to_process(tmp_path):
    with multiprocessing.get_context("fork").Pool(2) as pool, begun(tmp_path, 9) as first:
        run = first
        for value in (8, 7, 6):
            run = pool.apply(advanced, (run, value))
        run.record(5)
    assert curve(tmp_path) == [9, 8, 7, 6, 5]
    assert read(tmp_path).finished.item()


@pytest.mark.parametrize("before", [[], [0.5]])
def test_forks_that_race_keep_exactly_what_was_acknowledged(tmp_path, before):
    for trial in range(8):
        path = tmp_path / str(trial)
        run = begun(path, *before)

        def race(run=run):
            values = [os.getpid() * 100 + i for i in range(20)]
            yield [value for value in values if is_acknowledged(run, value)]

        with Child(race) as one, Child(race) as other:
            one.begin_step(), other.begin_step()
            acknowledged = next(race()) + one.result() + other.result()
        if before + acknowledged:
            assert curve(path) == before + acknowledged


def test_a_record_between_a_newcomers_look_and_its_claim_is_kept(tmp_path, monkeypatch):
    run = begun(tmp_path, 9)
    copy, claim = pickle.loads(pickle.dumps(run)), streams.claim
    monkeypatch.setattr(streams, "claim", lambda *args: run.record(8) or claim(*args))
    assert not is_acknowledged(copy, 1)
    monkeypatch.undo()
    run.record(7)
    assert curve(tmp_path) == [9, 8, 7]


def test_a_record_that_is_written_as_the_turn_passes_is_refused(tmp_path, monkeypatch):
    run = begun(tmp_path, 9)
    copy, write = pickle.loads(pickle.dumps(run)), os.write

    def late_write(*args):
        monkeypatch.undo()
        copy.record(1)
        return write(*args)

    monkeypatch.setattr(os, "write", late_write)
    assert not is_acknowledged(run, 8)
    assert curve(tmp_path) == [9, 1]


@pytest.mark.parametrize("is_killed", [True, False])
def test_a_checkpoint_resumes_once_its_process_is_dead_or_at_the_users_word(tmp_path, is_killed):
    def job():
        run = begun(tmp_path, 9)
        checkpoint = pickle.dumps(run)
        run.record(-1), run.record(-2, sigma=1)
        yield checkpoint
        yield is_acknowledged(run, -3)

    with Child(job) as child:
        resumed = pickle.loads(child.step())
        if is_killed:
            child.kill()
        else:
            with pytest.raises(ValueError, match=r"resume\(\)"):
                resumed.record(8)
            assert curve(tmp_path) == [9, -1, -2]
            resumed.resume()
        resumed.record(8)
        assert is_killed or not child.step()
    resumed.record(7)
    resumed.finish()
    assert curve(tmp_path) == [9, 8, 7]


def test_a_checkpoint_whose_records_were_replaced_is_refused(tmp_path):
    run = begun(tmp_path, 9)
    early = pickle.dumps(run)
    run.record(-1)
    late = pickle.dumps(run)
    advanced(pickle.loads(early), 8).record(7)
    with pytest.raises(ValueError, match="resumed from an earlier checkpoint"):
        pickle.loads(late).record(-2)
    assert curve(tmp_path) == [9, 8, 7]
    begun(tmp_path, 5, 4, replace=True)
    with pytest.raises(ValueError, match="begun again"):
        pickle.loads(early).resume()
    assert curve(tmp_path) == [5, 4]


def test_the_loser_of_two_beginnings_leaves_the_status_alone(tmp_path):
    winner, loser = begun(tmp_path), begun(tmp_path)
    winner.record(1)
    with pytest.raises(ValueError, match="seed of its own"), loser:
        loser.record(2)
    assert "finished" not in read(tmp_path).coords


def test_a_copy_that_goes_on_after_the_end_takes_it_back(tmp_path):
    run = begun(tmp_path, 9)
    copy = advanced(pickle.loads(pickle.dumps(run)), 8)
    run.finish()
    copy.record(7)
    assert curve(tmp_path) == [9, 8, 7]
    assert "finished" not in read(tmp_path).coords


def test_a_refused_adapter_raises_and_can_resume(tmp_path):
    adapter = begun(tmp_path).adapter("min")
    adapter.record([9])
    one, other = (pickle.loads(pickle.dumps(adapter)) for _ in range(2))
    one.record([1])
    with pytest.raises(ConflictError):
        other.record([2])
    other.resume()
    other.record([2])
    assert curve(tmp_path) == [9, 2]


def test_attempts_that_are_killed_at_any_moment_leave_one_attempt(tmp_path):
    begun(tmp_path, 0)

    def attempts():
        yield
        for attempt in range(1, 10**6):
            with begun(tmp_path, replace=True) as run:
                for generation in range(4):
                    run.record(10 * attempt + generation, **{f"x{generation // 2}": 1})

    for reads in np.random.default_rng(0).integers(1, 4, 6):
        with Child(attempts) as child:
            child.step(), child.begin_step()
            logs = [read(tmp_path) for _ in range(reads)]
        for log in [*logs, read(tmp_path)]:
            values = log.fitness.values.ravel()
            assert values[0] % 10 == 0
            assert (values == values[0] + np.arange(len(values))).all()
            assert len(values) == 4 or not log.coords.get("finished", False)
