"""Reading tables, and storing logs."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import xarray as xr

from evostats.io import from_dataframe, inspect, read, save, to_dataframe
from tests.benchmarks.harness import Case

KEYS = ["algorithm", "run", "generation", "individual"]


def long_table(runs, generations, individuals):
    levels = [["CMA", "DE", "GA", "PSO"], range(runs), range(generations), range(individuals)]
    frame = pd.MultiIndex.from_product(levels, names=KEYS).to_frame(index=False)
    return frame.assign(fitness=np.random.default_rng(0).lognormal(size=len(frame)))


def same_fitness(ours, peer):
    np.testing.assert_allclose(ours.fitness, peer.fitness.transpose(*ours.fitness.dims), rtol=1e-12)


def file_case(path, size, parser, goal=2.0):
    return Case(
        "read",
        size,
        f"pandas.{parser.__name__} + set_index + to_xarray",
        lambda: read(path, sense="min"),
        lambda: parser(path).set_index(KEYS).to_xarray(),
        same_fitness,
        goal,
    )


def read_json(path):
    return pd.read_json(path, lines=True, precise_float=True)


def glue(folder):
    frames = [
        pd.read_csv(path).assign(algorithm=path.parent.name, run=int(path.stem[4:]))
        for path in folder.glob("*/run_*.csv")
    ]
    return pd.concat(frames).set_index(KEYS[:3]).to_xarray()


def cases():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small, medium, large = (
            long_table(5, 25, 4),
            long_table(25, 100, 50),
            long_table(25, 500, 100),
        )
        small.to_csv(folder / "small.csv", index=False)
        yield file_case(folder / "small.csv", "CSV, 2,000 rows", pd.read_csv, goal=0.7)
        unquoted = pyarrow.csv.WriteOptions(quoting_style="none")
        pyarrow.csv.write_csv(pa.Table.from_pandas(large), folder / "large.csv", unquoted)
        yield file_case(folder / "large.csv", "CSV, 5 million rows", pd.read_csv, goal=2.5)
        yield Case(
            "inspect",
            "CSV, 5 million rows",
            "pandas.read_csv + nunique of the keys",
            lambda: inspect(folder / "large.csv", sense="min"),
            lambda: pd.read_csv(folder / "large.csv")[KEYS].nunique(),
            lambda ours, peer: np.testing.assert_equal(
                len(ours.factors["algorithm"]), peer.iloc[0]
            ),
        )
        large.to_parquet(folder / "large.parquet")
        yield file_case(folder / "large.parquet", "Parquet, 5 million rows", pd.read_parquet)
        medium.to_json(folder / "log.jsonl", orient="records", lines=True, double_precision=15)
        yield file_case(folder / "log.jsonl", "JSON Lines, 500,000 rows", read_json)
        medium[:20_000].to_excel(folder / "log.xlsx", index=False)
        yield file_case(folder / "log.xlsx", "xlsx, 20,000 rows", pd.read_excel)

        for (algorithm, run), rows in long_table(250, 500, 1).groupby(KEYS[:2]):
            (folder / algorithm).mkdir(exist_ok=True)
            path = folder / algorithm / f"run_{run}.csv"
            rows[["generation", "fitness"]].to_csv(path, index=False)
        yield Case(
            "read",
            "1,000 CSV files of 500 rows",
            "pandas.read_csv loop + concat + to_xarray",
            lambda: read(folder / "{algorithm}/run_{run}.csv", sense="min"),
            lambda: glue(folder),
            same_fitness,
        )
        yield Case(
            "from_dataframe",
            "5 million rows",
            "set_index + to_xarray",
            lambda: from_dataframe(large, sense="min"),
            lambda: large.set_index(KEYS).to_xarray(),
            same_fitness,
        )
        log = from_dataframe(large, sense="min")
        plain = log.reset_coords(drop=True)
        yield Case(
            "to_dataframe",
            "5 million rows",
            "xarray's to_dataframe + dropna + reset_index",
            lambda: to_dataframe(log),
            lambda: plain.to_dataframe().dropna().reset_index(),
            lambda ours, peer: np.testing.assert_array_equal(ours, peer),
        )
        yield Case(
            "save + read",
            "netCDF, 5 million values",
            "xarray's to_netcdf + load_dataset (the same library writes)",
            lambda: save(log, folder / "ours.nc") or read(folder / "ours.nc"),
            lambda: plain.to_netcdf(folder / "peer.nc") or xr.load_dataset(folder / "peer.nc"),
            same_fitness,
            goal=0.9,
        )
