"""One run of an optimiser, and the ways to record it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, Self

from evostats.io.recording.adapters import cma, deap, niapy, optuna, pygad, pymoo, scipy
from evostats.io.recording.adapters.adapter import Adapter
from evostats.io.recording.adapters.objective import Batch, Objective
from evostats.io.recording.descent import descent_and_extras
from evostats.io.recording.memory import Memory
from evostats.io.recording.streams import Streams
from evostats.io.recording.writer import Writer


class RecordedRun:
    """A run that `Recorder.run` began.

    In a ``with`` statement the run is ``finished`` if the block ends normally, and not if an
    exception leaves it or the process is killed.

    Every adapter checks the library's sense against the recorder's. Where the optimiser was
    given the negative of the objective, ``negated=True`` records the objective itself.

    Examples
    --------
    >>> import evostats
    >>> from scipy.optimize import differential_evolution, rosen
    >>> rec = evostats.Recorder(sense="min")
    >>> callback = rec.run(algorithm="DE").scipy()
    >>> result = differential_evolution(rosen, [(0, 2)] * 2, maxiter=9, callback=callback, rng=1)
    >>> callback.finish(result)
    >>> bool(rec.to_dataset().fitness.min() == result.fun)
    True
    """

    def __init__(self, sink: Memory | Streams) -> None:
        self._writer = Writer(sink)
        self._costs: list[float | None] = []

    def __enter__(self) -> Self:
        self._writer.promised = True
        if self._writer.generation >= 0:
            self._writer.cut_short()
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self._writer.promised = False
        # A copy in a worker may have recorded the run, so only the sink knows whether it began.
        if not self._writer.sink.has_records():
            return
        if error_type is None:
            self._writer.finish({})
        else:
            self._writer.cut_short()

    def finish(self, **values: float | str | None) -> None:
        """State that the run reached its end. A further record takes that back, with the values.

        A run on disk is synced to the device before this returns.

        Parameters
        ----------
        **values
            Variables with one value for the whole run, such as ``seconds=12.5``. One that is also
            recorded for each generation is kept as ``final_seconds``.

        Examples
        --------
        >>> import evostats
        >>> rec = evostats.Recorder(sense="min")
        >>> run = rec.run(seed=1)
        >>> run.record([5.0, 2.0])
        >>> run.finish(seconds=12.5)
        >>> log = rec.to_dataset()
        >>> log.finished.values, log.seconds.values
        (array([ True]), array([12.5]))
        """
        if not self._writer.sink.has_records():
            raise ValueError("This run has no record. Call run.record before run.finish.")
        self._writer.finish(values)

    def resume(self) -> None:
        """Declare this copy of the run a checkpoint, from which the run goes on.

        Its next record discards what other copies recorded since it was saved, and they are
        refused from then on. This is needed only while the process that saved the checkpoint, or
        one that recorded after it, is alive: the copy could then be one of a pool's.

        Examples
        --------
        >>> import evostats, pickle, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     run = evostats.Recorder(sense="min", path=folder).run(seed=1)
        ...     run.record(5.0)
        ...     checkpoint = pickle.dumps(run)
        ...     run.record(9.0)
        ...     run = pickle.loads(checkpoint)
        ...     run.resume()
        ...     run.record(4.0)
        ...     evostats.read(folder).fitness.values
        array([[5., 4.]])
        """
        self._writer.resume()

    def record(
        self,
        fitness: Any,
        genome: Any = None,
        *,
        evaluations: float | None = None,
        ids: Any = None,
        parents: Any = None,
        operator: Any = None,
        **extras: Any,
    ) -> None:
        """Record the next generation. All arrays are copied.

        Parameters
        ----------
        fitness : array_like
            One value for each individual, or a lone value for the generation's best. Several
            objectives add a last axis. Populations may change in size.
        genome : array_like or mapping, optional
            A row of genes or a string for each individual, or a mapping from the name of each gene
            to its values. A row that is shorter than others ends in NaN. Bit strings and strings of
            equal length give a gene for each character, and a program's text is one gene.
        evaluations : int, optional
            Fitness evaluations since the run began. Comparisons at equal cost need it.
        ids : array_like, optional
            A number or a text for each individual, new at its birth and kept while it survives.
        parents : sequence, optional
            A list of ids for each individual, which is empty for a founder. The parent that it
            starts from comes first. A survivor may repeat its parents, or name none.
        operator : str or sequence of str, optional
            What made each individual, such as ``"mutation"``.
        **extras
            Other variables: one value, such as ``sigma=0.3``, or a value or a row for each
            individual. A row lies along the dimension ``NAME_axis``.

        Examples
        --------
        >>> import evostats
        >>> rec = evostats.Recorder(sense="min")
        >>> run = rec.run(seed=1)
        >>> run.record([5.0, 2.0], ids=[0, 1])
        >>> run.record([1.0, 2.0], ids=[2, 1], parents=[[0, 1], []], operator="crossover")
        >>> rec.to_dataset().evo.operators().gain.values
        array([[1.]])
        """
        if evaluations is not None and self._costs == [evaluations] * 2:
            raise ValueError(
                f"evaluations is the run's total so far, but it was {evaluations} in each of the "
                "first three generations. Sum the costs of all generations."
            )
        descent, extras = descent_and_extras(ids, parents, operator, extras)
        self._writer.write(fitness, genome, evaluations, extras, descent=descent)
        if len(self._costs) < 3:
            self._costs.append(evaluations)

    def wrap(
        self,
        objective: Callable[..., Any],
        batch: Batch = False,
        *,
        violation: Callable[..., Any] | None = None,
    ) -> Callable[..., Any]:
        """Return the objective, recorded and counted, for any optimiser in any library.

        Each call that returns is a generation. Its first array is the genome.

        Parameters
        ----------
        objective : callable
            Returns a value in the recorder's sense, one for each objective, or a value and its
            gradient. For an optimiser of the other sense, negate what the wrapped function returns.
        batch : bool or {"rows", "columns"}, default False
            Whether a call evaluates many points. With True the shapes tell which way they lie.
        violation : callable, optional
            Takes the same arguments, and returns the values of the constraints, which are met
            up to 0. Without it, every point that is evaluated counts as feasible.

        Returns
        -------
        callable
            Takes and returns what `objective` does.

        Examples
        --------
        >>> import evostats
        >>> from scipy.optimize import minimize, rosen
        >>> rec = evostats.Recorder(sense="min")
        >>> with rec.run(algorithm="Nelder-Mead") as run:
        ...     result = minimize(run.wrap(rosen), [0, 0], method="Nelder-Mead")
        >>> bool(rec.to_dataset().evaluations.max() == result.nfev)
        True
        """
        return Objective(self._writer, objective, batch, violation)

    def adapter(
        self,
        sense: Literal["min", "max"] | Sequence[Literal["min", "max"]],
        *,
        negated: bool = False,
    ) -> Adapter:
        """Return the base for a callback of your own, for a library that has no adapter here.

        Parameters
        ----------
        sense : {"min", "max"}, or a sequence with one per objective
            The library's sense, which is checked against the recorder's.
        negated : bool, default False
            Whether the optimiser sees the negative of the objective.

        Returns
        -------
        Adapter
            Call its ``record`` after each generation, and its ``finish`` at the optimiser's end.

        Examples
        --------
        >>> import evostats
        >>> rec = evostats.Recorder(sense="max")
        >>> adapter = rec.run().adapter("min", negated=True)
        >>> adapter.record([-5.0, -2.0], evaluations=2)
        >>> rec.to_dataset().fitness.values
        array([[[5., 2.]]])
        """
        return Adapter(self._writer, negated, sense)

    def deap(
        self,
        stats: Any = None,
        *,
        toolbox: Any = None,
        lineage: bool | Sequence[str] = False,
        cases: bool = False,
        extras: Mapping[str, Callable[[Any], Any]] | None = None,
        negated: bool = False,
    ) -> deap.Stats:
        """Return a ``stats=`` for DEAP's algorithms. Own loops call its ``compile(population)``.

        Parameters
        ----------
        stats : deap.tools.Statistics or MultiStatistics, optional
            Statistics that the logbook should go on getting.
        toolbox : deap.base.Toolbox, optional
            Its ``map`` is wrapped to count evaluations, which DEAP does not show to ``stats``.
        lineage : bool or sequence of str, default False
            Record ids, parents and operators, by wrapping the toolbox's ``mate`` and ``mutate``, or
            its operators of these names. Offspring that selection drops at once are then recorded
            too, and marked as ``dropped``.
        cases : bool, default False
            Whether the fitness holds an error for each case, as lexicase selection needs. Their
            mean is then the fitness, and they are kept as ``errors``.
        extras : mapping, optional
            Names, and functions that give an individual's value, such as its test error.
        negated : bool, default False
            Whether the optimiser sees the negative of the objective.
        """
        return deap.Stats(self._writer, negated, stats, toolbox, lineage, cases, extras or {})

    def pymoo(self, *, negated: bool = False) -> pymoo.Callback:
        """Return a ``callback=`` for pymoo's ``minimize``."""
        return pymoo.Callback(self._writer, negated, "min")

    def cma(self, *, negated: bool = False) -> cma.Callback:
        """Return a ``callback=`` for pycma. Own loops call it with the strategy after ``tell``."""
        return cma.Callback(self._writer, negated, "min")

    def niapy(self, task: Any = None, *, negated: bool = False) -> niapy.Callback:
        """Return an entry for NiaPy's ``callbacks=[...]``. Only `task` knows the evaluations."""
        return niapy.Callback(self._writer, negated, task)

    def pygad(self, *, negated: bool = False) -> dict[str, Any]:
        """Return PyGAD's ``on_fitness`` and ``on_generation``: ``pygad.GA(..., **run.pygad())``."""
        hooks = pygad.Hooks(self._writer, negated, "max")
        return {"on_fitness": hooks.on_fitness, "on_generation": hooks.on_generation}

    def scipy(self, *, negated: bool = False) -> scipy.Callback:
        """Return a ``callback=`` for SciPy's ``differential_evolution`` or ``minimize``.

        SciPy does not call back after its final polish. The callback's ``finish(result)`` adds it.
        Most local methods do not show their cost, which `wrap` counts.
        """
        return scipy.Callback(self._writer, negated)

    def optuna(self, *, negated: bool = False) -> optuna.Callback:
        """Return an entry for ``callbacks=[...]`` of Optuna's ``study.optimize``."""
        return optuna.Callback(self._writer, negated)
