"""The command line's grammar. It imports nothing heavy, so that help is instant."""

import argparse
from typing import NoReturn

from statmine import InputError, __version__

# The options of `read_table`, as its messages name them.
READING = (
    *("sep", "decimal", "encoding", "header", "skip", "drop_rows", "sheet", "dayfirst"),
    *("na_values", "keep_default_na", "text", "labels"),
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def rows(text: str) -> list[int]:
    return [int(row) for row in names(text) if row]


def _shared() -> _Parser:
    shared = _Parser(add_help=False)
    shared.add_argument("file", metavar="FILE", help="a data file, or a bundled data set's name")
    shared.add_argument("--columns", type=names, metavar="A,B", help="use only these columns")
    shared.add_argument(
        "--order", action="append", default=[], metavar="COLUMN=LOW,HIGH", help="order the levels"
    )
    output = shared.add_argument_group("output")
    output.add_argument("--format", choices=["text", "csv", "json"], help="default: text")
    output.add_argument("-o", "--output", metavar="FILE", help="write there, not to the screen")
    output.add_argument(
        "--plot", metavar="FILE", help="also draw the result, as .png, .svg or .pdf"
    )
    reading = shared.add_argument_group("reading, where the file itself leaves it open")
    reading.add_argument("--sep", type=lambda text: text.replace("\\t", "\t"))
    reading.add_argument("--decimal", choices=[".", ","], metavar="MARK")
    reading.add_argument("--encoding")
    reading.add_argument("--header", action=argparse.BooleanOptionalAction)
    reading.add_argument("--skip", type=int, metavar="ROWS")
    reading.add_argument(
        "--drop-rows", type=rows, metavar="0,-1", help="rows that are not data; '' keeps all"
    )
    reading.add_argument("--sheet", help="a sheet's name or position from 0, or an R object")
    reading.add_argument("--dayfirst", action=argparse.BooleanOptionalAction)
    reading.add_argument("--na-values", type=names, metavar="A,B")
    reading.add_argument(
        "--keep-default-na", action=argparse.BooleanOptionalAction, help="NA in text is missing"
    )
    reading.add_argument("--text", type=names, metavar="A,B", help="keep as written")
    reading.add_argument(
        "--labels", action=argparse.BooleanOptionalAction, help="value labels, and not their codes"
    )
    return shared


def parser() -> argparse.ArgumentParser:
    main = _Parser(prog="statmine", description="R's numbers, without R.")
    main.add_argument("--version", action="version", version=f"statmine {__version__}")
    commands, shared = main.add_subparsers(dest="command", required=True), [_shared()]

    hetcor = commands.add_parser("hetcor", parents=shared, help="mixed correlations")
    hetcor.add_argument("--ordinal", type=names, default=[], metavar="A,B", help="or all")
    hetcor.add_argument("--use", choices=["complete", "pairwise"], default="complete")
    hetcor.add_argument("--ml", action="store_true", help="full maximum likelihood")
    hetcor.add_argument("--correct", type=float, default=0.0, help="the count for empty cells")
    hetcor.add_argument("--weights", metavar="COLUMN")
    hetcor.add_argument("--sampling-weights", metavar="COLUMN")

    fa = commands.add_parser("fa", parents=shared, help="exploratory factor analysis")
    fa.add_argument("-n", "--nfactors", type=int, help="default: by parallel analysis")
    fa.add_argument("--fm", default="minres", help="or ml, pa, wls or gls")
    fa.add_argument("--rotate", default="oblimin", help="or varimax, promax, geominQ, ...")
    fa.add_argument("--cor", choices=["cor", "poly", "tet", "mixed"], help="default: by type")
    fa.add_argument("--use", choices=["complete", "pairwise"], default="pairwise")
    fa.add_argument("--sampling-weights", metavar="COLUMN")
    fa.add_argument("--n-obs", type=int, help="the rows behind a matrix of correlations")
    fa.add_argument("--n-iter", type=int, default=1, help="bootstrap replicates, for intervals")
    fa.add_argument("--seed", type=int, default=1, help="default: 1")
    fa.add_argument("--cut", type=float, default=0.3, help="hide smaller loadings; default: 0.3")
    fa.add_argument("--sort", action=argparse.BooleanOptionalAction, default=True)
    fa.add_argument("--diagram", action="store_true", help="plot a path diagram, not a heat map")

    tree = commands.add_parser("tree", parents=shared, help="an rpart tree")
    tree.add_argument("-f", "--formula", help="default: the first column against the rest")
    tree.add_argument("--method", choices=["anova", "class", "poisson", "exp"])
    tree.add_argument("--weights", metavar="COLUMN")
    tree.add_argument("--cp", type=float, default=0.01)
    tree.add_argument("--minsplit", type=int)
    tree.add_argument("--maxdepth", type=int, default=30)
    tree.add_argument("--xval", type=int, default=10)
    tree.add_argument("--seed", type=int, default=1, help="of the folds; default: 1")
    tree.add_argument("--prune", action="store_true", help="by the one-standard-error rule")
    tree.add_argument("--save", metavar="FILE", help="save the tree as JSON")

    ssa = commands.add_parser("ssa", parents=shared, help="singular spectrum analysis")
    ssa.add_argument("--time", metavar="COLUMN", help="default: the column of dates or years")
    ssa.add_argument("--window", type=int)
    ssa.add_argument("--components", type=int, metavar="N", help="reconstruct from the first N")
    ssa.add_argument("--forecast", type=int, metavar="STEPS", help="automatic, unless --components")
    ssa.add_argument("--period", type=int, help="of the season; default: from the dates")
    ssa.add_argument("--level", type=float, help="of the forecast's interval, such as 0.95")
    intervals = ["backtest", "prediction", "confidence"]
    ssa.add_argument("--interval", choices=intervals, default="backtest")
    ssa.add_argument("--seed", type=int, default=1, help="of the bootstrap; default: 1")

    abundance = commands.add_parser("abundance", parents=shared, help="Poisson abundance models")
    models = ["homog", "geom", "gamma", "lognorm", "yule", "logseries"]
    abundance.add_argument("--model", choices=models, help="default: compare the first five")
    abundance.add_argument("--likelihood", choices=["full", "conditional"], default="full")
    abundance.add_argument("--max-abund", type=int)
    abundance.add_argument("--pool", action="store_true", help="add up a sites × species table")
    abundance.add_argument(
        "--frequencies", type=names, metavar="K,M", help="columns: abundance, number of species"
    )

    describe = commands.add_parser("describe", parents=shared, help="descriptive statistics")
    describe.add_argument("--by", metavar="COLUMN", help="describe each group")

    commands.add_parser("compile", help="compile every method now, on all cores")
    return main
