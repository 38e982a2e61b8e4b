"""Small inputs: one in each format of the field, and those that the manual's commands name."""

import json
import zipfile
from pathlib import Path

_IOH_RUN = {"instance": 1, "evals": 9, "best": {"evals": 9, "y": 2, "x": [0, 0]}}
_IOH_INDEX = {
    "function_id": 7,
    "function_name": "Own",
    "maximization": False,
    "algorithm": {"name": "A"},
    "scenarios": [{"dimension": 2, "path": "data/f7.dat", "runs": [_IOH_RUN]}],
}
# The files of each format. Each log's lowest value is 2.
FORMATS = {
    "ioh": {
        "IOHprofiler_f7_Own.json": json.dumps(_IOH_INDEX),
        "data/f7.dat": "evaluations raw_y\n1 8\n9 2\n",
    },
    "coco": {
        "f3.info": "funcId = 3, DIM = 2, Precision = 1e-8, algId = 'A'\n%\nf3.dat, 1:9|2.0e+00",
        "f3.dat": "% f evaluations | g evaluations | best noise-free fitness - Fopt (0)\n"
        "1 0 8 8 8\n9 0 2 2 2\n",
    },
    "cec": {"DE_3_10.txt": "".join(f"{error} {error + 1}\n" for error in range(15, 1, -1))},
    "pycma": {
        "outcmaes/fit.dat": "% iteration, evaluation, sigma, axis ratio, bestever, best\n"
        "1 6 0.5 1 8 8 9 10\n2 12 0.4 1 2 2 3 4\n"
    },
    "deap": {"job.log": "gen\tnevals\tmin\n0  \t20    \t8\n1  \t15    \t2\n"},
    "ecj": {"job.0.out.stat": "0 9 8 8\n1 5 2 2\n"},
    "jmetal": {
        "QualityIndicatorSummary.csv": "Algorithm,Problem,IndicatorName,ExecutionId,"
        "IndicatorValue\nNSGAII,ZDT1,IGD,0,8\nNSGAII,ZDT1,IGD,1,2\n"
    },
    "nevergrad": {"xp.csv": "loss,elapsed_budget,budget,optimizer_name\n8,9,9,CMA\n2,9,9,CMA\n"},
    "optuna": {"trials.csv": "number,value,params_x,state\n0,8,0.5,COMPLETE\n1,2,0.1,COMPLETE\n"},
}


def write(files, folder="."):
    for name, text in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")


def write_command_inputs():
    write(FORMATS["ioh"], "ioh-results")
    write({"cities.csv": "0,0\n3,0\n3,4\n0,4\n", "x.csv": "1\n2\n3\n", "y.csv": "2\n6\n12\n"})
    rows = ["algorithm,run,generation,evaluations,Score\n"]
    for lead, name in enumerate(["GA", "DE"]):
        for run in range(6):
            curve = [f"{g},{5000 * (g + 1)},{20 - run - g * (1 + 4 * lead)}\n" for g in range(3)]
            write({f"results/{name}/run_{run}.csv": "gen,evaluations,best\n" + "".join(curve)})
            rows += [f"{name},{run},{g},{5000 * (g + 1)},{run + g + 9 * lead}\n" for g in range(3)]
    write({"runs.csv": "".join(rows)})


def write_xlsx(table, path):
    """Write a workbook of one sheet, since a plain install has nothing that does."""

    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return f"<c><v>{value}</v></c>"

    def relationship(kind, target):
        return (
            f'<Relationships xmlns="{schemas}/package/2006/relationships"><Relationship Id="rId1" '
            f'Type="{relationships}/{kind}" Target="{target}"/></Relationships>'
        )

    schemas = "http://schemas.openxmlformats.org"
    main = f"{schemas}/spreadsheetml/2006/main"
    relationships = f"{schemas}/officeDocument/2006/relationships"
    rows = [table.columns, *table.itertuples(index=False)]
    cells = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
    parts = {
        "_rels/.rels": relationship("officeDocument", "xl/workbook.xml"),
        "xl/_rels/workbook.xml.rels": relationship("worksheet", "worksheets/sheet1.xml"),
        "xl/workbook.xml": f'<workbook xmlns="{main}" xmlns:r="{relationships}"><sheets>'
        '<sheet name="Runs" sheetId="1" r:id="rId1"/></sheets></workbook>',
        "xl/worksheets/sheet1.xml": f'<worksheet xmlns="{main}"><sheetData>{cells}</sheetData>'
        "</worksheet>",
    }
    with zipfile.ZipFile(path, "w") as book:
        for name, text in parts.items():
            book.writestr(name, text)
